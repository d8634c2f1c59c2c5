"""The features that a model reads: for the tools from cepstra, and for Python from samples."""

from collections.abc import Sequence
from dataclasses import fields

import numpy as np

from hsm.errors import HsmError
from hsm.features import normalise
from hsm.features.deltas import add_deltas
from hsm.features.mfcc import Mfcc
from hsm.features.network import Bottleneck
from hsm.features.normalise import Normaliser
from hsm.model import Model

_CEPSTRA = 13
NETWORK_DELTAS = 23  # follow a network's outputs: the first differences, and ten of the second


def front_end(
    cepstra: np.ndarray, normaliser: Normaliser, network: Bottleneck | None
) -> np.ndarray:
    """13 normalised cepstra and their deltas, or the network's outputs in place of the cepstra.

    The network tells phones apart across voices but blurs their edges; the deltas mark those.
    """
    centred = cepstra - normaliser.centre
    plain = add_deltas((centred / normaliser.scale)[:, :_CEPSTRA])
    return (
        np.hstack([network(centred), plain[:, _CEPSTRA:][:, :NETWORK_DELTAS]]) if network else plain
    )


def front_end_settings(network: Bottleneck | None) -> dict[str, str]:
    return (
        {"front_end": "network", "network": network.digest} if network else {"front_end": "deltas"}
    )


def energy_slope_column(model: Model) -> int | None:
    """Which feature is the delta of C0, in deviations; None if the features lack one."""
    settings = model.features or {}
    if settings.get("normalise") != "speaker":
        return None
    if settings.get("front_end") == "network":
        return model.dimension - NETWORK_DELTAS
    return model.dimension // 3


def features_for(model: Model, utterances: Sequence[np.ndarray]) -> list[np.ndarray]:
    """What the recipe would make for `model` of one speaker's utterances, at 16 kHz."""
    settings = model.features or {}
    if "front_end" not in settings:
        raise HsmError("the model's features were made elsewhere; decode those with hsm-decode")
    mfcc = Mfcc(**{one.name: settings[one.name] for one in fields(Mfcc)})
    cepstra = {f"{index:09}": mfcc(samples) for index, samples in enumerate(utterances)}
    if settings["normalise"] == "speaker":
        normalisers = normalise.by_speaker(cepstra.items(), dict.fromkeys(cepstra, ""))
    else:
        normalisers = normalise.by_utterance(cepstra.items())
    network = Bottleneck(model.network) if model.network else None
    return [front_end(matrix, normalisers[key], network) for key, matrix in cepstra.items()]
