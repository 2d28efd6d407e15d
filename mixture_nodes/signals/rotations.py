"""Unit quaternions, (..., 4) as x y z w.

SciPy's Rotation costs a node more to import and to call than a whole reading does.
"""

import numpy as np

from ..models.arrays import Array

IDENTITY = np.array([0.0, 0.0, 0.0, 1.0])
_CONJUGATE = np.array([-1.0, -1.0, -1.0, 1.0])


def _tables() -> tuple[Array, Array]:
    """The product and the rotation matrix, each as a linear map of an outer product."""
    product = np.zeros((4, 4, 4))
    for i in range(4):
        product[3, i, i] = product[i, 3, i] = 1
    for i, j, k in (0, 1, 2), (1, 2, 0), (2, 0, 1):
        product[i, i, 3], product[i, j, k], product[j, i, k] = -1, 1, -1
    matrix = np.einsum('ivm,mjr,j->ijrv', product[:, :3], product[:, :, :3], _CONJUGATE)
    return product.reshape(16, 4), matrix.reshape(16, 9)


_PRODUCT, _MATRIX = _tables()


def _outer(first: Array, second: Array) -> Array:
    products = first[..., :, None] * second[..., None, :]
    return products.reshape(*products.shape[:-2], 16)


def norm(vectors: Array) -> Array:
    """Lengths along the last axis."""
    return np.hypot.reduce(vectors, axis=-1, initial=0.0)


def matrices(rotations: Array) -> Array:
    """Rotation matrices, (..., 3, 3)."""
    return (_outer(rotations, rotations) @ _MATRIX).reshape(*rotations.shape[:-1], 3, 3)


def from_matrix(matrix: Array) -> Array:
    """The quaternion whose matrix is nearest to that one."""
    form = (_MATRIX @ matrix.ravel()).reshape(4, 4)
    return np.linalg.eigh(form + form.T)[1][:, -1]


def rotate(rotations: Array, vectors: Array) -> Array:
    """Apply rotations to vectors."""
    return (matrices(rotations) @ vectors[..., None])[..., 0]


def between(start: Array, end: Array) -> Array:
    """The shortest rotation vectors, in the fixed frame's axes, that turn `start` into `end`."""
    turn = _outer(end, start * _CONJUGATE) @ _PRODUCT
    sine, cosine = norm(turn[..., :3]), turn[..., 3]
    scale = np.copysign(2 * np.arctan2(sine, np.abs(cosine)), cosine) / (sine + 1e-300)
    return turn[..., :3] * scale[..., None]


def turned(start: Array, vectors: Array) -> Array:
    """Turn `start` by rotation vectors: the inverse of `between`."""
    half = norm(vectors)[..., None] / 2
    turn = np.concatenate([vectors * (np.sin(half) / (2 * half + 1e-300)), np.cos(half)], axis=-1)
    return _outer(turn, start) @ _PRODUCT


def mean(rotations: Array) -> Array:
    """The Karcher mean over the first axis. q and -q count alike."""
    centre = np.linalg.eigh(np.einsum('n...i,n...j->...ij', rotations, rotations))[1][..., -1]
    for _ in range(3):
        centre = turned(centre, between(centre, rotations).mean(axis=0))
    return centre


def continuous(rotations: Array) -> Array:
    """The same sequence of rotations, signed so that each is near the one before."""
    flips = np.where((rotations[1:] * rotations[:-1]).sum(axis=-1) < 0, -1.0, 1.0)
    first = np.sign(rotations[0, np.abs(rotations[0]).argmax()])
    return rotations * np.cumprod(np.r_[first, flips])[:, None]


def pose_offset(start: Array, end: Array) -> Array:
    """Translation and rotation vector, (..., 6), between poses of position and quaternion."""
    turn = between(start[..., 3:], end[..., 3:])
    return np.concatenate([end[..., :3] - start[..., :3], turn], axis=-1)


def moved(poses: Array, offsets: Array) -> Array:
    """Apply offsets to poses: the inverse of `pose_offset`."""
    rotations = turned(poses[..., 3:], offsets[..., 3:])
    return np.concatenate([poses[..., :3] + offsets[..., :3], rotations], axis=-1)


def sizes(offsets: Array) -> Array:
    """The lengths of the linear and the angular half, (..., 2)."""
    return norm(offsets.reshape(*offsets.shape[:-1], 2, 3))


def interpolated(at: Array, known_at: Array, poses: Array) -> Array:
    """Poses between close neighbours, whose quaternions are `continuous`."""
    result = np.stack([np.interp(at, known_at, column) for column in poses.T], axis=-1)
    result[..., 3:] /= norm(result[..., 3:])[..., None]
    return result
