import shutil
import sqlite3
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import yaml
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore
from synthetic import readings_of, samples_of, saved, wiping_table

from mixture_nodes.errors import InputError
from mixture_nodes.recordings import find_recordings, open_recording
from mixture_nodes.settings.parameters import Inputs
from mixture_nodes.signals.pipeline import Needs
from mixture_nodes.signals.wire import TYPES, encode

STORE = get_typestore(Stores.ROS2_HUMBLE)
TABLE = wiping_table(0, rate=1000)
FORMS = ['mcap', 'mcap storage', 'sqlite3', 'sqlite3 file', 'sqlite3 message', 'ros1', 'ros1 lz4']


def write(path, form='mcap', restamp=lambda stream, stamps: stamps, extra=()):
    """The table as a bag by rosbags, under topic names that no default matches."""
    storage, _, compression = form.partition(' ')
    if storage == 'ros1':
        path, store = path.with_suffix('.bag'), get_typestore(Stores.ROS1_NOETIC)
        writer = rosbag1.Writer(path)
        if compression:
            writer.set_compression(writer.CompressionFormat.LZ4)
    else:
        store, writer = (
            STORE,
            rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage.upper()]),
        )
        if compression:
            writer.set_compression(
                rosbag2.CompressionMode[compression.upper()], rosbag2.CompressionFormat.ZSTD
            )
    streams = samples_of(TABLE.assign(time=TABLE.time + 100), 0)
    with writer:
        rows = []
        for topic, stream in ('/arm/ft', 'wrench'), ('/arm/tcp', 'pose'), *extra:
            samples, kind = streams[stream], TYPES[stream]
            connection = writer.add_connection(topic, kind, typestore=store)
            raws = encode(stream, replace(samples, stamps=restamp(stream, samples.stamps)))
            raws = [STORE.cdr_to_ros1(raw, kind) for raw in raws] if storage == 'ros1' else raws
            rows += [(connection, int(time), raw) for time, raw in zip(samples.stamps, raws)]
        for row in sorted(rows, key=lambda row: row[1]):
            writer.write(*row)
    return path


@pytest.fixture
def expected(tmp_path):
    return readings_of(saved(TABLE, tmp_path / 'table.csv')).values


@pytest.mark.parametrize('form', FORMS)
def test_every_form_gives_the_tables_readings(form, tmp_path, expected):
    path = write(tmp_path / 'run', form)
    np.testing.assert_allclose(readings_of(path).values, expected, atol=1e-9)
    if path.is_dir():
        (path / 'metadata.yaml').unlink()
        for bare in path, next(path.iterdir()):
            assert sum(open_recording(bare).counts.values()) == 2 * len(TABLE)


@pytest.mark.parametrize('form', FORMS)
def test_a_cut_file_is_read_up_to_the_cut(form, tmp_path, expected, caplog):
    path = write(tmp_path / 'run', form)
    file = path if path.is_file() else max(path.iterdir(), key=lambda each: each.stat().st_size)
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 6 // 10])
    values = readings_of(path).values
    assert 0.3 * len(expected) < len(values) < len(expected)
    np.testing.assert_allclose(values, expected[: len(values)], atol=1e-9)
    assert 'cut off' in caplog.text


def test_messages_left_in_the_write_ahead_log_are_read(tmp_path):
    file = next(write(tmp_path / 'run', 'sqlite3').glob('*.db3'))
    database = sqlite3.connect(file, isolation_level=None)
    database.execute('PRAGMA journal_mode = WAL')
    database.execute(
        'INSERT INTO messages (topic_id, timestamp, data) '
        'SELECT topic_id, timestamp, data FROM messages LIMIT 9'
    )
    crashed = shutil.copytree(tmp_path / 'run', tmp_path / 'crashed')
    database.close()
    before = {each: each.read_bytes() for each in crashed.iterdir()}
    assert sum(open_recording(crashed).counts.values()) == 2 * len(TABLE) + 9
    assert {each: each.read_bytes() for each in crashed.iterdir()} == before


@pytest.mark.parametrize(
    'restamp',
    [
        lambda stream, stamps: stamps * 0,
        lambda stream, stamps: stamps * (stream == 'pose'),
        lambda stream, stamps: stamps + 86400 * 10**9,
        lambda stream, stamps: stamps + 300 * 10**9 * (stream == 'pose'),
    ],
)
def test_clocks_are_lined_up(restamp, tmp_path, expected):
    np.testing.assert_allclose(
        readings_of(write(tmp_path / 'run', restamp=restamp)).values, expected, atol=1e-9
    )


def test_clocks_of_different_speeds_are_refused(tmp_path):
    path = write(
        tmp_path / 'run', restamp=lambda stream, stamps: stamps // (1 + (stream == 'pose'))
    )
    with pytest.raises(InputError, match='different speeds'):
        readings_of(path)


def test_an_ambiguous_topic_must_be_chosen(tmp_path):
    path = write(tmp_path / 'run', extra=[('/other', 'wrench')])
    with pytest.raises(InputError, match=r'wrench_topic.*/arm/ft.*/other'):
        readings_of(path)
    assert readings_of(path, Inputs(wrench_topic='ft')).ok.all()


def test_a_folder_of_recordings_is_told_from_a_bag(tmp_path):
    bags = [write(tmp_path / 'a'), write(tmp_path / 'b', 'ros1'), saved(TABLE, tmp_path / 'c.csv')]
    (tmp_path / 'a.labels.csv').touch()
    assert find_recordings([tmp_path]) == find_recordings(bags) == bags


def test_real_bags_read_to_their_true_counts(data):
    for folder in (data / 'bags/format').iterdir():
        metadata = folder / 'metadata.yaml'
        true = (
            yaml.safe_load(metadata.read_text())['rosbag2_bagfile_information']['message_count']
            if metadata.exists()
            else 3177
        )
        assert sum(open_recording(folder).counts.values()) == true, folder
    assert open_recording(data / 'bags/arms/ur_plug_threading.bag').counts['/wrench'] == 1774
    with pytest.raises(InputError, match=r'/joint_states .*727 messages'):
        readings_of(data / 'bags/arms/panda_exciting_trajectory.db3', needs=Needs(wrench=True))


@pytest.mark.parametrize('storage', ['MCAP', 'SQLITE3'])
def test_a_camera_costs_no_memory(storage, tmp_path):
    with rosbag2.Writer(
        tmp_path / 'run', version=8, storage_plugin=rosbag2.StoragePlugin[storage]
    ) as writer:
        camera = writer.add_connection('/camera', 'sensor_msgs/msg/Image', typestore=STORE)
        sensor = writer.add_connection('/wrench', TYPES['wrench'], typestore=STORE)
        for index, raw in enumerate(encode('wrench', samples_of(TABLE)['wrench'][:100])):
            writer.write(sensor, 10**9 + index * 10**6, raw)
            writer.write(camera, 10**9 + index * 10**6, bytes(10**6))
    tracemalloc.start()
    readings = readings_of(tmp_path / 'run', needs=Needs(wrench=True))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(readings) == 5 and peak < 20 * 10**6
