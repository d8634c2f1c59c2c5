from pathlib import Path

import click

from hsm.cli.base import InputFile, OutputFile, command, device_option, log
from hsm.errors import HsmError
from hsm.update.options import Optimiser


@command(example="hsm-update exp/3.mdl exp/3.*.stats exp/4.mdl")
@click.option("--steps", type=click.IntRange(min=1), default=Optimiser.steps, help="Of a subspace.")
@click.option(
    "--samples",
    type=click.IntRange(min=0),
    default=Optimiser.samples,
    help="0 is the closed form, by L-BFGS. The paper samples 5, with Adam; give it ~1000 steps.",
)
@click.option(
    "--learning-rate",
    type=click.FloatRange(0, min_open=True),
    default=Optimiser.learning_rate,
    help="Adam's.",
)
@click.option("--seed", type=click.IntRange(min=0), default=Optimiser.seed, help="Of the samples.")
@device_option
@click.option("--elbo", "elbo_file", type=OutputFile, help="Write the log line here too.")
@click.argument("old", metavar="MODEL", type=InputFile)
@click.argument("parts", metavar="STATS...", type=InputFile, nargs=-1, required=True)
@click.argument("new", metavar="NEW-MODEL", type=OutputFile)
def update(
    steps: int,
    samples: int,
    learning_rate: float,
    seed: int,
    device: str,
    elbo_file: Path | None,
    old: Path,
    parts: tuple[Path, ...],
    new: Path,
) -> None:
    """The M-step of any kind of model, from the sum of its STATS. Logs MODEL's objective."""
    from hsm.io.atomic import write_text
    from hsm.model import Model
    from hsm.stats import sum_stats_files
    from hsm.update import trainable

    if new.suffix == ".stats":
        raise click.UsageError(f"{new} would be overwritten: name the new model last.")
    model, stats = Model.load(old), sum_stats_files(parts)
    stats.check_for(model, parts[0])
    trainable.check_trainable(model, old, *trainable.KINDS)
    if not stats.frames:
        raise HsmError(f"{parts[0]}: holds no frames, as every utterance was skipped")
    elbo = stats.log_evidence - model.divergence
    objective = (
        f"ELBO {elbo:.2f} = log-evidence {stats.log_evidence:.2f} - KL {model.divergence:.2f}"
    )
    if stats.denominator:
        objective = f"MMI objective {stats.log_evidence - stats.denominator.log_evidence:.2f}"
    updated = trainable.updated(
        model, stats, Optimiser(steps, samples, learning_rate, seed, device)
    )
    in_use = (stats.state_visits[model.topology.first_state[1:]] >= 1).sum()
    line = f"iteration {updated.iteration}: {objective}; {stats.frames} frames, {in_use} units"
    if elbo_file:
        write_text(elbo_file, line + "\n")
    updated.save(new)
    log.info("%s", line)
