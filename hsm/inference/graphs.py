"""The paths that an utterance may take: a free loop of units, or its transcript."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from hsm.data.lexicon import Lexicon
from hsm.errors import HsmError
from hsm.inference.emissions import Emissions
from hsm.inference.kernels import ZERO_EXPONENT, Graph
from hsm.io.ctm import SILENCE
from hsm.lanes import LANES, padded
from hsm.model import RETIRED, Model

EDGE_SILENCE = 0.5  # the probability of a pause at each end of an utterance
PAUSE = 0.2  # and between two words


class Arc(NamedTuple):
    """From one junction to another through a run of model states; with none, to a later one."""

    source: int
    target: int
    log_weight: float
    states: Sequence[int] = ()
    word: str = SILENCE


@dataclass(frozen=True)
class Network:
    """A graph, with the Gaussians that score its nodes."""

    graph: Graph
    emissions: Emissions
    node_state: np.ndarray  # the model's state at each emitting node that is in use
    arcs: Sequence[Arc]
    shortest: int  # the fewest frames that any path takes


def build_network(model: Model, arcs: Sequence[Arc], shortest: int, power: float = 1.0) -> Network:
    """Paths run from junction 0 to the highest. Every other junction needs an arc into it.

    The states' likelihoods and transitions are raised to `power`; the arcs' weights are not.
    """
    sources, targets, log_weights, runs, _ = zip(*arcs, strict=True)
    states = list(chain.from_iterable(runs))
    used, size = len(states), padded(len(states))
    node_state = np.array(states + [states[-1]] * (size - used))
    log_stay, log_leave = power * model.log_transitions[node_state].T
    lengths = np.array(list(map(len, runs)))
    arc_source, arc_target, log_weight = (
        size + np.array(sources),
        np.array(targets),
        np.array(log_weights),
    )
    emits = lengths > 0
    tail = lengths.cumsum() - 1
    heads = (tail - lengths + 1)[emits]

    source = np.arange(-1, size - 1)
    log_arrive = log_leave[source]
    source[heads], log_arrive[heads], log_arrive[used:] = (
        arc_source[emits],
        log_weight[emits],
        ZERO_EXPONENT,
    )

    by_target = arc_target.argsort(kind="stable")
    first_link = arc_target[by_target].searchsorted(np.arange(max(targets) + 2))
    by_target = np.concatenate([by_target, np.zeros(LANES, int)])
    link_source = np.where(emits, tail, arc_source)[by_target]
    log_link = np.where(emits, log_leave[tail], log_weight)[by_target]

    emissions = Emissions(model, node_state, power)
    graph = Graph(
        emitter=emissions.column_of_state[node_state],
        stay=np.exp(log_stay).astype(np.float32),
        source=source.astype(np.uint32),
        arrive=_wide(log_arrive),
        first_link=first_link.astype(np.uint32),
        link_source=link_source.astype(np.uint32),
        link_weight=_wide(log_link),
    )
    return Network(graph, emissions, node_state[:used], arcs, shortest)


def _wide(log_values: np.ndarray) -> np.ndarray:
    exponent, fraction = np.divmod(log_values / math.log(2), 1)
    return np.array([np.exp2(fraction), exponent], np.float32)


def phone_loop(model: Model) -> Network:
    """Any unit after any other, by its weight."""
    topology = model.topology
    arcs = [
        Arc(0, 0, weight, topology.states_of(unit).tolist())
        for unit, weight in enumerate(model.log_unit_weights)
        if weight > RETIRED
    ]
    return build_network(model, arcs, min(len(arc.states) for arc in arcs))


def denominator_network(model: Model) -> Network:
    """Every sequence of phones that the model's n-gram allows."""
    states = [
        *(model.topology.states_of(unit).tolist() for unit in range(len(model.topology.units))),
        [],
    ]
    try:
        columns = (
            model.denominator[name].tolist() for name in ("source", "target", "log_weight", "unit")
        )
        arcs = [
            Arc(source, target, weight, states[unit])
            for source, target, weight, unit in zip(*columns, strict=True)
        ]
        power = float(model.denominator["power"])
        targets = {arc.target for arc in arcs}
        sound = (
            0 < power <= 1
            and targets == set(range(1, len(targets) + 1))
            and all(0 <= arc.source <= len(targets) and -1e3 < arc.log_weight <= 0 for arc in arcs)
        )
    except (KeyError, IndexError, TypeError, ValueError):
        sound = False
    if not sound:
        raise HsmError("the model's denominator graph is damaged; make it with hsm-init-mmi")
    return build_network(model, arcs, 1, power)


class TranscriptCompiler:
    """Words in order, each by any of its pronunciations, with optional silence around them."""

    def __init__(self, model: Model, lexicon: Lexicon, power: float = 1.0) -> None:
        self._power = power
        self._model = model
        self._lexicon = lexicon
        self._unit_states = {
            name: model.topology.states_of(unit).tolist()
            for unit, name in enumerate(model.topology.units)
        }

    def arcs(self, words: Sequence[str]) -> list[Arc]:
        """Junction 2i comes before the i-th optional silence, and 2i + 1 after it."""
        silence = self._states([SILENCE], "a pause")
        arcs = []
        for index in range(len(words) + 1):
            pause = PAUSE if 0 < index < len(words) else EDGE_SILENCE
            arcs.append(Arc(2 * index, 2 * index + 1, math.log(pause), silence))
            arcs.append(Arc(2 * index, 2 * index + 1, math.log(1 - pause)))
            for word in words[index : index + 1]:
                share = -math.log(len(self._lexicon[word]))
                arcs += [
                    Arc(
                        2 * index + 1, 2 * index + 2, share, self._states(phones, f'"{word}"'), word
                    )
                    for phones in self._lexicon[word]
                ]
        return arcs

    def compile(self, words: Sequence[str]) -> Network:
        arcs = self.arcs(words)
        fewest: dict[int, int] = {}
        for arc in arcs:
            fewest[arc.source] = min(len(arc.states), fewest.get(arc.source, len(arc.states)))
        shortest = sum(fewest.values()) or len(arcs[0].states)
        return build_network(self._model, arcs, shortest, self._power)

    def _states(self, phones: Sequence[str], needed_by: str) -> list[int]:
        try:
            return [state for phone in phones for state in self._unit_states[phone]]
        except KeyError as error:
            raise HsmError(f"the model has no phone {error}, which {needed_by} needs") from None
