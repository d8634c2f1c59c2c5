"""Word and phone error rates, in percent."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from hsm.data.lexicon import Lexicon
from hsm.extras import needing
from hsm.io.ctm import SILENCE

with needing("asr"):
    import kaldialign

Text = Mapping[str, Sequence[str]]


def count_edits(pairs: Iterable[tuple[Sequence[str], Sequence[str]]]) -> Counter[str]:
    """Over (reference, hypothesis): "sub", "del", "ins", their "total", and the "length"."""
    counts = Counter[str]()
    for reference, hypothesis in pairs:
        edits = kaldialign.edit_distance(reference, hypothesis) if reference else {}
        edits = edits or {"sub": 0, "del": 0, "ins": len(hypothesis), "total": len(hypothesis)}
        counts.update({name: edits[name] for name in ("sub", "del", "ins", "total")})
        counts["length"] += len(reference)
    return counts


def word_scores(reference: Text, hypothesis: Text) -> dict[str, float]:
    """An utterance that the hypothesis lacks counts as deleted."""
    edits = count_edits((words, hypothesis.get(key, ())) for key, words in reference.items())
    return {
        "wer": _percent(edits["total"], edits["length"]),
        "words": edits["length"],
        "substitutions": edits["sub"],
        "deletions": edits["del"],
        "insertions": edits["ins"],
        "missing_utterances": len(reference.keys() - hypothesis.keys()),
    }


def lexicon_scores(
    reference: Text, hypothesis: Text, vocabulary: Lexicon, others: Lexicon
) -> dict[str, float]:
    """The share of words outside the vocabulary, and the errors of the words' phones.

    Each word takes its first pronunciation. Utterances with a word that has none are left out.
    """
    lexicon = others | vocabulary

    def phones(words: Sequence[str]) -> list[str]:
        return [phone for word in words for phone in lexicon[word][0] if phone != SILENCE]

    pairs = [(words, hypothesis.get(key, ())) for key, words in reference.items()]
    spelt = [pair for pair in pairs if all(word in lexicon for side in pair for word in side)]
    edits = count_edits((phones(said), phones(heard)) for said, heard in spelt)
    unknown = [word not in vocabulary for words in reference.values() for word in words]
    scores = {"oov": _percent(sum(unknown), len(unknown)), "per_utterances": len(spelt)}
    return scores | ({"per": _percent(edits["total"], edits["length"])} if edits["length"] else {})


def _percent(count: int, total: int) -> float:
    return round(100 * count / total, 2)
