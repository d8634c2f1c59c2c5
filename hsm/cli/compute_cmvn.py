from pathlib import Path

import click

from hsm.cli.base import InputFile, command, setting
from hsm.cli.failure import log
from hsm.errors import HsmError
lazy from hsm.features.archives import FeatureReader
lazy from hsm.features.mfcc import Mfcc
lazy from hsm.frontends.cepstral import Deltas
lazy from hsm.io.archive import write_archive
lazy from hsm.io.tables import nfc, read_table
lazy from hsm.model import load_front_end


@command(example="hsm-compute-cmvn --utt2spk data/utt2spk scp:mfcc.scp ark,scp:cmvn.ark,cmvn.scp")
@click.option(
    "--utt2spk",
    type=InputFile,
    help="Normalise mean and variance by speaker, over speech frames.  "
    "[default: remove each utterance's mean]",
)
@setting("front_end_of")
@click.argument("rspecifier", metavar="MFCC-RSPECIFIER")
@click.argument("wspecifier", metavar="CMVN-WSPECIFIER")
def compute_cmvn(
    utt2spk: Path | None, front_end_of: str | None, rspecifier: str, wspecifier: str
) -> None:
    """Write each utterance's centre and scale, as matrices that Kaldi's apply-cmvn reads too."""
    reader = FeatureReader(rspecifier)
    features = ((key, matrix) for key, matrix in reader if len(matrix))
    front_end = Deltas(Mfcc(), "speaker" if utt2spk else "utterance")
    chosen = load_front_end(Path(front_end_of)) if front_end_of else front_end
    speakers = {key: nfc(row.rest) for key, row in read_table(utt2spk).items()} if utt2spk else {}
    try:
        normalisers = chosen.normalisers(features, speakers)
    except KeyError as key:
        raise HsmError(f"{utt2spk or '--utt2spk'}: has no speaker for {key}") from None
    with write_archive(
        wspecifier, {"normalise": chosen.options.get("normalise", "utterance")}
    ) as write:
        for name in sorted(normalisers):
            write(name, normalisers[name].to_cmvn())
    log.info("Computed %d utterances", len(normalisers))
