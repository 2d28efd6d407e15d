"""The arm, its impedance controller, its wrist sensor and its faults."""

from typing import Any

import numpy as np

from ..errors import InputError
from ..files import shared_file
from ..models.arrays import Array
from ..settings.parameters import SimSettings
from ..signals.kinematics import Kinematics
from ..signals.rotations import moved, norm
from ..signals.samples import JOINT_FIELDS, WRENCH, Samples
from ..trajectory.motion import Target

try:
    import mujoco
except ImportError:
    raise InputError('the simulated arm needs MuJoCo; install it with pip install mujoco') from None

STEP_NS = 2_000_000
STEP_S = STEP_NS / 1e9
FRAME = 'tool'
HOME = np.array([0.48, -0.14, 0.1, 1.0, 0.0, 0.0, 0.0])  # The tool points down.
HOME_JOINTS = np.array([-0.5, -1.5, 2.0, -2.1, -1.57, -2.1])
BIAS = np.array([0.6, -0.4, 0.9, 0.02, -0.03, 0.01])
FAULTS = ('bump', 'snag', 'missing_table', 'high_table', 'frozen_sensor', 'silent_sensor')
TOUCHING_N, SLIDING_M_S = 0.5, 0.008  # Where the true state changes.
BUMP_N, BUMP_S = 20.0, 0.2
SNAG_N_M = 2500.0
HIGH_TABLE_M = 0.01
COAST_S = 0.04  # How long the controller carries on with a target's twist.


class Arm:
    """Steps at 500 Hz. Until it is given a target, it holds its starting pose."""

    def __init__(self, settings: SimSettings) -> None:
        self.urdf = shared_file('resource', 'arm.urdf').read_text()
        self.kinematics = Kinematics(self.urdf, '', FRAME)
        spec = mujoco.MjSpec.from_file(str(shared_file('resource', 'arm.urdf')))
        spec.body(FRAME).add_site(name=FRAME)
        for kind in mujoco.mjtSensor.mjSENS_FORCE, mujoco.mjtSensor.mjSENS_TORQUE:
            spec.add_sensor(type=kind, objtype=mujoco.mjtObj.mjOBJ_SITE, objname=FRAME)
        self.model: Any = spec.compile()
        sponge, holder = self.model.geom('sponge'), self.model.geom('holder')
        sponge.priority = holder.priority = 1  # A contact is as soft as that part of the tool.
        sponge.solref, sponge.solimp = [-730, -10], [0.3, 0.3, 0.001, 0.5, 2]
        holder.solref = [0.02, 1]
        self.model.opt.timestep = STEP_S
        self.model.opt.cone, self.model.opt.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, 10
        self.model.dof_armature[:], self.model.dof_damping[:] = 0.1, 0.2
        self.data: Any = mujoco.MjData(self.model)
        self._tool, self._table = self.model.body(FRAME).id, self.model.body('table').id
        self._columns = tuple(
            f'{j}/{field}' for field in JOINT_FIELDS for j in self.kinematics.joints
        )
        self._jacobian, self._error = np.zeros((6, 6)), np.zeros(6)
        self.stamp = 10**9
        self.reset(settings)

    def reset(self, settings: SimSettings) -> None:
        """Start again near the home pose, with no faults. Time goes on."""
        self.settings, self.rng = settings, np.random.default_rng(settings.seed)
        start = moved(HOME, self.rng.uniform(-1, 1, 6) * np.repeat([0.02, 0.05], 3))
        mujoco.mj_resetData(self.model, self.data)
        self.data.qpos[:] = self.kinematics.inverse(start, HOME_JOINTS)
        self.model.geom_friction[:, 0] = settings.friction
        self._noise = settings.noise_n * np.repeat([1, 0.04], 3)
        self._bias = BIAS + self.rng.normal(0, np.repeat([0.05, 0.002], 3))
        self._wrench = np.zeros(6)
        self.state, self.contact_force = 'approaching', 0.0
        self.clear()
        mujoco.mj_forward(self.model, self.data)
        firm = np.repeat([1000.0, 50.0], 3), np.repeat([150.0, 4.0], 3)
        self.command(Target(start, np.zeros(6), *firm, np.zeros(3), 0.0, False))

    def command(self, target: Target) -> None:
        """Follow this from now on."""
        self._target, self._commanded_at = target, self.stamp
        self._orientation = np.roll(target.pose[3:], 1)

    def inject(self, fault: str) -> None:
        """Start one of `FAULTS`. All but a bump last until `clear`."""
        self._faults[fault] = self.stamp, self.pose[:3]
        raised = {'missing_table': -1.0, 'high_table': HIGH_TABLE_M}
        if fault in raised:
            self.model.body_pos[self._table, 2] = self.settings.table_offset_m + raised[fault]

    def clear(self) -> None:
        """End all faults."""
        self._faults: dict[str, tuple[int, Array]] = {}
        self.model.body_pos[self._table, 2] = self.settings.table_offset_m
        self.data.xfrc_applied[:] = 0

    @property
    def pose(self) -> Array:
        """The tool's true pose."""
        return np.r_[self.data.xpos[self._tool], np.roll(self.data.xquat[self._tool], -1)]

    def run(self, n_steps: int) -> tuple[dict[str, Samples], list[str]]:
        """Advance. Returns what the driver would publish, and the true state at each step."""
        stamps = self.stamp + STEP_NS * np.arange(1, n_steps + 1)
        wrenches, joints, states = np.empty((n_steps, 6)), np.empty((n_steps, 3, 6)), []
        noise = self._bias + self._noise * self.rng.standard_normal((n_steps, 6))
        for step in range(n_steps):
            joints[step, :2] = self.data.qpos, self.data.qvel
            self._step()
            if 'frozen_sensor' not in self._faults:
                self._wrench = noise[step] - self.data.sensordata
            wrenches[step], joints[step, 2] = self._wrench, self.data.qfrc_applied
            states.append(self.state)
        joints[:, 1] += self.rng.normal(0, 0.002, (n_steps, 6))
        samples = {'joints': Samples(stamps, self._columns, joints.reshape(n_steps, -1))}
        if 'silent_sensor' not in self._faults:
            samples['wrench'] = Samples(stamps, WRENCH, wrenches, FRAME)
        return samples, states

    def _step(self) -> None:
        model, data, target, error = self.model, self.data, self._target, self._error
        mujoco.mj_step1(model, data)
        mujoco.mj_jacBody(model, data, self._jacobian[:3], self._jacobian[3:], self._tool)
        twist, position = self._jacobian @ data.qvel, data.xpos[self._tool]
        error[:3] = target.pose[:3] - position
        mujoco.mju_subQuat(error[3:], self._orientation, data.xquat[self._tool])
        error[3:] = data.xmat[self._tool].reshape(3, 3) @ error[3:]
        age = (self.stamp - self._commanded_at) / 1e9
        load = target.stiffness * (error + target.twist * min(age, COAST_S))
        load += target.damping * (target.twist * (age < COAST_S) - twist)
        load[:3] += target.feed_forward
        data.qfrc_applied[:] = load @ self._jacobian + data.qfrc_bias
        if self._faults:
            data.xfrc_applied[self._tool, :3] = self._disturbance(position)
        mujoco.mj_step2(model, data)
        self.stamp += STEP_NS

        total, force = np.zeros(3), np.zeros(6)
        for contact in range(data.ncon):
            mujoco.mj_contactForce(model, data, contact, force)
            total += force[:3]
        self.contact_force = float(norm(total))
        moving = 'sliding' if np.hypot(twist[0], twist[1]) > SLIDING_M_S else 'contact'
        self.state = moving if self.contact_force > TOUCHING_N else 'approaching'

    def _disturbance(self, position: Array) -> Array:
        force = np.zeros(3)
        if 'bump' in self._faults:
            elapsed = (self.stamp - self._faults['bump'][0]) / 1e9
            force[0] = BUMP_N * np.sin(np.pi * min(elapsed / BUMP_S, 1))
        if 'snag' in self._faults:
            force[:2] += SNAG_N_M * (self._faults['snag'][1] - position)[:2]
        return force
