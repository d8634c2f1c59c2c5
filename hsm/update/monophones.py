"""Monophone models of transcribed speech, by maximum likelihood from a flat start."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from hsm.io.ctm import SILENCE
from hsm.io.tensors import under_prefix, with_prefix
from hsm.model import Model, Topology
from hsm.stats import Stats
from hsm.update.gaussians import Standardiser
from hsm.update.mixtures import Mixtures

SELF_LOOP = 0.75


def flat_start(
    phones: Sequence[str],
    standardiser: Standardiser,
    features: dict[str, Any] | None,
    *,
    states: int,
    silence_states: int,
) -> Model:
    """Every state is one Gaussian with the mean and variance of all frames."""
    speech = [phone for phone in phones if phone != SILENCE]
    topology = Topology.with_silence(speech, (states, 1), (silence_states, 1))
    mixtures = Mixtures.flat(len(topology.state_gaussians), len(standardiser.centre))
    return Model(
        topology,
        standardiser.rows(mixtures.expectations()),
        fixed_transitions(topology),
        phone_weights(np.zeros(len(topology.units))),
        features,
        settings={"kind": "monophones"},
        posterior=asdict(standardiser) | with_prefix("mixtures", asdict(mixtures)),
    )


def update(model: Model, stats: Stats) -> Model:
    moments = Standardiser.of_model(model).moments(stats)
    return replace(
        _with_mixtures(model, mixtures_of(model).update(model.topology, moments)),
        log_unit_weights=phone_weights(stats.state_visits[model.topology.first_state]),
        iteration=model.iteration + 1,
    )


def split_gaussians(model: Model, gaussians: int, silence_gaussians: int) -> Model:
    """Give each state at least so many Gaussians."""
    old = model.topology
    wanted = np.where(old.state_unit == 0, silence_gaussians, gaussians)
    new = replace(old, state_gaussians=np.maximum(wanted, old.state_gaussians))
    mixtures = mixtures_of(model).split(old, new.state_gaussians)
    return _with_mixtures(replace(model, topology=new), mixtures)


def fixed_transitions(topology: Topology) -> np.ndarray:
    return np.log(np.tile([SELF_LOOP, 1 - SELF_LOOP], (len(topology.state_gaussians), 1)))


def phone_weights(counts: np.ndarray) -> np.ndarray:
    """ln of the relative frequencies, with one added to each count."""
    return np.log((counts + 1) / (counts + 1).sum())


def mixtures_of(model: Model) -> Mixtures:
    return Mixtures(**under_prefix("mixtures", model.posterior))


def refreshed(model: Model) -> Model:
    """The model with the E-step's rows that its mixtures imply."""
    rows = Standardiser.of_model(model).rows(mixtures_of(model).expectations())
    return replace(model, natural_parameters=rows)


def _with_mixtures(model: Model, mixtures: Mixtures) -> Model:
    posterior = model.posterior | with_prefix("mixtures", asdict(mixtures))
    return refreshed(replace(model, posterior=posterior))
