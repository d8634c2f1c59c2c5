from itertools import chain
from pathlib import Path

import click

from hsm.cli.base import InputFolder, OutputFile, command, setting
from hsm.cli.failure import log
from hsm.errors import HsmError
lazy from hsm.data.directory import DataDirectory
lazy from hsm.io.sheets import write_sheet
lazy from hsm.jobs.local import usable_cores
lazy from hsm.project.project import Project
lazy from hsm.project.table import HEADER, measured_rows


@command(example="hsm-measure --ceiling 5000 exp vowels.csv")
@click.option(
    "--segments",
    type=click.Choice(["phones", "units"]),
    help="Which to measure.  [default: the aligned phones, if there are any]",
)
@setting("ceiling")
@setting("nj")
@click.argument("exp", type=InputFolder)
@click.argument("out", metavar="TABLE.csv", type=OutputFile)
def measure(segments: str | None, ceiling: int, nj: int | None, exp: Path, out: Path) -> None:
    """Write each segment's place, neighbours, word, duration, intensity, pitch and formants."""
    project = Project(exp)
    phones = segments == "phones" or (not segments and bool(project.aligned))
    if not (target := project.aligned if phones else project.found):
        raise HsmError(
            f"{exp}: has no {segments}; run {'hsm-align' if phones else 'hsm-run'} first"
        )
    DataDirectory.load(target.folder)  # every recording must still be there
    rows = measured_rows(project, phones=phones, ceiling=ceiling, threads=nj or usable_cores())
    write_sheet(out, chain([HEADER], rows))
    log.info("Measured the %s, in %s", "aligned phones" if phones else "units", out)
