"""Raise the ELBO over some factors of a subspace posterior, with the others held."""

from collections import deque
from collections.abc import Callable, Collection, Sequence

import torch
from torch import Tensor

from hsm.update.subspace import Normal, Posterior

LogLikelihood = Callable[[Posterior], Tensor]

_HISTORY = 10
_SUFFICIENT_GAIN = 1e-4
_SMALLEST_STEP = 1e-6


def ascend(
    log_likelihood: LogLikelihood,
    start: Posterior,
    free: Sequence[str],
    steps: int,
    means_only: Collection[str] = (),
    enough: float = 0.0,
) -> Posterior:
    """For the closed form. The result is never worse than the start.

    It stops early once two steps in a row have gained less than `enough`.
    """
    start = _settle_variances(log_likelihood, start, [one for one in free if one not in means_only])
    factors = [getattr(start, name) for name in free]
    # At the optimum each variance is the inverse curvature along its mean, so measuring
    # the means in standard deviations gives L-BFGS a well-scaled problem.
    deviations = [factor.variance.sqrt() for factor in factors]
    sizes = [factor.mean.numel() for factor in factors for _ in factor]

    def moved(change: Tensor) -> Posterior:
        parts = iter(change.split(sizes))
        return start._replace(
            **{
                name: Normal(
                    factor.mean + deviation * next(parts).view_as(deviation),
                    factor.variance
                    * (next(parts).view_as(deviation) * (name not in means_only)).exp(),
                )
                for name, factor, deviation in zip(free, factors, deviations, strict=True)
            }
        )

    origin = start.units.mean.new_zeros(sum(sizes))
    return moved(_lbfgs(lambda x: _elbo(log_likelihood, moved(x), free), origin, steps, enough))


def ascend_stochastically(
    log_likelihood: LogLikelihood, start: Posterior, free: Sequence[str], steps: int, rate: float
) -> Posterior:
    """For the sampled objective: Adam on the means and log-variances, as in the paper."""
    leaves = {
        name: (factor.mean.clone().requires_grad_(), factor.variance.log().requires_grad_())
        for name, factor in start._asdict().items()
        if name in free
    }

    def current() -> Posterior:
        return start._replace(**{name: Normal(mean, v.exp()) for name, (mean, v) in leaves.items()})

    adam = torch.optim.Adam([leaf for pair in leaves.values() for leaf in pair], rate)
    for _ in range(steps):
        adam.zero_grad()
        (-_elbo(log_likelihood, current(), free)).backward()
        adam.step()
    return Posterior(*(Normal(one.mean.detach(), one.variance.detach()) for one in current()))


def _elbo(log_likelihood: LogLikelihood, posterior: Posterior, free: Sequence[str]) -> Tensor:
    return log_likelihood(posterior) - sum(getattr(posterior, name).divergence() for name in free)


def _settle_variances(
    log_likelihood: LogLikelihood, start: Posterior, free: Sequence[str]
) -> Posterior:
    """One fixed-point step, 1 / variance = 1 - 2 d log-likelihood / d variance, if it helps."""
    leaves = {
        name: Normal(factor.mean, factor.variance.clone().requires_grad_())
        for name, factor in start._asdict().items()
        if name in free
    }
    before = log_likelihood(start._replace(**leaves))
    slopes = torch.autograd.grad(before, [factor.variance for factor in leaves.values()])
    settled = start._replace(
        **{
            name: Normal(factor.mean, 1 / (1 - 2 * slope.clamp(max=0)))
            for (name, factor), slope in zip(leaves.items(), slopes, strict=True)
        }
    )
    floor = before.detach() - sum(getattr(start, name).divergence() for name in free)
    return settled if _elbo(log_likelihood, settled, free) > floor else start


def _lbfgs(
    objective: Callable[[Tensor], Tensor], point: Tensor, steps: int, enough: float
) -> Tensor:
    """Maximise. torch.optim's takes over a second to construct, in every iteration's process."""
    point = point.requires_grad_()
    value = objective(point)
    (gradient,) = torch.autograd.grad(value, point)
    history: deque[tuple[Tensor, Tensor, Tensor]] = deque(maxlen=_HISTORY)
    values = [value.item()]
    for _ in range(steps):
        direction = _direction(gradient, history)
        promised, step = gradient @ direction, 1.0
        while True:
            trial = (point.detach() + step * direction).requires_grad_()
            trial_value = objective(trial)
            if trial_value > value + _SUFFICIENT_GAIN * step * promised:  # false for NaN
                break
            step /= 4
            if step < _SMALLEST_STEP:
                return point.detach()
        values.append(trial_value.item())
        if len(values) > 3 and values[-1] - values[-3] < enough:
            return trial.detach()
        (trial_gradient,) = torch.autograd.grad(trial_value, trial)
        move, turn = step * direction, gradient - trial_gradient
        if (curvature := move @ turn) > 0:
            history.append((move, turn, curvature))
        point, value, gradient = trial, trial_value, trial_gradient
    return point.detach()


def _direction(gradient: Tensor, history: Sequence[tuple[Tensor, Tensor, Tensor]]) -> Tensor:
    """The two-loop recursion."""
    if not history:
        return gradient / gradient.abs().max().clamp(min=4)
    direction, weights = gradient.clone(), []
    for move, turn, curvature in reversed(history):
        weights.append(move @ direction / curvature)
        direction.addcmul_(turn, -weights[-1])
    _, turn, curvature = history[-1]
    direction *= curvature / (turn @ turn)
    for (move, turn, curvature), weight in zip(history, reversed(weights), strict=True):
        direction.addcmul_(move, weight - turn @ direction / curvature)
    return direction
