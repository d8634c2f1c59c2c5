import json
from pathlib import Path

import click
lazy import numpy as np

from hsm.cli.base import InputFile, command
from hsm.errors import HsmError
lazy from hsm.io.archive import write_archive
lazy from hsm.io.ctm import read_ctm
lazy from hsm.io.streams import open_output
lazy from hsm.model import Model
lazy from hsm.scoring.frames import frame_labels


@command(example="hsm-convert-ctm exp/final.mdl exp/units.ctm units.jsonl")
@click.argument("model_file", metavar="MODEL", type=InputFile)
@click.argument("ctm")
@click.argument("out", metavar="WSPECIFIER-OR-JSONL")
def convert_ctm(model_file: Path, ctm: str, out: str) -> None:
    """Write one unit number for each 10 ms, as a Kaldi archive (ark:...) or DiscoPhon's JSONL.

    Silence is 0, the unit uN is N, and time that was not analysed is -1. A name that you gave
    has the number of its first unit.
    """
    numbers, frames = Model.load(model_file).numbers, {}
    known = len(numbers)
    for key, segments in read_ctm(ctm).items():
        frames[key] = frame_labels(segments, numbers, f'{ctm}: "{key}"').astype(np.int32)
        if len(numbers) > known:
            raise HsmError(f'{ctm}: "{list(numbers)[known]}" is not a unit of {model_file}')
    if out.startswith(("ark:", "ark,")):
        with write_archive(out) as write:
            for key, labels in frames.items():
                write(key, labels)
        return
    with open_output(out) as stream:
        for key, labels in frames.items():
            stream.write(f"{json.dumps({'file': key, 'units': labels.tolist()})}\n".encode())
