"""Panels as one HTML page that needs no network."""

import html
from pathlib import Path

import numpy as np
from plotly import graph_objects as go
from plotly.subplots import make_subplots

from .panels import Panel

PANEL_PIXELS = 190
MOST_EVENTS = 200
# The default buttons include one that uploads the data.
CONFIG = {'displaylogo': False, 'modeBarButtons': [['zoom2d', 'pan2d', 'resetScale2d', 'toImage']]}
TEMPLATE = """<!doctype html>
<html lang="en">
<head><meta charset="utf-8"><title>{title}</title><link rel="icon" href="data:,">
<style>body {{ font-family: sans-serif; margin: 1.5em; }} h1 {{ font-size: 1.3em; }}</style></head>
<body><h1>{title}</h1>
<p>Drag across a plot to zoom them all. Double-click to see the whole run.</p>
<ul>{events}</ul>
{plot}
</body></html>
"""


def _text(text: str) -> str:
    """Plotly reads its own labels as HTML."""
    return html.escape(text, quote=False)


def write_page(path: Path, title: str, panels: list[Panel]) -> None:
    """Alarms and bad input are listed above the plots."""
    figure, shown, events = (
        make_subplots(len(panels), 1, shared_xaxes=True, vertical_spacing=0.03),
        set(),
        set(),
    )
    for row, panel in enumerate(panels, 1):
        extents = [
            line.values + sign * (0 if line.spread is None else line.spread)
            for line in panel.lines
            for sign in (-1, 1)
        ]
        values = np.nan_to_num(np.concatenate(extents))
        low, high = (
            values.min() - 0.05 * np.ptp(values),
            values.max() + 0.05 * np.ptp(values) + 1e-9,
        )
        traces = []
        for shade in panel.shades:
            events |= {
                (start, f'{shade.name}: {note}')
                for (start, _), note in zip(shade.spans.tolist(), shade.notes)
            }
            x = np.column_stack(
                [shade.spans.repeat(2, axis=1), np.full(len(shade.spans), np.nan)]
            ).ravel()
            y = np.tile([low, high, high, low, np.nan], len(shade.spans))
            traces.append(_area(x, y, shade.name, shade.colour))
        for line in panel.lines:
            if line.spread is not None:
                outline = np.r_[line.values + line.spread, (line.values - line.spread)[::-1]]
                traces.append(
                    _area(np.r_[line.times, line.times[::-1]], outline, line.name, line.colour)
                )
            style = {'color': line.colour, 'width': 1.3, 'dash': 'dash' if line.dashed else 'solid'}
            traces.append(
                go.Scatter(
                    x=line.times,
                    y=line.values.astype(np.float32),
                    name=_text(line.name),
                    mode='lines',
                    line=style,
                )
            )
        for trace in traces:
            trace.update(legendgroup=trace.name, showlegend=trace.name not in shown)
            shown.add(trace.name)
            figure.add_trace(trace, row, 1)
        figure.update_yaxes(
            title_text=panel.title, range=[low, high], fixedrange=True, row=row, col=1
        )
    figure.update_xaxes(title_text='Seconds from the start', row=len(panels), col=1)
    margin = {'t': 30, 'l': 70, 'r': 10}
    figure.update_layout(
        height=PANEL_PIXELS * len(panels) + 80,
        template='plotly_white',
        hovermode='x',
        margin=margin,
        legend_tracegroupgap=0,
    )
    items = [f'<li>At {start:.2f} s, {html.escape(text)}</li>' for start, text in sorted(events)]
    plot = figure.to_html(full_html=False, include_plotlyjs=True, config=CONFIG)
    page = TEMPLATE.format(title=html.escape(title), events=''.join(items[:MOST_EVENTS]), plot=plot)
    path.write_text(page, encoding='utf-8')


def _area(x: np.ndarray, y: np.ndarray, name: str, colour: str) -> go.Scatter:
    style = {'mode': 'none', 'fill': 'toself', 'opacity': 0.18, 'hoverinfo': 'skip'}
    return go.Scatter(x=x, y=y, name=_text(name), fillcolor=colour, **style)
