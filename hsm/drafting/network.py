"""A small convolutional network from a front end's frames to letters, trained by CTC."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from hsm.descent import Descent
from hsm.device import torch_device
from hsm.io.tensors import Tensors, checksum

_WIDTH = 192
_DILATIONS = (1, 2, 1, 3)
_DROPOUT = 0.2
_STRETCH = 0.15  # half the range of the logarithm of a change of speed
_OFFSET = 0.3  # the deviation of what is added to a whole utterance
_BATCH_STEPS = 500
_LEARNING_RATE = 3e-3
_CHECKPOINTS = 4


class LetterNetwork(nn.Module):
    def __init__(self, inputs: int, letters: int) -> None:
        super().__init__()
        self.first, self.last = nn.Linear(inputs, _WIDTH), nn.Linear(_WIDTH, letters)
        self.blocks = nn.ModuleList(nn.Linear(3 * _WIDTH, _WIDTH) for _ in _DILATIONS)

    @classmethod
    def of(cls, weights: Tensors) -> LetterNetwork:
        network = cls(weights["first.weight"].shape[1], len(weights["last.bias"]))
        network.load_state_dict({name: torch.tensor(one) for name, one in weights.items()})
        return network.eval()

    def forward(self, steps: Tensor) -> Tensor:
        """(T, inputs) -> (T, letters) log-posteriors."""
        hidden = self.first(self._thinned(steps))
        for block, reach in zip(self.blocks, _DILATIONS, strict=True):
            even = functional.pad(functional.layer_norm(hidden, (_WIDTH,)), (0, 0, reach, reach))
            spliced = torch.cat([even[: -2 * reach], even[reach:-reach], even[2 * reach :]], dim=1)
            hidden = hidden + self._thinned(block(spliced).relu())
        return self.last(functional.layer_norm(hidden, (_WIDTH,))).log_softmax(dim=1)

    @torch.inference_mode()
    def posteriors(self, steps: np.ndarray) -> np.ndarray:
        return self(torch.from_numpy(steps).float()).numpy()

    def _thinned(self, values: Tensor) -> Tensor:
        """Dropout, with masks drawn for a few steps and used again: drawing is the slow part."""
        if not self.training:
            return values
        masks = functional.dropout(values.new_ones(61, values.shape[1]), _DROPOUT)
        return values * masks[torch.randint(len(masks), (len(values),), device=values.device)]


def train_letters(
    examples: Sequence[tuple[np.ndarray, list[int]]],
    letters: int,
    *,
    passes: int,
    seed: int,
    device: str,
    checkpoint: Path,
) -> Tensors:
    """Each example is an utterance's steps and its letters."""
    where = torch_device(device)
    inputs = [torch.from_numpy(steps).to(where) for steps, _ in examples]
    labels = [torch.tensor(own, device=where) for _, own in examples]
    torch.manual_seed(seed)
    network = LetterNetwork(inputs[0].shape[1], letters).to(where)

    def perturbed(steps: Tensor) -> Tensor:
        length = 1 + int(len(steps) * torch.empty(()).uniform_(-_STRETCH, _STRETCH).exp())
        places = torch.linspace(0, len(steps) - 1, length, device=where).round().long()
        return steps[places].float() + _OFFSET * torch.randn(steps.shape[1], device=where)

    def loss(batch: Tensor) -> Tensor:
        parts, wanted = [perturbed(inputs[one]) for one in batch], [labels[one] for one in batch]
        lengths = list(map(len, parts))
        logs = nn.utils.rnn.pad_sequence(network(torch.cat(parts)).split(lengths))
        sizes = torch.tensor(lengths), torch.tensor(list(map(len, wanted)))
        return functional.ctc_loss(logs, torch.cat(wanted), *sizes, zero_infinity=True)

    lengths = np.array(list(map(len, inputs)))
    batch = max(round(_BATCH_STEPS / lengths.mean()), 1)
    job = checksum({"passes": passes, "seed": seed, "letters": letters}, {"lengths": lengths})
    Descent(network, loss, len(inputs), batch, _LEARNING_RATE).run_epochs(
        _CHECKPOINTS,
        passes * len(inputs) // _CHECKPOINTS + 1,
        seed=seed,
        checkpoint=checkpoint,
        job=job,
    )
    return {name: one.cpu().numpy() for name, one in network.state_dict().items()}
