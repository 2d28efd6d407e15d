"""mixture evaluate"""

import json
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from ..errors import InputError
from . import options

# Each limit's kind of model, and where its figure is in that kind's scores.
LIMITS = {
    'max-error-percent': ('contact', 'methods', 'forward', 'error_percent'),
    'max-switches': ('contact', 'methods', 'forward', 'switches'),
    'max-delay-ms': ('contact', 'methods', 'forward', 'median_delay_ms'),
    'max-log-loss': ('contact', 'log_loss'),
    'max-false-alarms-per-hour': ('anomaly', 'false_alarms_per_hour'),
    'max-missed-faults': ('anomaly', 'missed_faults'),
    'max-alarm-delay-ms': ('anomaly', 'median_delay_ms'),
    'max-error-mm': ('trajectory', 'error_mm'),
    'min-inside-percent': ('trajectory', 'inside_2sd_percent'),
}
FAILED = 3


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        'recordings', type=Path, nargs='+', metavar='RECORDING', help='or a folder of them'
    )
    parser.add_argument('--json', action='store_true', help='print the scores as JSON')
    options.add_models(parser, *options.KINDS)
    limits = parser.add_argument_group(
        'pass limits', f'The exit status is {FAILED} if one is broken.'
    )
    for name, (kind, *_) in LIMITS.items():
        limits.add_argument(
            f'--{name}', dest=name, type=float, metavar='N', help=f'for the {kind} model'
        )


def run(arguments: Namespace) -> int:
    settings = {kind: options.settings_for(arguments, kind) for kind in options.KINDS}
    kinds = [kind for kind in settings if getattr(arguments, kind)]
    kinds = kinds or [kind for kind in settings if settings[kind].model] or ['contact']
    limits = {name: limit for name in LIMITS if (limit := getattr(arguments, name)) is not None}
    for name in limits:
        if LIMITS[name][0] not in kinds:
            raise InputError(f'--{name} needs --{LIMITS[name][0]}')
    scores = {kind: _score(kind, settings[kind], arguments.recordings) for kind in kinds}
    failures = []
    for name, limit in limits.items():
        figure: Any = scores
        for key in LIMITS[name]:
            figure = figure[key]
        if figure is None or not (figure <= limit if name.startswith('max') else figure >= limit):
            found = 'missing' if figure is None else f'{figure:.4g}'
            failures.append(f'--{name} is {limit:g}, and the figure is {found}')
    if arguments.json:
        print(json.dumps({**scores, 'failures': failures}, indent=1))
    else:
        print('\n\n'.join(_text(kind, own) for kind, own in scores.items()))
    for failure in failures:
        print(f'Failed: {failure}.', file=sys.stderr)
    return FAILED if failures else 0


def _score(kind: str, settings: Any, paths: list[Path]) -> dict[str, Any]:
    from ..recordings import find_recordings, open_recording
    from ..recordings.runs import load_runs
    from ..signals.pipeline import Needs
    from ..workbench import evaluation

    job: Any
    if kind == 'trajectory':
        job = evaluation.TrajectoryModel.load(settings.model)
        needs = Needs(motion=True, frames=job.frames)
    else:
        job = (evaluation.ContactTracker if kind == 'contact' else evaluation.AnomalyMonitor)(
            settings
        )
        needs = job.needs
    with options.progress('Scoring') as progress:
        runs = load_runs(
            [open_recording(path, settings) for path in find_recordings(paths)], needs, progress
        )
        return getattr(evaluation, f'evaluate_{kind}')(job, runs)


def _text(kind: str, scores: dict[str, Any]) -> str:
    from ..workbench.summaries import aligned

    def words(key: str) -> str:
        return key.replace('_percent', ' %').replace('_', ' ')

    figures = [
        [words(key), value]
        for key, value in scores.items()
        if not isinstance(value, dict | list | bool)
    ]
    blocks = [aligned([kind.capitalize(), ''], figures)]
    blocks += [
        f'False alarm in {a["recording"]} at {a["at_s"]:.2f} s: {a["reason"]}'
        for a in scores.get('false_alarms', [])
    ]
    if kind == 'contact':
        methods, rule = scores['methods'], scores['rule']
        columns = list(methods['threshold_rule'])
        blocks.append(
            aligned(
                ['', *map(words, columns)],
                [[words(m), *(own[c] for c in columns)] for m, own in methods.items()],
            )
        )
        for method in 'forward', 'viterbi':
            confusion = methods[method]['confusion']
            rows = [[true, *said.values()] for true, said in confusion.items()]
            blocks.append(aligned([f'true, by {method}', *next(iter(confusion.values()))], rows))
        verdict = (
            'is as good as the model; consider just writing it'
            if scores['rule_is_as_good']
            else 'does worse than the model'
        )
        lines = [f'This rule, tuned on these same recordings, {verdict}:', *rule['branches']]
        blocks.append('\n  '.join([*lines, f'once that has held for {rule["debounce_s"]:g} s']))
    return '\n\n'.join(blocks)
