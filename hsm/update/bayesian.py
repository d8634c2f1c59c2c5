"""The update of the Bayesian models: the HMM, the SHMM and the H-SHMM.

Silence is always conjugate. So are the other units of the HMM; a subspace model's are embeddings.
On the sources the units are phones and the subspace is learned. On the target it is frozen,
unless fine-tuned, and the units' weights come from a Dirichlet process.
"""

from dataclasses import asdict, replace

import numpy as np

from hsm.io.tensors import under_prefix, with_prefix
from hsm.model import RETIRED, Model
from hsm.stats import Stats
from hsm.update import merging, transitions
from hsm.update.conjugate import ConjugateMixtures
from hsm.update.dirichlet_process import Sticks
from hsm.update.gaussians import Expectations, Standardiser
from hsm.update.monophones import phone_weights
from hsm.update.options import Optimiser

_RETIRING_COUNT = 1e-4  # a unit expected less often than this is not worth evaluating again


def update(model: Model, stats: Stats, optimiser: Optimiser) -> Model:
    topology, settings = model.topology, model.settings
    if model.iteration + 1 in settings.get("merge_at", []):
        stats = merging.merge_units(model, stats)
    moments = Standardiser.of_model(model).moments(stats)
    conjugate_count = len(model.posterior["conjugate/state"])
    conjugate = ConjugateMixtures.from_moments(
        moments.select(slice(conjugate_count)),
        topology.gaussian_state[:conjugate_count],
        settings["acoustic_scale"],
    )
    posterior = model.posterior | with_prefix("conjugate", asdict(conjugate))
    if settings["kind"] != "hmm":
        from hsm.update import embeddings  # torch

        speech = moments.select(slice(conjugate_count, None))
        posterior |= embeddings.update(model, speech, optimiser)
    if "transitions" in posterior:
        posterior["transitions"] = transitions.posterior_counts(topology, stats)

    counts = stats.state_visits[topology.first_state]
    if "languages" in settings:
        weights = phone_weights(counts)
    else:
        sticks = Sticks.from_counts(counts, _sticks_of(model).concentration())
        posterior |= with_prefix("sticks", asdict(sticks))
        weights = np.where(counts < _RETIRING_COUNT, RETIRED, sticks.log_weights())
    changed = replace(model, posterior=posterior, log_unit_weights=weights)
    return refreshed(replace(changed, iteration=model.iteration + 1))


def refreshed(model: Model) -> Model:
    """The model with the E-step's rows and the KL term that its posterior implies."""
    conjugate = ConjugateMixtures(**under_prefix("conjugate", model.posterior))
    parts, divergence = [conjugate.expectations()], conjugate.divergence()
    if model.settings["kind"] != "hmm":
        from hsm.update import embeddings

        expected, subspace_divergence = embeddings.expectations_and_divergence(model)
        parts.append(expected)
        divergence += subspace_divergence
    if "languages" not in model.settings:
        divergence += _sticks_of(model).divergence()
    if (stay_and_leave := model.posterior.get("transitions")) is not None:
        model = replace(model, log_transitions=transitions.log_probabilities(stay_and_leave))
        divergence += transitions.divergence(stay_and_leave)
    expected = Expectations(*map(np.concatenate, zip(*parts, strict=True)))
    rows = Standardiser.of_model(model).rows(expected, model.settings["acoustic_scale"])
    return replace(model, natural_parameters=rows, divergence=divergence)


def _sticks_of(model: Model) -> Sticks:
    return Sticks(**under_prefix("sticks", model.posterior))
