"""What any model holds, as text, a table or a picture."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..anomaly.model import AnomalyModel
from ..contact.model import ContactModel
from ..model_file import read_model
from ..models import Gaussians, Mixture
from ..recordings.output import inert
from ..settings.parameters import TrajectorySettings
from ..signals.features import unit_of
from ..signals.samples import ORIENTATION, POSITION
from ..trajectory.impedance import stiffness_for
from ..trajectory.model import TrajectoryModel
from .table_mixture import TableMixture

Model = ContactModel | AnomalyModel | TrajectoryModel | TableMixture
KINDS: list[Any] = [ContactModel, AnomalyModel, TrajectoryModel, TableMixture]


def load_any(path: Path) -> Model:
    """Read a model of whichever kind."""
    return read_model(path, KINDS)


def _groups(
    model: ContactModel | AnomalyModel | TableMixture,
) -> tuple[Sequence[str], list[tuple[str, Mixture]]]:
    """Features, and a named mixture for each state, regime or component."""
    if isinstance(model, ContactModel):
        expert = max(model.experts, key=lambda each: len(each.features))
        return expert.features, list(zip(model.states, expert.mixtures))
    if isinstance(model, AnomalyModel):
        features, names, parts = (
            model.signature.features,
            model.regime_names,
            model.predictor.regimes.emissions,
        )
    else:
        features, parts = model.features, model.mixture.components
        names = tuple(f'{k} ({weight:.0%})' for k, weight in enumerate(model.mixture.weights, 1))
    singles = [Mixture([1], Gaussians([m], [c])) for m, c in zip(parts.means, parts.covariances)]
    return features, list(zip(names, singles))


def as_table(model: Model, settings: TrajectorySettings) -> tuple[list[str], list[list[Any]]]:
    """A path's points, or each group's mean and standard deviation."""
    if isinstance(model, TrajectoryModel):
        path, pose = model.path, POSITION + ORIENTATION * (model.orientations is not None)
        header = ['time', *pose, *(f'{kind}_{axis}' for kind in ('sd', 'k') for axis in POSITION)]
        stiffness = stiffness_for(path.deviations, settings)
        columns = path.times, path.poses[:, : len(pose)], path.deviations[:, :3], stiffness[:, :3]
        return header, np.column_stack(columns).round(9).tolist()
    features, groups = _groups(model)
    rows = []
    for name, mixture in groups:
        parts = mixture.components
        mean = mixture.weights @ parts.means
        variance = mixture.weights @ (
            parts.covariances.diagonal(axis1=1, axis2=2) + (parts.means - mean) ** 2
        )
        rows.append([inert(name), *mean.tolist(), *np.sqrt(variance).tolist()])
    header = [
        'component' if isinstance(model, TableMixture) else 'state',
        *features,
        *(f'sd_{f}' for f in features),
    ]
    if isinstance(model, TableMixture):
        rows = [
            [k, weight, *row[1:]]
            for k, (weight, row) in enumerate(zip(model.mixture.weights.tolist(), rows), 1)
        ]
        header.insert(1, 'share')
    return header, rows


def aligned(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    """A table for a terminal."""
    cells = [
        [f'{v:.4g}' if isinstance(v, float) else '-' if v is None else str(v) for v in row]
        for row in (header, *rows)
    ]
    widths = [max(map(len, column)) for column in zip(*cells)]
    return '\n'.join(
        '  '.join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in cells
    )


def as_text(model: Model, settings: TrajectorySettings) -> str:
    """What training reported, the input that the model expects, and a short table."""
    lines, frames = [f'Kind: {model.kind}', *model.notes], None
    header, rows = as_table(model, settings)
    if isinstance(model, TrajectoryModel):
        rows, frames = rows[::20], model.frames
    elif not isinstance(model, TableMixture):
        units = [
            f'{name} ({unit_of(name)})'.removesuffix(' ()') for name in model.signature.features
        ]
        lines.append(f'Features at {model.signature.rate_hz:g} Hz: {", ".join(units)}')
        frames = model.signature.frames
        rows = [[row[0], *(round(value, 4) + 0.0 for value in row[1:])] for row in rows]
    if frames:
        lines.append(
            'Frames: ' + (', '.join(f'{r} {f}' for r, f in vars(frames).items() if f) or 'any')
        )
    return '\n'.join([*lines, '', aligned(header, rows)])


def draw(path: Path, title: str, model: Model, settings: TrajectorySettings) -> None:
    """Write a PNG."""
    from .panels import path_panels
    from .pictures import draw_mixtures, draw_panels

    if isinstance(model, TrajectoryModel):
        draw_panels(path, title, path_panels(model.path, settings))
    else:
        draw_mixtures(path, title, *_groups(model))
