"""The features that a model reads: for the tools from cepstra, and for Python from samples."""

from collections.abc import Sequence
from dataclasses import fields

import numpy as np

from hsm.errors import HsmError
from hsm.features import normalise
from hsm.features.deltas import add_deltas
from hsm.features.mfcc import Mfcc
from hsm.features.normalise import Normaliser
from hsm.model import Model


def front_end(cepstra: np.ndarray, normaliser: Normaliser) -> np.ndarray:
    """13 normalised cepstra and their deltas."""
    return add_deltas(((cepstra - normaliser.centre) / normaliser.scale)[:, :13])


def features_for(model: Model, utterances: Sequence[np.ndarray]) -> list[np.ndarray]:
    """What the recipe would make for `model` of one speaker's utterances, at 16 kHz."""
    settings = model.features or {}
    if settings.get("front_end") != "deltas":
        raise HsmError("the model's features were made elsewhere; decode those with hsm-decode")
    mfcc = Mfcc(**{one.name: settings[one.name] for one in fields(Mfcc)})
    cepstra = {f"{index:09}": mfcc(samples) for index, samples in enumerate(utterances)}
    if settings["normalise"] == "speaker":
        normalisers = normalise.by_speaker(cepstra.items(), dict.fromkeys(cepstra, ""))
    else:
        normalisers = normalise.by_utterance(cepstra.items())
    return [front_end(matrix, normalisers[key]) for key, matrix in cepstra.items()]
