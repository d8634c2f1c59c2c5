from pathlib import Path

import click

from hsm.cli.base import InputFile, OutputFile, command, log


@command(example="hsm-init-monophones data/lexicon.txt scp:data/feats.scp exp/0.mdl")
@click.option("--states", type=click.IntRange(1, 20), default=3, help="In each phone.")
@click.option("--silence-states", type=click.IntRange(1, 20), default=5)
@click.argument("lexicon", type=InputFile)
@click.argument("rspecifier", metavar="FEATS-RSPECIFIER")
@click.argument("out", metavar="MODEL", type=OutputFile)
def init_monophones(
    states: int, silence_states: int, lexicon: Path, rspecifier: str, out: Path
) -> None:
    """Make a flat-start model of silence and the lexicon's phones."""
    from hsm.data.lexicon import phones_of, read_lexicon
    from hsm.features.reader import FeatureReader
    from hsm.update.gaussians import Standardiser
    from hsm.update.monophones import flat_start

    phones, reader = phones_of(read_lexicon(lexicon)), FeatureReader(rspecifier)
    standardiser = Standardiser.of_frames(reader.sample())
    model = flat_start(
        phones, standardiser, reader.settings, states=states, silence_states=silence_states
    )
    model.save(out)
    log.info("%d phones and silence", len(model.topology.units) - 1)
