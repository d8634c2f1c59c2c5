from itertools import chain
from pathlib import Path

import click

from hsm.cli.base import InputFile, command, log
from hsm.errors import HsmError


@command(example="hsm-make-feats ark:cmvn.ark scp:mfcc.scp ark,scp:feats.ark,feats.scp")
@click.option(
    "--network", "network_file", type=InputFile, help="Or a prior or model that holds one."
)
@click.argument("cmvn", metavar="CMVN-RSPECIFIER")
@click.argument("mfcc", metavar="MFCC-RSPECIFIER")
@click.argument("wspecifier", metavar="FEATS-WSPECIFIER")
def make_feats(network_file: Path | None, cmvn: str, mfcc: str, wspecifier: str) -> None:
    """Make the features that models read: normalised cepstra or a network's outputs, and deltas."""
    from hsm.features.front_end import front_end, front_end_settings
    from hsm.features.network import Bottleneck
    from hsm.features.normalised import NormalisedReader
    from hsm.io.archive import write_archive

    network = Bottleneck.load(network_file) if network_file else None
    reader = NormalisedReader(cmvn, mfcc)
    records = iter(reader)
    if (first := next(records, None)) is None:
        raise HsmError(f"{mfcc}: holds no frames")
    settings = reader.settings and reader.settings | front_end_settings(network)
    count = 0
    with write_archive(wspecifier, settings) as write:
        for key, cepstra, normaliser in chain([first], records):
            write(key, front_end(cepstra, normaliser, network))
            count += 1
    log.info("Made %d utterances", count)
