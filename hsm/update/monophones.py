"""Monophone models of transcribed speech, by maximum likelihood."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from hsm.errors import HsmError
from hsm.io.tensors import under_prefix, with_prefix
from hsm.model import Model, Topology
from hsm.stats import Stats
from hsm.update.gaussians import Standardiser
from hsm.update.mixtures import Mixtures

SELF_LOOP = 0.75
_LEAST_TRANSITION = 0.01
_FEWEST_VISITS = 5  # a state with fewer keeps its transitions
_GROWTH_POWER = 0.25  # a state's Gaussians go with its frames to this power
_FRAMES_OF_A_GAUSSIAN = 50  # at least


def flat_start(
    phones: Sequence[str],
    standardiser: Standardiser,
    features: dict[str, Any] | None,
    *,
    states: int,
    silence_states: int,
    durations: str = "fixed",
) -> Model:
    """Every state is one Gaussian with the mean and variance of all frames."""
    topology = Topology.with_silence(phones, (states, 1), (silence_states, 1))
    mixtures = Mixtures.flat(len(topology.state_gaussians), len(standardiser.centre))
    return Model(
        topology,
        standardiser.rows(mixtures.expectations()),
        fixed_transitions(topology),
        phone_weights(np.zeros(len(topology.units))),
        features,
        settings={"kind": "monophones", "durations": durations},
        posterior=asdict(standardiser) | with_prefix("mixtures", asdict(mixtures)),
    )


def update(model: Model, stats: Stats) -> Model:
    topology = model.topology
    moments = Standardiser.of_model(model).moments(stats)
    frames, visits = topology.sum_by_state(stats.occupancy), stats.state_visits
    if model.settings.get("durations") == "learned":
        leave = (visits / np.maximum(frames, 1)).clip(_LEAST_TRANSITION, 1 - _LEAST_TRANSITION)
        learned, enough = np.log(np.column_stack([1 - leave, leave])), visits >= _FEWEST_VISITS
        transitions = np.where(enough[:, None], learned, model.log_transitions)
        model = replace(model, log_transitions=transitions)
    counted = replace(
        model,
        log_unit_weights=phone_weights(visits[topology.first_state]),
        posterior=model.posterior | {"state_frames": frames},
        iteration=model.iteration + 1,
    )
    return with_mixtures(counted, mixtures_of(model).update(topology, moments))


def split_gaussians(model: Model, gaussians: int, silence_gaussians: int) -> Model:
    """Give each state at least so many Gaussians."""
    return _grown(model, np.where(model.topology.state_unit == 0, silence_gaussians, gaussians))


def split_to_total(model: Model, total: int) -> Model:
    """Share so many Gaussians among the states by their frames, as far as those can support."""
    if (frames := model.posterior.get("state_frames")) is None:
        raise HsmError("the model has not counted its frames; update it once before splitting")
    counts = model.topology.state_gaussians.copy()
    for _ in range(total - counts.sum()):
        need = (frames >= _FRAMES_OF_A_GAUSSIAN * (counts + 1)) * frames**_GROWTH_POWER / counts
        counts[need.argmax()] += need.max() > 0
    return _grown(model, counts)


def _grown(model: Model, wanted: np.ndarray) -> Model:
    old = model.topology
    new = replace(old, state_gaussians=np.maximum(wanted, old.state_gaussians))
    mixtures = mixtures_of(model).split(old, new.state_gaussians)
    return with_mixtures(replace(model, topology=new), mixtures)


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


def with_mixtures(model: Model, mixtures: Mixtures) -> Model:
    posterior = model.posterior | with_prefix("mixtures", asdict(mixtures))
    return refreshed(replace(model, posterior=posterior))
