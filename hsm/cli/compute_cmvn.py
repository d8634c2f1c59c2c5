from pathlib import Path

import click

from hsm.cli.base import InputFile, command, log
from hsm.errors import HsmError


@command(example="hsm-compute-cmvn --utt2spk data/utt2spk scp:mfcc.scp ark,scp:cmvn.ark,cmvn.scp")
@click.option(
    "--utt2spk",
    type=InputFile,
    help="Normalise mean and variance by speaker, over speech frames.  "
    "[default: remove each utterance's mean]",
)
@click.argument("rspecifier", metavar="MFCC-RSPECIFIER")
@click.argument("wspecifier", metavar="CMVN-WSPECIFIER")
def compute_cmvn(utt2spk: Path | None, rspecifier: str, wspecifier: str) -> None:
    """Write each utterance's centre and scale, as matrices that Kaldi's apply-cmvn reads too."""
    from hsm.features import normalise
    from hsm.features.reader import FeatureReader
    from hsm.io.archive import write_archive
    from hsm.io.tables import nfc, read_table

    reader = FeatureReader(rspecifier)
    features = ((key, matrix) for key, matrix in reader if len(matrix))
    if utt2spk is None:
        normalisers = normalise.by_utterance(features)
    else:
        speakers = {key: nfc(row.rest) for key, row in read_table(utt2spk).items()}
        try:
            normalisers = normalise.by_speaker(features, speakers)
        except KeyError as key:
            raise HsmError(f"{utt2spk}: has no speaker for {key}") from None
    with write_archive(wspecifier, {"normalise": "speaker" if utt2spk else "utterance"}) as write:
        for name in sorted(normalisers):
            write(name, normalisers[name].to_cmvn())
    log.info("Computed %d utterances", len(normalisers))
