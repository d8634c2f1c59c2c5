from itertools import chain
from pathlib import Path

import click

from hsm.cli.base import command, setting
from hsm.cli.failure import log
from hsm.errors import HsmError
lazy from hsm.features.archives import check_settings
lazy from hsm.features.mfcc import Mfcc
lazy from hsm.features.normalised import NormalisedReader
lazy from hsm.frontends.base import Given
lazy from hsm.frontends.cepstral import Deltas
lazy from hsm.io.archive import write_archive
lazy from hsm.model import load_front_end


@command(example="hsm-make-feats ark:cmvn.ark scp:mfcc.scp ark,scp:feats.ark,feats.scp")
@setting("front_end_of", "--network")
@click.argument("cmvn", metavar="CMVN-RSPECIFIER")
@click.argument("mfcc", metavar="MFCC-RSPECIFIER")
@click.argument("wspecifier", metavar="FEATS-WSPECIFIER")
def make_feats(network: str | None, cmvn: str, mfcc: str, wspecifier: str) -> None:
    """Make the features that models read: normalised cepstra or a network's outputs, and deltas."""
    reader = NormalisedReader(cmvn, mfcc)
    records = iter(reader)
    if (first := next(records, None)) is None:
        raise HsmError(f"{mfcc}: holds no frames")
    made_with = reader.settings
    if network:
        front_end = load_front_end(Path(network), made_with)
        if isinstance(front_end, Given):
            raise HsmError(f"{network}: its features were made elsewhere")
        settings = front_end.settings or {}
        shared = made_with and {name: one for name, one in made_with.items() if name in settings}
        check_settings(shared, shared and {name: settings[name] for name in shared}, mfcc)
    else:
        front_end = Deltas(Mfcc(), "speaker")  # whose arithmetic suits any frames
        settings = (made_with or {}) | {"front_end": Deltas.name}
    count = 0
    with write_archive(wspecifier, settings if made_with else None) as write:
        for key, frames, normaliser in chain([first], records):
            write(key, front_end.features(frames, normaliser))
            count += 1
    log.info("Made %d utterances", count)
