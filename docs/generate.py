"""Writes each parameter's declaration into the manual and config/default.yaml.

Run `python docs/generate.py` after changing one. A test fails until you do.
"""

import re
import textwrap
from dataclasses import Field, fields
from pathlib import Path

import yaml

from mixture_nodes.settings.parameters import MODEL_KINDS, NODES, Touch

ROOT = Path(__file__).resolve().parents[1]
TABLE = re.compile(r'(<!-- parameters of (\S+) -->\n).*?(<!-- end -->)', re.DOTALL)


def declared(owner: str) -> list[Field]:
    """The parameters that all three nodes share, or one node's own."""
    if owner == '/**':
        return list(fields(Touch))
    shared = {each.name for each in fields(Touch)}
    return [each for each in fields(NODES[owner]) if each.name not in shared]


def default(parameter: Field) -> str:
    value = list(parameter.default) if isinstance(parameter.default, tuple) else parameter.default
    return yaml.safe_dump([value], default_flow_style=True).strip()[1:-1]


def meaning(parameter: Field) -> str:
    choices, (low, high) = parameter.metadata['choices'], parameter.metadata['within']
    text = parameter.metadata['description']
    if choices:
        return f'{text} One of {", ".join(f"`{choice}`" for choice in choices)}.'
    return text if low == -1e9 else f'{text} From {low:g} to {high:g}.'


def table(match: re.Match) -> str:
    rows = [f'| `{p.name}` | `{default(p)}` | {meaning(p)} |\n' for p in declared(match[2])]
    return f'{match[1]}| Parameter | Default | Meaning |\n|---|---|---|\n{"".join(rows)}{match[3]}'


def default_yaml() -> str:
    lines = [
        '# Every parameter, at its default. Uncomment only what you change: a value set here',
        "# outranks the robot's preset. Relative paths start at this file's folder.",
    ]
    for owner in '/**', *MODEL_KINDS:
        lines += ['', f'{owner}:', '  ros__parameters:']
        for index, parameter in enumerate(declared(owner)):
            prefix = {'initial_indent': '    ## ', 'subsequent_indent': '    ## '}
            lines += textwrap.wrap(meaning(parameter).replace('`', ''), 100, **prefix)
            # ROS wants at least one value in each section.
            lines.append(f'    {"# " * bool(index)}{parameter.name}: {default(parameter)}')
    return '\n'.join(lines) + '\n'


def generated() -> dict[Path, str]:
    """What each file should hold."""
    pages = {page: TABLE.sub(table, page.read_text()) for page in (ROOT / 'docs').glob('*.md')}
    return {**pages, ROOT / 'config' / 'default.yaml': default_yaml()}


if __name__ == '__main__':
    for path, text in generated().items():
        path.write_text(text)
