"""The network in torch: its shape, its training, and its weights to and from the front end."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from hsm.io.tensors import Tensors

_BATCH = 512
_WEIGHT_DECAY = 0.05
_WARM_UP = 0.1  # of the whole schedule
_RESTART_STEPS = 30  # while a new Adam gathers its moments


def perceptron(sizes: Sequence[int]) -> nn.Sequential:
    """ReLU layers, then a linear one."""
    parts = [part for pair in pairwise(sizes) for part in (nn.Linear(*pair), nn.ReLU())]
    return nn.Sequential(*parts[:-1])


def imported(layers: Sequence[tuple[np.ndarray, np.ndarray]]) -> nn.Sequential:
    body = perceptron([len(layers[0][0]), *(len(bias) for _, bias in layers)])
    values = [one for weight, bias in layers for one in (weight.T, bias)]
    body.load_state_dict(dict(zip(body.state_dict(), map(torch.tensor, values), strict=True)))
    return body


def exported(body: nn.Sequential, matrix: np.ndarray, shift: np.ndarray) -> Tensors:
    """The layers of a `Bottleneck` that computes body(x) @ matrix + shift."""
    values = [one.cpu().numpy().T for one in body.state_dict().values()]
    values[-2:] = values[-2] @ matrix, values[-1] @ matrix + shift
    names = [f"{kind}{index}" for index in range(len(values) // 2) for kind in ("weight", "bias")]
    return {
        name: np.array(one, np.float32, order="C") for name, one in zip(names, values, strict=True)
    }


def outputs_of(body: nn.Sequential, inputs: np.ndarray) -> np.ndarray:
    device = next(body.parameters()).device
    with torch.no_grad():
        parts = [body(part.to(device)) for part in torch.from_numpy(inputs).split(4 * _BATCH)]
    return torch.cat(parts).cpu().double().numpy()


def class_means(values: np.ndarray, classes: np.ndarray) -> np.ndarray:
    sums = np.zeros((classes.max() + 1, values.shape[1]))
    np.add.at(sums, classes, values)
    return sums / np.maximum(np.bincount(classes), 1)[:, None]


def descend(
    module: nn.Module,
    loss_of: Callable[[Tensor], Tensor],
    examples: int,
    draws: int,
    peak_rate: float,
    span: tuple[float, float] = (0, 1),
) -> float:
    """Adam over batches of example indices, through `span` of a cosine schedule; the mean loss."""
    steps = -(-draws // _BATCH)
    order = torch.randperm(max(steps * _BATCH, examples))[: steps * _BATCH] % examples
    adam = torch.optim.AdamW(module.parameters(), weight_decay=_WEIGHT_DECAY, fused=True)
    losses = []
    for step, batch in enumerate(order.view(steps, _BATCH).to(next(module.parameters()).device), 1):
        progress = span[0] + (span[1] - span[0]) * (step - 0.5) / steps
        falling = (1 + math.cos(math.pi * max(progress - _WARM_UP, 0) / (1 - _WARM_UP))) / 2
        rising = min(progress / _WARM_UP, step / _RESTART_STEPS, 1)
        adam.param_groups[0]["lr"] = peak_rate * rising * falling
        loss = loss_of(batch)
        adam.zero_grad()
        loss.backward()
        adam.step()
        losses.append(loss.item())
    return sum(losses) / steps
