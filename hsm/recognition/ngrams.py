"""Back-off n-gram language models, estimated by interpolated Kneser-Ney smoothing."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

START, END = "<s>", "</s>"
NEVER = -99.0

Ngram = tuple[str, ...]


class Entry(NamedTuple):
    """Both are log10, as in an ARPA file."""

    probability: float  # of the last word after the others
    backoff: float = 0.0  # the weight of shorter n-grams, for words never seen after all of these


LanguageModel = dict[Ngram, Entry]


def estimate(
    sentences: Iterable[Sequence[str]], vocabulary: Collection[str], order: int
) -> LanguageModel:
    """Words of the vocabulary that no sentence has get their share of the uniform distribution."""
    counts = _kneser_ney_counts(sentences, order)
    words = {*vocabulary, END, *(word for (word,) in counts[0])} - {START}
    for word in words:
        counts[0].setdefault((word,), 0)
    probabilities: dict[Ngram, float] = {(): 1 / len(words)}
    backoffs: dict[Ngram, float] = {}
    for level in counts:
        sizes = Counter(level.values())
        discount = min(max(sizes[1] / (sizes[1] + 2 * sizes[2] + 1), 0.1), 0.9)
        totals, freed = Counter[Ngram](), Counter[Ngram]()
        for ngram, count in level.items():
            totals[ngram[:-1]] += count
            freed[ngram[:-1]] += count > 0
        backoffs |= {history: discount * freed[history] / totals[history] for history in totals}
        for ngram, count in level.items():
            own = max(count - discount, 0) / totals[ngram[:-1]]
            probabilities[ngram] = own + backoffs[ngram[:-1]] * probabilities[ngram[1:]]
    logs = {ngram: math.log10(value) for ngram, value in probabilities.items() if ngram}
    logs[START,] = NEVER
    return {ngram: Entry(logs[ngram], math.log10(backoffs.get(ngram, 1))) for ngram in sorted(logs)}


def _kneser_ney_counts(sentences: Iterable[Sequence[str]], order: int) -> list[Counter[Ngram]]:
    """For each length. A shorter n-gram counts the different words that it follows."""
    counts = [Counter[Ngram]() for _ in range(order)]
    for words in sentences:
        padded = (START, *words, END)
        for end in range(2, len(padded) + 1):
            ngram = padded[max(end - order, 0) : end]
            counts[len(ngram) - 1][ngram] += 1
    for length in range(order - 1, 0, -1):
        counts[length - 1].update(ngram[1:] for ngram in counts[length])
    return counts
