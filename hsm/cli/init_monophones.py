from dataclasses import replace
from pathlib import Path

import click

from hsm.cli.base import InputFile, OutputFile, command, setting
from hsm.cli.failure import log
from hsm.cli.priors import load_prior
lazy from hsm.data.lexicon import phones_of, read_lexicon
lazy from hsm.features.archives import FeatureReader
lazy from hsm.inference.boundaries import stats_within_boundaries
lazy from hsm.model import Model, front_end_of_model
lazy from hsm.scoring.alignments import read_reference
lazy from hsm.update.base import Step
lazy from hsm.update.gaussians import Standardiser
lazy from hsm.update.monophones import flat_start
lazy from hsm.update.target_subspace import TargetSubspace, initial_units


@command(example="hsm-init-monophones data/lexicon.txt scp:data/feats.scp exp/0.mdl")
@setting("states")
@setting("silence_states")
@setting("durations")
@setting("boundaries")
@setting("ref_tier", "--tier")
@setting("phone_map")
@setting("prior")
@setting("state_embeddings")
@setting("frame_shift")
@click.argument("lexicon", type=InputFile)
@click.argument("rspecifier", metavar="FEATS-RSPECIFIER")
@click.argument("out", metavar="MODEL", type=OutputFile)
def init_monophones(
    states: int,
    silence_states: int,
    durations: str,
    boundaries: str | None,
    tier: str | None,
    phone_map: str | None,
    prior: str | None,
    state_embeddings: int,
    lexicon: Path,
    frame_shift: float | None,
    rspecifier: str,
    out: Path,
) -> None:
    """Start a model of silence and the lexicon's phones: flat, unless given boundaries."""
    phones, reader = phones_of(read_lexicon(lexicon)), FeatureReader(rspecifier)
    learned = durations == "learned"
    if prior:
        sources, subspace = load_prior(prior, rspecifier, frame_shift)
        units = initial_units(
            sources.topology,
            subspace,
            phones,
            acoustic_scale=1.0,
            seed=None,
            learns_durations=learned,
        )
        model = Model(*units, sources.front_end)
    else:
        standardiser = Standardiser.of_frames(reader.sample())
        flat = flat_start(
            phones,
            standardiser,
            states=states,
            silence_states=silence_states,
            learns_durations=learned,
        )
        model = Model(*flat, front_end_of_model(reader, frame_shift))
    if boundaries:
        marked = read_reference(boundaries, tier, phone_map)
        model = model.updated(stats_within_boundaries(model, marked, reader, boundaries), Step())
    if isinstance(model.parameters, TargetSubspace) and state_embeddings:
        acoustic, split = model.parameters.with_state_embeddings(model.acoustic, state_embeddings)
        model = replace(model, acoustic=acoustic, parameters=split)
    model.save(out)
    log.info("%d phones and silence", len(phones))
