"""What all model files share: the envelope, and checks on each entry. Loading runs no code."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import numpy as np
import yaml

from .errors import InputError, nearest
from .files import MAX_YAML_BYTES, read_yaml
from .models import Gaussians, Mixture
from .models.arrays import Array, checked
from .signals.features import needs_of, unit_of
from .signals.pipeline import Needs
from .signals.samples import Frames

FORMAT = 1
MAX_FEATURES = 32
MAX_STATES = 32
MAX_COMPONENTS = 64
M = TypeVar('M', bound='ModelFile')


class Section:
    """A mapping of a model file. Every entry must be read, so none is ignored in silence."""

    def __init__(self, data: Any, name: str = 'the file') -> None:
        if not isinstance(data, dict):
            raise InputError(f'{name} must be a mapping')
        self._data, self._unread = data, set(data)
        self._children: list[Section] = []

    def take(self, key: str) -> Any:
        """An entry, unchecked."""
        if key not in self._data:
            others = [str(name) for name in self._unread] or ['']
            hint = nearest(key, others)
            raise InputError(f'{key} is missing' + f' (is {hint} meant?)' * (hint[:2] == key[:2]))
        self._unread.discard(key)
        return self._data[key]

    def number(self, key: str, low: float, high: float, optional: bool = False) -> Any:
        """A number within those bounds or, if `optional`, None."""
        value = self.take(key)
        if optional and value is None:
            return None
        if (
            isinstance(value, bool)
            or not isinstance(value, int | float)
            or not low <= value <= high
        ):
            raise InputError(f'{key} must be a number from {low:g} to {high:g}')
        return float(value)

    def text(self, key: str) -> str:
        """A string."""
        if not isinstance(value := self.take(key), str):
            raise InputError(f'{key} must be text')
        return value

    def texts(self, key: str, most: int, distinct: bool = True) -> tuple[str, ...]:
        """A list of strings. Distinct ones are names: at least one, and none empty."""
        values = self.take(key)
        if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
            raise InputError(f'{key} must be a list of text')
        if len(values) > most or (distinct and not 0 < len(values) == len(set(values) - {''})):
            raise InputError(f'{key} must be from 1 to {most} different names')
        return tuple(values)

    def array(self, key: str, *shape: int | None, low: float = -1e30) -> Array:
        """Finite numbers of that shape, none under `low`."""
        values = checked(key, self.take(key), shape)
        if values.min() < low or values.max() > 1e30:
            raise InputError(f'{key} must lie from {low:g} to 1e30')
        return values

    def section(self, key: str) -> 'Section':
        """A nested mapping."""
        self._children.append(Section(self.take(key), key))
        return self._children[-1]

    def sections(self, key: str, fewest: int, most: int = 0) -> list['Section']:
        """A list of that many mappings, or up to `most`."""
        values = self.take(key)
        if not isinstance(values, list) or not fewest <= len(values) <= (most or fewest):
            raise InputError(f'{key} must be a list of {fewest}' + f' to {most}' * bool(most))
        self._children += [Section(value, key) for value in values]
        return self._children[-len(values) :]

    def gaussians(self, n_features: int, dof: float | None = None) -> Gaussians:
        """The entries `means` and `covariances`."""
        means = self.array('means', None, n_features)
        if len(means) > MAX_COMPONENTS:
            raise InputError(f'means is over the limit of {MAX_COMPONENTS} components')
        covariances = self.array('covariances', len(means), n_features, n_features)
        gaussians = Gaussians(means, covariances, dof)
        if np.abs(gaussians.whiteners).max() > 1e30:
            raise InputError('covariances are too narrow')
        return gaussians

    def mixture(self, n_features: int, dof: float | None = None) -> Mixture:
        """The entries that `mixture_entries` writes."""
        return Mixture(self.take('weights'), self.gaussians(n_features, dof))

    def finish(self) -> None:
        """Refuse entries that nobody read."""
        for key in self._unread:
            raise InputError(f'{key} is no entry of this kind of model')
        for child in self._children:
            child.finish()


@dataclass(frozen=True)
class Signature:
    """The input that a model was trained on, and so expects."""

    features: tuple[str, ...]
    rate_hz: float
    frames: Frames

    def needs(self, rate_hz: float) -> Needs:
        """What a pipeline must supply, if it runs at the model's rate."""
        if rate_hz != self.rate_hz:
            raise InputError(
                f'the model was trained at {self.rate_hz:g} Hz, but rate_hz is {rate_hz:g}; '
                'change rate_hz or train again'
            )
        return needs_of(self.features, self.frames)

    def entries(self) -> dict[str, Any]:
        """For the file."""
        units = [unit_of(name) for name in self.features]
        return {**asdict(self), 'units': units}

    @classmethod
    def read(cls, file: Section) -> 'Signature':
        """From the file."""
        features = file.texts('features', MAX_FEATURES)
        if file.take('units') != (units := [unit_of(name) for name in features]):
            raise InputError(f'units must be {units}, as readings are in SI')
        return cls(features, file.number('rate_hz', 1, 1000), read_frames(file))


def read_frames(file: Section) -> Frames:
    """The entry `frames`."""
    frames = file.section('frames')
    return Frames(frames.text('wrench'), frames.text('base'), frames.text('tool'))


def shared_frames(frames: Sequence[Frames], names: Sequence[str]) -> Frames:
    """The frames of several recordings, which must agree."""
    agreed = {}
    for role in asdict(Frames()):
        seen = {
            getattr(each, role): name for each, name in zip(frames, names) if getattr(each, role)
        }
        if len(seen) > 1:
            which = ' but '.join(f'{frame} in {name}' for frame, name in seen.items())
            raise InputError(f'the {role} frame is {which}; train on recordings that agree')
        agreed[role] = next(iter(seen), '')
    return Frames(**agreed)


def mixture_entries(mixture: Mixture) -> dict[str, Any]:
    """A mixture, for the file."""
    parts = mixture.components
    return {'weights': mixture.weights, 'means': parts.means, 'covariances': parts.covariances}


class ModelFile:
    """A model that can be saved as YAML, and loaded with every entry checked."""

    kind: ClassVar[str]

    def entries(self) -> dict[str, Any]:
        """What the file holds."""
        raise NotImplementedError

    @classmethod
    def read(cls: type[M], file: Section) -> M:
        """Build the model from those entries."""
        raise NotImplementedError

    def save(self, path: Path | str) -> None:
        """Write the file."""
        _write_model(path, self.kind, self.entries())

    @classmethod
    def load(cls: type[M], path: Path | str) -> M:
        """Read a file of this kind."""
        return read_model(path, [cls])


def _write_model(path: Path | str, kind: str, entries: dict[str, Any]) -> None:
    """Write a model. The last line shows that the file is whole."""

    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: plain(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [plain(item) for item in value]
        return value.tolist() if isinstance(value, np.ndarray | np.generic) else value

    data = plain({'format': FORMAT, 'kind': kind, **entries, 'complete': True})
    text = yaml.dump(
        data,
        Dumper=yaml.CSafeDumper,
        sort_keys=False,
        default_flow_style=None,
        allow_unicode=True,
        width=100,
    ).encode()
    if len(text) > MAX_YAML_BYTES:
        raise InputError('the model would be too large to load; use fewer features or states')
    Path(path).write_bytes(text)


def read_model(path: Path | str, kinds: Sequence[type[M]]) -> M:
    """Check a whole file, which may be of any of those kinds."""
    readers = {own.kind: own.read for own in kinds}
    data = read_yaml(path)
    if not isinstance(data, dict) or not {'format', 'kind'} <= set(data):
        raise InputError(f'{path} is not a model file; make one with mixture train')
    version, kind = data.pop('format'), str(data.pop('kind'))
    if version != FORMAT:
        raise InputError(
            f'{path} has format {version!r:.20}, and this release reads format {FORMAT}; '
            'upgrade mixture_nodes or train again'
        )
    if data.pop('complete', None) is not True:
        raise InputError(f'{path} is cut off before its last line; copy it again, or train again')
    if kind not in readers:
        wanted = ' or '.join(readers)
        raise InputError(f'{path} is a {kind:.20} model; give one from mixture train {wanted}')
    try:
        file = Section(data)
        with np.errstate(all='ignore'):
            model = readers[kind](file)
        file.finish()
    except InputError as error:
        raise InputError(
            f'{path} is not a valid model: {error}; restore it or train again'
        ) from None
    return model
