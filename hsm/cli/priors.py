"""What the tools that start a model in a prior's subspace share."""

from pathlib import Path

lazy from hsm.inference.reader import ModelReader
lazy from hsm.model import Model
lazy from hsm.update.source_prior import SourcePrior


def load_prior(
    name: str, rspecifier: str, frame_shift: float | None = None
) -> tuple[Model, SourcePrior]:
    """One that these features fit."""
    prior = Model.load(Path(name))
    subspace = prior.parameters_as(SourcePrior, name)
    reader = ModelReader(rspecifier, prior)
    reader.check_frame_shift(frame_shift)
    next(iter(reader))
    return prior, subspace
