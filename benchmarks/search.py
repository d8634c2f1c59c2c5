"""The mean average precision of search by example, and the time of a query.

Usage: python-hsm -m benchmarks.search EXP WORDS-CTM

EXP is a finished run on a data directory. Each word of at least 4 letters that three utterances
hold is a query: its first token of 0.25 s or more. The others are ranked by their best hit.
"""

import sys
import time
from pathlib import Path

import numpy as np

from hsm.io.ctm import Segment, read_ctm
from hsm.project.project import Project
from hsm.project.searching import Searcher

_HITS = 2000


def main(exp: Path, words_file: Path) -> None:
    tokens: dict[str, list[tuple[str, Segment]]] = {}
    for key, words in sorted(read_ctm(words_file).items()):
        for word in words:
            tokens.setdefault(word.label, []).append((key, word))
    searcher, precisions, started = Searcher(Project(exp)), [], time.process_time()
    for label, own in tokens.items():
        holders = {key for key, _ in own}
        long = [(key, word) for key, word in own if round(word.end - word.start, 2) >= 0.25]
        if len(label) >= 4 and len(holders) >= 3 and long:
            key, word = long[0]
            hits = searcher.by_stretch([(key, 0)], word.start, word.end, _HITS)
            ranked = dict.fromkeys(hit.utterance for hit in hits if hit.utterance != key)
            right = np.array([one in holders for one in ranked])
            at_each = np.cumsum(right) / np.arange(1, len(right) + 1)
            precisions.append(at_each[right].sum() / (len(holders) - 1))
    each = (time.process_time() - started) / len(precisions)
    print(f"{100 * np.mean(precisions):.1f} over {len(precisions)} queries, {each:.2f} s each")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
