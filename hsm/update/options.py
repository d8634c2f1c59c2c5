"""The options of the subspace update, apart from the code that needs torch."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Optimiser:
    """How the embeddings, and on the sources the bases, are optimised."""

    steps: int = 15
    samples: int = 0  # 0: the closed form with L-BFGS. Otherwise the sampled objective with Adam.
    learning_rate: float = 5e-3
    seed: int = 0
    device: str = "cpu"
