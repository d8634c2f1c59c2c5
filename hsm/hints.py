"""IPA hints: the source languages' phones that best explain each discovered unit's frames."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import softmax

from hsm.acoustic import Acoustic
from hsm.data.pool import split_name
from hsm.errors import HsmError, Unusable
from hsm.grouping import group_heads
from hsm.inference.decode import unit_posteriors
from hsm.inference.graphs import phone_loop
from hsm.model import Model
from hsm.spelling.ipa import broad
from hsm.update.source_prior import SourcePrior
from hsm.update.target_subspace import TargetSubspace

HINTS = 3
_FEWEST_FRAMES = 3
_GROUPING = 0.22  # its threshold, as a share of that for merging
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


def _source_posteriors(prior: Model, model: Model) -> Callable[[np.ndarray], np.ndarray]:
    """From features to (T, the prior's units): by its classifier, or else by its own phones."""
    if (
        classifier := prior.phone_classifier
    ) and prior.front_end.settings == model.front_end.settings:
        return lambda features: softmax(classifier(features), axis=1)
    loop = phone_loop(source_recogniser(prior, model))
    return partial(unit_posteriors, prior.topology.state_unit, loop)


def with_hints(
    prior: Model,
    model: Model,
    utterances: Iterable[np.ndarray],
    ipa: Mapping[str, str],
    *,
    groups: bool,
) -> Model:
    """Each unit in use gets the symbols with the most posterior mass on its frames, best first.

    `ipa` respells `language/phone` or `phone`. Length and dental marks are dropped. With `groups`,
    units that are heard alike become one, unless their number was fixed or merging was off.
    """
    heard_as, unit_loop = _source_posteriors(prior, model), phone_loop(model.acoustic)
    shared = np.zeros((len(model.topology.units), len(prior.topology.units)))
    for features in utterances:
        with suppress(Unusable):
            shared += unit_posteriors(model.topology.state_unit, unit_loop, features).T @ heard_as(
                features
            )

    def symbol(name: str) -> str:
        phone = split_name(name)[1]
        return ipa.get(name, ipa.get(phone, broad(phone))).replace("ː", "")

    symbols, of_phone = np.unique(list(map(symbol, prior.topology.units[1:])), return_inverse=True)
    mass, names = shared[:, 1:] @ np.eye(len(symbols))[of_phone], model.topology.units
    merging = (
        model.parameters.loop.merging if isinstance(model.parameters, TargetSubspace) else None
    )
    heads = np.arange(len(names))
    if groups and merging and not merging.wanted_units and shared.any():
        heads = group_heads(np.column_stack([shared[:, 0], mass]), _GROUPING * merging.threshold)
    hints = {
        unit: symbols[np.argsort(-row, kind="stable")[:HINTS]].tolist()
        for unit, row in zip(names[1:], (np.eye(len(names))[:, heads] @ mass)[1:], strict=True)
        if row.sum() >= _FEWEST_FRAMES
    }
    variants = {
        unit: names[head] for unit, head in zip(names, heads, strict=True) if unit != names[head]
    }
    return replace(model, hints=hints, decoding=replace(model.decoding, variants=variants))
