from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from hsm.cli.base import OutputFile, command, setting
from hsm.cli.failure import log
from hsm.cli.priors import load_prior
lazy from hsm.acoustic import Topology, unit_names
lazy from hsm.features.archives import FeatureReader
lazy from hsm.frontends.base import Given
lazy from hsm.io.ctm import USUAL_SHIFT
lazy from hsm.model import Decoding, Model, front_end_of_model
lazy from hsm.settings.table import default_of
lazy from hsm.update.hmm import initial_hmm, unlike
lazy from hsm.update.merging import Merging
lazy from hsm.update.target_subspace import initial_units


@command(example="hsm-init-units --prior exp/prior.mdl scp:data/feats.scp exp/0.mdl")
@setting("prior")
@setting("max_units")
@click.option(
    "--merge-at",
    type=click.IntRange(min=1),
    multiple=True,
    help="An iteration whose update merges similar units; repeat it for several.  "
    "[default: three, late among --subset-iterations]",
)
@setting("subset_iterations")
@setting("merge_threshold")
@setting("units")
@setting("decays")
@setting("sharp_edges")
@setting("finetune")
@setting("durations")
@setting("states")
@setting("gaussians")
@setting("silence_states")
@setting("silence_gaussians")
@setting("acoustic_scale")
@setting("seed")
@setting("frame_shift")
@setting("front_end_of")
@click.argument("rspecifier", metavar="FEATS-RSPECIFIER")
@click.argument("out", metavar="MODEL", type=OutputFile)
def init_units(
    prior: str | None,
    max_units: int,
    merge_at: tuple[int, ...],
    subset_iterations: int,
    merge_threshold: float | None,
    units: int | None,
    decays: bool,
    sharp_edges: bool,
    finetune: bool,
    durations: str,
    states: int,
    gaussians: int,
    silence_states: int,
    silence_gaussians: int,
    acoustic_scale: float | None,
    seed: int,
    frame_shift: float | None,
    front_end_of: str | None,
    rspecifier: str,
    out: Path,
) -> None:
    """Start a phone loop of silence and random units, for the target language.

    Without --prior it is the plain HMM. A prior sets the numbers of states and Gaussians.
    """
    if finetune and not prior:
        raise click.UsageError("--finetune needs --prior.")
    loaded = load_prior(prior, rspecifier, frame_shift) if prior else None
    if merge_threshold is None:  # the usual one would leave a handful of units on other features
        is_ours = loaded is not None and not isinstance(loaded[0].front_end, Given)
        merge_threshold = default_of("merge_threshold", with_prior=is_ours or bool(merge_at))
    if not acoustic_scale:  # frames that are further apart are more independent
        apart = loaded[0].front_end.frame_shift / USUAL_SHIFT if loaded else 1
        acoustic_scale = min(apart * default_of("acoustic_scale", with_prior=bool(prior)), 1.0)
    if not merge_at and (units or merge_threshold):
        merge_at = tuple(1 + subset_iterations * percent // 100 for percent in (50, 70, 90))
    names = unit_names(max(max_units, 2 * (units or 0)))
    start: dict[str, Any] = {
        "acoustic_scale": acoustic_scale,
        "seed": seed,
        "learns_durations": durations == "learned",
        "merging": Merging(sorted(set(merge_at)), merge_threshold, units) if merge_at else None,
    }
    if loaded:
        sources, subspace = loaded
        model = Model(
            *initial_units(sources.topology, subspace, names, finetune=finetune, **start),
            sources.front_end,
        )
    else:
        reader = FeatureReader(rspecifier)
        topology = Topology.with_silence(
            names, (states, gaussians), (silence_states, silence_gaussians)
        )
        frames, ends = reader.sample_and_ends()
        front_end = front_end_of_model(reader, frame_shift, front_end_of)
        loudness = frames[:, 0] if front_end.begins_with_energy else unlike(ends, frames)
        model = Model(*initial_hmm(frames, topology, loudness, **start), front_end)
    delta = model.front_end.first_delta(model.acoustic.dimension)
    decoding = Decoding(delta if decays else None, delta if sharp_edges else None)
    replace(model, decoding=decoding).save(out)
    log.info("%s of %d units and silence", model.options()["model"], len(names))
