from pathlib import Path

import click

from hsm.cli.base import InputFolder, OutputFolder, command, log
from hsm.errors import HsmError


@command(example="hsm-hold-out data/mboshi/train exp/data")
@click.argument("folder", metavar="DATA", type=InputFolder)
@click.argument("out", type=OutputFolder)
def hold_out(folder: Path, out: Path) -> None:
    """Copy transcribed DATA to OUT/all, and split it into OUT/train and OUT/held_out."""
    from hsm.data import hold_out
    from hsm.data.directory import DataDirectory

    data = DataDirectory.load(folder, transcribed=True)
    rest, held = hold_out.hold_out(data)
    parts = {out / "all": data, out / "train": rest, out / "held_out": held}
    if taken := [path for path in parts if path.exists()]:
        raise HsmError(f"{taken[0]}: exists already; name a new folder last")
    for path, part in parts.items():
        part.save(path)
    log.info("Held out %d of %d utterances", len(held.utterances), len(data.utterances))
