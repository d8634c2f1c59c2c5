from pathlib import Path

import click

from hsm.cli.base import InputFolder, OutputFile, command
from hsm.cli.failure import log
lazy from hsm.data.directory import DataDirectory


@command(example="hsm-validate-data --oov-list oov.txt data/swahili")
@click.option("--oov-list", type=OutputFile, help="Write the words that the lexicon lacks here.")
@click.argument("folder", metavar="DATA", type=InputFolder)
def validate_data(oov_list: Path | None, folder: Path) -> None:
    """Check a data directory's tables, and its text if it has a lexicon.txt."""
    transcribed = (folder / "lexicon.txt").exists()
    data = DataDirectory.load(folder, transcribed=transcribed, oov_list=oov_list)
    speakers = {one.speaker for one in data.utterances.values()}
    counts = len(data.utterances), len(data.recordings), len(speakers)
    log.info("%s is valid: %d utterances, %d recordings, %d speakers", folder, *counts)
