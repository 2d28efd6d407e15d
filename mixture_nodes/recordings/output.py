"""Tables that we write."""

import csv
import sys
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

FORMULA_STARTS = ('=', '+', '-', '@', '\t', '\r')


def inert(text: str) -> str:
    """Text that a spreadsheet will show and not run."""
    return "'" + text if text.startswith(FORMULA_STARTS) else text


def seconds(stamp: int) -> str:
    """A stamp in ns as exact decimal seconds."""
    whole, part = divmod(abs(stamp), 10**9)
    return f'{"-" * (stamp < 0)}{whole}.{part:09d}'.rstrip('0').rstrip('.')


def write_rows(path: Path | None, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Write CSV to `path`, or to standard output. Callers pass users' text through `inert`."""
    with open(path, 'w', newline='', encoding='utf-8') if path else nullcontext(sys.stdout) as file:
        writer = csv.writer(file, lineterminator='\n')
        writer.writerow(map(inert, header))
        writer.writerows(rows)
