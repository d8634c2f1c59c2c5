from pathlib import Path
from typing import Any
lazy import tempfile

import click

from hsm.cli.base import InputFile, command, setting
from hsm.cli.extraction import extraction_options, write_frames
lazy from hsm.data.directory import DataDirectory
lazy from hsm.features.archives import FeatureReader
lazy from hsm.io.archive import write_archive
lazy from hsm.model import load_front_end


@command(
    example="hsm-compute-feats exp/final.mdl data/new ark:- | hsm-decode exp/final.mdl ark:- -"
)
@setting("device")
@setting("encoder")
@click.argument("model_file", metavar="MODEL", type=InputFile)
@extraction_options
def compute_feats(
    device: str,
    encoder: str | None,
    model_file: Path,
    folder: Path,
    wspecifier: str,
    **options: Any,
) -> None:
    """Make the features that a model or prior reads, from a data directory's audio."""
    front_end = load_front_end(model_file)
    speakers = {key: one.speaker for key, one in DataDirectory.load(folder).utterances.items()}
    with tempfile.TemporaryDirectory() as scratch:
        frames = f"ark:{scratch}/frames.ark"
        write_frames(front_end, device, encoder, folder=folder, wspecifier=frames, **options)
        normalisers = front_end.normalisers(FeatureReader(frames), speakers)
        with write_archive(wspecifier, front_end.settings) as write:
            for key, matrix in FeatureReader(frames):
                write(key, front_end.features(matrix, normalisers[key]))
