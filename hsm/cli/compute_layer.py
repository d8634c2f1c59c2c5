from typing import Any

import click

from hsm.cli.base import command, setting
from hsm.cli.extraction import extraction_options, write_frames
lazy from hsm.frontends.pretrained import Pretrained


@command(example="hsm-compute-layer --layer 6 facebook/wav2vec2-base-960h data/mboshi ark:6.ark")
@setting("layer")
@setting("device")
@click.argument("name", metavar="MODEL-NAME-OR-FOLDER")
@extraction_options
def compute_layer(layer: int, device: str, name: str, **options: Any) -> None:
    """Write a layer of a wav2vec 2.0, HuBERT, WavLM or Whisper model, a row for each 10 ms."""
    write_frames(Pretrained(name, layer), device, **options)
