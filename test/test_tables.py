import numpy as np
import pandas as pd
import pytest
from synthetic import readings_of, saved, wiping_table

from mixture_nodes.errors import InputError
from mixture_nodes.recordings import open_recording
from mixture_nodes.settings.parameters import Inputs
from mixture_nodes.signals.samples import POSITION, WRENCH, Status

TABLE = wiping_table(0)[200:500].round(6)
CLEAN = TABLE.to_csv(index=False)
HEADER, BODY = CLEAN.split('\n', 1)
FORMS = {
    'semicolons and decimal commas': TABLE.to_csv(index=False, sep=';', decimal=','),
    'quoted decimal commas': TABLE.to_csv(index=False, decimal=','),
    'units row': HEADER + '\ns,N,N,N,Nm,Nm,Nm,m,m,m,\n' + BODY,
    'comments': '# Run 7\n' + CLEAN + '# The end\n',
    'tabs': CLEAN.replace(',', '\t'),
    'spaces': CLEAN.replace(',', '   '),
    'padded': CLEAN.replace(',', ' , '),
    'capitals': CLEAN.upper(),
    'Windows': '\ufeff' + CLEAN.replace('\n', '\r\n'),
    'title': 'Run 7, left arm\nExported 2026\n\n' + CLEAN,
    'padded title': 'Run 7' + ',' * 10 + '\n' + CLEAN,
    'empty rows': HEADER + '\n\n' + BODY.replace('\n', '\n,,,,\n', 40) + '\n\n',
    'trailing separators': CLEAN.replace('\n', ',\n'),
    'row numbers': TABLE.to_csv(),
    'other order': TABLE[TABLE.columns[::-1]].to_csv(index=False),
    'newest first': TABLE[::-1].to_csv(index=False),
    'units': TABLE.assign(time=TABLE.time * 1e3, x=TABLE.x * 1e3)
    .rename(columns={'time': 'Time (ms)', 'x': 'x [mm]'})
    .to_csv(index=False),
}


def assert_same(path, tmp_path, settings=None):
    clean = saved(TABLE, tmp_path / 'clean.csv')
    readings, expected = readings_of(path, settings), readings_of(clean)
    np.testing.assert_array_equal(readings.stamps, expected.stamps)
    np.testing.assert_allclose(readings.values, expected.values, atol=1e-9)
    return readings


@pytest.mark.parametrize('form', FORMS)
def test_tables_as_people_save_them(form, tmp_path):
    path = tmp_path / 'run.csv'
    path.write_bytes(FORMS[form].encode())
    stamps = assert_same(path, tmp_path).stamps
    assert list(open_recording(path).labels(stamps)) == list(TABLE.state[::4])


def test_plotjuggler_export(tmp_path):
    wrench = [f'/ft/wrench/{part}/{axis}' for part in ('force', 'torque') for axis in 'xyz']
    parts = [
        TABLE[['time', *WRENCH]].set_axis(['__time', *wrench], axis=1),
        TABLE[['time', *POSITION]].set_axis(
            ['__time', *(f'/tcp/pose/position/{a}' for a in 'xyz')], axis=1
        ),
    ]
    assert_same(saved(pd.concat(parts).sort_values('__time'), tmp_path / 'run.csv'), tmp_path)


def test_columns_are_mapped_and_scaled(tmp_path):
    path = saved(
        TABLE.assign(z=TABLE.z * 100).rename(columns={'z': 'Height'}), tmp_path / 'run.csv'
    )
    assert_same(path, tmp_path, Inputs(columns=('z = Height * 1e-2',)))


@pytest.mark.parametrize(
    ('table', 'message'),
    [
        (TABLE.assign(time=TABLE.time * 1e9), 'cannot be seconds'),
        (TABLE.assign(time=TABLE.time * 1e3), 'cannot be seconds'),
        (TABLE.assign(x=TABLE.x * 1e3), 'cannot be metres'),
        (TABLE.assign(**{'elbow/position': 95.0}), 'cannot be radians'),
        (TABLE.drop(columns='time'), 'no time column among fx'),
        (TABLE.drop(columns='fy'), 'no fy column'),
        (TABLE.rename(columns={'fx': 'fx [lbf]'}), 'unit of fx'),
        (TABLE.rename(columns={'tx': 'FX'}), 'two columns named fx'),
        (TABLE.assign(fz=['1'] * 9 + ['oops'] * 291), "line 11: fz is 'oops'"),
        (TABLE.sample(frac=1, random_state=0), 'not in order of time'),
        (TABLE[:0], 'rows of numbers'),
    ],
)
def test_what_cannot_be_read_is_named(table, message, tmp_path):
    with pytest.raises(InputError, match=message):
        readings_of(saved(table, tmp_path / 'run.csv'))


def test_empty_cells_are_invalid_and_missing_rows_are_stale(tmp_path):
    table = TABLE.copy()
    table.loc[221:224, list(WRENCH)] = np.nan
    readings = readings_of(saved(table.drop(range(300, 400)), tmp_path / 'run.csv'))
    assert readings.codes[6] == Status.INVALID
    assert set(readings.codes[30:50]) == {Status.STALE}
    assert readings.ok[50:].all()


def test_a_labels_file_outranks_the_column_and_is_checked(tmp_path):
    recording = open_recording(saved(TABLE, tmp_path / 'run.csv'))
    stamps = 10**9 + np.array([0, 0.3, 0.5, 0.7, 1.2]) * 10**9
    (tmp_path / 'run.labels.csv').write_text("Start;End;State\n0,6;1;'=down\n0;0,5;Up\n")
    assert list(recording.labels(stamps)) == ['up', 'up', '', '=down', '']
    (tmp_path / 'run.labels.csv').write_text('start,end,state\n0,2,a\n1,3,b\n')
    with pytest.raises(InputError, match='before the next starts'):
        recording.labels(stamps)
