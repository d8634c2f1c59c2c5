from pathlib import Path

import click

from hsm.cli.base import InputFile, OutputFile, command
from hsm.cli.failure import log
from hsm.errors import HsmError
lazy from hsm.stats import Stats, sum_stats_files


@command(example="hsm-sum-stats exp/3.stats exp/3.*.stats")
@click.argument("total", type=OutputFile)
@click.argument("parts", type=InputFile, nargs=-1, required=True)
def sum_stats(total: Path, parts: tuple[Path, ...]) -> None:
    """Add up the statistics of several jobs. The total comes first, as in gmm-sum-accs."""
    stats = sum_stats_files(parts)
    if total.is_file():
        try:
            old = Stats.load(total)
        except HsmError:
            pass
        else:
            if old.model == stats.model and len(old.jobs) == 1 and old.jobs.keys() - stats.jobs:
                raise HsmError(f"{total}: is another job's stats; name the total first")
    stats.save(total)
    log.info("Summed %d jobs, %d frames", len(parts), stats.frames)
