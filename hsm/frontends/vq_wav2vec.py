"""VQ-wav2vec's encoder and quantiser (Baevski et al. 2020), from a checkpoint of fairseq's."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from hsm.errors import HsmError
from hsm.features.framing import SAMPLE_RATE


class VqWav2vec:
    """From an utterance's samples to (frames, groups) codes. The first frame starts at time 0."""

    def __init__(self, checkpoint: dict[str, Any], place: Path, device: torch.device) -> None:
        self._options = options = vars(checkpoint["args"])
        self._weights = {name: one.float().to(device) for name, one in checkpoint["model"].items()}
        if options.get("vq_type") not in ("gumbel", "kmeans"):
            raise HsmError(f"{place}: is a wav2vec model without a quantiser")
        # A Python list of (channels, width, stride), which is read here and never evaluated.
        listed = re.findall(
            r"\(\s*\d+,\s*\d+,\s*(\d+)\s*\)(?:\]\s*\*\s*(\d{1,2}))?", options["conv_feature_layers"]
        )
        self._strides = [int(stride) for stride, times in listed for _ in range(int(times or 1))]
        self._activation = functional.gelu if options.get("activation") == "gelu" else torch.relu
        self._device, self.frame_shift = device, float(np.prod(self._strides)) / SAMPLE_RATE
        self._shortest = 1
        for index, stride in reversed(list(enumerate(self._strides))):
            width = self._weights[f"feature_extractor.conv_layers.{index}.0.weight"].shape[2]
            self._shortest = (self._shortest - 1) * stride + width

    @torch.inference_mode()
    def __call__(self, samples: np.ndarray) -> np.ndarray:
        options, weights = self._options, self._weights
        padded = np.pad(samples, (0, max(self._shortest - len(samples), 0)))
        hidden = torch.tensor(padded, dtype=torch.float32, device=self._device)[None, None]
        for index, stride in enumerate(self._strides):
            name, before = f"feature_extractor.conv_layers.{index}", hidden
            hidden = functional.conv1d(hidden, weights[f"{name}.0.weight"], stride=stride)
            hidden = self._activation(self._normalised(hidden, 1, f"{name}.2"))
            if options.get("skip_connections_feat") and hidden.shape[1] == before.shape[1]:
                skipped = before[..., :: before.shape[2] // hidden.shape[2]][..., : hidden.shape[2]]
                hidden = (hidden + skipped) * options["residual_scale"] ** 0.5
        if options.get("log_compression"):
            hidden = (hidden.abs() + 1).log()
        choose = self._by_logits if options["vq_type"] == "gumbel" else self._by_distance
        return choose(hidden, options["vq_groups"]).cpu().numpy()

    def _normalised(self, hidden: Tensor, groups: int, name: str) -> Tensor:
        affine = (self._weights.get(f"{name}.{part}") for part in ("weight", "bias"))
        return functional.group_norm(hidden, groups, *affine)  # type: ignore[arg-type]

    def _by_logits(self, hidden: Tensor, groups: int) -> Tensor:
        name, depth, rows = "vector_quantizer.weight_proj", self._options["vq_depth"], hidden[0].T
        layers = [f"{name}.{index}.0" for index in range(depth - 1)]
        for index, layer in enumerate([*layers, f"{name}.{depth - 1}" if layers else name]):
            rows = self._activation(rows) if index else rows
            rows = rows @ self._weights[f"{layer}.weight"].T + self._weights[f"{layer}.bias"]
        return rows.unflatten(1, (groups, -1)).argmax(dim=2)

    def _by_distance(self, hidden: Tensor, groups: int) -> Tensor:
        name = "vector_quantizer.projection"
        hidden = functional.conv1d(hidden, self._weights[f"{name}.0.weight"], groups=groups)
        parts = self._normalised(hidden, groups, f"{name}.1")[0].unflatten(0, (groups, -1)).mT
        codebooks = self._weights["vector_quantizer.embedding"].transpose(0, 1)
        exactly = "donot_use_mm_for_euclid_dist"
        return torch.cdist(parts, codebooks, compute_mode=exactly).argmin(dim=2).T
