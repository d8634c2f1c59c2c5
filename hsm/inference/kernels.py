"""The inner loops of the E-step and of decoding.

Probabilities are wide floats: a float32 mantissa times 2 to a separate, whole exponent. They keep
float32's relative precision at any magnitude, so nothing underflows and nothing is floored, yet
a sum costs a few vector instructions where the log domain would need an exp and a log.

Arrays of wide floats have an axis of two: [0] is the mantissa and [1] the exponent.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import float32

from hsm.compiled import inline, kernel
from hsm.lanes import (
    LANES,
    NEGLIGIBLE_EXPONENT,
    exp2,
    exponent_of,
    gather,
    if_equal,
    if_less,
    lane_numbers,
    largest,
    load,
    mantissa_of,
    maximum,
    rounded,
    shifted,
    spread,
    store,
    times_power,
    total_of,
)

ZERO_EXPONENT = float32(-1e30)  # stands for a probability of 0
_NEGLIGIBLE_STATE_POSTERIOR = float32(1e-7)
_NEGLIGIBLE_GAUSSIAN_POSTERIOR = float32(1e-5)
STATS_GRID = 2.0**20


class Graph(NamedTuple):
    """Nodes 0..N-1 emit. Nodes N..N+J-1 are junctions, which join them and take no time.

    Paths run from the first junction to the last. An emitting node is reached from itself or from
    one source; a junction from any emitting nodes and earlier junctions.

    N is a multiple of LANES, with nodes that no path reaches, and the links end with LANES spares.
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
def _scaled(mantissa: Any, exponent: Any) -> Any:
    """mantissa 2^exponent, for a whole exponent <= 0 and a mantissa above 2^-60."""
    return times_power(mantissa, maximum(exponent, NEGLIGIBLE_EXPONENT))


@inline
def _align(left: Any, left_exponent: Any, right: Any, right_exponent: Any) -> tuple[Any, Any, Any]:
    """Two wide floats as mantissas over one exponent."""
    exponent = maximum(left_exponent, right_exponent)
    return (
        _scaled(left, left_exponent - exponent),
        _scaled(right, right_exponent - exponent),
        exponent,
    )


@inline
def _combine(
    left: Any, left_exponent: Any, right: Any, right_exponent: Any, best_only: bool
) -> tuple[Any, Any]:
    """The sum of two wide floats, or the larger."""
    left, right, exponent = _align(left, left_exponent, right, right_exponent)
    return maximum(left, right) if best_only else left + right, exponent


@kernel
def expand(features: np.ndarray, broadest: np.ndarray, expanded: np.ndarray) -> float:
    """Fill rows with [x, x^2, 1], then zeros. Returns their largest product with `broadest`."""
    dimension, farthest = features.shape[1], float32(0)
    for t in range(len(features)):
        store(expanded, (t, expanded.shape[1] - LANES), spread(0))
        row, x = expanded[t], features[t]
        for d in range(dimension):
            row[d] = x[d]
        squares = row[dimension:]
        for d in range(dimension):
            squares[d] = x[d] * x[d]
        row[2 * dimension] = 1
    for t in range(len(features)):
        distance = spread(0)
        for d in range(0, len(broadest), LANES):
            distance += load(expanded, (t, d)) * load(broadest, (d,))
        farthest = max(farthest, total_of(distance))
    return float(farthest)


@kernel
def mix_gaussians(scores: np.ndarray, planes: np.ndarray, likelihoods: np.ndarray) -> None:
    """likelihoods (T, 2, S) = the sum over each state's Gaussians of 2^scores (T, C).

    Columns planes[k]:planes[k + 1] hold the k-th Gaussians of the leading states that have one.
    S is a multiple of LANES, and LANES floats past the end of `scores` are read.
    """
    # For each group of states: how many planes all of them have, and how many any has.
    full, ragged = np.zeros((2, likelihoods.shape[2] // LANES), np.intp)
    for k in range(len(planes) - 1):
        for group in range(len(full)):
            full[group] += planes[k + 1] - planes[k] >= (group + 1) * LANES
            ragged[group] += planes[k + 1] - planes[k] > group * LANES
    for t in range(len(scores)):
        for group in range(len(full)):
            s, top, total = group * LANES, spread(ZERO_EXPONENT), spread(0)
            for k in range(full[group]):
                top = maximum(top, load(scores, (t, planes[k] + s)))
            for k in range(full[group], ragged[group]):
                top = maximum(top, _ragged_plane(scores, t, planes[k] + s, planes[k + 1]))
            top = rounded(top)
            for k in range(full[group]):
                total += exp2(load(scores, (t, planes[k] + s)) - top)
            for k in range(full[group], ragged[group]):
                total += exp2(_ragged_plane(scores, t, planes[k] + s, planes[k + 1]) - top)
            store(likelihoods, (t, 0, s), total)
            store(likelihoods, (t, 1, s), top)


@inline
def _ragged_plane(scores: np.ndarray, t: int, start: int, end: int) -> Any:
    return if_less(lane_numbers(), end - start, load(scores, (t, start)), ZERO_EXPONENT)


@inline
def _join(graph: Graph, alpha: np.ndarray, t: int, first_junction: int, best_only: bool) -> None:
    """Fill in the junctions of row t from its emitting nodes."""
    sources, weights = graph.link_source, graph.link_weight
    for j in range(first_junction, len(graph.first_link) - 1):
        first, end = np.intp(graph.first_link[j]), np.intp(graph.first_link[j + 1])
        total, top = float32(1), ZERO_EXPONENT
        if end - first < LANES // 2:
            for link in range(first, end):
                term = alpha[t, 0, sources[link]] * weights[0, link]
                exponent = alpha[t, 1, sources[link]] + weights[1, link]
                total, top = _combine(total, top, term, exponent, best_only)
        else:
            totals, tops = spread(1), spread(ZERO_EXPONENT)
            for link in range(first, end, LANES):
                terms = gather(alpha, (t, 0, 0), sources, link) * load(weights, (0, link))
                exponents = gather(alpha, (t, 1, 0), sources, link) + load(weights, (1, link))
                exponents = if_less(lane_numbers(), end - link, exponents, ZERO_EXPONENT)
                totals, tops = _combine(totals, tops, terms, exponents, best_only)
            top = largest(tops)
            totals = _scaled(totals, tops - top)
            total = largest(totals) if best_only else total_of(totals)
        node = len(graph.stay) + j
        alpha[t, 0, node], alpha[t, 1, node] = mantissa_of(total), top + exponent_of(total)


@inline
def _irregular_lanes(graph: Graph) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each group of nodes: whether their emitters are in a row, and their junctions."""
    size = len(graph.stay)
    in_a_row = np.ones(size // LANES, np.bool_)
    junctions, first = np.empty(size, np.uint32), np.zeros(size // LANES + 1, np.intp)
    count = 0
    for n in range(size):
        group, source = n // LANES, graph.source[n]
        if n % LANES and graph.emitter[n] != graph.emitter[n - 1] + 1:
            in_a_row[group] = False
        if source >= size and (count == first[group] or junctions[count - 1] != source):
            junctions[count] = source
            count += 1
        first[group + 1] = count
    return in_a_row, junctions, first


@kernel
def forward(
    graph: Graph, likelihoods: np.ndarray, alpha: np.ndarray, starts: bool, best_only: bool
) -> float:
    """Fill rows 1..T of alpha (T + 1, 2, >= N + J) from row 0, which is set here if `starts`.

        alpha[t + 1, n] = (alpha[t, n] stay[n] + alpha[t, source[n]] arrive[n]) likelihood[t, n]

    With `best_only` the sums are maxima, which is Viterbi. Each row is scaled to keep exponents
    small; the result is log2 of all that was taken out.
    """
    size, stay, arrive, emitter = len(graph.stay), graph.stay, graph.arrive, graph.emitter
    in_a_row, junctions, first_junction = _irregular_lanes(graph)
    sources = graph.source.astype(float32)
    if starts:
        alpha[0, 0], alpha[0, 1] = 1, ZERO_EXPONENT
        alpha[0, 1, size] = 0
        _join(graph, alpha, 0, 1, best_only)
    taken_out = 0.0
    for t in range(len(likelihoods)):
        tops = spread(ZERO_EXPONENT)
        for s in range(0, likelihoods.shape[2], LANES):
            tops = maximum(tops, load(likelihoods, (t, 1, s)))
        loudest = largest(tops)
        old, old_exponent, tops = spread(1), spread(ZERO_EXPONENT), spread(ZERO_EXPONENT)
        for group in range(len(in_a_row)):
            n, before, before_exponent = group * LANES, old, old_exponent
            old, old_exponent = load(alpha, (t, 0, n)), load(alpha, (t, 1, n))
            coming, exponent = shifted(before, old), shifted(before_exponent, old_exponent)
            for i in range(first_junction[group], first_junction[group + 1]):
                source, j = load(sources, (n,)), junctions[np.uintp(i)]
                coming = if_equal(source, j, alpha[t, 0, j], coming)
                exponent = if_equal(source, j, alpha[t, 1, j], exponent)
            coming, exponent = coming * load(arrive, (0, n)), exponent + load(arrive, (1, n))
            new, exponent = _combine(
                old * load(stay, (n,)), old_exponent, coming, exponent, best_only
            )
            if in_a_row[group]:
                emitted = load(likelihoods, (t, 0, emitter[n]))
                emitted_exponent = load(likelihoods, (t, 1, emitter[n]))
            else:
                emitted = gather(likelihoods, (t, 0, 0), emitter, n)
                emitted_exponent = gather(likelihoods, (t, 1, 0), emitter, n)
            new *= emitted
            # The loudest comes off first, or an outlier frame would swamp the history.
            exponent += (emitted_exponent - loudest) + exponent_of(new)
            store(alpha, (t + 1, 0, n), mantissa_of(new))
            store(alpha, (t + 1, 1, n), exponent)
            tops = maximum(tops, exponent)
        top = largest(tops)
        for n in range(0, size, LANES):
            store(alpha, (t + 1, 1, n), load(alpha, (t + 1, 1, n)) - top)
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
    sources, weights = graph.link_source, graph.link_weight
    shares, chosen = np.empty(len(sources), float32), np.empty(len(sources), np.uint32)
    active = np.empty(size + 1, np.uint32)  # the emitting nodes that have mass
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
            first, end = np.intp(graph.first_link[j]), np.intp(graph.first_link[j + 1])
            level, least = alpha[t, 1, size + j], _NEGLIGIBLE_STATE_POSTERIOR
            if end - first < LANES // 4:
                for link in range(first, end):
                    gap = alpha[t, 1, sources[link]] + weights[1, link] - level
                    share = alpha[t, 0, sources[link]] * weights[0, link] * held
                    shares[link] = _scaled(share, min(gap, float32(0)))
            else:
                for link in range(first, end, LANES):
                    gaps = (
                        level - gather(alpha, (t, 1, 0), sources, link) - load(weights, (1, link))
                    )
                    terms = gather(alpha, (t, 0, 0), sources, link) * load(weights, (0, link))
                    store(shares, (link,), _scaled(terms * held, 0 - maximum(gaps, 0)))
            # Without branches, which the processor could not foresee.
            chosen_count = 0
            for link in range(np.uintp(first), np.uintp(end)):
                chosen[chosen_count] = link
                chosen_count += shares[link] > least
            if best_only:
                best = first + np.argmax(shares[first:end])
                chosen[0], chosen_count, shares[best] = best, 1, 1
            for i in range(chosen_count):
                source = sources[chosen[i]]
                active[active_count] = source
                active_count += (mass[source] == 0) & (source < size)
                mass[source] += shares[chosen[i]]

        begin, total = count, float32(0)
        for i in range(active_count):
            node = active[i]
            out.frame[count], out.node[count], out.occupancy[count] = t - 1, node, mass[node]
            total += mass[node]
            mass[node] = 0
            count += 1
        active_count = 0
        for i in range(begin, count):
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
            for receiver, share in (node, held * stayed), (source, held * came):
                counts = share > _NEGLIGIBLE_STATE_POSTERIOR
                active[active_count] = receiver
                active_count += counts & (mass[receiver] == 0) & (receiver < size)
                mass[receiver] += share * float32(counts)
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
    width, columns = expanded.shape[1], len(gaussians)
    # Rows are handed out as states turn up, which keeps those in use together in the cache.
    sums, row_of = np.empty((columns, width), float32), np.full(len(states), -1)
    depth = np.zeros(len(states), np.intp)  # each state's Gaussians
    for k in range(len(planes) - 1):
        depth[: planes[k + 1] - planes[k]] += 1
    used, count = np.empty(columns, np.intp), 0
    arrivals = np.zeros(len(states))
    for i in range(len(posteriors.frame)):
        t, s = posteriors.frame[i], emitter[posteriors.node[i]]
        arrivals[s] += posteriors.arrival[i]
        if posteriors.occupancy[i] < _NEGLIGIBLE_GAUSSIAN_POSTERIOR:
            continue
        scale = posteriors.occupancy[i] / likelihoods[t, 0, s]
        if row_of[s] < 0:
            for k in range(depth[s]):
                used[count + k] = planes[k] + s
                for d in range(0, width, LANES):
                    store(sums, (count + k, d), spread(0))
            row_of[s], count = count, count + depth[s]
        for k in range(depth[s]):
            weight = spread(scale * exp2(scores[t, np.uintp(planes[k] + s)] - likelihoods[t, 1, s]))
            row = np.uintp(row_of[s] + k)
            for d in range(0, width, LANES):
                store(sums, (row, d), load(sums, (row, d)) + weight * load(expanded, (t, d)))
    for index in range(count):
        total, part = moments[gaussians[used[index]]], sums[index]
        for d in range(width):
            total[d] += rounded(part[d] * float32(STATS_GRID)) * float32(1 / STATS_GRID)
    for s in range(len(states)):
        visits[states[s]] += np.rint(arrivals[s] * STATS_GRID) / STATS_GRID


@kernel
def add_by_column(posteriors: Posteriors, node_column: np.ndarray, totals: np.ndarray) -> None:
    """Add each entry's occupancy to its frame's row of `totals`."""
    for i in range(len(posteriors.frame)):
        totals[posteriors.frame[i], node_column[posteriors.node[i]]] += posteriors.occupancy[i]
