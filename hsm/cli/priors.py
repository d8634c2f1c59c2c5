"""What the tools that start a model in a prior's subspace share."""

from pathlib import Path

lazy from hsm.inference.reader import ModelReader
lazy from hsm.model import Model
lazy from hsm.update.source_prior import SourcePrior


def load_prior(name: str, rspecifier: str) -> tuple[Model, SourcePrior]:
    """One that these features fit."""
    prior = Model.load(Path(name))
    subspace = prior.parameters_as(SourcePrior, name)
    next(iter(ModelReader(rspecifier, prior)))
    return prior, subspace
