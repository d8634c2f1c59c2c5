"""Load a model whose posterior is to be used, and not only its rows."""

from pathlib import Path

import numpy as np

from hsm.errors import HsmError
from hsm.model import Model
from hsm.update import bayesian, monophones


def load_trainable(path: Path, *kinds: str) -> Model:
    """Its posterior must give rows of the right size, and its kind be among any `kinds` named."""
    model = Model.load(path)
    kind = model.settings.get("kind")
    if kinds and kind not in kinds:
        raise HsmError(f"{path}: is of the kind {kind}, where {' or '.join(kinds)} is needed")
    try:
        rebuilt = (monophones.refreshed if kind == "monophones" else bayesian.refreshed)(model)
        rows = rebuilt.natural_parameters
        sound = rows.shape == model.natural_parameters.shape and np.isfinite(rows).all()
    except (KeyError, IndexError, TypeError, ValueError, RuntimeError):
        sound = False
    if not sound:
        raise HsmError(f"{path}: its posterior is incomplete or damaged, so it cannot be trained")
    return model
