"""Fit the front end to the target's speech, with the discovered units for labels."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from hsm.classifier.examples import Examples
from hsm.classifier.perceptron import BATCH, class_means, exported, imported, outputs_of
from hsm.classifier.perturb import Perturber
from hsm.descent import Descent
from hsm.device import quick_products, torch_device
from hsm.frontends.perceptron import Perceptron

_LEARNING_RATE = 1e-3
_SAMPLE_FRAMES = 40_000
_PULL = 0.25  # the weight of the distance from a state's mean, beside the cross-entropy
_PERTURBATION = 0.45  # of the strength used on the sources
_MOST_DRAWS_OF_A_FRAME = 3


def adapted(
    old: Perceptron, examples: Examples, *, draws: int, seed: int, device: str
) -> Perceptron:
    """Move each frame's outputs towards its state's mean and from the others', at equal spread.

    The outputs stay in the space of the prior, so the model's Gaussians and subspace still apply.
    """
    where = torch_device(device)
    examples = replace(examples, sample_frames=_SAMPLE_FRAMES)
    body = imported(old.layers).to(where)
    offsets, projection = old.tensors["offsets"], examples.mfcc.cosines @ old.tensors["projection"]
    inputs = examples.inputs(projection, offsets)
    with quick_products(where):
        before, states = outputs_of(body, inputs), examples.states[examples.sample]
    means = class_means(before, states)
    deviations = (before - means[states]).std(axis=0) + 1e-6

    seen = np.isin(examples.states, states)
    log_shares = np.log((np.bincount(states) + 1e-9) / len(states))
    spectra, frames, labels, targets, scale, log_prior = (
        torch.from_numpy(one).to(where)
        for one in (
            examples.spectra,
            examples.frames[seen],
            examples.states[seen],
            *(part.astype(np.float32) for part in (means / deviations, deviations, log_shares)),
        )
    )
    perturber = Perturber(
        examples.mfcc, spectra, offsets, projection, strength=_PERTURBATION, noisy_share=0
    )

    bias = log_prior - targets.square().sum(dim=1) / 2

    def loss(batch: Tensor) -> Tensor:
        """Under one unit-variance Gaussian for each state."""
        perturbed, wanted = perturber(frames[batch]), labels[batch]
        with quick_products(where):
            outputs = body(perturbed) / scale
        distance = (outputs - targets[wanted]).square().sum(dim=1).mean() / 2
        return cross_entropy(outputs @ targets.T + bias, wanted) + _PULL * distance

    torch.manual_seed(seed)
    descent = Descent(body, loss, len(frames), BATCH, _LEARNING_RATE)
    descent.run(min(draws, _MOST_DRAWS_OF_A_FRAME * len(frames)))

    with quick_products(where):
        after = outputs_of(body, inputs)
    gain = before.std(axis=0) / (after.std(axis=0) + 1e-6)
    shift = before.mean(axis=0) - gain * after.mean(axis=0)
    return Perceptron(old.tensors | exported(body, np.diag(gain), shift), rounded=True)
