from pathlib import Path

import click

from hsm.cli.base import InputFile, OutputFile, command, setting
from hsm.cli.failure import log
from hsm.errors import HsmError
lazy from hsm.io.atomic import write_text
lazy from hsm.model import Model
lazy from hsm.stats import sum_stats_files
lazy from hsm.update.base import Step, Trainable


@command(example="hsm-update exp/3.mdl exp/3.*.stats exp/4.mdl")
@setting("steps")
@setting("samples")
@setting("learning_rate")
@setting("seed")
@setting("device")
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
    if new.suffix == ".stats":
        raise click.UsageError(f"{new} would be overwritten: name the new model last.")
    model, stats = Model.load(old), sum_stats_files(parts)
    stats.check_for(model.acoustic, model.fingerprint, model.iteration, parts[0])
    divergence = model.parameters_as(Trainable, old).divergence()
    if not stats.frames:
        raise HsmError(f"{parts[0]}: holds no frames, as every utterance was skipped")
    elbo = stats.log_evidence - divergence
    objective = f"ELBO {elbo:.2f} = log-evidence {stats.log_evidence:.2f} - KL {divergence:.2f}"
    if stats.denominator:
        objective = f"MMI objective {stats.log_evidence - stats.denominator.log_evidence:.2f}"
    updated = model.updated(stats, Step(steps, samples, learning_rate, seed, device))
    in_use = (stats.state_visits[model.topology.first_state[1:]] >= 1).sum()
    line = f"iteration {updated.iteration}: {objective}; {stats.frames} frames, {in_use} units"
    if elbo_file:
        write_text(elbo_file, line + "\n")
    updated.save(new)
    log.info("%s", line)
