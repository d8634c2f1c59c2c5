"""Load a model whose posterior is to be used, and not only its rows."""

from pathlib import Path

import numpy as np

from hsm.errors import HsmError
from hsm.model import Model
from hsm.update import bayesian, monophones


def load_trainable(path: Path, *kinds: str) -> Model:
    model = Model.load(path)
    kind = model.settings.get("kind")
    if kind not in kinds:
        raise HsmError(f"{path}: is of the kind {kind}, where {' or '.join(kinds)} is needed")
    check_posterior(model, path)
    return model


def check_posterior(model: Model, path: Path) -> None:
    """It must give finite rows of the right size."""
    try:
        system = monophones if model.settings["kind"] == "monophones" else bayesian
        rows = system.refreshed(model).natural_parameters
        sound = rows.shape == model.natural_parameters.shape and np.isfinite(rows).all()
    except (KeyError, IndexError, TypeError, ValueError, RuntimeError):
        sound = False
    if not sound:
        raise HsmError(f"{path}: its posterior is incomplete or damaged, so it cannot be trained")
