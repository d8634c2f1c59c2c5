from dataclasses import replace
from pathlib import Path

import click

from hsm.cli.base import InputFile, OutputFile, command, log


@command(example="hsm-init-units --prior exp/prior.mdl scp:data/feats.scp exp/0.mdl")
@click.option("--prior", type=InputFile, help="Its subspace holds the units.  [default: an HMM]")
@click.option("--max-units", type=click.IntRange(1, 1000), default=100, help="The truncation.")
@click.option(
    "--merge-at",
    type=click.IntRange(min=1),
    multiple=True,
    help="An iteration whose update merges similar units. Repeat it for several.",
)
@click.option("--merge-threshold", type=click.FloatRange(min=0), default=0.65)
@click.option(
    "--units", type=click.IntRange(1, 500), help="Merge down to so many, from at least twice that."
)
@click.option("--decays", type=bool, default=False, help="Decoding lets sounds keep their decay.")
@click.option("--finetune", type=bool, default=False, help="Updates move the subspace too.")
@click.option("--durations", type=click.Choice(["fixed", "learned"]), default="fixed")
@click.option("--states", type=click.IntRange(1, 20), default=3, help="Unless a prior sets it.")
@click.option("--gaussians", type=click.IntRange(1, 256), default=4, help="Likewise.")
@click.option("--silence-states", type=click.IntRange(1, 20), default=5, help="Likewise.")
@click.option("--silence-gaussians", type=click.IntRange(1, 256), default=10, help="Likewise.")
@click.option(
    "--acoustic-scale",
    type=click.FloatRange(0, 1, min_open=True),
    default=1.0,
    help="The power to which densities are raised, as frames are not independent.",
)
@click.option("--seed", type=click.IntRange(min=0), default=0)
@click.argument("rspecifier", metavar="FEATS-RSPECIFIER")
@click.argument("out", metavar="MODEL", type=OutputFile)
def init_units(
    prior: Path | None,
    max_units: int,
    merge_at: tuple[int, ...],
    merge_threshold: float,
    units: int | None,
    decays: bool,
    finetune: bool,
    durations: str,
    states: int,
    gaussians: int,
    silence_states: int,
    silence_gaussians: int,
    acoustic_scale: float,
    seed: int,
    rspecifier: str,
    out: Path,
) -> None:
    """Start a phone loop of silence and random units, for the target language."""
    from hsm.features.front_end import energy_slope_column
    from hsm.features.reader import FeatureReader
    from hsm.model import unit_names
    from hsm.update import initialise

    if units and not merge_at:
        raise click.UsageError("--units needs --merge-at.")
    if finetune and not prior:
        raise click.UsageError("--finetune needs --prior.")
    max_units = max(max_units, 2 * (units or 0))
    if prior:
        model = initialise.initial_subspace_hmm(
            initialise.load_prior(prior, rspecifier),
            unit_names(max_units),
            acoustic_scale=acoustic_scale,
            seed=seed,
        )
    else:
        reader = FeatureReader(rspecifier)
        frames = reader.sample()
        model = initialise.initial_hmm(
            frames,
            reader.settings,
            units=max_units,
            shape=(states, gaussians),
            silence_shape=(silence_states, silence_gaussians),
            acoustic_scale=acoustic_scale,
            seed=seed,
        )
    if durations == "learned":
        model = initialise.with_learned_durations(model)
    if merge_at:
        model = initialise.with_merging(model, list(merge_at), merge_threshold, units)
    if decays:
        model = replace(
            model, settings=model.settings | {"energy_slope": energy_slope_column(model)}
        )
    if finetune:
        model = replace(model, settings=model.settings | {"finetune": True})
    model.save(out)
    log.info("%s of %d units and silence", model.settings["kind"], max_units)
