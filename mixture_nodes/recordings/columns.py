"""Which column of a table is which signal, and in what unit."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

from ..errors import InputError, nearest
from ..signals.samples import JOINT_FIELDS

SCALES = {
    **dict.fromkeys(
        ['s', 'sec', 'm', 'n', 'nm', 'n m', 'n.m', 'n*m', 'n·m', 'rad', 'rad/s', '-'], 1.0
    ),
    **dict.fromkeys(['ms', 'mm', 'nmm'], 1e-3),
    **dict.fromkeys(['deg', '°', 'deg/s', '°/s'], math.pi / 180),
    'us': 1e-6,
    'µs': 1e-6,
    'ns': 1e-9,
    'cm': 1e-2,
    'kn': 1e3,
}
_WITH_UNIT = re.compile(r'(.+?)\s*[\[(]([^\[(]*)[\])]')
_MAPPING = re.compile(r'\s*([^=]+?)\s*=\s*(.+?)\s*(?:\*\s*([-+]?[\d.]+(?:[eE][-+]?\d+)?)\s*)?')
# PlotJuggler names a column by its topic and its place in the message.
_PLOTJUGGLER = re.compile(r'(.*)/(?:wrench/(force|torque)|pose/(position|orientation))/([xyzw])')
_PREFIXES = {'force': 'f', 'torque': 't', 'position': '', 'orientation': 'q'}
_SIGNAL = re.compile(r'time|[ftq]?[xyz]|qw|.*/(position|velocity|effort)')


def name_columns(
    spelt: dict[str, str], mappings: Sequence[str], topics: dict[str, str], path: Path
) -> dict[str, tuple[str, float]]:
    """Map each signal's name to its column and scale.

    `spelt` has the columns in lower case and as written. `topics` picks among PlotJuggler's.
    """
    found: dict[str, list[tuple[str, float]]] = {}
    unknown_units = {}
    for column, written in spelt.items():
        name, unit = match.groups() if (match := _WITH_UNIT.fullmatch(written)) else (written, '')
        joint, _, part = name.rpartition('/')
        name = name.lower()
        if match := _PLOTJUGGLER.fullmatch(name):
            name = _PREFIXES[match[2] or match[3]] + match[4]
        elif joint and part.lower() in JOINT_FIELDS:
            name = f'{joint.rpartition("joint_states/")[2]}/{part.lower()}'
        elif name in ('__time', 'timestamp') and 'time' not in spelt:
            name = 'time'
        unit = unit.strip().lower() if _SIGNAL.fullmatch(name) else ''
        if unit and unit not in SCALES:
            unknown_units[name] = written
        found.setdefault(name, []).append((column, SCALES.get(unit, 1.0)))

    for mapping in mappings:
        match = _MAPPING.fullmatch(mapping)
        try:
            name, column, scale = match[1], match[2].lower(), float(match[3] or 1)  # type: ignore[index]
        except (TypeError, ValueError):
            raise InputError(
                f"columns has {mapping!r}; write it like 'x = tcp_x * 0.001'"
            ) from None
        if column not in spelt:
            raise InputError(
                f'{path} has no column {column}; did you mean {nearest(column, spelt)}?'
            )
        found[name] = [(column, scale)]
        unknown_units.pop(name, None)
    for name, written in unknown_units.items():
        raise InputError(
            f'{path}: the unit of {written} is not known; '
            f"set columns: ['{name} = {written} * SCALE']"
        )

    named = {}
    for name, options in found.items():
        stream = 'joints' if '/' in name else 'wrench' if name[0] in 'ft' else 'pose'
        prefix = '/' + topics[stream].lower().strip('/') + '/'
        chosen = options if len(options) == 1 else [o for o in options if o[0].startswith(prefix)]
        if len(chosen) != 1:
            raise InputError(
                f'{path}: {" and ".join(column for column, _ in options)} could each be {name}; '
                'choose with wrench_topic, pose_topic, joint_states_topic or columns'
            )
        named[name] = chosen[0]
    return named
