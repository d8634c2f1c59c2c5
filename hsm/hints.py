"""IPA hints: the source languages' phones that best explain each discovered unit's frames."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from hsm.acoustic import Acoustic
from hsm.data.pool import split_name
from hsm.errors import HsmError
from hsm.inference.decode import unit_posteriors
from hsm.inference.graphs import phone_loop
from hsm.model import Model
from hsm.update.source_prior import SourcePrior
from hsm.update.target_subspace import TargetSubspace

HINTS = 3
_FEWEST_FRAMES = 3
_SOFTNESS = 0.3  # the power of the phones' densities; frames are far from independent


def source_recogniser(prior: Model, model: Model) -> Acoustic:
    """A loop of the source phones, each at its own embedding in the target's subspace."""
    sources, target = prior.parameters, model.parameters
    if not (
        isinstance(sources, SourcePrior)
        and isinstance(target, TargetSubspace)
        and sources.bases.mean.shape == target.bases.mean.shape
    ):
        raise HsmError("hints need a prior, and a model that was trained with it")
    # Fine-tuned bases no longer hold the source phones.
    phones = replace(
        target,
        bases=sources.bases,
        units=sources.units,
        acoustic_scale=_SOFTNESS,
        state_embeddings=0,
    )
    return replace(prior.acoustic, natural_parameters=phones.rows(prior.topology))


def ipa_hints(
    prior: Model, model: Model, utterances: Iterable[np.ndarray], ipa: Mapping[str, str]
) -> dict[str, list[str]]:
    """For each unit in use, the symbols with the most posterior mass on its frames, best first.

    `ipa` respells `language/phone` or `phone`. Long and short phones count as one symbol.
    """
    recogniser = source_recogniser(prior, model)
    unit_loop, source_loop = phone_loop(model.acoustic), phone_loop(recogniser)
    shared = np.zeros((len(model.topology.units), len(prior.topology.units)))
    for features in utterances:
        if len(features) >= max(unit_loop.shortest, source_loop.shortest):
            units = unit_posteriors(model.topology, unit_loop, features)
            shared += units.T @ unit_posteriors(prior.topology, source_loop, features)

    def symbol(name: str) -> str:
        phone = split_name(name)[1]
        return ipa.get(name, ipa.get(phone, phone)).replace("ː", "")

    symbols, of_phone = np.unique(list(map(symbol, prior.topology.units[1:])), return_inverse=True)
    mass = shared[1:, 1:] @ np.eye(len(symbols))[of_phone]
    return {
        unit: symbols[np.argsort(-row, kind="stable")[:HINTS]].tolist()
        for unit, row in zip(model.topology.units[1:], mass, strict=True)
        if row.sum() >= _FEWEST_FRAMES
    }
