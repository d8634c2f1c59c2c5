from pathlib import Path

import click

from hsm.cli.base import InputFile, OutputFolder, command, setting
from hsm.errors import HsmError
lazy from hsm.data.split import balance, spread_subset
lazy from hsm.features.shift import FILE_NAME, shift_in
lazy from hsm.io.atomic import write_text
lazy from hsm.io.ctm import USUAL_SHIFT
lazy from hsm.io.tables import read_rows, read_table, write_table


@command(example="hsm-split-feats data/feats.scp data/utt2num_frames 8 exp/split")
@setting("take_minutes", "--minutes")
@click.argument("scp", type=InputFile)
@click.argument("utt2num_frames", type=InputFile)
@click.argument("jobs", type=click.IntRange(min=1))
@click.argument("out", type=OutputFolder)
def split_feats(
    minutes: float | None, scp: Path, utt2num_frames: Path, jobs: int, out: Path
) -> None:
    """Write OUT/1.scp, OUT/2.scp, ... with equal numbers of frames, and print how many."""
    entries = read_table(scp)
    lengths = {row.key: row.number(row.rest) for row in read_rows(utt2num_frames)}
    if not entries:
        raise HsmError(f"{scp}: holds no features")
    if missing := [row for key, row in entries.items() if key not in lengths]:
        raise HsmError(f'{missing[0].place}: "{missing[0].key}" is not in {utt2num_frames}')
    frames = {key: max(lengths[key], 1) for key in entries}
    if shift := shift_in(scp.parent):
        write_text(out / FILE_NAME, f"{shift}\n")
    if minutes:
        frames = spread_subset(frames, minutes * 60 * (1 / (shift or USUAL_SHIFT)))
    shares = balance(frames, jobs)
    for job, keys in enumerate(shares, 1):
        write_table(out / f"{job}.scp", {key: entries[key].rest for key in keys})
    click.echo(len(shares))
