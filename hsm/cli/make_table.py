from pathlib import Path

import click

from hsm.cli.base import InputFolder, OutputFile, command
lazy from hsm.io.atomic import write_text
lazy from hsm.scoring.table import as_csv, as_markdown, summarise


@command(example="hsm-make-table exp/results/hmm exp/results/hshmm table.md table.csv")
@click.argument("systems", metavar="SYSTEM-DIR...", type=InputFolder, nargs=-1, required=True)
@click.argument("markdown", type=OutputFile)
@click.argument("csv", type=OutputFile)
def make_table(systems: tuple[Path, ...], markdown: Path, csv: Path) -> None:
    """Tabulate the mean and standard deviation of each system's */scores.json.

    A row is named by the folder's file `label`, or else by the folder.
    """
    rows = list(map(summarise, systems))
    write_text(markdown, as_markdown(rows))
    write_text(csv, as_csv(rows))
