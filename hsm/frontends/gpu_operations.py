"""The operations of a transformer's blocks in torch, for a GPU."""

from functools import partial
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from hsm.device import torch_device
from hsm.frontends.operations import EPSILON, HEAD_SIZE, Operations


class GpuOperations(Operations):
    def __init__(self, device: str) -> None:
        self._device = torch_device(device)

    def linear(self, weight: np.ndarray, bias: np.ndarray) -> Any:
        return partial(functional.linear, weight=self.array(weight), bias=self.array(bias))

    def array(self, values: np.ndarray) -> Any:
        return torch.tensor(values, dtype=torch.float32, device=self._device)

    def side_by_side(self, parts: list[Any]) -> np.ndarray:
        return torch.cat(parts, dim=1).cpu().numpy()

    def spliced(self, rows: Any, stride: int) -> Any:
        return functional.pad(rows, (0, 0, 1, 1)).unfold(0, 3, stride).flatten(1)

    def normalised(self, rows: Any, gain: Any, bias: Any) -> Any:
        return functional.layer_norm(rows, gain.shape, gain, bias, EPSILON)

    def gelu(self, rows: Any) -> Any:
        return functional.gelu(rows)

    def attention(self, rows: Any) -> Any:
        heads = rows.view(1, len(rows), 3, -1, HEAD_SIZE).permute(2, 0, 3, 1, 4)
        return functional.scaled_dot_product_attention(*heads)[0].transpose(0, 1).flatten(1)
