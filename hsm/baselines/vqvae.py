"""The VQ-VAE of Yusuf et al. 2021, section 5.3: a strong encoder and a weak decoder."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, one_hot

from hsm.acoustic import Acoustic
from hsm.baselines.codebook import codebook
from hsm.descent import Descent
from hsm.device import torch_device
from hsm.errors import HsmError
from hsm.frontends.vq_encoder import LATENT, STRIDE, Encoder, encoding
from hsm.io.tensors import Tensors, checksum
from hsm.update.gaussians import Standardiser

_SPEAKER = 32
_HIDDEN = 256
_CROP = 48  # latents in one example: about a second
_BATCH = 24
_STEPS_OF_AN_EPOCH = 200
_LEARNING_RATE = 3e-3
_COMMITMENT = 3.0
_MEMORY = 0.98  # of the running means that the centroids are
_LEAST_USE = 0.05  # of an even share; a centroid with less starts again at a random latent
_SAMPLE_FRAMES = 50_000


class Autoencoder(nn.Module):
    sums: Tensor  # (K, LATENT) running means over the latents that fall to each centroid
    use: Tensor  # (K,)

    def __init__(self, dimension: int, width: int, centroids: int, speakers: int) -> None:
        super().__init__()
        self.encoder = Encoder(dimension, width)
        self.speakers = nn.Embedding.from_pretrained(torch.zeros(speakers, _SPEAKER), freeze=False)
        self.decoder = nn.Sequential(
            nn.Linear(LATENT + _SPEAKER, _HIDDEN), nn.ReLU(), nn.Linear(_HIDDEN, STRIDE * dimension)
        )
        self.register_buffer("sums", torch.randn(centroids, LATENT) / 1000)
        self.register_buffer("use", torch.zeros(centroids))

    @property
    def centroids(self) -> Tensor:
        return normalize(self.sums)

    def forward(self, pairs: Tensor, speakers: Tensor) -> Tensor:
        """The loss of (T, B, 2D) pairs of frames, said by (T, B) speakers."""
        latents = self.encoder(pairs)
        nearest = self._quantise(latents.detach().flatten(0, 1)).view_as(latents)
        codes = latents + (nearest - latents).detach()  # the gradient passes straight through
        rebuilt = self.decoder(torch.cat([LATENT**0.5 * codes, self.speakers(speakers)], dim=-1))
        # A code must rebuild its neighbours' frames as well as its own, which makes codes last.
        around = (pairs[:-2] + pairs[1:-1] + pairs[2:]) / 3
        error = (rebuilt[1:-1] - around).square().mean()
        return error + _COMMITMENT * (latents - nearest).square().mean()

    def _quantise(self, latents: Tensor) -> Tensor:
        """The nearest centroids, which then move towards these latents."""
        centroids = self.centroids
        members = one_hot((latents @ centroids.T).argmax(dim=1), len(centroids)).to(latents)
        self.sums.lerp_(members.T @ latents / len(latents), 1 - _MEMORY)
        self.use.lerp_(members.mean(dim=0), 1 - _MEMORY)
        idle, fresh = self.use < _LEAST_USE / len(centroids), 2 * _LEAST_USE / len(centroids)
        self.sums[idle] = fresh * latents[torch.randint(len(latents), self.use.shape)][idle]
        self.use[idle] = fresh
        return members @ centroids


def train_vqvae(
    utterances: Sequence[np.ndarray],
    speakers: Sequence[str],
    *,
    centroids: int,
    width: int,
    epochs: int,
    seed: int,
    device: str,
    checkpoint: Path,
) -> tuple[Acoustic, Tensors]:
    """The centroids, and the encoder. The decoder is not kept."""
    where, frames = torch_device(device), sum(map(len, utterances))
    if frames < STRIDE * max(_CROP, centroids):
        raise HsmError(f"{frames} frames are too few to train a VQ-VAE")
    names, numbers = np.unique(speakers, return_inverse=True)
    sample = utterances[:: 1 + frames // _SAMPLE_FRAMES]
    standardiser = Standardiser.of_frames(np.concatenate(sample))

    torch.manual_seed(seed)
    network = Autoencoder(len(standardiser.centre), width, centroids, len(names))
    network.encoder.centre[:] = torch.from_numpy(standardiser.centre)
    network.encoder.scale[:] = torch.from_numpy(standardiser.scale)
    pairs = torch.cat(list(map(network.encoder.paired, utterances))).to(where)
    said_by = numbers.repeat([-(-len(one) // STRIDE) for one in utterances])
    speaker_of = torch.from_numpy(said_by).to(where)
    network.to(where)

    def loss(starts: Tensor) -> Tensor:
        crops = starts + torch.arange(_CROP, device=where)[:, None]
        return network(pairs[crops], speaker_of[crops])

    settings = {"centroids": centroids, "width": width, "epochs": epochs, "seed": seed}
    job = checksum(settings, {"in": pairs.cpu().numpy(), "speakers": said_by})
    Descent(network, loss, len(pairs) - _CROP + 1, _BATCH, _LEARNING_RATE).run_epochs(
        epochs, _STEPS_OF_AN_EPOCH * _BATCH, seed=seed, checkpoint=checkpoint, job=job
    )

    tensors = {name: one.numpy() for name, one in network.cpu().encoder.state_dict().items()}
    latents = list(map(encoding(tensors), sample))
    return codebook(network.centroids.numpy(), latents), tensors
