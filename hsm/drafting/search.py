"""The best string of letters under a CTC network's posteriors and an n-gram of letters.

The n-gram is long enough to hold whole words, and backs off to spell new ones.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from hsm.compiled import inline, kernel
from hsm.recognition.ngrams import END, START, estimate

BLANK, SPACE = 0, 1  # the first two letters. In the n-gram, the blank's number ends a sentence
_ORDER = 10
_BEAM = 48  # paths
_UNLIKELY = 9.0  # nats under a step's best letter


class Automaton(NamedTuple):
    """An n-gram whose states are histories; 0 is the empty one, and 1 a sentence's start."""

    keys: np.ndarray  # of the arcs, sorted: state x letters + letter
    log_probabilities: np.ndarray
    targets: np.ndarray
    shorter: np.ndarray  # of each state, the one that it backs off to
    log_backoffs: np.ndarray


def letter_model(sentences: Iterable[Sequence[int]], letters: int) -> Automaton:
    names = [END, *map(str, range(1, letters))]
    numbers = {name: number for number, name in enumerate(names)}
    model = estimate(([names[one] for one in own] for own in sentences), names[1:], _ORDER)
    histories = dict.fromkeys([(), (START,), *(ngram[:-1] for ngram in model)])
    states = {history: state for state, history in enumerate(histories)}

    def state_after(ngram: tuple[str, ...]) -> int:
        while ngram not in states:
            ngram = ngram[1:]
        return states[ngram]

    arcs = sorted(
        (states[ngram[:-1]] * letters + numbers[ngram[-1]], entry.probability, state_after(ngram))
        for ngram, entry in model.items()
        if ngram != (START,)
    )
    keys, logs, targets = map(np.array, zip(*arcs, strict=True))
    backoffs = np.array([model[history].backoff if history else 0 for history in states])
    shorter = np.array([state_after(history[1:]) for history in states])
    return Automaton(keys, math.log(10) * logs, targets, shorter, math.log(10) * backoffs)


@kernel
def best_letters(logs: np.ndarray, model: Automaton, weight: float, bonus: float) -> np.ndarray:
    """(T,) each letter at the step where it starts, and elsewhere the blank.

    A path is a string, and the letter or blank that it is in; its alignments are summed.
    """
    steps, letters = logs.shape
    parents, starts = np.zeros((steps, _BEAM), np.intp), np.zeros((steps, _BEAM), np.intp)
    scores, paths = np.zeros(1), np.array([[1, BLANK, 0]])  # the n-gram's state, the letter, a hash
    for t in range(steps):
        likely = np.flatnonzero(logs[t] >= logs[t].max() - _UNLIKELY)
        size = len(scores) * len(likely)
        gains, reached, begun = (
            np.empty(size),
            np.empty((size, 3), np.intp),
            np.zeros(size, np.intp),
        )
        for index in range(size):
            path, letter = index // len(likely), likely[index % len(likely)]
            state, last, string = paths[path]
            gains[index] = scores[path] + logs[t, letter]
            if letter not in (BLANK, last):
                log_probability, state = _follow(model, state, letter, letters)
                gains[index] += weight * log_probability + bonus
                begun[index], string = letter, string * 1_000_003 + letter
            reached[index, 0], reached[index, 1], reached[index, 2] = state, letter, string
        scores, paths, kept = np.empty(_BEAM), np.empty((_BEAM, 3), np.intp), 0
        for rank in np.argsort(-gains):
            index, same = int(rank), 0
            while same < kept and (paths[same, 2], paths[same, 1]) != (
                reached[index, 2],
                reached[index, 1],
            ):
                same += 1
            if same < kept:
                scores[same] += math.log1p(math.exp(gains[index] - scores[same]))
            elif kept < _BEAM:
                scores[kept], paths[kept] = gains[index], reached[index]
                parents[t, kept], starts[t, kept] = index // len(likely), begun[index]
                kept += 1
            else:
                break
        scores, paths = scores[:kept], paths[:kept]
    totals = np.zeros(len(scores))
    for path in range(len(scores)):
        whole = np.exp(scores[paths[:, 2] == paths[path, 2]] - scores[path]).sum()
        ending = _follow(model, paths[path, 0], BLANK, letters)[0]
        totals[path] = scores[path] + math.log(whole) + weight * ending
    result, path = np.zeros(steps, np.intp), int(np.argmax(totals))
    for t in range(steps - 1, -1, -1):
        result[t], path = starts[t, path], parents[t, path]
    return result


@inline
def _follow(model: Automaton, state: int, letter: int, letters: int) -> tuple[float, int]:
    """ln P(letter | state), and the next state. The empty history has every letter."""
    total = 0.0
    while True:
        arc = np.searchsorted(model.keys[:-1], state * letters + letter)
        if model.keys[arc] == state * letters + letter:
            return total + model.log_probabilities[arc], model.targets[arc]
        total += model.log_backoffs[state]
        state = model.shorter[state]
