"""Models whose posterior is to be used, and not only their rows: loading them, and their M-step."""

from pathlib import Path

import numpy as np

from hsm.errors import HsmError
from hsm.model import Model
from hsm.stats import Stats
from hsm.update import mmi, monophones
from hsm.update.options import Optimiser

KINDS = ("monophones", "hmm", "shmm", "hshmm")


def load_trainable(path: Path, *kinds: str) -> Model:
    model = Model.load(path)
    check_trainable(model, path, *kinds)
    return model


def check_trainable(model: Model, path: Path, *kinds: str) -> None:
    """It must be of one of these kinds, and its posterior must give finite rows of its size."""
    kind = model.settings.get("kind")
    if kind and kind not in kinds:
        raise HsmError(f"{path}: is of the kind {kind}, where {' or '.join(kinds)} is needed")
    try:
        rows = _refreshed(model).natural_parameters
        sound = rows.shape == model.natural_parameters.shape and np.isfinite(rows).all()
    except KeyError, IndexError, TypeError, ValueError, RuntimeError:
        sound = False
    if not sound:
        raise HsmError(f"{path}: its posterior is incomplete or damaged, so it cannot be trained")


def updated(model: Model, stats: Stats, optimiser: Optimiser) -> Model:
    if model.settings["kind"] != "monophones":
        from hsm.update import bayesian  # scipy

        return bayesian.update(model, stats, optimiser)
    if stats.denominator:
        return mmi.update(model, stats, stats.denominator)
    return monophones.update(model, stats)


def _refreshed(model: Model) -> Model:
    if model.settings["kind"] == "monophones":
        return monophones.refreshed(model)
    from hsm.update import bayesian

    return bayesian.refreshed(model)
