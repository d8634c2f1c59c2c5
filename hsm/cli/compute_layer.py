from typing import Any

import click

from hsm.cli.base import command, device_option
from hsm.cli.extraction import extraction_options, write_features


@command(example="hsm-compute-layer --layer 6 facebook/wav2vec2-base-960h data/mboshi ark:6.ark")
@click.option("--layer", type=click.IntRange(min=0), default=6, help="0 precedes the first block.")
@device_option
@click.argument("name", metavar="MODEL-NAME-OR-FOLDER")
@extraction_options
def compute_layer(layer: int, device: str, name: str, **options: Any) -> None:
    """Write a layer of a wav2vec 2.0, HuBERT or WavLM model as features, a row for each 10 ms."""
    from hsm.features.pretrained import LayerStream, PretrainedLayer

    model = PretrainedLayer(name, layer, device)
    write_features(lambda: LayerStream(model), {"pretrained": name, "layer": layer}, **options)
