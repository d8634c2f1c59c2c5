"""A classifier of features as they are, for front ends whose spectra cannot be perturbed."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from hsm.classifier.perceptron import BATCH, exported, perceptron
from hsm.descent import Descent
from hsm.device import torch_device
from hsm.frontends.perceptron import Perceptron
from hsm.io.tensors import checksum

_OFFSETS = np.array([-6, -3, 0, 3, 6])
_HIDDEN = (256, 256)
_NOISE, _SHIFT = 0.25, 0.18  # deviations of what is added to each input, and to all of a window
_LEARNING_RATE = 3e-3


def train_spliced(
    features: Sequence[np.ndarray],
    classes: np.ndarray,
    outputs: int,
    perturbation: float = 1.0,
    *,
    epochs: int,
    seed: int,
    device: str,
    checkpoint: Path,
) -> tuple[Perceptron, np.ndarray]:
    """A body with so many outputs, and the (classes, outputs + 1) rows that give logits of those.

    The classes' log shares are added to the logits in training, so those become log-likelihoods.
    """
    where, size = torch_device(device), features[0].shape[1]
    log_shares = np.log((np.bincount(classes) + 0.01) / len(classes), dtype=np.float32)
    frames, wanted, priors, offsets = (
        torch.from_numpy(one).to(where)
        for one in (np.concatenate(features), classes, log_shares, _OFFSETS)
    )
    torch.manual_seed(seed)
    body, head = (
        perceptron([len(offsets) * size, *_HIDDEN, outputs]),
        nn.Linear(outputs, len(priors)),
    )
    network = nn.Sequential(body, head).to(where)
    noise = (
        torch.randn(8 * BATCH, len(offsets), size) * _NOISE
        + torch.randn(8 * BATCH, 1, size) * _SHIFT
    )

    def loss(batch: Tensor) -> Tensor:
        windows = frames[(batch[:, None] + offsets).clamp(0, len(frames) - 1)]
        windows += perturbation * noise[torch.randint(len(noise), batch.shape)].to(where)
        logits = network(windows.flatten(1)) + priors
        return nn.functional.cross_entropy(logits, wanted[batch])

    job = checksum({"epochs": epochs, "seed": seed}, {"classes": classes})
    Descent(network, loss, len(frames), BATCH, _LEARNING_RATE).run_epochs(
        epochs, len(frames), seed=seed, checkpoint=checkpoint, job=job
    )
    inputs = {"projection": np.eye(size, dtype=np.float32), "offsets": _OFFSETS}
    rows = torch.column_stack([head.weight, head.bias]).detach().cpu().numpy()
    return Perceptron(inputs | exported(body, np.eye(outputs), np.zeros(outputs))), rows
