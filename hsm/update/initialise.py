"""The first Bayesian models: a prior from the sources' monophones, and a target's units."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import softmax

from hsm.data.pool import split_name
from hsm.errors import HsmError
from hsm.features.normalise import is_speech
from hsm.features.reader import ModelReader
from hsm.io.tensors import Tensors, with_prefix
from hsm.model import Model, Topology, unit_names
from hsm.update import transitions
from hsm.update.bayesian import refreshed
from hsm.update.conjugate import ConjugateMixtures
from hsm.update.dirichlet_process import Sticks
from hsm.update.gaussians import Moments, Standardiser
from hsm.update.mixtures import Mixtures
from hsm.update.monophones import fixed_transitions, mixtures_of
from hsm.update.trainable import load_trainable

_START_FRAMES = 100.0  # what the first posterior of a conjugate Gaussian is worth
_START_VARIANCE = 1e-6  # the closed form holds for tight posteriors, so they start tight
_HMM_SPREAD = 0.2  # of the first means, in deviations of speech
_FITTING_ROUNDS = 3
_EMBEDDING_SPREAD = 0.5  # of the first embeddings, in deviations of the source phones'
_SPLITTING_SPREAD = 0.2  # of a state's embeddings, in deviations of their prior
_LOWEST_WEIGHT = 0.02  # keeps the first logits moderate
_COMMON_PHONE = 0.1  # of the mean weight; rarer phones count for less in the first subspace


def initial_prior(
    monophones: Model, *, unit_dimension: int, language_dimension: int, mapping: str, seed: int
) -> Model:
    """Principal components: of the languages' mean phones for alpha, of what remains for e."""
    topology, mixtures = monophones.topology, mixtures_of(monophones)
    silence = topology.first_gaussian[topology.first_state[1]]
    languages = Counter(split_name(unit)[0] for unit in topology.units[1:])
    language_of = np.repeat(np.arange(len(languages)), list(languages.values()))

    phones = _supervectors(topology, mixtures, silence, mapping == "natural")
    weights = np.exp(monophones.log_unit_weights[1:, None])
    trust = np.minimum(weights / weights.mean() / _COMMON_PHONE, 1)
    centre = (trust * phones).sum(0) / trust.sum()
    phones = trust * (phones - centre)
    language_means = np.array([phones[language_of == one].mean(0) for one in range(len(languages))])

    random = np.random.default_rng(seed)
    bases = 1e-3 * random.standard_normal((language_dimension + 1, len(centre), unit_dimension + 1))
    bases[0, :, 0] = centre
    alpha = _principal_components(language_means, bases[1:, :, 0])
    units = _principal_components(phones - alpha[language_of] @ bases[1:, :, 0], bases[0, :, 1:].T)

    conjugate = _conjugate(mixtures.means[:silence], mixtures.variances[:silence], topology)
    posterior = asdict(Standardiser.of_model(monophones)) | conjugate
    posterior |= _tight("bases", bases) | _tight("languages", alpha) | _tight("units", units)
    settings = {
        "kind": "hshmm" if language_dimension else "shmm",
        "mapping": mapping,
        "acoustic_scale": 1.0,
        "languages": list(map(list, languages.items())),
    }
    return refreshed(replace(monophones, settings=settings, posterior=posterior, iteration=0))


def initial_hmm(
    frames: np.ndarray,
    features: dict[str, Any] | None,
    *,
    units: int,
    shape: tuple[int, int],
    silence_shape: tuple[int, int],
    acoustic_scale: float,
    seed: int,
) -> Model:
    """Gaussians scattered about the mean of the frames high in C0; silence's, fitted to the rest.

    Silence needs that head start, or the units share the pauses out among themselves.
    """
    standardiser, loud = Standardiser.of_frames(frames), is_speech(frames[:, 0])
    standard = (frames - standardiser.centre) / standardiser.scale
    topology = Topology.with_silence(unit_names(units), shape, silence_shape)
    size = (len(topology.gaussian_state), frames.shape[1])
    variances = np.broadcast_to(standard[loud].var(0) + 0.01, size).copy()
    noise = _HMM_SPREAD * np.random.default_rng(seed).standard_normal(size)
    means = standard[loud].mean(0) + np.sqrt(variances) * noise
    pauses = _fitted(standard if loud.all() else standard[~loud], silence_shape[1])
    silence = np.arange(silence_shape[0] * silence_shape[1])
    means[silence] = pauses.means[silence % silence_shape[1]]
    variances[silence] = pauses.variances[silence % silence_shape[1]]
    posterior = asdict(standardiser) | _conjugate(means, variances, topology)
    settings = {"kind": "hmm", "acoustic_scale": acoustic_scale}
    return _phone_loop_model(topology, posterior, settings, features, {})


def load_prior(path: Path, rspecifier: str) -> Model:
    """A prior that these features fit."""
    prior = load_trainable(path, "shmm", "hshmm")
    next(iter(ModelReader(rspecifier, prior)))
    return prior


def initial_subspace_hmm(
    prior: Model, names: Sequence[str], *, acoustic_scale: float, seed: int | None
) -> Model:
    """Random embeddings among the source phones', in the sources' average language.

    Without a seed all are the average phone, which is a flat start.
    """
    if "languages" not in prior.settings:
        raise HsmError("the prior is not a subspace trained on source languages")
    old = prior.topology
    shape, silence_shape = ((old.unit_states[i], old.state_gaussians[i]) for i in (-1, 0))
    topology = Topology.with_silence(names, shape, silence_shape)
    phones = prior.posterior["units/mean"]
    noise = np.random.default_rng(seed).standard_normal((len(names), phones.shape[1]))
    noise *= seed is not None
    posterior = (
        prior.posterior
        | _tight("units", phones.mean(0) + _EMBEDDING_SPREAD * phones.std(0) * noise)
        | _tight("languages", prior.posterior["languages/mean"].mean(0, keepdims=True))
    )
    settings = {name: prior.settings[name] for name in ("kind", "mapping")}
    settings["acoustic_scale"] = acoustic_scale
    return _phone_loop_model(topology, posterior, settings, prior.features, prior.network)


def with_state_embeddings(model: Model, count: int) -> Model:
    """Give each state so many embeddings of its own, near its unit's."""
    old = model.topology
    topology = replace(
        old, state_gaussians=old.state_gaussians * np.where(old.state_unit, count, 1)
    )
    means = model.posterior["units/mean"].repeat(old.unit_states[-1] * count, axis=0)
    means += _SPLITTING_SPREAD * np.random.default_rng(0).standard_normal(means.shape)
    posterior = model.posterior | _tight("units", means)
    settings = model.settings | {"state_embeddings": count}
    return refreshed(replace(model, topology=topology, posterior=posterior, settings=settings))


def with_learned_durations(model: Model) -> Model:
    counts = transitions.prior_counts(model.topology)
    return refreshed(replace(model, posterior=model.posterior | {"transitions": counts}))


def with_merging(
    model: Model, iterations: list[int], threshold: float, wanted: int | None
) -> Model:
    """At these iterations, merge units down to `threshold`, or to the number `wanted`."""
    merging = {
        "merge_at": sorted(set(iterations)),
        "merge_threshold": threshold,
        "wanted_units": wanted,
    }
    return replace(model, settings=model.settings | merging)


def _phone_loop_model(
    topology: Topology,
    posterior: Tensors,
    settings: dict[str, Any],
    features: dict[str, Any] | None,
    network: Tensors,
) -> Model:
    sticks = Sticks.from_counts(np.full(len(topology.units), _START_FRAMES))
    return refreshed(
        Model(
            topology,
            np.zeros((0, 0), np.float32),
            fixed_transitions(topology),
            sticks.log_weights(),
            features,
            network,
            settings,
            posterior | with_prefix("sticks", asdict(sticks)),
        )
    )


def _fitted(frames: np.ndarray, gaussians: int) -> Mixtures:
    """One mixture, grown a Gaussian at a time."""
    expanded = np.column_stack([frames, frames**2, np.ones(len(frames))])
    identity = Standardiser(np.zeros(frames.shape[1]), np.ones(frames.shape[1]))
    mixtures, topology = (
        Mixtures.flat(1, frames.shape[1]),
        Topology.with_silence([], (1, 1), (1, 1)),
    )
    for count in np.repeat(np.arange(1, gaussians + 1), _FITTING_ROUNDS):
        mixtures = mixtures.split(topology, np.array([count]))
        topology = replace(topology, state_gaussians=np.array([count]))
        sums = softmax(identity.rows(mixtures.expectations()) @ expanded.T, axis=0) @ expanded
        mixtures = mixtures.update(topology, Moments(sums[:, -1], *np.hsplit(sums[:, :-1], 2)))
    return mixtures


def _conjugate(means: np.ndarray, variances: np.ndarray, topology: Topology) -> Tensors:
    """A posterior of the model's leading Gaussians that lies near these."""
    frames = np.full(len(means), _START_FRAMES)
    moments = Moments(frames, _START_FRAMES * means, _START_FRAMES * (variances + means**2))
    posterior = ConjugateMixtures.from_moments(moments, topology.gaussian_state[: len(means)])
    return with_prefix("conjugate", asdict(posterior))


def _tight(name: str, mean: np.ndarray) -> Tensors:
    variance = np.full(mean.shape, _START_VARIANCE, np.float32)
    return with_prefix(name, {"mean": mean.astype(np.float32), "variance": variance})


def _supervectors(topology: Topology, mixtures: Mixtures, first: int, natural: bool) -> np.ndarray:
    """(phones, P) the inverse of f, from the Gaussians after silence's."""
    means, variances = mixtures.means[first:], mixtures.variances[first:]
    weights = mixtures.weights[first:].reshape(-1, topology.state_gaussians[-1])
    logits = np.log(np.maximum(weights, _LOWEST_WEIGHT))
    parts = [means / variances, np.log(variances)] if natural else [means, -np.log(variances)]
    parts.append(logits[:, :-1] - logits[:, -1:])
    count = len(topology.units) - 1
    return np.hstack([part.reshape(count, part.size // count) for part in parts])


def _principal_components(rows: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Add the leading components of `rows` to `directions`; return coordinates of variance 1."""
    left, values, right = np.linalg.svd(rows, full_matrices=False)
    rank = min(len(directions), len(values))
    directions[:rank] += values[:rank, None] * right[:rank] / np.sqrt(len(rows))
    return np.pad(left[:, :rank] * np.sqrt(len(rows)), ((0, 0), (0, len(directions) - rank)))
