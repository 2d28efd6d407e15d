"""ROS parameter files, read the same way by the nodes and the command line.

ROS applies defaults in silence when a key or a node's name is misspelt. Here both are errors.
"""

import difflib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

from ..errors import InputError, nearest
from ..files import parse_yaml, read_yaml
from .parameters import NODES
from .robots import ROBOTS
from .schema import Settings

S = TypeVar('S', bound=Settings)
DECLARED = {declared.name: declared for kind in NODES.values() for declared in fields(kind)}
ROS_OWN = ('use_sim_time',)


def make_settings(kind: type[S], values: Mapping[str, Any]) -> S:
    """Check `values`, laid over the robot's preset. Other nodes' parameters are passed over."""
    merged = {**ROBOTS.get(str(values.get('robot')), {}), **values}
    return kind(**{f.name: merged[f.name] for f in fields(kind) if f.name in merged})


def check_names(names: Iterable[Any], where: str, node: str | None = None) -> None:
    """Refuse a parameter that `node`, or else every node, lacks."""
    valid = [*(DECLARED if node is None else (f.name for f in fields(NODES[node]))), *ROS_OWN]
    for name in names:
        if name not in valid:
            owner = f'{node} has no' if node else 'there is no'
            hint = nearest(str(name), valid)
            raise InputError(f'{where}: {owner} parameter {name}; did you mean {hint}?')


def read_config(path: Path | str, node: str, full_name: str | None = None) -> dict[str, Any]:
    """The values that a file gives a kind of node, whose live name is `full_name`.

    A section for the node outranks one for all nodes. A bare name holds in any namespace, and
    offline so does every name. Relative paths start at the file's folder or, failing that, here.
    """
    name = (full_name or node).rsplit('/', 1)[-1]
    general: dict[str, Any] = {}
    own: dict[str, Any] = {}
    strays, has_own = [], False
    for key, values in _sections(read_yaml(path) or {}, '', str(path)):
        last = key.rsplit('/', 1)[-1]
        matches = full_name is None or key == last or _matches(key, full_name)
        if last == name and matches:
            if full_name is None and has_own and key != last:
                raise InputError(f'{path} sets {name} for several arms; keep one arm in a file')
            check_names(values, str(path), node)
            own, has_own = {**own, **values}, True
        elif '*' in last and matches:
            check_names(values, str(path))
            general.update(values)
        elif last in NODES:
            check_names(values, str(path), last)
            strays += [key] * (last == node)
        elif set(values) & set(DECLARED) or difflib.get_close_matches(last, NODES, cutoff=0.8):
            strays.append(key)
    if strays and not has_own:
        wanted = full_name if strays[0].endswith(node) else nearest(strays[0], {*NODES, name})
        raise InputError(f'{path} is keyed to {strays[0]}, not this node; did you mean {wanted}?')
    merged = {**general, **own}
    for key, value in merged.items():
        if key in DECLARED and DECLARED[key].metadata['path'] and value and isinstance(value, str):
            beside = Path(path).parent / Path(value).expanduser()
            merged[key] = value if Path(value).exists() and not beside.exists() else str(beside)
    return merged


class Overrides:
    """The files and single values that a command line gives, later ones winning.

    `ros_arguments` is what remains of `--ros-args` without them.
    """

    def __init__(self, words: Sequence[str] = ()) -> None:
        self._sources: list[tuple[str, str]] = []
        self.ros_arguments: list[str] = []
        rest = iter(words)
        for word in rest:
            if word in ('--params-file', '-p', '--param'):
                self._sources.append((word, next(rest, '')))
            else:
                self.ros_arguments.append(word)

    def for_node(self, node: str, full_name: str | None = None) -> dict[str, Any]:
        """The values for a kind of node, as in `read_config`."""
        values: dict[str, Any] = {}
        for flag, text in self._sources:
            if flag == '--params-file':
                values.update(read_config(text, node, full_name))
                continue
            key, found, value = text.partition(':=')
            owner, _, name = key.rpartition(':')
            if not found:
                raise InputError(f'-p takes NAME:=VALUE, not {text!r}')
            check_names([name], '-p')
            if owner.strip('/') in ('', node, (full_name or '').rsplit('/', 1)[-1]):
                is_text = name in DECLARED and isinstance(DECLARED[name].default, str)
                values[name] = value.strip('\'"') if is_text else parse_yaml(value, f'-p {name}')
        return values

    def settings(self, kind: type[S]) -> S:
        """The settings of the node that has that kind, for work offline."""
        node = next(name for name, own in NODES.items() if issubclass(own, kind))
        return make_settings(kind, self.for_node(node))


def _sections(tree: Any, key: str, where: str) -> Iterator[tuple[str, dict]]:
    """Yield (node name, parameters). Namespaces may be nested keys."""
    if not isinstance(tree, dict) or (not key and 'ros__parameters' in tree):
        raise InputError(
            f"{where}: {key or 'the file'} is out of place; parameters go under a node's name "
            'and then ros__parameters, with two underscores'
        )
    for name, branch in tree.items():
        if name == 'ros__parameters' and isinstance(branch or {}, dict):
            yield key, branch or {}
        else:
            yield from _sections(branch, f'{key}/{name}'.strip('/'), where)


def _matches(pattern: str, full_name: str) -> bool:
    wild = {'**': '(/[^/]+)*', '*': '/[^/]+'}
    parts = [wild.get(part, '/' + re.escape(part)) for part in pattern.split('/')]
    return re.fullmatch(''.join(parts), full_name) is not None
