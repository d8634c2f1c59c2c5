"""The hierarchical subspace (Yusuf et al. 2021, eq. 4 to 23) and its objective, in torch.

A unit's supervector is s = sum_k [1, alpha]_k M_k [1, e]. Its rows are the means of all its
Gaussians, then their log-variances or log-precisions, then each state's mixture logits.
The SHMM is the case where alpha has size 0.

Where a language moves only the subspace's origin, s = M [1, e, alpha]. The bases are then that one
matrix, and the rest is as in the SHMM.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

from hsm.update.gaussians import Expectations, Moments


class Normal(NamedTuple):
    """Independent Gaussians. The prior of each is N(0, 1)."""

    mean: Tensor
    variance: Tensor

    def divergence(self) -> Tensor:
        terms = self.variance + self.mean**2 - 1 - self.variance.log()
        return terms.sum(dtype=torch.float64) / 2

    def after_one(self) -> Normal:
        """[1, x] along the last axis."""
        return Normal(pad(self.mean, (1, 0), value=1), pad(self.variance, (1, 0)))

    def sample(self, generator: torch.Generator) -> Tensor:
        noise = torch.randn(self.mean.shape, generator=generator).to(self.mean)
        return self.mean + self.variance.sqrt() * noise


class Posterior(NamedTuple):
    bases: Normal  # (K + 1, P, E + 1) M_k, with m_k as its first column; or (1, P, 1 + E + K)
    languages: Normal  # (L, K) alpha
    units: Normal  # (U, E) e, language after language


class Supervectors(NamedTuple):
    mean: Tensor  # (U, P)
    variance: Tensor  # (U, P)
    covariance: Tensor  # (U, states x Gaussians x D) of each mean with its log-(co)variance row


@dataclass(frozen=True)
class Subspace:
    """The shapes, and the function f of eq. 6."""

    states: int
    gaussians: int
    dimension: int
    language_units: tuple[int, ...]  # how many embeddings each language has
    # The paper's f: rows hold precision x mean and ln variance. Otherwise mean and ln precision.
    natural: bool
    # If not 0, each state of a unit has so many embeddings of its own, in place of the unit's one.
    state_embeddings: int = 0

    @property
    def _block(self) -> int:
        return self.states * self.gaussians * self.dimension

    def supervectors(self, posterior: Posterior) -> Supervectors:
        """The exact first and second moments of s under the mean-field posterior."""
        posterior = self._folded(posterior)
        bases, alpha = posterior.bases, posterior.languages.after_one()
        units = posterior.units.after_one()
        mu, ell = slice(self._block), slice(self._block, 2 * self._block)
        varying = bases.mean[1:]  # the bases whose weights are uncertain

        subspace = _mix(alpha.mean, bases.mean)
        from_bases = _mix(alpha.mean**2 + alpha.variance, bases.variance)
        from_units = subspace**2 + _mix(alpha.variance[:, 1:], varying**2)
        paired = subspace[:, mu] * subspace[:, ell]
        paired = paired + _mix(alpha.variance[:, 1:], varying[:, mu] * varying[:, ell])

        # (U, K, P) sd(alpha_k) M_k E[e]
        counts = torch.tensor(self.language_units, device=varying.device)
        deviation = posterior.languages.variance.sqrt().repeat_interleave(counts, dim=0)
        from_alpha = (units.mean @ varying.flatten(0, 1).T).unflatten(1, varying.shape[:2])
        from_alpha = from_alpha * deviation[:, :, None]
        return Supervectors(
            self._apply(subspace, units.mean),
            self._apply(from_units, units.variance)
            + self._apply(from_bases, units.mean**2 + units.variance)
            + from_alpha.square().sum(dim=1),
            self._apply(paired, units.variance)
            + (from_alpha[..., mu] * from_alpha[..., ell]).sum(dim=1),
        )

    def sample(self, posterior: Posterior, generator: torch.Generator) -> Supervectors:
        """One draw of eq. 22, as moments without spread."""
        draws = (one.sample(generator) for one in posterior)
        bases, alpha, units = (
            one.mean for one in self._folded(Posterior(*(Normal(x, x) for x in draws)))
        )
        drawn = self._apply(_mix(pad(alpha, (1, 0), value=1), bases), pad(units, (1, 0), value=1))
        zeros = torch.zeros_like(drawn)
        return Supervectors(drawn, zeros, zeros[:, : self._block])

    def expectations(self, supervectors: Supervectors) -> Expectations:
        """(U, states, Gaussians, ...), taking s as Gaussian. E[ln weight] is a lower bound."""
        mean, log_scale, logits = self._split(supervectors.mean)
        mean_variance, log_scale_variance, logit_variance = self._split(supervectors.variance)
        # Weighting by exp(log_scale) moves the mean by its covariance with log_scale.
        tilted = mean + supervectors.covariance.view_as(mean)
        scale = torch.exp(log_scale + log_scale_variance / 2)
        quadratic = scale * (tilted**2 + mean_variance)
        log_weight = logits - torch.logsumexp(logits + logit_variance / 2, dim=-1, keepdim=True)
        if self.natural:
            precision = torch.exp(log_scale_variance / 2 - log_scale)
            parts = precision, mean, -(log_scale + quadratic).sum(-1) / 2
        else:
            parts = scale, scale * tilted, (log_scale - quadratic).sum(-1) / 2
        if not self.state_embeddings:
            return Expectations(*parts, log_weight)
        log_weight = log_weight - math.log(self.state_embeddings)
        return Expectations(*map(self._pooled, (*parts, log_weight)))

    def _folded(self, posterior: Posterior) -> Posterior:
        """With a single matrix, each unit's embedding takes in its language's."""
        bases, languages, units = posterior
        if len(bases.mean) > 1:
            return posterior
        counts = torch.tensor(self.language_units, device=units.mean.device)
        pairs = zip(units, languages, strict=True)
        joined = (
            torch.hstack([own, shared.repeat_interleave(counts, dim=0)]) for own, shared in pairs
        )
        return Posterior(bases, Normal(*(one[:, :0] for one in languages)), Normal(*joined))

    def _pooled(self, part: Tensor) -> Tensor:
        """Each state's mixture joins what its own embeddings give for that state."""
        by_owner = part.unflatten(0, (-1, self.states, self.state_embeddings))
        own = [by_owner[:, state, :, state] for state in range(self.states)]
        return torch.stack(own, dim=1).flatten(2, 3)

    def _apply(self, matrices: Tensor, vectors: Tensor) -> Tensor:
        """Each unit's vector through its language's matrix."""
        pairs = zip(vectors.split(list(self.language_units)), matrices.unbind(), strict=True)
        return torch.cat([part @ matrix.T for part, matrix in pairs])

    def _split(self, rows: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        free_logits = self.states * (self.gaussians - 1)
        means, log_scales, logits = rows.split([self._block, self._block, free_logits], dim=1)
        shape = (len(rows), self.states, self.gaussians, self.dimension)
        logits = pad(logits.reshape(len(rows), self.states, self.gaussians - 1), (0, 1))
        return means.reshape(shape), log_scales.reshape(shape), logits


def expected_log_likelihood(
    expected: Expectations, moments: Moments, acoustic_scale: float
) -> Tensor:
    """Eq. 23 summed over Gaussians, less its constant."""
    by_dimension = (
        expected.precision_mean * moments.first_order
        - expected.precision * moments.second_order / 2
    )
    density = by_dimension.sum(-1) + moments.occupancy * expected.log_density_at_zero
    terms = acoustic_scale * density + moments.occupancy * expected.log_weight
    return terms.sum(dtype=torch.float64)


def _mix(weights: Tensor, bases: Tensor) -> Tensor:
    """(L, K) x (K, P, E) -> (L, P, E)"""
    return torch.tensordot(weights, bases, dims=1)
