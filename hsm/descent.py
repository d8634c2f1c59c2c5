"""Stochastic gradient descent for every network, in epochs that resume."""

import logging
import math
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from hsm.io.tensors import load_tensors, save_tensors
from hsm.progress import Progress

_WEIGHT_DECAY = 0.05
_WARM_UP = 0.1  # of the whole schedule
_RESTART_STEPS = 30  # while a new Adam gathers its moments

log = logging.getLogger("hsm")


class Descent(NamedTuple):
    module: nn.Module
    loss_of: Callable[[Tensor], Tensor]  # a batch of indices of examples
    examples: int
    batch: int
    peak_rate: float

    def run(
        self,
        draws: int,
        span: tuple[float, float] = (0, 1),
        tell: Callable[[float], None] | None = None,
    ) -> float:
        """AdamW over so many examples, through `span` of a cosine schedule; the mean loss."""
        steps, weights = -(-draws // self.batch), list(self.module.parameters())
        order = torch.randperm(max(steps * self.batch, self.examples))[: steps * self.batch]
        batches = (order % self.examples).view(steps, -1).to(weights[0].device)
        # The functional form, since building a torch.optim class takes over a second.
        means, squares = ([torch.zeros_like(one) for one in weights] for _ in range(2))
        counts, total = [one.new_zeros(()) for one in weights], weights[0].new_zeros(())
        for step, batch in enumerate(batches, 1):
            progress = span[0] + (span[1] - span[0]) * (step - 0.5) / steps
            falling = (1 + math.cos(math.pi * max(progress - _WARM_UP, 0) / (1 - _WARM_UP))) / 2
            rising = min(progress / _WARM_UP, step / _RESTART_STEPS, 1)
            if tell:
                tell(progress)
            loss = self.loss_of(batch)
            slopes = [one.contiguous() for one in torch.autograd.grad(loss, weights)]
            with torch.no_grad():
                total += loss
                adamw(
                    [one.data for one in weights],
                    slopes,
                    means,
                    squares,
                    [],
                    counts,
                    fused=True,
                    amsgrad=False,
                    beta1=0.9,
                    beta2=0.999,
                    lr=self.peak_rate * rising * falling,
                    weight_decay=_WEIGHT_DECAY,
                    eps=1e-8,
                    maximize=False,
                )
        return total.item() / steps

    def run_epochs(self, epochs: int, draws: int, *, seed: int, checkpoint: Path, job: str) -> None:
        """Each epoch depends only on the weights before it, so `checkpoint` resumes exactly.

        One that another `job` left is ignored.
        """
        first, shown = self._resume(checkpoint, job), Progress("training")

        def tell(share: float) -> None:
            shown.update((share * epochs - first) / (epochs - first))

        for epoch in range(first, epochs):
            torch.manual_seed(seed * 1000 + epoch + 1)
            loss = self.run(draws, (epoch / epochs, (epoch + 1) / epochs), tell)
            weights = {name: one.cpu().numpy() for name, one in self.module.state_dict().items()}
            save_tensors(checkpoint, "checkpoint", {"job": job, "epochs": epoch + 1}, weights)
            log.info("epoch %d of %d, loss %.3f", epoch + 1, epochs, loss)

    def _resume(self, checkpoint: Path, job: str) -> int:
        """How many epochs of this job are finished."""
        if not checkpoint.exists():
            return 0
        header, weights, *_ = load_tensors(checkpoint, "checkpoint")
        if header["job"] != job:
            return 0
        self.module.load_state_dict({name: torch.tensor(one) for name, one in weights.items()})
        log.info("resuming after epoch %d", header["epochs"])
        return header["epochs"]
