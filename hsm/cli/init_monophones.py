from pathlib import Path

import click

from hsm.cli.base import InputFile, OutputFile, command, log
from hsm.cli.recording_options import phone_map_option, reference_tier_option


@command(example="hsm-init-monophones data/lexicon.txt scp:data/feats.scp exp/0.mdl")
@click.option("--states", type=click.IntRange(1, 20), default=3, help="In each phone.")
@click.option("--silence-states", type=click.IntRange(1, 20), default=5)
@click.option("--durations", type=click.Choice(["fixed", "learned"]), default="fixed")
@click.option("--boundaries", help="Start from these phones' times: any reference of hsm-score.")
@reference_tier_option
@phone_map_option
@click.option("--prior", type=InputFile, help="Learn only embeddings in its subspace.")
@click.option(
    "--state-embeddings",
    type=click.IntRange(0, 32),
    default=8,
    help="With --prior, how many each state has; 0 for one that a phone's states share.",
)
@click.argument("lexicon", type=InputFile)
@click.argument("rspecifier", metavar="FEATS-RSPECIFIER")
@click.argument("out", metavar="MODEL", type=OutputFile)
def init_monophones(
    states: int,
    silence_states: int,
    durations: str,
    boundaries: str | None,
    tier: str | None,
    phone_map: Path | None,
    prior: Path | None,
    state_embeddings: int,
    lexicon: Path,
    rspecifier: str,
    out: Path,
) -> None:
    """Start a model of silence and the lexicon's phones: flat, unless given boundaries."""
    from hsm.data.lexicon import phones_of, read_lexicon
    from hsm.features.reader import FeatureReader
    from hsm.update.gaussians import Standardiser
    from hsm.update.monophones import flat_start

    phones, reader = phones_of(read_lexicon(lexicon)), FeatureReader(rspecifier)
    if prior:
        from hsm.update import initialise

        subspace = initialise.load_prior(prior, rspecifier)
        model = initialise.initial_subspace_hmm(subspace, phones, acoustic_scale=1.0, seed=None)
        if durations == "learned":
            model = initialise.with_learned_durations(model)
    else:
        model = flat_start(
            phones,
            Standardiser.of_frames(reader.sample()),
            reader.settings,
            states=states,
            silence_states=silence_states,
            durations=durations,
        )
    if boundaries:
        from hsm.inference.boundaries import stats_within_boundaries
        from hsm.scoring.alignments import read_reference
        from hsm.update.options import Optimiser
        from hsm.update.trainable import updated

        marked = read_reference(boundaries, tier, phone_map)
        stats = stats_within_boundaries(model, marked, reader, boundaries)
        model = updated(model, stats, Optimiser())
    if prior and state_embeddings:
        model = initialise.with_state_embeddings(model, state_embeddings)
    model.save(out)
    log.info("%d phones and silence", len(phones))
