"""The network in torch: its shape, and its weights to and from the front end."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import nn

from hsm.io.tensors import Tensors

BATCH = 512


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
    """The layers of a `Perceptron` that computes body(x) @ matrix + shift."""
    values = [one.cpu().numpy().T for one in body.state_dict().values()]
    values[-2:] = values[-2] @ matrix, values[-1] @ matrix + shift
    names = [f"{kind}{index}" for index in range(len(values) // 2) for kind in ("weight", "bias")]
    return {
        name: np.array(one, np.float32, order="C") for name, one in zip(names, values, strict=True)
    }


def outputs_of(body: nn.Sequential, inputs: np.ndarray) -> np.ndarray:
    device = next(body.parameters()).device
    with torch.no_grad():
        parts = [body(part.to(device)) for part in torch.from_numpy(inputs).split(4 * BATCH)]
    return torch.cat(parts).cpu().double().numpy()


def class_means(values: np.ndarray, classes: np.ndarray, count: int = 0) -> np.ndarray:
    """For at least `count` classes; 0 for one that has no rows."""
    sizes = np.bincount(classes, minlength=count)
    groups = np.split(np.argsort(classes, kind="stable"), np.cumsum(sizes)[:-1])
    sums = np.array([values[rows].sum(axis=0, dtype=np.float64) for rows in groups])
    return sums / np.maximum(sizes, 1)[:, None]
