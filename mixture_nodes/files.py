"""Reading YAML within limits, writing whole files or none, and finding installed data."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from .errors import InputError

MAX_YAML_BYTES = 4_000_000
MAX_URDF_BYTES = 20_000_000
MAX_YAML_DEPTH = 12
MAX_YAML_VALUES = 300_000


class _Loader(yaml.CSafeLoader):
    def construct_mapping(self, node: Any, deep: bool = False) -> dict:
        mapping = super().construct_mapping(node, deep)
        if len(mapping) < len(node.value):
            keys = [key.value for key, _ in node.value]
            repeated = next((a for a, b in zip(sorted(keys), sorted(keys)[1:]) if a == b), 'a key')
            raise yaml.YAMLError(f'{repeated} is given twice')
        return mapping


def _as_list(loader: Any, node: Any) -> list:
    return loader.construct_sequence(node)


# launch_ros tags the lists in the parameter files that it writes.
_Loader.add_constructor('tag:yaml.org,2002:python/tuple', _as_list)


def read_text(path: Path | str, limit: int = MAX_YAML_BYTES) -> str:
    """Read a UTF-8 file of at most `limit` bytes."""
    try:
        with open(path, 'rb') as file:
            data = file.read(limit + 1)
        if len(data) > limit:
            raise InputError(f'{path} is over the limit of {limit // 10**6} MB; check the path')
        return data.decode('utf-8-sig')
    except OSError as error:
        raise InputError(f'cannot read {path}: {error.strerror}; check the path') from None
    except UnicodeDecodeError:
        raise InputError(f'{path} is not UTF-8 text; check the path, or save it as UTF-8') from None


def read_urdf(path: Path | str) -> str:
    """Read a robot description."""
    return read_text(path, MAX_URDF_BYTES)


def read_yaml(path: Path | str) -> Any:
    """Load a file with `parse_yaml`."""
    return parse_yaml(read_text(path), path)


def parse_yaml(text: str, path: Path | str) -> Any:
    """Load plain data. Aliases, deep nesting and huge lists are refused before they are built."""
    depth = 0
    try:
        for count, event in enumerate(yaml.parse(text, _Loader)):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if isinstance(event, yaml.AliasEvent):
                raise yaml.YAMLError('aliases are not allowed')
            if depth > MAX_YAML_DEPTH or count > MAX_YAML_VALUES:
                limits = f'{MAX_YAML_DEPTH} levels and {MAX_YAML_VALUES} values'
                raise yaml.YAMLError(f'it is over the limits of {limits}')
        return yaml.load(text, _Loader)
    except (yaml.YAMLError, ValueError, TypeError, LookupError, AttributeError) as error:
        problem = getattr(error, 'problem', None) or str(error).splitlines()[0]
        if mark := getattr(error, 'problem_mark', None):
            problem += f' at line {mark.line + 1}'
        raise InputError(f'{path} is not usable YAML ({problem}); mend or replace it') from None


@contextmanager
def replacing(path: Path | str, inputs: Iterable[Path | str | None] = ()) -> Iterator[Path]:
    """Yield a scratch path, which becomes `path` only if the block succeeds.

    A file replaces an older one. A folder never does, and nothing replaces one of the `inputs`.
    """
    target = Path(path).resolve()
    for source in (Path(source).resolve() for source in inputs if source):
        if source == target or (source in target.parents and target.exists()):
            raise InputError(f'{path} is an input of this command; choose another output')
    if target.exists() and not (target.is_file() or (target.is_dir() and not os.listdir(target))):
        raise InputError(f'{path} already exists and is not a plain file; choose another output')
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(prefix=f'.{target.name}.', dir=target.parent))
    except OSError as error:
        raise InputError(f'cannot write {path}: {error.strerror}; choose another output') from None
    try:
        draft = scratch / target.name
        yield draft
        if draft.is_file():
            with open(draft, 'rb') as file:
                os.fsync(file.fileno())
        os.replace(draft, target)
    except OSError as error:
        cause = error.strerror or error
        raise InputError(f'cannot write {path}: {cause}; nothing was changed') from None
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def shared_file(*parts: str) -> Path:
    """A file of `config/`, `msg/` or `resource/`, in a checkout or wherever it was installed."""
    above = Path(__file__).resolve().parents
    for folder in (above[1], *(prefix / 'share' / 'mixture_nodes' for prefix in above)):
        if (folder / 'msg' / 'InputStatus.msg').exists():
            return folder.joinpath(*parts)
    raise InputError('the data files of mixture_nodes are missing; install the package again')
