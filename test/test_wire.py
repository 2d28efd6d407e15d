from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from rosbags.typesys import Stores, get_typestore
from synthetic import samples_of, wiping_table

from mixture_nodes.errors import InputError
from mixture_nodes.signals.wire import TYPES, Decoder, encode

STORES = {False: get_typestore(Stores.ROS2_HUMBLE), True: get_typestore(Stores.ROS1_NOETIC)}
FIELDS = 'position', 'velocity', 'effort'


def random_joint_state(rng, form):
    """A message serialised by rosbags, its stamp, and the values that it carries."""
    store, ros1 = STORES[form == 'ros1'], form == 'ros1'
    names = list(rng.permutation(['a', 'bb', 'é', 'dd', 'long_name'])[: rng.integers(0, 6)])
    arrays = [rng.normal(size=rng.choice([len(names), len(names), 0, 1])) for _ in FIELDS]
    time = store.types['builtin_interfaces/msg/Time'](
        int(rng.integers(2**31)), int(rng.integers(10**9))
    )
    header = store.types['std_msgs/msg/Header'](*[7] * ros1, time, 'f' * rng.integers(3))
    message = store.types[TYPES['joints']](header, names, *arrays)
    if ros1:
        raw = store.serialize_ros1(message, TYPES['joints'])
    else:
        raw = store.serialize_cdr(message, TYPES['joints'], little_endian=form == 'little')
    values = {
        f'{name}/{field}': array[i] if len(array) == len(names) else np.nan
        for field, array in zip(FIELDS, arrays)
        for i, name in enumerate(names)
    }
    return bytes(raw), time.sec * 10**9 + time.nanosec, values


def rows_of(parts):
    for part in parts:
        for row, stamp in enumerate(part.stamps):
            present = [True] * len(part.columns) if part.present is None else part.present[row]
            yield stamp, {c: v for c, v, p in zip(part.columns, part.values[row], present) if p}


@pytest.mark.parametrize('form', ['little', 'big', 'ros1'])
@pytest.mark.parametrize('seed', range(3))
def test_mixed_messages_decode_like_rosbags_in_any_batches(seed, form):
    rng = np.random.default_rng(seed)
    kinds = [random_joint_state(rng, form) for _ in range(25)]
    messages = [kinds[i] for i in rng.integers(25, size=60).repeat(rng.integers(1, 4, 60))]
    decoder, cuts = (
        Decoder('joints', form == 'ros1'),
        [0, *np.sort(rng.integers(100, size=40)), None],
    )
    parts = [p for a, b in pairwise(cuts) for p in decoder([m[0] for m in messages[a:b]])]
    np.testing.assert_equal(list(rows_of(parts)), [message[1:] for message in messages])


def test_a_cut_message_gives_a_clear_error():
    raw, stamp, _ = random_joint_state(np.random.default_rng(1), 'little')
    for size in range(len(raw)):
        with pytest.raises(InputError, match='damaged'):
            Decoder('joints')([raw[:size]])
    assert Decoder('joints')([raw])[0].stamps[0] == stamp


def test_encoding_is_read_by_rosbags_and_frames_split_a_batch():
    samples = samples_of(wiping_table(0))['pose'][:4]
    raws = [raw for frame in 'ab' for raw in encode('pose', replace(samples, frame=frame))]
    message = STORES[False].deserialize_cdr(raws[1], TYPES['pose'])
    assert (message.header.frame_id, message.pose.orientation.w) == ('a', 1)
    assert (message.header.stamp.nanosec, message.pose.position.z) == (
        5_000_000,
        samples.values[1, 2],
    )
    assert [(part.frame, len(part.stamps)) for part in Decoder('pose')(raws)] == [
        ('a', 4),
        ('b', 4),
    ]
