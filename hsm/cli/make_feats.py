from itertools import chain

import click

from hsm.cli.base import command, log
from hsm.errors import HsmError


@command(example="hsm-make-feats ark:cmvn.ark scp:mfcc.scp ark,scp:feats.ark,feats.scp")
@click.argument("cmvn", metavar="CMVN-RSPECIFIER")
@click.argument("mfcc", metavar="MFCC-RSPECIFIER")
@click.argument("wspecifier", metavar="FEATS-WSPECIFIER")
def make_feats(cmvn: str, mfcc: str, wspecifier: str) -> None:
    """Make the features that models read: 13 normalised cepstra and their deltas."""
    from hsm.features.front_end import front_end
    from hsm.features.normalised import NormalisedReader
    from hsm.io.archive import write_archive

    reader = NormalisedReader(cmvn, mfcc)
    records = iter(reader)
    if (first := next(records, None)) is None:
        raise HsmError(f"{mfcc}: holds no frames")
    settings = reader.settings and reader.settings | {"front_end": "deltas"}
    count = 0
    with write_archive(wspecifier, settings) as write:
        for key, cepstra, normaliser in chain([first], records):
            write(key, front_end(cepstra, normaliser))
            count += 1
    log.info("Made %d utterances", count)
