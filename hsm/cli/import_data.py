from pathlib import Path

import click

from hsm.cli.base import InputFolder, OutputFolder, command, log
from hsm.errors import HsmError


@command(example="hsm-import-data data/mboshi exp/data/target")
@click.argument("source", type=InputFolder)
@click.argument("out", metavar="DATA", type=OutputFolder)
def import_data(source: Path, out: Path) -> None:
    """Make a clean copy of a data directory, without its transcripts."""
    from hsm.data.directory import DataDirectory

    if source.resolve() == out.resolve():
        raise HsmError(f"{out}: is the input itself; name another folder")
    data = DataDirectory.load(source)
    data.save(out)
    log.info("%d utterances in %d recordings", len(data.utterances), len(data.recordings))
