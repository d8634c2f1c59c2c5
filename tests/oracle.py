"""Hidden Markov models the slow way: dense, in float64 logarithms, and apart from hsm.inference."""

import itertools
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp


class Hmm(NamedTuple):
    state: np.ndarray  # (N,) the model's state at each node
    start: np.ndarray  # (N,) log weights
    stay: np.ndarray  # (N,)
    move: np.ndarray  # (N, N); on the diagonal, leaving a one-state unit and coming back to it
    end: np.ndarray  # (N,)


class Result(NamedTuple):
    log_evidence: float
    occupancy: np.ndarray  # (T, S) by the model's states
    visits: np.ndarray  # (S,)


def chained_hmm(model, chains, follows):
    """Chains of phone names. follows[a, b] is a log weight; None stands for either end."""
    bounds = np.cumsum([0, *model.topology.unit_states])
    state, head, tail = [], {}, {}
    for name, phones in chains.items():
        head[name] = len(state)
        for unit in map(model.topology.units.index, phones):
            state += range(bounds[unit], bounds[unit + 1])
        tail[name] = len(state) - 1
    stay, leave = model.acoustic.log_transitions[state].T
    start, end = np.full((2, len(state)), -np.inf)
    move = np.full((len(state), len(state)), -np.inf)
    for name in chains:
        inner = np.arange(head[name], tail[name])
        move[inner, inner + 1] = leave[inner]
    for (before, after), weight in follows.items():
        if before is None:
            start[head[after]] = weight
        elif after is None:
            end[tail[before]] = leave[tail[before]] + weight
        else:
            move[tail[before], head[after]] = leave[tail[before]] + weight
    return Hmm(np.array(state), start, stay, move, end)


def loop_hmm(model):
    weights = dict(zip(model.topology.units, model.acoustic.log_unit_weights, strict=True))
    follows = {(a, b): weights.get(b, 0) for a in [None, *weights] for b in [None, *weights]}
    del follows[None, None]
    return chained_hmm(model, {unit: [unit] for unit in weights}, follows)


def transcript_hmm(model, lexicon, words, edge_pause, inner_pause, last_pause=None):
    spoken = [[(i, phones) for phones in lexicon[word]] for i, word in enumerate(words)]
    chains = {name: name[1] for options in spoken for name in options}
    follows = {}
    for gap, (befores, afters) in enumerate(itertools.pairwise([[None], *spoken, [None]])):
        chains[gap] = ["sil"]
        pause = inner_pause if 0 < gap < len(words) else edge_pause
        if last_pause and gap == len(words):
            pause = last_pause
        for before, after in itertools.product(befores, afters):
            follows[before, gap] = np.log(pause)
            follows[gap, after] = -np.log(len(afters))
            follows[before, after] = np.log((1 - pause) / len(afters))
    follows.pop((None, None), None)
    return chained_hmm(model, chains, follows)


def scores(model, features):
    """The log densities of the Gaussians (T, C) and of the states (T, S)."""
    x = features.astype(np.float64)
    gaussians = np.column_stack([x, x**2, np.ones(len(x))]) @ model.acoustic.natural_parameters.T
    first = np.cumsum(model.topology.state_gaussians) - model.topology.state_gaussians
    return gaussians, np.logaddexp.reduceat(gaussians, first, axis=1)


def _sweep(first, stay, move, emitted, add):
    """Rows of (the weight of being in each node before it emits, and of having just entered)."""
    sources, targets = np.nonzero(np.isfinite(move))
    weights = move[sources, targets]
    total, entered = np.full((2, *emitted.shape), -np.inf)
    total[0] = entered[0] = first
    for t in range(1, len(emitted)):
        previous = total[t - 1] + emitted[t - 1]
        add.at(entered[t], targets, previous[sources] + weights)
        total[t] = add(previous + stay, entered[t])
    return total, entered


def forward_backward(hmm, state_scores):
    emitted = state_scores[:, hmm.state]
    alpha, entered = _sweep(hmm.start, hmm.stay, hmm.move, emitted, np.logaddexp)
    beta = _sweep(hmm.end, hmm.stay, hmm.move.T, emitted[::-1], np.logaddexp)[0][::-1]
    evidence = logsumexp(alpha[-1] + emitted[-1] + hmm.end)
    to_states = np.eye(state_scores.shape[1])[hmm.state]
    occupancy, arrival = (np.exp(one + emitted + beta - evidence) for one in (alpha, entered))
    return Result(evidence, occupancy @ to_states, arrival.sum(0) @ to_states)


def best_weight(hmm, state_scores):
    emitted = state_scores[:, hmm.state]
    alpha, _ = _sweep(hmm.start, hmm.stay, hmm.move, emitted, np.maximum)
    return (alpha[-1] + emitted[-1] + hmm.end).max()


def all_paths(hmm, state_scores):
    """Yields (log weight, [(state, whether it was entered at this frame), ...])."""

    def extend(weight, node, entered, steps):
        weight += state_scores[len(steps), hmm.state[node]]
        steps = [*steps, (hmm.state[node], entered)]
        if len(steps) < len(state_scores):
            yield from extend(weight + hmm.stay[node], node, False, steps)
            for target in np.flatnonzero(np.isfinite(hmm.move[node])):
                yield from extend(weight + hmm.move[node, target], target, True, steps)
        elif np.isfinite(hmm.end[node]):
            yield weight + hmm.end[node], steps

    for node in np.flatnonzero(np.isfinite(hmm.start)):
        yield from extend(hmm.start[node], node, True, [])


def enumerated(hmm, state_scores):
    weights, paths = zip(*all_paths(hmm, state_scores), strict=True)
    evidence = logsumexp(weights)
    occupancy, visits = np.zeros(state_scores.shape), np.zeros(state_scores.shape[1])
    for share, steps in zip(np.exp(weights - evidence), paths, strict=True):
        for t, (state, entered) in enumerate(steps):
            occupancy[t, state] += share
            visits[state] += share * entered
    return Result(evidence, occupancy, visits)
