from pathlib import Path

import click

from hsm.cli.base import InputFolder, OutputFolder, command
from hsm.cli.failure import log
from hsm.errors import HsmError
lazy from hsm.data.directory import DataDirectory
lazy from hsm.data.pool import language_names, pool_languages


@command(example="hsm-pool-data data/swahili data/wolof exp/data/sources")
@click.option("--replace", is_flag=True, help="Even if POOLED is a data directory already.")
@click.argument("folders", metavar="LANGUAGE...", type=InputFolder, nargs=-1, required=True)
@click.argument("out", metavar="POOLED", type=OutputFolder)
def pool_data(replace: bool, folders: tuple[Path, ...], out: Path) -> None:
    """Join transcribed data directories, naming each id, word and phone language/name."""
    if (out / "wav.scp").exists() and not replace:
        raise HsmError(f"{out}: is a data directory already; name a new folder last")
    languages = {
        name: DataDirectory.load(folder, transcribed=True, oov_list=out / "oov.txt")
        for name, folder in zip(language_names(folders), folders, strict=True)
    }
    pooled = pool_languages(languages)
    pooled.save(out)
    log.info("%d utterances in %d languages", len(pooled.utterances), len(languages))
