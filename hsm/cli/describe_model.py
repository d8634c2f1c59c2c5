from pathlib import Path

import click

from hsm.cli.base import InputFile, command


@command(example="hsm-describe-model exp/prior.mdl")
@click.argument("model_file", metavar="MODEL", type=InputFile)
def describe_model(model_file: Path) -> None:
    """Print the options of run.sh that a model or prior fixes, as a config file."""
    from hsm.model import Model

    model = Model.load(model_file)
    topology, features = model.topology, model.features or {}
    options = {
        "model": model.settings["kind"],
        "states": topology.unit_states[-1],
        "gaussians": topology.state_gaussians[-1],
        "silence_states": topology.unit_states[0],
        "silence_gaussians": topology.state_gaussians[0],
        "mel_bins": features.get("num_mel_bins"),
        "normalise": features.get("normalise"),
        "front_end": features.get("front_end"),
        "mapping": model.settings.get("mapping"),
    }
    for name in ("unit", "language"):
        if (embeddings := model.posterior.get(f"{name}s/mean")) is not None:
            options[f"{name}_dimension"] = embeddings.shape[1]
    click.echo(f"# {len(topology.units) - 1} units and silence; features of {model.dimension}")
    for name, value in options.items():
        if value is not None:
            click.echo(f"{name}={value}")
