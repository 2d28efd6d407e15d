"""Tables as people save them: any usual separator, a title above the header, empty rows."""

import csv
import re
import warnings
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..models.arrays import Array
from .output import FORMULA_STARTS, inert

LINES_TO_SNIFF = 200
MAX_COLUMNS = 5000
MAX_BYTES = 2 * 10**9
SPREADSHEET_ERROR = r'^#(?:n/a|\S+[!?])$'
NOT_A_NUMBER = ('nan', '-nan', 'na', 'n/a', '#n/a', 'null', 'none')
_NUMBER = re.compile(r'[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?')


def read_cells(path: Path, all_text: bool = False) -> Any:
    """A pandas frame with trimmed, lower-case column names, indexed by line number.

    `attrs['spelt']` maps each name to the way that the file spells it.
    """
    import pandas as pd

    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(
                f'{path} is over the limit of 2 GB for a table; split it, or use a bag'
            )
        with open(path, encoding='utf-8-sig') as file:
            lines = list(islice(iter(lambda: file.readline(1_000_000), ''), LINES_TO_SNIFF))
        separator, skipped, header, decimal = _sniff(lines, path)
        names = [name.lower() or f'unnamed {i}' for i, name in enumerate(header)]
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise InputError(f'{path} has two columns named {repeated[0]}; rename one')
        with warnings.catch_warnings():
            warnings.simplefilter('ignore', pd.errors.DtypeWarning)
            cells = pd.read_csv(
                path,
                sep=separator,
                decimal=decimal,
                encoding='utf-8-sig',
                skiprows=skipped,
                names=[*names, 'unnamed'],
                index_col=False,
                dtype={name: str for name in names if all_text or name == 'state'},
                keep_default_na=False,
                na_values=[''],
                skipinitialspace=True,
                skip_blank_lines=False,
            )
    except OSError as error:
        raise InputError(f'cannot read {path}: {error.strerror}; check the path') from None
    except UnicodeDecodeError:
        raise InputError(f'{path} is no bag, and not UTF-8 text; save it as CSV in UTF-8') from None
    except (csv.Error, pd.errors.ParserError, pd.errors.EmptyDataError) as error:
        raise InputError(f'{path} is not a regular table: {str(error).strip()}') from None
    cells.index += skipped + 1
    if (line := cells.pop('unnamed').first_valid_index()) is not None:
        raise InputError(f'{path} line {line} has more cells than the header; check its separators')
    cells = cells.dropna(how='all')
    first = cells[names[0]]
    if first.dtype.kind not in 'fiu':
        first = first.astype(str).str.strip().str.lower()
        comments = first.str.startswith('#') & ~first.str.contains(SPREADSHEET_ERROR)
        cells = cells[~comments & (first != names[0])]  # A header may be repeated.
    if cells.empty:
        raise InputError(f'{path} has no rows under its header')
    cells.attrs.update(
        spelt={name: own or name for name, own in zip(names, header)}, decimal=decimal
    )
    return cells


def _sniff(lines: list[str], path: Path) -> tuple[str, int, list[str], str]:
    """The separator, the lines before the data, the header and the decimal mark."""

    def split(separator: str) -> list[list[str]]:
        if separator == ' ':
            return [line.split() for line in lines]
        return [
            [cell.strip() for cell in next(csv.reader([line], delimiter=separator), [])]
            for line in lines
        ]

    def numbers(row: list[str]) -> int:
        return sum(bool(_NUMBER.fullmatch(cell)) for cell in row)

    best: tuple[tuple[int, int], str, int, list[list[str]]] | None = None
    for separator in ',;\t| ':
        rows = split(separator)
        filled = [sum(map(bool, row)) for row in rows]
        data = [i for i, row in enumerate(rows) if numbers(row)]
        if not data:
            continue
        # The header is the fullest line without numbers, ahead of the rows that are that wide.
        width = Counter(len(rows[i]) for i in data).most_common(1)[0][0]
        titles = [i for i in range(data[len(data) // 2]) if filled[i] and not numbers(rows[i])]
        titles = [i for i in titles if len(rows[i]) >= width - 1 and 2 * filled[i] >= width]
        if titles:
            above = max(titles, key=lambda i: (min(filled[i], width), -i if width > 1 else i))
            merit = min(filled[above], width), -abs(len(rows[above]) - width)
            # Padding around another separator is not a separator.
            if best is None or (merit > best[0] and (separator != ' ' or best[0][0] == 1)):
                best = merit, separator, above, rows
    if best is None:
        raise InputError(f'{path} needs a header row of column names, and rows of numbers under it')
    _, separator, above, rows = best
    header = [name.lstrip('#%').strip() for name in rows[above]]
    units = [unit.strip('[]()') for unit in rows[above + 1]]
    if any(units) and not numbers(units) and len(units) == len(header) and units != header:
        header = [
            f'{name} [{unit}]' if unit and unit != '-' else name
            for name, unit in zip(header, units)
        ]
        above += 1
    if len(header) > MAX_COLUMNS:
        raise InputError(f'{path} is over the limit of {MAX_COLUMNS} columns')
    cells = [cell for row in rows[above + 1 :] for cell in row if _NUMBER.fullmatch(cell)]
    commas = sum(',' in cell for cell in cells) > sum('.' in cell for cell in cells)
    return separator.replace(' ', r'\s+'), above + 1, header, ',' if commas else '.'


def as_numbers(cells: Any, column: str, path: Path, spelt_nan: float = np.nan) -> Array:
    """A column as floats. An empty cell is NaN, and one that spells NaN is `spelt_nan`."""
    import pandas as pd

    values = cells[column]
    if values.dtype.kind in 'fiu':
        return values.to_numpy(float)
    text = values.fillna('').astype(str).str.strip().str.lower().str.replace('\u2212', '-')
    if cells.attrs['decimal'] == ',':
        text = text.str.replace(',', '.')
    numbers = pd.to_numeric(text, errors='coerce').to_numpy(float, na_value=np.nan).copy()
    spelt = text.isin(NOT_A_NUMBER).to_numpy()
    if (wrong := np.isnan(numbers) & ~spelt & (text != '').to_numpy()).any():
        line = cells.index[wrong.argmax()]
        raise InputError(f'{path} line {line}: {column} is {values[line]!r:.40}, not a number')
    numbers[spelt] = spelt_nan
    return numbers


def as_text(column: Any) -> Array:
    """A column as text, less the apostrophe that keeps a spreadsheet from running it."""
    guard = "^'(?=[" + re.escape(''.join(FORMULA_STARTS)) + '])'
    text = column.fillna('').astype(str)
    spelt = {name: re.sub(guard, '', name.strip()) for name in text.unique()}
    return text.map(spelt).to_numpy(object)


def plain_rows(cells: Any) -> tuple[list[str], list[list[Any]]]:
    """A frame's header and rows, safe to write out again."""

    def plain(value: Any) -> Any:
        if isinstance(value, str):
            return value if _NUMBER.fullmatch(value.strip()) else inert(value)
        return '' if value != value else value

    header = [cells.attrs['spelt'][name] for name in cells.columns]
    return header, [list(map(plain, row)) for row in cells.itertuples(index=False)]
