"""Learned durations: a Beta posterior over each state's probability of staying."""

import numpy as np
lazy from scipy.special import betaln, digamma

from hsm.acoustic import LOWEST_LOG_TRANSITION, Topology
lazy from hsm.stats import Stats

_PRIOR = np.array([7.5, 2.5])  # stay, leave: a state lasts four frames


def prior_counts(topology: Topology) -> np.ndarray:
    """(S, 2) the parameters of each state's Beta distribution."""
    return np.tile(_PRIOR, (len(topology.state_gaussians), 1))


def posterior_counts(topology: Topology, stats: Stats) -> np.ndarray:
    stays = np.maximum(topology.sum_by_state(stats.occupancy) - stats.state_visits, 0)
    return _PRIOR + np.column_stack([stays, stats.state_visits])


def log_probabilities(counts: np.ndarray) -> np.ndarray:
    """(S, 2) E[ln P(stay)], E[ln P(leave)]"""
    expected = digamma(counts) - digamma(counts.sum(axis=1, keepdims=True))
    return np.maximum(expected, LOWEST_LOG_TRANSITION)


def divergence(counts: np.ndarray) -> float:
    normalisers = betaln(*_PRIOR) - betaln(*counts.T)
    return float(normalisers.sum() + ((counts - _PRIOR) * log_probabilities(counts)).sum())
