"""The best path of an utterance as segments, and the posteriors of its units."""

from typing import NamedTuple

import numpy as np

from hsm.inference import kernels
from hsm.inference.edges import placed_edges
from hsm.inference.graphs import Network
from hsm.inference.trellis import Trellis
from hsm.io.ctm import USUAL_SHIFT, Segment, format_runs
from hsm.model import Model


class Runs(NamedTuple):
    """An utterance's segments, as arrays."""

    edges: np.ndarray  # (K + 1,) in frames
    labels: list[str]
    confidences: np.ndarray | None = None  # (K,)
    frame_shift: float = USUAL_SHIFT

    def ctm(self, key: str) -> str:
        sureness = None if self.confidences is None else self.confidences.tolist()
        return format_runs(key, self.edges.tolist(), self.labels, sureness, self.frame_shift)

    def segments(self) -> list[Segment]:
        times = (self.edges * self.frame_shift).round(6).tolist()
        sureness = [] if self.confidences is None else [self.confidences.tolist()]
        return list(map(Segment, times, times[1:], self.labels, *sureness))


class Decoded(NamedTuple):
    units: Runs  # one for each pass through a unit; silences, or variants, in a row are one
    nodes: np.ndarray  # (T,) the best path
    posteriors: np.ndarray  # (T, inventory) P(unit at frame | all frames)


def best_path(trellis: Trellis, frames: int) -> tuple[np.ndarray, np.ndarray]:
    """The node at each frame, and whether the path came to it at that frame."""
    nodes, arrived = np.empty(frames, np.intp), np.empty(frames, bool)
    for start, _, posteriors in trellis.blocks():
        block = slice(start, start + len(posteriors.node))
        nodes[block], arrived[block] = posteriors.node[::-1], posteriors.arrival[::-1]
    return nodes, arrived


def best_states(network: Network, features: np.ndarray) -> np.ndarray:
    return network.node_state[
        best_path(Trellis(network, features, best_only=True), len(features))[0]
    ]


def decode(model: Model, network: Network, features: np.ndarray) -> Decoded:
    """A segment's confidence is its unit's posterior, averaged over its frames."""
    topology, frames = model.topology, len(features)
    viterbi = Trellis(network, features, best_only=True)
    nodes, arrived = best_path(viterbi, frames)
    states = network.node_state[nodes]
    variants = topology.state_unit[states]
    units, begins = model.heads[variants], np.ones(frames + 1, bool)
    begins[:-1] = arrived & (states == topology.first_state[variants])
    again = (variants[1:] == variants[:-1]) & (units[1:] > 0)  # silence is unit 0
    begins[1:-1] &= again | (units[1:] != units[:-1])
    (edges,) = begins.nonzero()
    units = units[edges[:-1]]
    edges = placed_edges(edges, units == 0, features, model.decoding)

    posteriors = unit_posteriors(
        model.heads[topology.state_unit], network, features, viterbi, len(model.inventory)
    )
    lengths = edges[1:] - edges[:-1]
    sums = np.add.reduceat(posteriors[np.arange(frames), units.repeat(lengths)], edges[:-1])
    labels = [model.inventory[unit] for unit in units.tolist()]
    runs = Runs(edges, labels, np.minimum(sums / lengths, 1), model.front_end.frame_shift)
    return Decoded(runs, nodes, posteriors)


def word_runs(network: Network, nodes: np.ndarray) -> Runs:
    """One for each word on a path through a transcript's graph, and for each pause."""
    lengths = [len(arc.states) for arc in network.arcs]
    arcs = np.repeat(np.arange(len(lengths)), lengths)[nodes]
    edges = np.flatnonzero(np.diff(arcs, prepend=-1, append=-1))
    return Runs(edges, [network.arcs[arc].word for arc in arcs[edges[:-1]]])


def unit_posteriors(
    state_unit: np.ndarray,
    network: Network,
    features: np.ndarray,
    after: Trellis | None = None,
    units: int = 0,
) -> np.ndarray:
    """(T, U) P(unit at frame | all frames)."""
    node_unit = state_unit[network.node_state]
    result = np.zeros((len(features), units or state_unit[-1] + 1), np.float32)
    for start, _, posteriors in Trellis(network, features, after=after).blocks():
        kernels.add_by_column(posteriors, node_unit, result[start:])
    return result
