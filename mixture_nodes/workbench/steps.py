"""A recording's steps: stretches of one state, and those stretches as recordings of their own."""

import re
from collections import Counter
from pathlib import Path

from ..contact.model import UNKNOWN
from ..contact.recipes import stretches
from ..errors import InputError
from ..models.arrays import Array
from ..recordings.recording import Recording

Step = tuple[int, int, str]  # The first stamp, the one after the last, and the state.
MOST_CUTS = 200


def steps_of(stamps: Array, names: Array, shortest_s: float) -> list[Step]:
    """The named stretches. One that is too brief joins the one before it."""
    if (stamps[1:] <= stamps[:-1]).any():
        raise InputError('the recording goes back in time; split it into single runs first')
    edges = [*stamps.tolist(), 2 * int(stamps[-1]) - int(stamps[-2:][0])]
    steps: list[Step] = []
    for first, size in zip(*stretches(names)):
        start, end, name = edges[first], edges[first + size], names[first]
        if name in ('', UNKNOWN):
            continue
        if (
            steps
            and steps[-1][1] == start
            and (name == steps[-1][2] or end - start < shortest_s * 1e9)
        ):
            start, _, name = steps.pop()
        steps.append((start, end, name))
    return steps


def cut_steps(recording: Recording, steps: list[Step], folder: Path) -> None:
    """Write FOLDER/STATE_N/RECORDING for the Nth time in each state: like steps share a folder."""
    if len(steps) > MOST_CUTS:
        raise InputError(
            f'{recording.path} has {len(steps)} steps, over the limit of {MOST_CUTS} to cut; '
            'raise --shortest'
        )
    seen: Counter[str] = Counter()
    for start, end, name in steps:
        safe = re.sub(r'\W+', '_', name)[:60]
        seen[safe] += 1
        own = folder / f'{safe}_{seen[safe]}'
        own.mkdir(parents=True, exist_ok=True)
        stem = recording.path.resolve().stem
        taken = {entry.stem for entry in own.iterdir()}
        recording.write_part(own / (f'{stem}_{len(taken)}' if stem in taken else stem), start, end)
