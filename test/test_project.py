"""The layering of the package, and that the manual agrees with the code."""

import ast
import re
import runpy
import subprocess
import sys

import pytest
from synthetic import ROOT

from mixture_nodes.cli.main import VERBS
from mixture_nodes.settings.config import make_settings, read_config
from mixture_nodes.settings.parameters import NODES

# A part imports only parts in earlier rows.
LAYERS = [
    {'errors', 'msg', 'action'},
    {'files', 'models'},
    {'settings'},
    {'signals', 'launching'},
    {'model_file'},
    {'recordings'},
    {'contact', 'anomaly', 'trajectory'},
    {'sim', 'workbench'},
    {'nodes'},
    {'cli'},
]
ONLY_IN = {'rclpy': 'nodes', 'mujoco': 'sim nodes', 'pinocchio': 'signals', 'rosbags': 'recordings'}
RANK = {part: rank for rank, layer in enumerate(LAYERS) for part in layer}
PACKAGE = ROOT / 'mixture_nodes'


def imports(path):
    """The full name of each module that a file imports."""
    package = path.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split('.') for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            above = package[: len(package) + 1 - node.level] if node.level else ()
            yield [*above, *(node.module or node.names[0].name).split('.')]


def test_each_part_imports_only_those_above_it():
    for path in PACKAGE.rglob('*.py'):
        part = path.relative_to(PACKAGE).parts[0].removesuffix('.py')
        for first, *rest in imports(path) if part not in ('msg', 'action') else ():
            if first == 'mixture_nodes':
                assert rest[0] == part or RANK[rest[0]] < RANK[part], f'{path} imports {rest}'
            assert part in ONLY_IN.get(first, part).split(), f'{path} imports {first}'


@pytest.mark.parametrize(
    ('module', 'barred'),
    [('models', 'rclpy yaml numba'), ('contact.tracker', 'rclpy numba scipy pandas rosbags')],
)
def test_imports_stay_light(module, barred):
    script = f'import sys, mixture_nodes.{module}; print(*sys.modules)'
    loaded = subprocess.run(
        [sys.executable, '-c', script], capture_output=True, text=True, check=True
    )
    assert not set(barred.split()) & set(loaded.stdout.split())


def test_parameter_tables_and_the_default_file_are_current():
    for path, text in runpy.run_path(str(ROOT / 'docs/generate.py'))['generated']().items():
        assert path.read_text() == text, 'run python docs/generate.py'


@pytest.mark.parametrize('node', list(NODES)[:3])
def test_the_default_file_holds_the_defaults_when_uncommented(node, tmp_path):
    text = (ROOT / 'config/default.yaml').read_text()
    for version in text, text.replace('    # ', '    '):
        (tmp_path / 'c.yaml').write_text(version)
        assert make_settings(NODES[node], read_config(tmp_path / 'c.yaml', node)) == NODES[node]()


def test_the_manuals_links_configurations_and_library_examples_work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for page in [*ROOT.glob('*.md'), *ROOT.glob('docs/*.md')]:
        text, names = page.read_text(), {}
        for link in re.findall(r'\]\(([^)#]+)', text):
            assert (page.parent / link).exists(), f'{page} links to {link}'
        for block in re.findall(r'```yaml\n(.*?)```', text, re.DOTALL):
            (tmp_path / 'c.yaml').write_text(block)
            for node, kind in NODES.items():
                make_settings(kind, read_config(tmp_path / 'c.yaml', node))
        for block in re.findall(r'```python\n(.*?)```', text, re.DOTALL):
            exec(block, names)
    assert all(f'mixture {verb}' in (ROOT / 'docs/commands.md').read_text() for verb in VERBS)
