import copy
import resource
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import yaml
from synthetic import ROOT

from mixture_nodes.contact.model import ContactModel
from mixture_nodes.errors import InputError
from mixture_nodes.workbench.summaries import load_any

FORMAT_1 = ROOT / 'test' / 'format1'
USES = {
    'contact': ('replay', FORMAT_1 / 'run.csv', '--contact', 'MODEL'),
    'anomaly': ('replay', FORMAT_1 / 'run.csv', '--anomaly', 'MODEL'),
    'trajectory': ('show', 'MODEL'),
    'mixture': ('classify', 'MODEL', FORMAT_1 / 'boxes.csv'),
}
NONSENSE = [None, 'text', -1, 0, 1e300, 1e-300, float('nan'), True, [], [[]], {}, [1, 'a'], 10**400]


def use(mixture, kind, model, output):
    mixture(*(model if word == 'MODEL' else word for word in USES[kind]), '-o', output)
    return pd.read_csv(output)


@pytest.mark.parametrize('kind', USES)
def test_format_1_opens_whole_and_gives_the_same_answers(kind, mixture, tmp_path):
    path = FORMAT_1 / f'{kind}.yaml'
    expected = pd.read_csv(FORMAT_1 / f'{kind}.expected.csv')
    pd.testing.assert_frame_equal(
        use(mixture, kind, path, tmp_path / 'out.csv'), expected, atol=1e-5
    )
    load_any(path).save(tmp_path / 'again.yaml')
    assert yaml.load((tmp_path / 'again.yaml').read_text(), yaml.CSafeLoader) == yaml.load(
        path.read_text(), yaml.CSafeLoader
    )


@pytest.mark.parametrize('kind', USES)
def test_a_file_cut_anywhere_is_refused(kind, tmp_path):
    text = (FORMAT_1 / f'{kind}.yaml').read_text()
    for size in [*np.random.default_rng(0).integers(len(text) - 2, size=15), len(text) - 2]:
        (tmp_path / 'm.yaml').write_text(text[:size])
        with pytest.raises(InputError):
            load_any(tmp_path / 'm.yaml')


@pytest.mark.parametrize('kind', USES)
def test_an_edited_file_gives_finite_answers_or_a_clear_error(kind, mixture, tmp_path):
    original, refused = yaml.load((FORMAT_1 / f'{kind}.yaml').read_text(), yaml.CSafeLoader), 0
    for seed in range(60):
        rng, data = np.random.default_rng(seed), copy.deepcopy(original)
        branch = data
        while True:
            key = (
                list(branch)[rng.integers(len(branch))]
                if isinstance(branch, dict)
                else rng.integers(len(branch))
            )
            if not isinstance(branch[key], dict | list) or rng.random() < 0.25:
                break
            branch = branch[key]
        branch[key] = NONSENSE[rng.integers(len(NONSENSE))]
        (tmp_path / 'm.yaml').write_text(yaml.dump(data, Dumper=yaml.CSafeDumper))
        try:
            answers = use(mixture, kind, tmp_path / 'm.yaml', tmp_path / 'out.csv')
            assert kind == 'mixture' or np.isfinite(
                answers.drop(columns='reason', errors='ignore').select_dtypes('number')
            ).all(axis=None)
        except InputError as error:
            refused += 1
            assert '\n' not in str(error)
    assert refused > 35


@pytest.mark.parametrize(
    ('old', 'new', 'message'),
    [
        ('format: 1', 'format: 2', 'upgrade mixture_nodes'),
        ('kind: contact', 'kind: anomaly', 'mixture train contact'),
        ('temperature:', 'temprature:', 'is temprature meant'),
        ('complete:', 'colour: red\ncomplete:', 'colour is no entry'),
        ('units: [N', 'units: [kN', 'units must be'),
        ('kind: contact', 'kind: !!python/name:os.getcwd', 'not usable YAML'),
    ],
)
def test_mistakes_are_named(old, new, message, tmp_path):
    (tmp_path / 'm.yaml').write_text((FORMAT_1 / 'contact.yaml').read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        ContactModel.load(tmp_path / 'm.yaml')


def run_limited(limit, size, *words):
    command = [sys.executable, '-B', '-m', 'mixture_nodes.cli', *map(str, words)]
    return subprocess.run(
        command,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(limit, (size, size)),
    )


def test_a_huge_file_is_refused_under_a_memory_cap(tmp_path):
    with open(tmp_path / 'huge.yaml', 'wb') as file:
        file.truncate(5 * 10**9)
    result = run_limited(resource.RLIMIT_DATA, 300 * 10**6, 'show', tmp_path / 'huge.yaml')
    assert result.returncode == 1 and 'limit of 4 MB' in result.stderr


def test_a_failed_or_killed_write_leaves_the_old_file(tmp_path):
    model = tmp_path / 'm.yaml'
    model.write_text('old')
    result = run_limited(
        resource.RLIMIT_FSIZE, 100, 'train', 'mixture', FORMAT_1 / 'boxes.csv', '-o', model
    )
    assert result.returncode == 1 and 'nothing was changed' in result.stderr
    assert list(tmp_path.iterdir()) == [model]
    script = (
        'import os, sys; from mixture_nodes.files import replacing\n'
        'with replacing(sys.argv[1]) as draft: draft.write_text("new"); os.kill(os.getpid(), 9)'
    )
    assert subprocess.run([sys.executable, '-c', script, model]).returncode == -signal.SIGKILL
    assert model.read_text() == 'old'
