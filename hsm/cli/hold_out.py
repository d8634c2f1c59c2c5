from pathlib import Path

import click

from hsm.cli.base import InputFolder, OutputFolder, command, log


@command(example="hsm-hold-out data/mboshi/train exp/data")
@click.argument("folder", metavar="DATA", type=InputFolder)
@click.argument("out", type=OutputFolder)
def hold_out(folder: Path, out: Path) -> None:
    """Copy transcribed DATA to OUT/all, and split it into OUT/train and OUT/held_out."""
    from hsm.data import parts
    from hsm.data.directory import DataDirectory

    data = DataDirectory.load(folder, transcribed=True)
    rest, held = parts.hold_out(data)
    parts.save_new({out / "all": data, out / "train": rest, out / "held_out": held})
    log.info("Held out %d of %d utterances", len(held.utterances), len(data.utterances))
