from pathlib import Path

import click

from hsm.cli.base import InputFolder, OutputFolder, command
lazy from hsm.data.directory import DataDirectory
lazy from hsm.data.split import split_data as split


@command(example="hsm-split-data data/mboshi 8 data/mboshi/split")
@click.argument("folder", metavar="DATA", type=InputFolder)
@click.argument("jobs", type=click.IntRange(min=1))
@click.argument("out", type=OutputFolder)
def split_data(folder: Path, jobs: int, out: Path) -> None:
    """Write data directories OUT/1, OUT/2, ... of equal duration, and print how many."""
    parts = split(DataDirectory.load(folder), jobs)
    for job, part in enumerate(parts, 1):
        part.save(out / str(job))
    click.echo(len(parts))
