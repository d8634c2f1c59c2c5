from pathlib import Path

import click

from hsm.cli.base import InputFile, OutputFile, command
from hsm.cli.failure import log
from hsm.cli.tally import check_skipped_share
lazy from hsm.io.tables import read_rows, write_table


@command(example="hsm-check-skipped data/utt2spk data/split/*/skipped data/skipped.txt")
@click.argument("utterances", type=InputFile)
@click.argument("parts", type=InputFile, nargs=-1, required=True)
@click.argument("merged", type=OutputFile)
def check_skipped(utterances: Path, parts: tuple[Path, ...], merged: Path) -> None:
    """Merge the jobs' --skipped lists, and fail if they hold too many of the UTTERANCES table."""
    listed = {row.key: row.rest for part in parts for row in read_rows(part)}
    write_table(merged, listed)
    keys = {row.key for row in read_rows(utterances)}
    skipped, total = {key: reason for key, reason in listed.items() if key in keys}, len(keys)
    check_skipped_share(skipped, total, merged)
    if skipped:
        log.warning("skipped %d of %d utterances; see %s", len(skipped), total, merged)
