"""mixture classify"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from . import options


def configure(parser: ArgumentParser) -> None:
    parser.add_argument('model', type=Path, help='from mixture train mixture')
    parser.add_argument('table', type=Path)
    parser.add_argument(
        '-o', dest='output', type=Path, metavar='CSV', help='default: standard output'
    )


def run(arguments: Namespace) -> None:
    from ..recordings.cells import plain_rows, read_cells
    from ..recordings.output import write_rows
    from ..workbench.table_mixture import TableMixture, table_rows

    model, cells = TableMixture.load(arguments.model), read_cells(arguments.table, all_text=True)
    components, chances = model.classify(table_rows(cells, model.features, arguments.table))
    header, rows = plain_rows(cells)
    n = chances.shape[1]
    for row, component, own in zip(rows, components.tolist(), chances.round(6).tolist()):
        row += ['unknown', *[''] * n] if component < 0 else [component + 1, *own]
    with options.output(arguments, arguments.table, arguments.model) as draft:
        write_rows(draft, [*header, 'component', *(f'p_{k + 1}' for k in range(n))], rows)
