"""The paths that an utterance may take: a free loop of units, or its transcript."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from hsm.acoustic import RETIRED, Acoustic
from hsm.compiled import inline, kernel
from hsm.data.lexicon import Lexicon
from hsm.errors import HsmError
from hsm.inference.emissions import Emissions
from hsm.inference.kernels import ZERO_EXPONENT, Graph
from hsm.io.ctm import SILENCE
from hsm.lanes import LANES, padded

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


def build_network(
    acoustic: Acoustic, arcs: Sequence[Arc], shortest: int, power: float = 1.0
) -> Network:
    """Paths run from junction 0 to the highest. Every other junction needs an arc into it.

    The states' likelihoods and transitions are raised to `power`; the arcs' weights are not.
    """
    sources, targets, log_weights, runs, _ = zip(*arcs, strict=True)
    states = np.fromiter(chain.from_iterable(runs), np.intp)
    emissions = Emissions(acoustic, states, power)
    parts = _lay_out(
        np.array([sources, targets, list(map(len, runs))]),
        np.array(log_weights, float),
        emissions.column_of_state[states],
        power * acoustic.log_transitions.take(states, axis=0).astype(float),
        padded(len(states)),
        max(targets) + 1,
    )
    return Network(Graph(*parts), emissions, states, arcs, shortest)


@kernel
def _lay_out(
    arcs: np.ndarray,
    log_weights: np.ndarray,
    columns: np.ndarray,
    transitions: np.ndarray,
    size: int,
    junctions: int,
) -> tuple[np.ndarray, ...]:
    """A Graph's arrays. `arcs` has rows of sources, targets and lengths; each arc is one link."""
    sources, targets, lengths = arcs[0], arcs[1], arcs[2]
    emitter, source = np.zeros(size, np.uint32), np.zeros(size, np.uint32)
    stay, arrive = np.ones(size, np.float32), np.ones((2, size), np.float32)
    arrive[1] = ZERO_EXPONENT
    first_link = np.zeros(junctions + 1, np.uint32)
    for target in targets:
        first_link[target + 1] += 1
    for junction in range(1, len(first_link)):
        first_link[junction] += first_link[junction - 1]
    link_source = np.zeros(len(sources) + LANES, np.uint32)
    link_weight = np.ones((2, len(link_source)), np.float32)

    node, next_link = 0, first_link.copy()
    for arc in range(len(sources)):
        before, log_weight = size + sources[arc], log_weights[arc]
        for _ in range(lengths[arc]):
            emitter[node], source[node], stay[node] = (
                columns[node],
                before,
                math.exp(transitions[node, 0]),
            )
            arrive[0, node], arrive[1, node] = _wide(log_weight)
            before, log_weight, node = node, transitions[node, 1], node + 1
        link = next_link[targets[arc]]
        next_link[targets[arc]] += 1
        link_source[link] = before
        link_weight[0, link], link_weight[1, link] = _wide(log_weight)
    return emitter, stay, source, arrive, first_link, link_source, link_weight


@inline
def _wide(log_value: float) -> tuple[float, float]:
    exponent = math.floor(log_value / math.log(2))
    return math.exp(log_value - exponent * math.log(2)), exponent


def phone_loop(acoustic: Acoustic) -> Network:
    """Any unit after any other, by its weight."""
    units = zip(acoustic.log_unit_weights, acoustic.topology.states_by_unit.values(), strict=True)
    arcs = [Arc(0, 0, weight, states) for weight, states in units if weight > RETIRED]
    return build_network(acoustic, arcs, min(len(arc.states) for arc in arcs))


def denominator_network(acoustic: Acoustic) -> Network:
    """Every sequence of phones that the model's n-gram allows."""
    states = [*acoustic.topology.states_by_unit.values(), []]
    ngram = acoustic.denominator
    assert ngram
    try:
        columns = (
            one.tolist() for one in (ngram.source, ngram.target, ngram.log_weight, ngram.unit)
        )
        arcs = [
            Arc(source, target, weight, states[unit])
            for source, target, weight, unit in zip(*columns, strict=True)
        ]
        targets = {arc.target for arc in arcs}
        sound = (
            0 < ngram.power <= 1
            and targets == set(range(1, len(targets) + 1))
            and all(0 <= arc.source <= len(targets) and -1e3 < arc.log_weight <= 0 for arc in arcs)
        )
    except IndexError, TypeError, ValueError:
        sound = False
    if not sound:
        raise HsmError("the model's denominator graph is damaged; make it with hsm-init-mmi")
    return build_network(acoustic, arcs, 1, ngram.power)


class TranscriptCompiler:
    """Words in order, each by any of its pronunciations, with optional silence around them."""

    def __init__(
        self, acoustic: Acoustic, lexicon: Lexicon, power: float = 1.0, gap: Arc | None = None
    ) -> None:
        """The states of `gap` may take the place of any pause, at its weight."""
        self._power, self._gaps = power, [gap] if gap else []
        self._acoustic = acoustic
        self._lexicon = lexicon
        self._silence = self._states([SILENCE], "a pause")
        self._spoken: dict[str, list[list[int]]] = {}

    def compile(self, words: Sequence[str]) -> Network:
        """Junction 2i comes before the i-th optional silence, and 2i + 1 after it."""
        arcs, shortest = self._pause(0, EDGE_SILENCE), 0
        for count, word in enumerate(words, 1):
            if word not in self._spoken:
                self._spoken[word] = [self._states(one, f'"{word}"') for one in self._lexicon[word]]
            choices = self._spoken[word]
            share = -math.log(len(choices))
            arcs += [Arc(2 * count - 1, 2 * count, share, states, word) for states in choices]
            arcs += self._pause(2 * count, PAUSE if count < len(words) else EDGE_SILENCE)
            shortest += min(map(len, choices))
        return build_network(self._acoustic, arcs, shortest or len(self._silence), self._power)

    def _pause(self, junction: int, chance: float) -> list[Arc]:
        return [
            Arc(junction, junction + 1, math.log(chance), self._silence),
            Arc(junction, junction + 1, math.log(1 - chance)),
            *(gap._replace(source=junction, target=junction + 1) for gap in self._gaps),
        ]

    def _states(self, phones: Sequence[str], needed_by: str) -> list[int]:
        try:
            return [
                state for phone in phones for state in self._acoustic.topology.states_by_unit[phone]
            ]
        except KeyError as error:
            raise HsmError(f"the model has no phone {error}, which {needed_by} needs") from None
