import logging
import os
import random

# Before anything imports rclpy or NumPy.
os.environ.update(
    ROS_AUTOMATIC_DISCOVERY_RANGE='LOCALHOST',
    ROS_DOMAIN_ID=str(random.randrange(20, 100)),
    OPENBLAS_NUM_THREADS='1',
)
if os.environ.get('ROS_DISTRO') == 'humble':
    os.environ['ROS_LOCALHOST_ONLY'] = '1'

import pytest
from synthetic import DATA, wiping_table

from mixture_nodes.cli.main import call


@pytest.fixture
def mixture(capsys, caplog):
    """Runs a command in this process, and returns what it printed. Failures raise."""

    def run(*words, status=0):
        capsys.readouterr()
        with caplog.at_level(logging.WARNING):
            assert call([str(word) for word in words]) == status, capsys.readouterr()
        return capsys.readouterr().out

    return run


@pytest.fixture(scope='session')
def data():
    if not DATA.exists():
        pytest.skip('the real recordings are not beside this checkout')
    return DATA


@pytest.fixture(scope='session')
def trained(tmp_path_factory):
    """A folder with runs/, held_out.csv, and a model of each kind trained on the runs."""
    folder = tmp_path_factory.mktemp('trained')
    (folder / 'runs').mkdir()
    for seed in range(5):
        wiping_table(seed).to_csv(folder / 'runs' / f'{seed}.csv', index=False)
    wiping_table(9).to_csv(folder / 'held_out.csv', index=False)
    for kind in 'contact', 'anomaly', 'trajectory':
        call(['train', kind, str(folder / 'runs'), '-o', str(folder / f'{kind}.yaml')])
    return folder


@pytest.fixture(scope='module')
def ros():
    from mixture_nodes.nodes import runner

    # What a suspended or killed process leaves in a domain can stall Fast DDS for others there.
    runner.isolate()
    with runner.ros():
        yield
