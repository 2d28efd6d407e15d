"""mixture payload"""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from . import options


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        'recording', type=Path, help='the tool tilting slowly about two axes, touching nothing'
    )
    parser.add_argument(
        '-o', dest='output', type=Path, metavar='YAML', help='default: standard output'
    )
    options.add_settings(parser)


def run(arguments: Namespace) -> None:
    from ..recordings import open_recording
    from ..signals.pipeline import Needs
    from ..signals.samples import AT_SENSOR, AT_WRENCH
    from ..signals.wrench import fit_payload

    settings = options.settings_for(arguments, 'contact')
    raw = replace(settings, payload_mass_kg=0, wrench_bias=(0,) * 6, tare_on_start=False)
    readings = open_recording(arguments.recording, raw).whole(Needs(wrench=True, motion=True))
    values = readings.values[readings.ok]
    mass, centre, bias, left = fit_payload(values[:, AT_WRENCH], values[:, AT_SENSOR])
    if left > 2 * settings.force_noise_n:
        raise InputError(
            f'a payload leaves {left:.1f} N unexplained; record again, more slowly and touching '
            "nothing, and check the wrench's frame"
        )
    doubt = ' A negative mass means that the driver subtracts too much, or wrench_sign is wrong.'
    text = (
        f'# The fit leaves {left:.2f} N.{doubt * (mass < -0.02)}\n/**:\n  ros__parameters:\n'
        f'    payload_mass_kg: {mass:.4f}\n'
        f'    payload_com_m: [{", ".join(f"{value:.4f}" for value in centre)}]\n'
        f'    wrench_bias: [{", ".join(f"{value:.4f}" for value in bias)}]\n'
    )
    with options.output(arguments, arguments.recording) as draft:
        draft.write_text(text) if draft else print(text, end='')
