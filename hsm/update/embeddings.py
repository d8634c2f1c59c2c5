"""A subspace's posterior: from arrays into torch, through an update, and back."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from hsm.device import torch_device
from hsm.update.base import Step
from hsm.update.gaussians import Expectations, Moments
from hsm.update.optimise import ascend, ascend_stochastically
from hsm.update.subspace import Normal, Posterior, Subspace, expected_log_likelihood

_ENOUGH = 5e-3  # nats a frame; the next E-step changes the embeddings' objective by far more

type Factors = Sequence[tuple[np.ndarray, np.ndarray]]  # the means and variances of a Posterior


def improved(
    subspace: Subspace, factors: Factors, speech: Moments, scale: float, step: Step, bases: str
) -> Factors:
    """Of the `bases`, "all" is learned, their "means", or "none"."""
    device = torch_device(step.device)
    posterior = _in_torch(factors, device)
    shape = (-1, subspace.states, subspace.gaussians * max(subspace.state_embeddings, 1))
    moments = Moments(
        *(torch.from_numpy(one).float().unflatten(0, shape).to(device) for one in speech)
    )
    learned = ("languages", "units") if bases == "none" else Posterior._fields
    free = [name for name in learned if getattr(posterior, name).mean.numel()]
    generator = torch.Generator().manual_seed(step.seed * 100_003 + step.iteration)

    def closed_form(current: Posterior) -> Tensor:
        expected = subspace.expectations(subspace.supervectors(current))
        return expected_log_likelihood(expected, moments, scale)

    def sampled(current: Posterior) -> Tensor:
        draws = (subspace.sample(current, generator) for _ in range(step.samples))
        values = [expected_log_likelihood(subspace.expectations(s), moments, scale) for s in draws]
        return torch.stack(values).mean()

    if step.samples:
        posterior = ascend_stochastically(sampled, posterior, free, step.steps, step.learning_rate)
    else:
        enough = _ENOUGH * float(speech.occupancy.sum()) * (bases == "none")
        means_only = ["bases"] * (bases == "means")
        posterior = ascend(closed_form, posterior, free, step.steps, means_only, enough)
    return [(one.mean.cpu().numpy(), one.variance.cpu().numpy()) for one in posterior]


def expectations(subspace: Subspace, factors: Factors) -> Expectations:
    """By Gaussian."""
    expected = subspace.expectations(subspace.supervectors(_in_torch(factors, torch.device("cpu"))))
    return Expectations(*(one.flatten(0, 2).double().numpy() for one in expected))


def _in_torch(factors: Factors, device: torch.device) -> Posterior:
    return Posterior(
        *(
            Normal(*(torch.tensor(one, dtype=torch.float32, device=device) for one in moments))
            for moments in factors
        )
    )
