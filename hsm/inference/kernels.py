"""The inner loops of the E-step and of decoding.

Probabilities are wide floats: a float32 mantissa times 2 to a separate, whole exponent. They keep
float32's relative precision at any magnitude, so nothing underflows and nothing is floored, yet
a sum costs a few vector instructions where the log domain would need an exp and a log.

Arrays of wide floats have an axis of two: [0] is the mantissa and [1] the exponent.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, int32

from hsm.inference.compiled import inline, kernel, maximum

ZERO_EXPONENT = float32(-1e30)  # stands for a probability of 0
_NEGLIGIBLE_EXPONENT = float32(-60)  # far below rounding, and far above the slow denormals
_NEGLIGIBLE_STATE_POSTERIOR = float32(1e-7)
_NEGLIGIBLE_GAUSSIAN_POSTERIOR = float32(1e-5)
STATS_GRID = 2.0**20


class Graph(NamedTuple):
    """Nodes 0..N-1 emit. Nodes N..N+J-1 are junctions, which join them and take no time.

    Paths run from the first junction to the last. An emitting node is reached from itself or from
    one source; a junction from any emitting nodes and earlier junctions.
    """

    emitter: np.ndarray  # (N,) uint32, the node's column among the state likelihoods
    stay: np.ndarray  # (N,) P(node | itself)
    source: np.ndarray  # (N,) uint32
    arrive: np.ndarray  # (2, N) P(node | source)
    first_link: np.ndarray  # (J + 1,) uint32, where each junction's links start
    link_source: np.ndarray  # (L,) uint32
    link_weight: np.ndarray  # (2, L) P(junction | link's source)


class Posteriors(NamedTuple):
    """One entry for each node that a frame may be in; later frames come first."""

    frame: np.ndarray  # uint32
    node: np.ndarray  # uint32
    occupancy: np.ndarray  # P(in this node at this frame | all frames)
    arrival: np.ndarray  # P(the same, having just come from its source | all frames)


@inline
def _power_of_two(exponent: float32) -> float32:
    """2^exponent for a whole exponent <= 0."""
    biased = int32(maximum(exponent, _NEGLIGIBLE_EXPONENT) + float32(127))
    return int32(biased << 23).view(float32)


@inline
def _exp2(x: float32) -> float32:
    """2^x for x <= 0, to 2e-7. Unlike libm's, it vectorises."""
    whole = np.rint(x)
    r = x - whole
    series = float32(0.00132669704) * r + float32(0.00967545975)
    series = series * r + float32(0.0555074262)
    series = series * r + float32(0.240221218)
    series = series * r + float32(0.693146949)
    return (series * r + float32(1.00000007)) * _power_of_two(whole)


@inline
def _normalise(mantissa: float32, exponent: float32) -> tuple[float32, float32]:
    """The same number with its mantissa in [1, 2)."""
    bits = float32(mantissa).view(int32)
    excess = int32(int32(bits >> 23) - 127)
    return int32((bits & 0x007FFFFF) | 0x3F800000).view(float32), exponent + float32(excess)


@inline
def _align(
    left: float32, left_exponent: float32, right: float32, right_exponent: float32
) -> tuple[float32, float32, float32]:
    """Two wide floats as mantissas over one exponent."""
    exponent = maximum(left_exponent, right_exponent)
    left *= _power_of_two(left_exponent - exponent)
    right *= _power_of_two(right_exponent - exponent)
    return left, right, exponent


@kernel
def mix_gaussians(scores: np.ndarray, planes: np.ndarray, likelihoods: np.ndarray) -> None:
    """likelihoods (T, 2, S) = the sum over each state's Gaussians of 2^scores (T, C).

    Columns planes[k]:planes[k + 1] hold the k-th Gaussians of the leading states that have one.
    """
    for t in range(len(scores)):
        mantissa, exponent = likelihoods[t, 0], likelihoods[t, 1]
        for s in range(len(exponent)):
            mantissa[s] = 0
            exponent[s] = scores[t, s]
        for k in range(1, len(planes) - 1):
            plane = scores[t, planes[k] : planes[k + 1]]
            for s in range(len(plane)):
                exponent[s] = maximum(exponent[s], plane[s])
        for s in range(len(exponent)):
            exponent[s] = np.ceil(exponent[s])
        for k in range(len(planes) - 1):
            plane = scores[t, planes[k] : planes[k + 1]]
            for s in range(len(plane)):
                mantissa[s] += _exp2(plane[s] - exponent[s])


@inline
def _join(graph: Graph, alpha: np.ndarray, t: int, first_junction: int, best_only: bool) -> None:
    """Fill in the junctions of row t from its emitting nodes."""
    sources, weights = graph.link_source, graph.link_weight
    for j in range(first_junction, len(graph.first_link) - 1):
        links = range(graph.first_link[j], graph.first_link[j + 1])
        top = ZERO_EXPONENT
        for link in links:
            top = maximum(top, alpha[t, 1, sources[link]] + weights[1, link])
        total = float32(0)
        for link in links:
            scale = _power_of_two(alpha[t, 1, sources[link]] + weights[1, link] - top)
            term = alpha[t, 0, sources[link]] * weights[0, link] * scale
            total = maximum(total, term) if best_only else total + term
        node = len(graph.stay) + j
        alpha[t, 0, node], alpha[t, 1, node] = _normalise(total, top)


@kernel
def forward(
    graph: Graph, likelihoods: np.ndarray, alpha: np.ndarray, starts: bool, best_only: bool
) -> float:
    """Fill rows 1..T of alpha (T + 1, 2, N + J) from row 0, which is set here if `starts`.

        alpha[t + 1, n] = (alpha[t, n] stay[n] + alpha[t, source[n]] arrive[n]) likelihood[t, n]

    With `best_only` the sums are maxima, which is Viterbi. Each row is scaled to keep exponents
    small; the result is log2 of all that was taken out.
    """
    size = len(graph.stay)
    stay, arrive, arrive_exponent = graph.stay, graph.arrive[0], graph.arrive[1]
    if starts:
        alpha[0, 0], alpha[0, 1] = 1, ZERO_EXPONENT
        alpha[0, 1, size] = 0
        _join(graph, alpha, 0, 1, best_only)
    coming, coming_exponent = np.empty(size, float32), np.empty(size, float32)
    emitted, emitted_exponent = np.empty(size, float32), np.empty(size, float32)
    taken_out = 0.0
    for t in range(len(likelihoods)):
        old, old_exponent = alpha[t, 0], alpha[t, 1]
        new, new_exponent = alpha[t + 1, 0], alpha[t + 1, 1]
        for n in range(size):
            source, emitter = graph.source[n], graph.emitter[n]
            coming[n], coming_exponent[n] = old[source], old_exponent[source]
            emitted[n] = likelihoods[t, 0, emitter]
            emitted_exponent[n] = likelihoods[t, 1, emitter]
        loudest = ZERO_EXPONENT
        for n in range(size):
            stayed, came, coming_exponent[n] = _align(
                old[n] * stay[n],
                old_exponent[n],
                coming[n] * arrive[n],
                coming_exponent[n] + arrive_exponent[n],
            )
            coming[n] = maximum(stayed, came) if best_only else stayed + came
            loudest = maximum(loudest, emitted_exponent[n])
        top = ZERO_EXPONENT
        for n in range(size):
            emitted_exponent[n] -= loudest  # first, or an outlier frame would swamp the history
        for n in range(size):
            new[n], exponent = _normalise(
                coming[n] * emitted[n], coming_exponent[n] + emitted_exponent[n]
            )
            new_exponent[n] = exponent
            top = maximum(top, exponent)
        for n in range(size):
            new_exponent[n] -= top
        taken_out += float(loudest) + float(top)
        _join(graph, alpha, t + 1, 0, best_only)
    return taken_out


@kernel
def backward(
    graph: Graph, alpha: np.ndarray, mass: np.ndarray, out: Posteriors, best_only: bool
) -> int:
    """Pass posterior mass back from the last row of alpha to the first; count the entries.

    `mass` (N + J,) comes in as the posterior of the last row and leaves as that of the first.
    Each node shares its mass among its predecessors as they shared in its alpha, so only nodes
    with a posterior are visited, and what is dropped is known to be negligible.
    With `best_only` the likeliest predecessor takes all.
    """
    size = len(graph.stay)
    active = np.empty(size, np.uint32)  # the emitting nodes that have mass
    active_count = 0
    for n in range(size):
        if mass[n] > 0:
            active[active_count] = n
            active_count += 1
    count = 0
    for t in range(len(alpha) - 1, 0, -1):
        for j in range(len(graph.first_link) - 2, -1, -1):
            held, mass[size + j] = mass[size + j], 0
            if held < _NEGLIGIBLE_STATE_POSTERIOR:
                continue
            held /= alpha[t, 0, size + j]
            best, best_share = graph.link_source[graph.first_link[j]], float32(0)
            for link in range(graph.first_link[j], graph.first_link[j + 1]):
                source = graph.link_source[link]
                gap = alpha[t, 1, source] + graph.link_weight[1, link] - alpha[t, 1, size + j]
                if gap < -26:
                    continue
                share = alpha[t, 0, source] * graph.link_weight[0, link] * held
                share *= _power_of_two(min(gap, float32(0)))
                if best_only:
                    if share > best_share:
                        best, best_share = source, share
                elif share > _NEGLIGIBLE_STATE_POSTERIOR:
                    active_count = _give(mass, active, active_count, source, share)
            if best_only:
                active_count = _give(mass, active, active_count, best, float32(1))

        first, total = count, float32(0)
        for i in range(active_count):
            node = active[i]
            out.frame[count], out.node[count], out.occupancy[count] = t - 1, node, mass[node]
            total += mass[node]
            mass[node] = 0
            count += 1
        active_count = 0
        for i in range(first, count):
            node = out.node[i]
            source = graph.source[node]
            stayed, came, _ = _align(
                alpha[t - 1, 0, node] * graph.stay[node],
                alpha[t - 1, 1, node],
                alpha[t - 1, 0, source] * graph.arrive[0, node],
                alpha[t - 1, 1, source] + graph.arrive[1, node],
            )
            if best_only:
                stayed, came = float32(stayed >= came), float32(stayed < came)
            out.occupancy[i] /= total  # so that dropped mass cannot add up over hours
            held = out.occupancy[i] / (stayed + came)
            out.arrival[i] = held * came
            if held * stayed > _NEGLIGIBLE_STATE_POSTERIOR:
                active_count = _give(mass, active, active_count, node, held * stayed)
            if held * came > _NEGLIGIBLE_STATE_POSTERIOR:
                active_count = _give(mass, active, active_count, source, held * came)
    return count


@inline
def _give(mass: np.ndarray, active: np.ndarray, count: int, node: int, share: float32) -> int:
    if mass[node] == 0 and node < len(active):
        active[count] = node
        count += 1
    mass[node] += share
    return count


@kernel
def accumulate(
    posteriors: Posteriors,
    emitter: np.ndarray,
    planes: np.ndarray,
    scores: np.ndarray,
    likelihoods: np.ndarray,
    expanded: np.ndarray,
    gaussians: np.ndarray,
    states: np.ndarray,
    moments: np.ndarray,
    visits: np.ndarray,
) -> None:
    """Add each Gaussian's posterior times `expanded` = [x, x^2, 1] to `moments`.

    `gaussians` and `states` give the model's index of each column. Sums are rounded to multiples
    of 1 / STATS_GRID, which add exactly, so totals do not depend on the order of utterances.
    """
    sums = np.empty((len(gaussians), expanded.shape[1]), float32)
    used = np.zeros(len(gaussians), np.bool_)
    arrivals = np.zeros(len(states))
    for i in range(len(posteriors.frame)):
        t, s = posteriors.frame[i], emitter[posteriors.node[i]]
        arrivals[s] += posteriors.arrival[i]
        if posteriors.occupancy[i] < _NEGLIGIBLE_GAUSSIAN_POSTERIOR:
            continue
        scale = posteriors.occupancy[i] / likelihoods[t, 0, s]
        for k in range(len(planes) - 1):
            column = planes[k] + s
            if column >= planes[k + 1]:
                break
            weight = scale * _exp2(scores[t, column] - likelihoods[t, 1, s])
            if weight < _NEGLIGIBLE_GAUSSIAN_POSTERIOR:
                continue
            if not used[column]:
                used[column] = True
                for d in range(sums.shape[1]):
                    sums[column, d] = 0
            for d in range(sums.shape[1]):
                sums[column, d] += weight * expanded[t, d]
    for column in range(len(gaussians)):
        if used[column]:
            total = moments[gaussians[column]]
            for d in range(len(total)):
                total[d] += np.rint(sums[column, d] * STATS_GRID) / STATS_GRID
    for s in range(len(states)):
        visits[states[s]] += np.rint(arrivals[s] * STATS_GRID) / STATS_GRID
