"""The best path of an utterance as segments, and the posteriors of its units."""

from typing import NamedTuple

import numpy as np

from hsm.inference.graphs import Network
from hsm.inference.trellis import Trellis
from hsm.io.ctm import FRAMES_PER_SECOND, SILENCE, Segment
from hsm.model import Model

_FALLING = -0.1  # in deviations of the energy of speech, for each frame
_LONGEST_DECAY = 1  # frames; before another unit
_LONGEST_FADE = 4  # and before silence


class Path(NamedTuple):
    nodes: np.ndarray  # (T,) the network's node at each frame
    arrived: np.ndarray  # (T,) whether the path came to it at that frame


def best_path(network: Network, features: np.ndarray) -> Path:
    path = Path(np.zeros(len(features), np.intp), np.zeros(len(features), bool))
    for start, _, posteriors in Trellis(network, features, best_only=True).blocks():
        path.nodes[start + posteriors.frame] = posteriors.node
        path.arrived[start + posteriors.frame] = posteriors.arrival > 0
    return path


def unit_segments(model: Model, network: Network, path: Path) -> list[Segment]:
    """One segment for each pass through a unit; silences in a row are one."""
    topology = model.topology
    states = network.node_state[path.nodes]
    units = topology.state_unit[states]
    begins = path.arrived & (states == topology.first_state[units])
    silent = np.equal(topology.units, SILENCE)[units]
    begins[1:] &= ~(silent[1:] & silent[:-1])
    starts = np.flatnonzero(begins)
    times = (np.append(starts, len(units)) / FRAMES_PER_SECOND).tolist()
    labels = [topology.units[unit] for unit in units[starts]]
    return list(map(Segment, times, times[1:], labels))


def word_segments(network: Network, path: Path) -> list[Segment]:
    """One segment for each word of a transcript's graph, and for each pause."""
    lengths = [len(arc.states) for arc in network.arcs]
    arcs = np.repeat(np.arange(len(lengths)), lengths)[path.nodes]
    starts = np.flatnonzero(np.diff(arcs, prepend=-1))
    times = (np.append(starts, len(arcs)) / FRAMES_PER_SECOND).tolist()
    return list(map(Segment, times, times[1:], (network.arcs[arc].word for arc in arcs[starts])))


def with_decays(segments: list[Segment], energy_slope: np.ndarray) -> list[Segment]:
    """Let each sound keep the first frames of the next while the energy is still falling.

    A unit's first state learns the end of whatever came before, so the path leaves sounds early.
    """
    edges = np.rint([*(one.start * FRAMES_PER_SECOND for one in segments), len(energy_slope)])
    starts, lengths = edges[1:-1].astype(int), np.diff(edges[1:]).astype(int)
    longest = [_LONGEST_FADE if one.label == SILENCE else _LONGEST_DECAY for one in segments[1:]]
    level = np.append(np.flatnonzero(energy_slope >= _FALLING), len(energy_slope))
    falling = level[np.searchsorted(level, starts)] - starts
    edges[1:-1] += np.minimum(falling, np.minimum(longest, lengths // 2))
    times = (edges / FRAMES_PER_SECOND).tolist()
    return list(map(Segment, times, times[1:], (one.label for one in segments)))


def with_confidence(model: Model, segments: list[Segment], posteriors: np.ndarray) -> list[Segment]:
    """A segment's confidence is its unit's posterior, averaged over its frames."""
    column = {name: unit for unit, name in enumerate(model.topology.units)}
    starts = np.array([round(one.start * FRAMES_PER_SECOND) for one in segments])
    lengths = np.diff(starts, append=len(posteriors))
    units = np.repeat([column[one.label] for one in segments], lengths)
    sums = np.add.reduceat(posteriors[np.arange(len(units)), units], starts)
    means = np.minimum(sums / lengths, 1).tolist()
    return [Segment(*one[:3], mean) for one, mean in zip(segments, means, strict=True)]


class Decoded(NamedTuple):
    segments: list[Segment]  # of the best path, with their confidences
    posteriors: np.ndarray  # (T, U) that gave those
    path: Path


def decode(model: Model, network: Network, features: np.ndarray) -> Decoded:
    path = best_path(network, features)
    segments = unit_segments(model, network, path)
    if model.settings.get("energy_slope") in range(model.dimension):
        segments = with_decays(segments, features[:, int(model.settings["energy_slope"])])
    posteriors = unit_posteriors(model, network, features)
    return Decoded(with_confidence(model, segments, posteriors), posteriors, path)


def unit_posteriors(model: Model, network: Network, features: np.ndarray) -> np.ndarray:
    """(T, U) P(unit at frame | all frames)."""
    node_unit = model.topology.state_unit[network.node_state]
    result = np.zeros((len(features), len(model.topology.units)), np.float32)
    for start, _, posteriors in Trellis(network, features).blocks():
        cells = posteriors.frame.astype(np.intp) * result.shape[1] + node_unit[posteriors.node]
        np.add.at(result[start:].reshape(-1), cells, posteriors.occupancy)
    return result
