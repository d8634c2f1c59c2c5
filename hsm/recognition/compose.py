"""The decoding graph: HMMs, lexicon and language model composed into one transducer."""

import math
import os
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count, repeat
from pathlib import Path

import numpy as np

from hsm.acoustic import Topology
from hsm.data.lexicon import Lexicon
from hsm.errors import HsmError
from hsm.extras import needing
from hsm.inference.graphs import EDGE_SILENCE, PAUSE
from hsm.io.ctm import SILENCE
from hsm.recognition.arpa import format_arpa
from hsm.recognition.graph import DecodingGraph, Steps
from hsm.recognition.ngrams import END, NEVER, START, LanguageModel

with needing("asr"):
    import kaldifst
    import kaldilm

Line = tuple[int, int, int, int, float]  # source, target, input, output, cost; label 0 is none


def compose_graph(topology: Topology, lexicon: Lexicon, model: LanguageModel) -> DecodingGraph:
    """Its words are those that both the lexicon and the language model have."""
    known = {
        word: lexicon[word] for word in lexicon if (word,) in model and word not in (START, END)
    }
    if not known:
        raise HsmError("no word of the language model is in the lexicon; check their case")
    spelling, markers = lexicon_fst(topology, known)
    kaldifst.arcsort(spelling, "olabel")
    phones = kaldifst.compose(spelling, grammar_fst(model, list(known)))
    if not phones.num_states:
        raise HsmError("the language model allows no sentence of the lexicon's words")
    phones = kaldifst.StdVectorFst(phones)
    kaldifst.determinize_star(phones, use_log=True)
    kaldifst.minimize_encoded(phones)
    kaldifst.arcsort(phones, "ilabel")
    hmms = _hmm_fst(topology, markers)
    kaldifst.arcsort(hmms, "olabel")
    return DecodingGraph(
        kaldifst.StdConstFst(kaldifst.compose(hmms, phones)),
        known,
        DecodingGraph.shape_of(topology),
    )


def _compile(lines: Iterable[Line], final: int) -> kaldifst.StdVectorFst:
    """It starts at the first line's source."""
    return kaldifst.compile("".join("%d %d %d %d %f\n" % one for one in lines) + f"{final}\n")  # noqa: UP031


def _hmm_fst(topology: Topology, markers: range) -> kaldifst.StdVectorFst:
    """States to phones, which count from 1. It has no weights: the frames' scores hold those."""
    steps = Steps.of(topology)
    phones = np.where(steps.source == 0, topology.state_unit[steps.state] + 1, 0)
    lines = zip(steps.source, steps.target, count(1), phones, repeat(0))
    return _compile([*lines, *((0, 0, 0, marker, 0) for marker in markers)], 0)


def lexicon_fst(topology: Topology, lexicon: Lexicon) -> tuple[kaldifst.StdVectorFst, range]:
    """Phones to words, with optional silence; and the markers that it reads among the phones.

    Determinising needs each input to have one reading, so markers tell apart a back-off, a pause,
    homophones, and a word from those that begin with it.
    """
    number = {name: unit for unit, name in enumerate(topology.units, 1)}
    backoff, pause = len(number) + 1, len(number) + 2
    spoken = Counter(phones for choices in lexicon.values() for phones in choices)
    prefixes = {phones[:end] for phones in spoken for end in range(1, len(phones))}
    start, between, pausing = 0, 1, 2
    lines: list[Line] = [
        (start, between, 0, 0, -math.log(1 - EDGE_SILENCE)),
        (start, pausing, 0, 0, -math.log(EDGE_SILENCE)),
        (between, between, backoff, len(lexicon) + 1, 0),
    ]
    if any(SILENCE in phones for phones in spoken):
        lines += [(pausing, 3, number[SILENCE], 0, 0), (3, between, pause, 0, 0)]
    else:
        lines.append((pausing, between, number[SILENCE], 0, 0))
    marked, free = Counter[tuple[str, ...]](), 4
    for word, choices in enumerate(lexicon.values(), 1):
        for phones in choices:
            inputs = [number[phone] for phone in phones]
            if spoken[phones] > 1 or phones in prefixes:
                marked[phones] += 1
                inputs.append(pause + marked[phones])
            node, output, cost = between, word, math.log(len(choices))
            for label in inputs[:-1]:
                lines.append((node, free, label, output, cost))
                node, output, cost, free = free, 0, 0, free + 1
            lines.append((node, between, inputs[-1], output, cost - math.log(1 - PAUSE)))
            lines.append((node, pausing, inputs[-1], output, cost - math.log(PAUSE)))
    return _compile(lines, between), range(backoff, pause + max(marked.values(), default=0) + 1)


def grammar_fst(model: LanguageModel, words: list[str]) -> kaldifst.StdVectorFst:
    """Words count from 1, and the next number marks a back-off."""
    # kaldilm gets numbers for words, and nothing that it would stop the process for.
    names = {word: str(index) for index, word in enumerate(words, 1)} | {START: START, END: END}
    kept: LanguageModel = {}
    for ngram in sorted(model, key=len):
        renamed = tuple(names.get(word, "") for word in ngram)
        possible = START not in ngram[1:] and END not in ngram[:-1]
        possible &= ngram == (START,) or model[ngram].probability > NEVER
        if possible and all(renamed) and (len(ngram) == 1 or renamed[:-1] in kept):
            kept[renamed] = model[ngram]
    symbols = ["<eps>", *map(names.get, words), "#0", START, END]
    with tempfile.TemporaryDirectory() as folder, _without_messages():
        arpa, table = Path(folder, "lm.arpa"), Path(folder, "words.txt")
        arpa.write_text(format_arpa(kept))
        table.write_text("".join(f"{name} {index}\n" for index, name in enumerate(symbols)))
        text = kaldilm.arpa2fst(str(arpa), disambig_symbol="#0", read_symbol_table=str(table))
    return kaldifst.compile(text)


@contextmanager
def _without_messages() -> Iterator[None]:
    """kaldilm writes its progress straight to standard error."""
    original = os.dup(2)
    with Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(original, 2)
        os.close(original)
