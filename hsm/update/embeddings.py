"""A model's subspace posterior: from its file into torch, through an update, and back."""

import torch
from torch import Tensor

from hsm.device import torch_device
from hsm.io.tensors import Tensors
from hsm.model import Model
from hsm.update.gaussians import Expectations, Moments
from hsm.update.optimise import ascend, ascend_stochastically
from hsm.update.options import Optimiser
from hsm.update.subspace import Normal, Posterior, Subspace, expected_log_likelihood


def update(model: Model, speech: Moments, optimiser: Optimiser) -> Tensors:
    """The factors that changed, under their names in the model file."""
    device = torch_device(optimiser.device)
    subspace, posterior = subspace_of(model), posterior_of(model, device)
    shape = (-1, subspace.states, int(model.topology.state_gaussians[-1]))
    moments = Moments(
        *(torch.from_numpy(one).float().unflatten(0, shape).to(device) for one in speech)
    )
    with_bases = "languages" in model.settings or model.settings.get("finetune")
    learned = Posterior._fields if with_bases else ("languages", "units")
    free = [name for name in learned if getattr(posterior, name).mean.numel()]
    scale = model.settings["acoustic_scale"]
    generator = torch.Generator().manual_seed(optimiser.seed * 100_003 + model.iteration)

    def closed_form(current: Posterior) -> Tensor:
        expected = subspace.expectations(subspace.supervectors(current))
        return expected_log_likelihood(expected, moments, scale)

    def sampled(current: Posterior) -> Tensor:
        draws = (subspace.sample(current, generator) for _ in range(optimiser.samples))
        values = [expected_log_likelihood(subspace.expectations(s), moments, scale) for s in draws]
        return torch.stack(values).mean()

    if optimiser.samples:
        rate = optimiser.learning_rate
        posterior = ascend_stochastically(sampled, posterior, free, optimiser.steps, rate)
    else:
        # Few target units leave most of the bases so uncertain that the closed form would fail.
        means_only = ["bases"] if model.settings.get("finetune") else []
        posterior = ascend(closed_form, posterior, free, optimiser.steps, means_only)
    return {
        f"{name}/{moment}": tensor.cpu().numpy()
        for name in free
        for moment, tensor in getattr(posterior, name)._asdict().items()
    }


def expectations_and_divergence(model: Model) -> tuple[Expectations, float]:
    subspace, posterior = subspace_of(model), posterior_of(model, torch.device("cpu"))
    expected = subspace.expectations(subspace.supervectors(posterior))
    by_gaussian = Expectations(*(one.flatten(0, 2).double().numpy() for one in expected))
    return by_gaussian, float(sum(factor.divergence() for factor in posterior))


def subspace_of(model: Model) -> Subspace:
    topology = model.topology
    languages = model.settings.get("languages", [("target", len(model.posterior["units/mean"]))])
    state_embeddings = model.settings.get("state_embeddings", 0)
    return Subspace(
        states=int(topology.unit_states[-1]),
        gaussians=int(topology.state_gaussians[-1]) // max(state_embeddings, 1),
        dimension=len(model.posterior["centre"]),
        language_units=tuple(count for _, count in languages),
        natural=model.settings["mapping"] == "natural",
        state_embeddings=state_embeddings,
    )


def posterior_of(model: Model, device: torch.device) -> Posterior:
    def tensor(name: str) -> Tensor:
        return torch.tensor(model.posterior[name], dtype=torch.float32, device=device)

    return Posterior(
        *(Normal(tensor(f"{name}/mean"), tensor(f"{name}/variance")) for name in Posterior._fields)
    )
