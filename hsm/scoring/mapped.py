"""DiscoPhon's measures, which score the units once each has been mapped to a phone."""

import re
from itertools import pairwise

import numpy as np
from rapidfuzz.distance import Levenshtein
lazy from scipy.optimize import linear_sum_assignment

from hsm.scoring.frames import PairedFrames

_MOST_SQUARE = 512  # units; with more, the matrix is not made square


def mappings(frames: PairedFrames) -> tuple[np.ndarray, np.ndarray]:
    """(units,) each one's commonest phone, and its phone when no two may share one.

    Where there are too few phones, a unit gets a number beyond them. Ties go as in DiscoPhon, whose
    square matrix has the commonest phones first, and the units by their numbers.
    """
    confusion = frames.confusion()
    phones = np.argsort(confusion.sum(axis=1), kind="stable")[::-1]
    numbers = np.array([int(re.sub(r"\D", "", unit)[:9] or 0) for unit in frames.units])
    if len(set(numbers)) < len(numbers) or numbers.max() > _MOST_SQUARE:
        numbers = np.arange(len(numbers))
    width = max(len(phones), numbers.max() + 1)
    matrix = np.zeros((width if width <= _MOST_SQUARE else len(phones), width), int)
    matrix[: len(phones), numbers] = confusion[phones]
    phones, one = np.r_[phones, len(phones) : len(matrix)], len(matrix) + np.arange(width)
    rows, columns = linear_sum_assignment(matrix, maximize=True)
    one[columns] = phones[rows]
    return phones[matrix.argmax(axis=0)][numbers], one[numbers]


def phone_error_rate(frames: PairedFrames, phone_of_unit: np.ndarray) -> float:
    """Edits over reference phones, once units are phones and each run of a phone is one."""
    edits = length = 0
    for start, end in pairwise(frames.stretches):
        truth = _collapsed(frames.reference[start:end])
        guess = _collapsed(phone_of_unit[frames.hypothesis[start:end]])
        edits += Levenshtein.distance(truth, guess)
        length += len(truth)
    return edits / length


def window_hits(
    frames: PairedFrames, phone_of_unit: np.ndarray, reach: int
) -> tuple[int, int, int]:
    """The reference's boundaries that were found, all of them, and the hypothesis's.

    Each of the reference's has a window, which ends halfway to the next (Räsänen et al. 2009).
    """
    # Stretches are moved apart, so that no window reaches into another.
    gaps = np.repeat(np.arange(len(frames.stretches) - 1), np.diff(frames.stretches))
    places, inside = np.arange(len(gaps) - 1) + 2 * reach * gaps[1:], np.diff(gaps) == 0
    truth, guesses = (
        places[inside & (np.diff(labels) != 0)]
        for labels in (frames.reference, phone_of_unit[frames.hypothesis])
    )
    if not len(truth):
        return 0, 0, len(guesses)
    nearest = np.searchsorted((truth[:-1] + truth[1:]) / 2, guesses)
    return len(np.unique(nearest[abs(truth[nearest] - guesses) <= reach])), len(truth), len(guesses)


def _collapsed(labels: np.ndarray) -> list[int]:
    return labels[np.diff(labels, prepend=-1) != 0].tolist()
