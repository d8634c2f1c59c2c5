from pathlib import Path

import click

from hsm.cli.base import InputFolder, command
lazy from hsm.data.directory import DataDirectory
lazy from hsm.io.ctm import format_ctm, read_ctm
lazy from hsm.io.streams import open_output
lazy from hsm.recordings.catalogue import load_catalogue
lazy from hsm.recordings.timeline import recording_timelines


@command(example="hsm-place-units exp/data/target exp/decode/utterances.ctm exp/units.ctm")
@click.argument("folder", metavar="DATA", type=InputFolder)
@click.argument("ctm", metavar="UTTERANCE-CTM")
@click.argument("out", metavar="RECORDING-CTM")
def place_units(folder: Path, ctm: str, out: str) -> None:
    """Put the units of utterances on their recordings' time lines, with silence between them."""
    data = DataDirectory.load(folder)
    with open_output(out) as stream:
        for key, line in recording_timelines(data, load_catalogue(folder, data), read_ctm(ctm)):
            stream.write(format_ctm(key, line).encode())
