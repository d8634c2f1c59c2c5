from pathlib import Path

import click

from hsm.cli.base import InputFolder, OutputFolder, command
from hsm.cli.failure import log
from hsm.errors import HsmError
lazy from hsm.data.directory import DataDirectory
lazy from hsm.data.parts import hold_out as split_off


@command(example="hsm-hold-out data/mboshi/train exp/data")
@click.option("--replace", is_flag=True, help="Even if those folders exist.")
@click.argument("folder", metavar="DATA", type=InputFolder)
@click.argument("out", type=OutputFolder)
def hold_out(replace: bool, folder: Path, out: Path) -> None:
    """Copy transcribed DATA to OUT/all, and split it into OUT/train and OUT/held_out."""
    if not replace and any((out / name).exists() for name in ("all", "train", "held_out")):
        raise HsmError(f"{out}: has those parts already; name a new folder last")
    data = DataDirectory.load(folder, transcribed=True)
    rest, held = split_off(data)
    for name, part in {"all": data, "train": rest, "held_out": held}.items():
        part.save(out / name)
    log.info("Held out %d of %d utterances", len(held.utterances), len(data.utterances))
