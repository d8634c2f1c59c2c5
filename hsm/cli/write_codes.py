from pathlib import Path

import click
lazy import numpy as np

from hsm.cli.base import InputFolder, command, setting
from hsm.cli.tally import Tally, skipped_option
lazy from hsm.data.directory import DataDirectory
lazy from hsm.features.extract import Gathered, extract
lazy from hsm.frontends.codes import Codes
lazy from hsm.io.ctm import USUAL_SHIFT, format_runs
lazy from hsm.io.streams import open_output


@command(example="hsm-write-codes --layer 2 RDVQ_00100_01100 data/timit units.ctm")
@setting("code_layer", "--layer")
@setting("device")
@setting("channel")
@skipped_option
@click.argument("checkpoint", type=click.Path(exists=True, path_type=Path))
@click.argument("folder", metavar="DATA", type=InputFolder)
@click.argument("ctm")
def write_codes(
    layer: int | None,
    device: str,
    channel: int | None,
    skipped: Path | None,
    checkpoint: Path,
    folder: Path,
    ctm: str,
) -> None:
    """Write the units of VQ-wav2vec or ResDAVEnet-VQ, from its authors' CHECKPOINT."""
    codes_of, data = Codes(checkpoint, layer, device), DataDirectory.load(folder)
    tally = Tally(skipped, len(data.utterances))
    with open_output(ctm) as stream:
        for key, codes in tally.usable(extract(data, lambda: Gathered(codes_of), channel)):
            starts = np.flatnonzero(np.diff(codes, axis=0, prepend=-1).any(axis=1)).tolist()
            labels = ["_".join(map(str, one)) for one in codes[starts].tolist()]
            stream.write(
                format_runs(key, [*starts, len(codes)], labels, None, USUAL_SHIFT).encode()
            )
        tally.close("Coded")
