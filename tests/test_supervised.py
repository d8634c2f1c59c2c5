"""Maximum likelihood, boundaries, MMI and alignment, on frames drawn from a known model."""

import math
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest

from hsm.data.directory import DataDirectory, Utterance
from hsm.data.parts import divide, hold_out
from hsm.errors import HsmError
from hsm.inference.boundaries import stats_within_boundaries
from hsm.inference.estep import Accumulator
from hsm.inference.graphs import TranscriptCompiler, denominator_network
from hsm.io.ctm import Segment, format_ctm, read_ctm
from hsm.model import Model
from hsm.stats import Stats
from hsm.update import mmi, monophones
from hsm.update.base import Step
from hsm.update.gaussians import Standardiser
from tests import oracle
from tests.builders import (
    random_features,
    random_model,
    save_features,
    split,
    stats_of,
    with_acoustic,
    write_folder,
)
from tests.test_inference import check_posteriors

LEXICON = {"ab": [("a", "b")], "ca": [("c", "a")], "bc": [("b", "c")]}
MEANS = {"sil": [0, 0], "a": [4, 0], "b": [0, 4], "c": [4, 4]}
STAY = {"sil": 0.9, "a": 0.6, "b": 0.8, "c": 0.7}


def corpus(noise, count=150):
    random, drawn = np.random.default_rng(0), SimpleNamespace(words={}, features={}, phones={})
    for key in (f"utt{index:03}" for index in range(count)):
        drawn.words[key] = [["ab", "ca", "bc"][i] for i in random.integers(0, 3, 1)] * 3
        phones = ["sil", *"".join(drawn.words[key]), "sil"]
        lengths = [random.geometric(1 - STAY[phone]) for phone in phones]
        means = np.repeat([MEANS[phone] for phone in phones], lengths, axis=0)
        drawn.features[key] = (means + noise * random.standard_t(5, means.shape)).astype(np.float32)
        times = np.cumsum([0, *lengths]) / 100
        drawn.phones[key] = list(map(Segment, times, times[1:], phones))
    standardiser = Standardiser.of_frames(np.concatenate(list(drawn.features.values())))
    drawn.flat = Model(
        *monophones.flat_start(
            "abc", standardiser, states=1, silence_states=1, learns_durations=True
        )
    )
    return drawn


def from_boundaries(flat, *marks):
    return flat.updated(stats_within_boundaries(flat, *marks), Step())


def split_to_total(model, total):
    return split(model, model.parameters.shares_of(total, model.topology))


def trained(drawn, model, iterations):
    for _ in range(iterations):
        compiler = TranscriptCompiler(model.acoustic, LEXICON)
        networks = {key: compiler.compile(words) for key, words in drawn.words.items()}
        model = model.updated(stats_of(model, drawn.features, networks.get), Step())
    return model


@pytest.fixture(scope="module")
def clear():
    drawn = corpus(0.4)
    drawn.model = trained(drawn, drawn.flat, 10)
    return drawn


def test_flat_start_and_boundaries_both_find_the_true_model(clear):
    started = from_boundaries(clear.flat, clear.phones, clear.features.items(), "marks")
    for model in (clear.model, started):
        np.testing.assert_allclose(
            np.exp(model.acoustic.log_transitions[:, 0]), list(STAY.values()), atol=0.04
        )
        rows = model.acoustic.natural_parameters
        np.testing.assert_allclose(rows[:, :2] / -2 / rows[:, 2:4], list(MEANS.values()), atol=0.1)


@pytest.mark.parametrize(
    ("marks", "message"),
    [
        ({"utt000": [Segment(0, 0.1, "A")]}, '"A", at 0.00 s of "utt000", is not a phone'),
        ({"utt000": [Segment(60, 61, "a")]}, 'runs past the end of "utt000"'),
        ({"recording": [Segment(0, 0.1, "a")]}, "marks no phone"),
    ],
)
def test_boundaries_that_do_not_fit_are_refused(clear, marks, message):
    with pytest.raises(HsmError, match=message):
        from_boundaries(clear.flat, marks, clear.features.items(), "marks")


def test_gaussians_are_shared_by_frames_as_far_as_they_go(clear):
    frames = clear.model.parameters.state_frames
    counts = split_to_total(clear.model, 30).topology.state_gaussians
    assert counts.sum() == 30 and counts[frames.argmax()] > counts[frames.argmin()]
    most = split_to_total(clear.model, 5000).topology.state_gaussians
    np.testing.assert_array_equal(most, frames // 50)


def test_alignment_gives_words_and_phones_and_lists_what_cannot_fit(clear, tmp_path, tool, refusal):
    text = "".join(f"{key} {' '.join(words)}\n" for key, words in clear.words.items())
    lexicon = "ab a b\nca c a\nbc b c\n"
    write_folder(
        tmp_path, text=text + "short ab ab\n", lexicon=lexicon, odd=lexicon.replace("c a", "c ɑ")
    )
    clear.model.save(tmp_path / "model")
    feats = save_features(tmp_path / "feats.ark", clear.features | {"short": np.zeros((3, 2), "f")})
    rest = "--words", tmp_path / "words", tmp_path / "model", feats, tmp_path / "phones"
    said = tool("decode", "--text", tmp_path / "text", "--lexicon", tmp_path / "lexicon", *rest)
    assert "skipped short: has 3 frames, and needs at least 4" in said
    words, phones = read_ctm(tmp_path / "words"), read_ctm(tmp_path / "phones")
    exact = 0
    for key, truth in clear.phones.items():
        spoken = [one for one in words[key] if one.label != "sil"]
        assert [one.label for one in spoken] == clear.words[key]
        assert [one.start for one in spoken] == [
            one.start for one in phones[key] if one.label != "sil"
        ][::2]
        exact += format_ctm(key, truth) == format_ctm(
            key, (Segment(*one[:3]) for one in phones[key])
        )
    assert exact > 0.8 * len(words)
    line = refusal("decode", "--text", tmp_path / "text", "--lexicon", tmp_path / "odd", *rest)
    assert "text:" in line and "no phone 'ɑ', which \"ca\" needs" in line


def with_denominator(model, sentences, order, power):
    return with_acoustic(model, denominator=mmi.phone_ngram(sentences, order, power))


@pytest.mark.parametrize(("order", "power"), [(2, 1.0), (2, 0.3), (3, 0.3)])
def test_the_denominator_against_the_oracle(order, power):
    random = np.random.default_rng(order)
    sentences = [random.integers(0, 8, 12).tolist() for _ in range(20)]
    model = with_denominator(
        random_model(unit_states=(2, 1, 3, 1, 2, 1, 1, 2)), sentences, order, power
    )
    counts = Counter()
    for units in sentences:
        padded = [None] * (order - 2) + units
        counts.update(
            pairwise([None, *zip(*(padded[i:] for i in range(order - 1)), strict=False), None])
        )
    follows = {
        pair: math.log(count / sum(n for (a, _), n in counts.items() if a == pair[0]))
        for pair, count in counts.items()
    }
    chains = {after: [model.topology.units[after[-1]]] for _, after in counts if after}
    hmm = oracle.chained_hmm(
        with_acoustic(model, log_transitions=power * model.acoustic.log_transitions),
        chains,
        follows,
    )
    features = random_features(0, [30])["utt0"]
    expected = oracle.forward_backward(hmm, power * oracle.scores(model, features)[1])
    check_posteriors(model, denominator_network(model.acoustic), features, expected)


def test_the_mmi_objective_rises_and_its_stats_add(tmp_path):
    drawn = corpus(1.6)
    model = trained(drawn, from_boundaries(drawn.flat, drawn.phones, drawn.features.items(), ""), 2)
    model = trained(drawn, split_to_total(model, 8), 3)
    sentences = [
        [model.topology.units.index(one.label) for one in line] for line in drawn.phones.values()
    ]
    model = replace(model, parameters=mmi.Mmi(**vars(model.parameters)))
    with_denominator(model, sentences, 2, 0.5).save(tmp_path / "model")
    model, objectives = Model.load(tmp_path / "model"), []
    for _ in range(6):
        compiler = TranscriptCompiler(model.acoustic, LEXICON, 0.5)
        jobs = [Accumulator(model, denominator_network(model.acoustic)) for _ in range(2)]
        for index, (key, features) in enumerate(drawn.features.items()):
            jobs[index % 2].add(key, features, compiler.compile(drawn.words[key]))
        (jobs[0].stats() + jobs[1].stats()).save(tmp_path / "stats")
        stats = Stats.load(tmp_path / "stats")
        assert stats.denominator.occupancy.sum() == pytest.approx(stats.frames, rel=1e-4)
        objectives.append(stats.log_evidence - stats.denominator.log_evidence)
        model = model.updated(stats, Step())
    assert min(np.diff(objectives)) > 0


def directory(speakers, sentences):
    utterances = {
        f"{speaker}-{sentence}": Utterance("r", str(speaker), words=(f"w{sentence}", "the"))
        for speaker in range(speakers)
        for sentence in range(sentences)
    }
    words = {word for one in utterances.values() for word in one.words}
    return DataDirectory({"r": "r.wav"}, utterances, dict.fromkeys(words, [("a",)]))


@pytest.mark.parametrize(("speakers", "apart"), [(3, "words"), (30, "speaker")])
def test_held_out_speech_is_new_to_the_rest(speakers, apart):
    data = directory(speakers, 20)
    rest, held = hold_out(data)
    assert rest.utterances | held.utterances == data.utterances
    assert len(held.utterances) == len(data.utterances) // 10
    ours, theirs = (
        {getattr(one, apart) for one in part.utterances.values()} for part in (rest, held)
    )
    assert not ours & theirs
    assert set(rest.lexicon) == {word for one in rest.utterances.values() for word in one.words}
    with pytest.raises(HsmError, match="two different transcripts"):
        hold_out(directory(3, 1))


def test_dividing_keeps_speakers_apart():
    parts = divide(directory(8, 5), 4)
    assert [{one.speaker for one in part.utterances.values()} for part in parts] == [
        set(pair) for pair in ("01", "23", "45", "67")
    ]
