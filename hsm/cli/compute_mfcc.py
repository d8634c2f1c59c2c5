from dataclasses import asdict
from pathlib import Path

import click

from hsm.cli.base import InputFolder, OutputFile, command
from hsm.cli.tally import Tally, skipped_option


@command(example="hsm-compute-mfcc data/mboshi ark,scp:mfcc.ark,mfcc.scp")
@click.option("--num-ceps", default=13)
@click.option("--num-mel-bins", default=23)
@click.option("--channel", type=click.IntRange(min=1), help="Counted from 1.  [default: the mean]")
@click.option("--utt2num-frames", type=OutputFile, help="Write each utterance's length here.")
@skipped_option
@click.argument("folder", metavar="DATA", type=InputFolder)
@click.argument("wspecifier")
def compute_mfcc(
    num_ceps: int,
    num_mel_bins: int,
    channel: int | None,
    utt2num_frames: Path | None,
    skipped: Path | None,
    folder: Path,
    wspecifier: str,
) -> None:
    """Compute MFCCs at 16 kHz, as Kaldi's with --snip-edges=false --dither=0 --use-energy=false."""
    from hsm.data.directory import DataDirectory
    from hsm.features.extract import extract_mfccs
    from hsm.features.mfcc import Mfcc
    from hsm.io.archive import write_archive
    from hsm.io.tables import write_table

    mfcc = Mfcc(num_ceps, num_mel_bins)
    data = DataDirectory.load(folder)
    tally, lengths = Tally(skipped, len(data.utterances)), {}
    with write_archive(wspecifier, asdict(mfcc)) as write:
        for key, features in extract_mfccs(data, mfcc, channel):
            with tally.utterance(key):
                if isinstance(features, Exception):
                    raise features
                write(key, features)
                lengths[key] = len(features)
        tally.close("Computed")
    if utt2num_frames:
        write_table(utt2num_frames, lengths)
