"""The beam search against exact Viterbi; its graphs, tuning and scores."""

import itertools
import json
import math
import sys

import pytest

from hsm.inference.graphs import EDGE_SILENCE, PAUSE
from hsm.model import Search
from hsm.recognition import search
from hsm.recognition.compose import compose_graph
from hsm.recognition.ngrams import END, START, estimate
from hsm.recognition.tuning import tune
from tests import oracle
from tests.builders import random_features, random_model, save_features, write_folder
from tests.conftest import error_of
from tests.test_language_models import ARPA, probability

# A homophone, a prefix, an alternative, and a word that is a pause
LEXICON = {
    "w": [("a",), ("b", "b")],
    "x": [("a",)],
    "y": [("a", "b")],
    "z": [("sil",)],
}
SENTENCES = [list(words) for words in ("wy", "xyz", "y", "wyw", "zx", "y")]


def word_loop(model, bigram, weight):
    """The oracle's HMM of all sentences, with the graph's weights raised to `weight`."""
    chains = {(word, phones): phones for word in LEXICON for phones in LEXICON[word]}
    spoken, follows = list(chains), {}
    for before in [None, *spoken]:
        history = before[0] if before else START
        pause, share = ("pause", history), PAUSE if before else EDGE_SILENCE
        chains[pause] = ["sil"]
        follows[before, pause] = math.log(share)
        for after in [*spoken, None]:
            chance = probability(bigram, (history,), after[0] if after else END)
            follows[pause, after] = math.log(chance / (len(LEXICON[after[0]]) if after else 1))
            follows[before, after] = follows[pause, after] + math.log(1 - share)
    del follows[None, None]
    return oracle.chained_hmm(model, chains, {key: weight * one for key, one in follows.items()})


def sentence_weight(model, bigram, words, scores):
    hmm = oracle.transcript_hmm(model, LEXICON, words, EDGE_SILENCE, PAUSE, last_pause=PAUSE)
    pairs = itertools.pairwise([START, *words, END])
    return oracle.best_weight(hmm, scores) + sum(
        math.log(probability(bigram, (a,), b)) for a, b in pairs
    )


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("scale", [1.0, 0.3])
def test_a_wide_beam_is_exact_viterbi(seed, scale, monkeypatch):
    model, bigram = random_model(seed), estimate(SENTENCES, LEXICON, 2)
    recogniser = search.Recogniser(model.acoustic, compose_graph(model.topology, LEXICON, bigram))
    features = 2 * random_features(seed, [40])["utt0"]
    scores = oracle.scores(model, features)[1]
    expected = scale * oracle.best_weight(word_loop(model, bigram, 1 / scale), scores)
    for block in (4096, 7):
        monkeypatch.setattr(search, "_BLOCK_FRAMES", block)
        found = recogniser.search(recogniser.scores(features), Search(scale, 1000, 10**6))
        assert found.log_weight == pytest.approx(expected, abs=0.02)  # OpenFst rounds weights
        if scale == 1 and found.words:
            assert sentence_weight(model, bigram, found.words, scores) == pytest.approx(
                expected, abs=0.02
            )


def test_tuning_finds_the_best_scale_and_the_narrowest_safe_beam():
    def errors(settings):
        return round(
            1000 + 300 * abs(math.log2(settings.acoustic_scale / 0.28)) + 50 * (settings.beam < 7)
        )

    assert tune(errors)[0] == Search(0.2828, 7)


@pytest.fixture
def files(tmp_path, tool):
    write_folder(tmp_path, lexicon="mbé a b\nno b\nunused a\n", lm=ARPA)
    random_model().save(tmp_path / "model")
    said = tool("make-graph", *(tmp_path / name for name in ("model", "lexicon", "lm", "graph")))
    assert "2 words" in said and "1 words that only the lexicon has" in said
    return tmp_path


def test_recognise_writes_a_line_for_every_utterance(files, tool):
    feats = save_features(files / "feats.ark", random_features(0, (60, 0, 1)))
    tool("recognise", "--acoustic-scale", 5, files / "model", files / "graph", feats, files / "hyp")
    first, empty, short = (line.split() for line in (files / "hyp").read_text().splitlines())
    assert set(first) - {"mbé", "no"} == {"utt0"} and len(first) > 1
    assert empty == ["utt1"] and short[0] == "utt2"


def test_graphs_refuse_what_does_not_fit(files, refusal):
    model, lexicon, lm, graph = (files / name for name in ("model", "lexicon", "lm", "graph"))
    write_folder(files, strange="no b\nmbé a ɓ\n", upper="NO b\n", bare="no\n")
    for name, message in (
        ("strange", 'strange:2: the model has no phone "ɓ"'),
        ("upper", "lm: no word of the language model is in the lexicon"),
        ("bare", 'bare:1: "no" has no phones'),
    ):
        assert message in refusal("make-graph", model, files / name, lm, files / "new")
    data = write_folder(files / "data", lexicon_txt="mine a\n")
    assert "would be replaced" in refusal("make-graph", model, lexicon, lm, data)
    assert (data / "lexicon.txt").read_text() == "mine a\n"

    random_model(unit_states=(2, 2, 3)).save(files / "other")
    assert "other phones or states" in refusal("recognise", files / "other", graph, "ark:-", "-")
    (graph / "lexicon.txt").write_text("no b\n")
    assert "has changed" in refusal("recognise", model, graph, "ark:-", "-")


def test_a_missing_extra_says_what_to_install(files):
    code = "import sys; sys.modules['kaldifst'] = None; import hsm.cli.__main__"
    arguments = "recognise", files / "model", files / "graph", "ark:/dev/null", "-"
    assert "pip install '.[asr]'" in error_of(sys.executable, "-c", code, *arguments)


def test_word_and_phone_error_rates(tmp_path, tool, refusal, capsys):
    write_folder(
        tmp_path,
        ref="1 one two three\n2 new one\n3 two\n4\n",
        hyp="1 one one three three\n2 two one\n4 one\n",
        lexicon="one w a n\ntwo t u\nthree t r i\n",
        more="new n u\n",
        strangers="9 one\n",
    )
    arguments = "--lexicon", tmp_path / "lexicon", tmp_path / "ref", tmp_path / "hyp"
    tool("score-words", "--test-lexicon", tmp_path / "more", *arguments)
    assert json.loads(capsys.readouterr().out) == {
        "wer": 83.33,
        "words": 6,
        "substitutions": 2,
        "deletions": 1,
        "insertions": 2,
        "missing_utterances": 1,
        "oov": 16.67,
        "per_utterances": 4,
        "per": round(100 * (5 + 1 + 2 + 3) / 15, 2),
    }
    tool("score-words", *arguments)
    assert json.loads(capsys.readouterr().out)["per_utterances"] == 3
    assert "none of the utterances" in refusal(
        "score-words", tmp_path / "ref", tmp_path / "strangers"
    )
