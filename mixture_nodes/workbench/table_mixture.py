"""A plain mixture over a table's columns: kinds of box by weight, or where things lie."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError, nearest
from ..model_file import (
    MAX_COMPONENTS,
    MAX_FEATURES,
    ModelFile,
    Section,
    mixture_entries,
)
from ..models import Gaussians, Mixture, fit_mixture, variance_floor
from ..models.arrays import Array
from ..models.mixture import rows_needed
from ..recordings.cells import as_numbers, read_cells
from ..recordings.runs import Progress

MOST_TRIED = 10
ROWS_TO_CHOOSE_ON = 20_000
UNKNOWN_CHANCE = 1e-6  # A row this rare under every component belongs to none.


@dataclass(frozen=True)
class TableMixture(ModelFile):
    """Components run from the commonest to the rarest."""

    kind = 'mixture'

    features: tuple[str, ...]
    mixture: Mixture
    notes: tuple[str, ...] = ()

    def classify(self, rows: Array) -> tuple[Array, Array]:
        """Each row's likeliest component, or -1 if incomplete or unlike all; and its chances."""
        from scipy.special import chdtri

        chances = self.mixture.responsibilities(rows)
        with np.errstate(invalid='ignore', over='ignore'):
            distances = self.mixture.components.squared_distances(rows).min(axis=1)
        known = distances < chdtri(len(self.features), UNKNOWN_CHANCE)
        return np.where(known, chances.argmax(axis=1), -1), chances

    def entries(self) -> dict[str, Any]:
        return {'notes': self.notes, 'features': self.features, **mixture_entries(self.mixture)}

    @classmethod
    def read(cls, file: Section) -> 'TableMixture':
        features = file.texts('features', MAX_FEATURES)
        return cls(features, file.mixture(len(features)), file.texts('notes', 100, distinct=False))


def table_rows(cells: Any, features: Sequence[str], path: Path) -> Array:
    """Those columns as numbers."""
    for name in features:
        if name not in cells.columns:
            raise InputError(
                f'{path} has no column {name}; did you mean {nearest(name, cells.columns)}?'
            )
    return np.column_stack([as_numbers(cells, name, path) for name in features])


def _measurements(cells: Any) -> list[str]:
    """The columns that mostly hold numbers, other than times and row numbers."""
    import pandas as pd

    found = []
    for name in cells.columns:
        values = cells[name].dropna().head(1000).astype(str).str.replace(',', '.')
        numbers = pd.to_numeric(values, errors='coerce').to_numpy(float, na_value=np.nan)
        counts = len(numbers) > 2 and (np.diff(numbers) == 1).all()
        if (
            np.isfinite(numbers).sum() > len(numbers) / 2
            and name not in ('time', 'id')
            and not counts
        ):
            found.append(name)
    return found


def train_table_mixture(
    paths: Sequence[Path], columns: Sequence[str], n_components: int | None, progress: Progress
) -> TableMixture:
    """Fit `n_components`, or as many as BIC chooses."""
    tables = [read_cells(path) for path in paths]
    features = tuple(dict.fromkeys(name.lower() for name in columns) or _measurements(tables[0]))
    if not 0 < len(features) <= MAX_FEATURES:
        raise InputError(f'choose from 1 to {MAX_FEATURES} columns of {paths[0]} with --columns')
    if n_components is not None and not 0 < n_components <= MAX_COMPONENTS:
        raise InputError(f'--components must be from 1 to {MAX_COMPONENTS}')
    rows = np.concatenate([table_rows(cells, features, path) for cells, path in zip(tables, paths)])
    complete, rng = rows[np.isfinite(rows).all(axis=1)], np.random.default_rng(0)
    if not len(complete):
        raise InputError(f'no row of {paths[0]} has a number in each of {", ".join(features)}')
    # Values that were rounded, as to whole grams, would each draw a needle of a component.
    steps = [np.diff(np.unique(column)).min(initial=np.inf) for column in complete.T]
    floor = np.maximum(variance_floor(complete, 1e-4), np.nan_to_num(steps, posinf=0) ** 2 / 4)
    k = n_components or _by_bic(complete, floor, rng, progress)
    fit = fit_mixture(rows, k, rng, floor=floor)
    how = 'as asked' if n_components else 'chosen by BIC'
    notes = [f'Fitted {k} components, {how}, to {fit.n_rows} rows of {", ".join(features)}.']
    if fit.ignored_rows:
        notes.append(f'{fit.ignored_rows} rows were incomplete or wild, and left out.')
    if not fit.converged:
        notes.append('EM reached its iteration limit without converging.')
    order, parts = np.argsort(-fit.mixture.weights, kind='stable'), fit.mixture.components
    parts = Gaussians(parts.means[order], parts.covariances[order])
    return TableMixture(features, Mixture(fit.mixture.weights[order], parts), tuple(notes))


def _by_bic(rows: Array, floor: Array, rng: np.random.Generator, progress: Progress) -> int:
    most = int(np.clip(len(rows) // (2 * rows_needed(1, rows.shape[1])), 1, MOST_TRIED))
    sample, costs = rows[rng.permutation(len(rows))[:ROWS_TO_CHOOSE_ON]], []
    for k in range(1, most + 1):
        costs.append(fit_mixture(sample, k, rng, floor=floor).bic)
        progress(k / (most + 1))
        if k - np.argmin(costs) > 3:  # Three more components have not helped.
            break
    return int(np.argmin(costs)) + 1
