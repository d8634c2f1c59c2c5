from pathlib import Path

import click

from hsm.cli.base import InputFolder, OutputFolder, command, log


@command(example="hsm-divide-data --transcribed data/swahili data/wolof 4 exp/parts")
@click.option("--transcribed", is_flag=True, help="Keep each text and lexicon.txt.")
@click.argument("folders", metavar="DATA...", type=InputFolder, nargs=-1, required=True)
@click.argument("count", type=click.IntRange(2, 99))
@click.argument("out", type=OutputFolder)
def divide_data(transcribed: bool, folders: tuple[Path, ...], count: int, out: Path) -> None:
    """Divide each corpus into OUT/NAME.1, OUT/NAME.2, ..., keeping its speakers apart if it can."""
    from hsm.data.directory import DataDirectory
    from hsm.data.parts import divide, save_new
    from hsm.data.pool import language_names

    parts = {
        out / f"{name}.{number}": part
        for name, folder in zip(language_names(folders), folders, strict=True)
        for number, part in enumerate(
            divide(DataDirectory.load(folder, transcribed=transcribed), count), 1
        )
    }
    save_new(parts)
    log.info("%d parts", len(parts))
