"""Runs and models as PNG files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ..models import Mixture
from ..signals.features import unit_of
from .panels import Panel, colour


def _text(text: str) -> str:
    """Matplotlib reads dollars as mathematics, and hides labels that start with an underscore."""
    return ' ' + text.replace('$', r'\$')


def draw_panels(path: Path, title: str, panels: list[Panel]) -> None:
    """Plots over a shared time axis."""
    figure = Figure(figsize=(11, 0.7 + 1.55 * len(panels)), constrained_layout=True)
    for axes, panel in zip(figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0], panels):
        for shade in panel.shades:
            bars = [(start, end - start) for start, end in shade.spans]
            place = axes.get_xaxis_transform()
            axes.broken_barh(
                bars, (0, 1), transform=place, color=shade.colour, alpha=0.15, linewidth=0
            )
            for (start, _), note in list(zip(bars, shade.notes))[:3]:
                axes.text(
                    start,
                    0.95,
                    _text(note) + ' ',
                    transform=place,
                    ha='right',
                    va='top',
                    color=shade.colour,
                )
        for line in panel.lines:
            style = '--' if line.dashed else '-'
            axes.plot(
                line.times,
                line.values,
                style,
                color=line.colour,
                linewidth=1.1,
                label=_text(line.name),
            )
            if line.spread is not None:
                low, high = line.values - line.spread, line.values + line.spread
                axes.fill_between(line.times, low, high, color=line.colour, alpha=0.2, linewidth=0)
        axes.set_ylabel(panel.title, fontsize=9)
        axes.margins(x=0)
        axes.legend(loc='center left', bbox_to_anchor=(1, 0.5), frameon=False, fontsize=8)
    axes.set_xlabel('Seconds from the start')
    figure.suptitle(_text(title))
    figure.savefig(path, dpi=100, format='png')


def draw_mixtures(
    path: Path, title: str, features: Sequence[str], groups: list[tuple[str, Mixture]]
) -> None:
    """Each named mixture's densities along one feature, or its 2 sd ellipses for pairs of them."""
    pairs = [[i, (i + 1) % len(features)] for i in range(0, len(features), 2)][:6]
    figure = Figure(
        figsize=(2.5 + 4 * min(len(pairs), 3), 4 * -(-len(pairs) // 3)), constrained_layout=True
    )
    names = list(dict.fromkeys(name for name, _ in groups))
    turn = np.linspace(0, 2 * np.pi, 100)
    for place, pair in enumerate(pairs, 1):
        axes = figure.add_subplot(-(-len(pairs) // 3), min(len(pairs), 3), place)
        for name, mixture in groups:
            parts = mixture.components
            style: dict[str, Any] = {'color': colour(names.index(name)), 'label': _text(name)}
            for weight, mean, covariance in zip(mixture.weights, parts.means, parts.covariances):
                if len(features) == 1:
                    z, sd = np.linspace(-4, 4, 200), covariance[0, 0] ** 0.5
                    axes.fill(
                        mean + sd * z,
                        weight * np.exp(-z * z / 2) / sd / (2 * np.pi) ** 0.5,
                        alpha=0.5,
                        **style,
                    )
                else:
                    factor = np.linalg.cholesky(covariance[np.ix_(pair, pair)])
                    axes.fill(
                        *(mean[pair, None] + 2 * factor @ [np.cos(turn), np.sin(turn)]),
                        alpha=0.15 + 0.3 * weight,
                        **style,
                    )
        labels = [
            _text(f'{features[i]} ({unit_of(features[i])})'.removesuffix(' ()')) for i in pair
        ]
        axes.set(xlabel=labels[0], ylabel=labels[1] if len(features) > 1 else 'density')
    handles = dict(zip(*axes.get_legend_handles_labels()[::-1]))
    axes.legend(
        handles.values(), handles.keys(), loc='center left', bbox_to_anchor=(1, 0.5), frameon=False
    )
    figure.suptitle(_text(title))
    figure.savefig(path, dpi=100, format='png')
