from pathlib import Path
from typing import Any

import click

from hsm.cli.base import command, setting
from hsm.cli.extraction import extraction_options, write_frames
lazy from hsm.model import load_front_end


@command(example="hsm-compute-frames exp/final.mdl data/mboshi ark,scp:mfcc.ark,mfcc.scp")
@setting("device")
@setting("encoder")
@setting("wide")
@click.argument("model_file", metavar="MODEL", type=click.Path(dir_okay=False, path_type=Path))
@extraction_options
def compute_frames(
    device: str, encoder: str | None, wide: bool, model_file: Path, **options: Any
) -> None:
    """The first pass of hsm-compute-feats, for parallel jobs: all that precedes normalising."""
    front_end = load_front_end(model_file)
    write_frames(front_end.widened() if wide else front_end, device, encoder, **options)
