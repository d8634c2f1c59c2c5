"""The VQ-VAE's encoder, which stands between the features and its centroids."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from hsm.io.tensors import Tensors

LAYERS = 5
LATENT = 16
STRIDE = 2  # frames for each latent


class Encoder(nn.Module):
    """Standardised frames, in pairs, through BLSTM layers to a latent."""

    centre: Tensor
    scale: Tensor

    def __init__(self, dimension: int, width: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(dimension))
        self.register_buffer("scale", torch.ones(dimension))
        self.first = nn.Linear(STRIDE * dimension, 2 * width)
        self.layers = nn.ModuleList(
            nn.LSTM(2 * width, width, bidirectional=True) for _ in range(LAYERS)
        )
        self.last = nn.Linear(2 * width, LATENT)

    def paired(self, features: np.ndarray) -> Tensor:
        """(T, D) -> (T / 2, 2D); an odd last frame is repeated."""
        even = np.pad(features, ((0, -len(features) % STRIDE), (0, 0)), "edge")
        frames = (torch.from_numpy(even).to(self.centre) - self.centre) / self.scale
        return frames.view(len(even) // STRIDE, -1)

    def forward(self, pairs: Tensor) -> Tensor:
        """(T, B, 2D) -> (T, B, LATENT), of length 1 so that no centroid can drift out of reach."""
        values = self.first(pairs)
        for layer in self.layers:
            values = values + layer(values)[0]
        return nn.functional.normalize(self.last(values), dim=-1)


def encoding(tensors: Tensors) -> Callable[[np.ndarray], np.ndarray]:
    """From an utterance's features to its latents, each repeated for its frames."""
    encoder = Encoder(len(tensors["centre"]), len(tensors["first.bias"]) // 2)
    encoder.load_state_dict({name: torch.tensor(one) for name, one in tensors.items()})

    @torch.inference_mode()
    def encode(features: np.ndarray) -> np.ndarray:
        if not len(features):
            return np.zeros((0, LATENT), np.float32)
        latents = encoder(encoder.paired(features)[:, None])[:, 0].numpy()
        return latents.repeat(STRIDE, axis=0)[: len(features)]

    return encode
