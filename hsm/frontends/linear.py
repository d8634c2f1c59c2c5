"""A frozen linear layer, in the fastest arithmetic that the processor has."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from hsm.compiled import inline, kernel

type Layer = Callable[[Tensor], Tensor]


def linear_layers(device: torch.device) -> Callable[[Tensor, Tensor], Layer]:
    """Makes layers of a weight (outputs, inputs) and a bias."""
    return Integers if device.type == "cpu" and torch.cpu.get_capabilities().get("avx2") else floats


def floats(weight: Tensor, bias: Tensor) -> Layer:
    return lambda rows: torch.nn.functional.linear(rows, weight, bias)


class Integers:
    """Bytes times bytes, with a scale for each row of the input and of the weight.

    Without VNNI, two products are added in 16 bits, so the weights keep to 7.
    """

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        self._scales = weight.abs().amax(dim=1).clamp(min=1e-12) / 63
        rounded = (weight / self._scales[:, None]).round()
        self._packed = torch.ops.onednn.qlinear_prepack(rounded.to(torch.int8), None)
        self._zeros = torch.zeros(len(weight), dtype=torch.int64)
        self._bias, self._sums = bias.numpy(), (rounded.sum(dim=1) * self._scales).numpy()

    def __call__(self, rows: Tensor) -> Tensor:
        levels, grids = np.empty(rows.shape, np.uint8), np.empty((len(rows), 2), np.float32)
        _quantise(rows.contiguous().numpy(), levels, grids)
        given = torch.from_numpy(levels), 1.0, 0, self._packed, self._scales, self._zeros, None
        products = torch.ops.onednn.qlinear_pointwise(*given, 1.0, 0, torch.float32, "none", [], "")
        _rescale(products.numpy(), grids, self._sums, self._bias)
        return products


@kernel
def _quantise(rows: np.ndarray, levels: np.ndarray, grids: np.ndarray) -> None:
    """Each row becomes about least + step x levels, and its grid is (least, step)."""
    for t in range(len(rows)):
        row = rows[t]
        # The bits of a float, with a negative one's flipped, are in its order, and that vectorises.
        low, high = np.int32(2**31 - 1), np.int32(-(2**31))
        bits = row.view(np.int32)
        for d in range(len(row)):
            rank = _flipped(bits[d])
            low, high = min(low, rank), max(high, rank)
        ends = grids[t].view(np.int32)
        ends[0], ends[1] = _flipped(low), _flipped(high)
        least, step = grids[t, 0], np.float32(max(grids[t, 1] - grids[t, 0], 1e-12) / 255)
        gain = np.float32(1) / step
        for d in range(len(row)):
            levels[t, d] = np.int32((row[d] - least) * gain + np.float32(0.5))
        grids[t, 1] = step


@inline
def _flipped(bits: np.int32) -> np.int32:
    return np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF))


@kernel
def _rescale(products: np.ndarray, grids: np.ndarray, sums: np.ndarray, bias: np.ndarray) -> None:
    for t in range(len(products)):
        row, least, step = products[t], grids[t, 0], grids[t, 1]
        for d in range(len(row)):
            row[d] = row[d] * step + least * sums[d] + bias[d]
