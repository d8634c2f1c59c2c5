from typing import Any

import click

from hsm.cli.base import command
from hsm.cli.extraction import extraction_options, write_frames
lazy from hsm.features.mfcc import Mfcc
lazy from hsm.frontends.cepstral import Cepstra


@command(example="hsm-compute-mfcc data/mboshi ark,scp:mfcc.ark,mfcc.scp")
@click.option("--num-ceps", default=13)
@click.option("--num-mel-bins", default=23)
@extraction_options
def compute_mfcc(num_ceps: int, num_mel_bins: int, **options: Any) -> None:
    """Compute MFCCs at 16 kHz, as Kaldi's with --snip-edges=false --dither=0 --use-energy=false."""
    write_frames(Cepstra(Mfcc(num_ceps, num_mel_bins)), "cpu", **options)
