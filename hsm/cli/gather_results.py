from pathlib import Path

import click

from hsm.cli.base import InputFile, InputFolder, OutputFile, command
lazy from hsm.alignment.results import lines, load_aligned, worst_first
lazy from hsm.io.ctm import format_ctm, read_ctm
lazy from hsm.io.sheets import write_sheet
lazy from hsm.io.streams import open_output
lazy from hsm.io.tables import read_table


@command(example="hsm-gather-results --ctm align/words.ctm words.ctm exp/data/target")
@click.option(
    "--ctm",
    "ctms",
    type=(InputFile, OutputFile),
    multiple=True,
    metavar="UTTERANCE-CTM CTM",
    help="Give these segments the ids and times of units.ctm; repeat it for several.",
)
@click.option(
    "--fits",
    type=(InputFile, InputFile, OutputFile),
    metavar="TEXT FITS CSV",
    help="List the utterances, those that fit their transcript worst first.",
)
@click.argument("folder", metavar="DATA", type=InputFolder)
def gather_results(
    ctms: tuple[tuple[Path, Path], ...], fits: tuple[Path, Path, Path] | None, folder: Path
) -> None:
    """Turn the results of hsm-align's or hsm-transcribe's jobs into those that users see."""
    target = load_aligned(folder)
    for source, out in ctms:
        with open_output(str(out)) as stream:
            for key, line in lines(target, read_ctm(source)):
                stream.write(format_ctm(key, line).encode())
    if fits:
        text, values = map(read_table, fits[:2])
        placed = {key: list(map(int, row.fields)) for key, row in text.items()}
        write_sheet(
            fits[2], worst_first(target, placed, {k: float(v.rest) for k, v in values.items()})
        )
