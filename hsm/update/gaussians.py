"""What the updates share: standardised features, and rows of natural parameters."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

lazy from hsm.stats import Stats


class Expectations(NamedTuple):
    """Of diagonal Gaussians with mean mu and precision lambda. Arrays or torch tensors."""

    precision: Any  # (..., D) E[lambda]
    precision_mean: Any  # (..., D) E[lambda mu]
    # (...,) E[ln N(0)] without its constant: sum_d (E[ln lambda] - E[lambda mu^2]) / 2
    log_density_at_zero: Any
    log_weight: Any  # (...,) E[ln weight]


class Moments(NamedTuple):
    """The statistics of some Gaussians. Arrays or torch tensors."""

    occupancy: Any  # (...,)
    first_order: Any  # (..., D)
    second_order: Any  # (..., D)

    def select(self, gaussians: slice | np.ndarray) -> Moments:
        return Moments(*(one[gaussians] for one in self))


@dataclass(frozen=True)
class Standardiser:
    """Priors are stated for z = (x - centre) / scale, so they suit features of any scale."""

    centre: np.ndarray  # (D,)
    scale: np.ndarray  # (D,)

    @classmethod
    def of_frames(cls, frames: np.ndarray) -> Standardiser:
        centre, square = frames.mean(0, np.float64), np.square(frames).mean(0, np.float64)
        # A constant feature still needs a scale, above the rounding of float32 statistics.
        return cls(centre, np.sqrt(np.maximum(square - centre**2, 1e-6 + 1e-3 * square)))

    def moments(self, stats: Stats) -> Moments:
        counts = stats.occupancy[:, None]
        first = stats.first_order - counts * self.centre
        second = stats.second_order - self.centre * (stats.first_order + first)
        return Moments(stats.occupancy, first / self.scale, np.maximum(second, 0) / self.scale**2)

    def rows(self, expected: Expectations, acoustic_scale: float = 1.0) -> np.ndarray:
        """The E-step's rows over [x, x^2, 1], the densities raised to `acoustic_scale`."""
        precision = expected.precision / self.scale**2
        linear = expected.precision_mean / self.scale
        constant = (
            expected.log_density_at_zero
            - linear @ self.centre
            - precision @ self.centre**2 / 2
            - np.log(self.scale * math.sqrt(2 * math.pi)).sum()
        )
        rows = np.column_stack([linear + precision * self.centre, -precision / 2, constant])
        rows *= acoustic_scale
        rows[:, -1] += expected.log_weight
        return rows.astype(np.float32)
