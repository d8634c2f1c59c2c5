from pathlib import Path

import click

from hsm.cli.base import InputFolder, OutputFolder, command
from hsm.cli.failure import log
from hsm.errors import HsmError
lazy from hsm.data.directory import DataDirectory
lazy from hsm.data.parts import divide
lazy from hsm.data.pool import language_names
lazy from hsm.io.atomic import atomic_folder


@command(example="hsm-divide-data --transcribed data/swahili data/wolof 4 exp/parts")
@click.option("--transcribed", is_flag=True, help="Keep each text and lexicon.txt.")
@click.argument("folders", metavar="DATA...", type=InputFolder, nargs=-1, required=True)
@click.argument("count", type=click.IntRange(2, 99))
@click.argument("out", type=OutputFolder)
def divide_data(transcribed: bool, folders: tuple[Path, ...], count: int, out: Path) -> None:
    """Divide each corpus into OUT/NAME.1, OUT/NAME.2, ..., keeping its speakers apart if it can."""
    parts = {
        f"{name}.{number}": part
        for name, folder in zip(language_names(folders), folders, strict=True)
        for number, part in enumerate(
            divide(DataDirectory.load(folder, transcribed=transcribed), count), 1
        )
    }
    if taken := [out / name for name in parts if (out / name).exists()]:
        raise HsmError(f"{taken[0]}: exists already; name a new folder last")
    with atomic_folder(out) as new:
        for name, part in parts.items():
            part.save(new / name)
    log.info("%d parts", len(parts))
