"""Forward-backward, Viterbi and the statistics, against enumeration and a float64 oracle."""

import functools
import itertools
import operator
import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest

from hsm.acoustic import RETIRED
from hsm.data.lexicon import phones_of, read_lexicon
from hsm.errors import Unusable
from hsm.features.deltas import add_deltas
from hsm.features.framing import SAMPLE_RATE
from hsm.features.mfcc import Mfcc
from hsm.inference import trellis
from hsm.inference.edges import sharpened, spectral_change, with_decays
from hsm.inference.graphs import EDGE_SILENCE, PAUSE, TranscriptCompiler, phone_loop
from hsm.inference.trellis import Trellis
from hsm.io.audio import read_audio
from hsm.io.tables import read_table
from hsm.model import Model
from hsm.update import monophones
from hsm.update.base import Step
from hsm.update.gaussians import Standardiser
from tests import oracle
from tests.builders import random_features, random_model, split, stats_of, with_acoustic

LEXICON = {"x": [("a",), ("b", "a")], "y": [("a", "a")], "pause": [("sil",)]}


def graphs(model, lexicon, words):
    """Ours and the oracle's: of a transcript, or with None of the phone loop."""
    if words is None:
        return phone_loop(model.acoustic), oracle.loop_hmm(model)
    return (
        TranscriptCompiler(model.acoustic, lexicon).compile(words),
        oracle.transcript_hmm(model, lexicon, words, EDGE_SILENCE, PAUSE),
    )


def infer(model, network, features, best_only=False):
    """The log-evidence, and the occupancy and arrivals (T, S) of the model's states."""
    passes = Trellis(network, features, best_only=best_only)
    occupancy, arrival = np.zeros((2, len(features), len(model.acoustic.log_transitions)))
    for start, _, found in passes.blocks():
        cells = start + found.frame.astype(int), network.node_state[found.node]
        np.add.at(occupancy, cells, found.occupancy)
        np.add.at(arrival, cells, found.arrival)
    return passes.log_evidence, occupancy, arrival


def check_posteriors(model, network, features, expected):
    evidence, occupancy, arrival = infer(model, network, features)
    assert evidence == pytest.approx(expected.log_evidence, rel=1e-6, abs=1e-4)
    np.testing.assert_allclose(occupancy, expected.occupancy, rtol=0, atol=1e-4)
    np.testing.assert_allclose(arrival.sum(0), expected.visits, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("words", [None, [], ["x"], ["x", "y"], ["y", "pause", "x"]])
@pytest.mark.parametrize("seed", range(4))
def test_against_every_path(seed, words):
    model = random_model(seed)
    network, hmm = graphs(model, LEXICON, words)
    (features,) = random_features(seed, [6 if words is None else 9]).values()
    _, scores = oracle.scores(model, features)
    expected = oracle.enumerated(hmm, scores)
    check_posteriors(model, network, features, expected)
    for ours, exact in zip(oracle.forward_backward(hmm, scores), expected, strict=True):
        np.testing.assert_allclose(ours, exact, atol=1e-9)

    paths = list(oracle.all_paths(hmm, scores))
    best = max(weight for weight, _ in paths)
    weight, occupancy, arrival = infer(model, network, features, best_only=True)
    assert weight == pytest.approx(best, abs=1e-4)
    assert oracle.best_weight(hmm, scores) == pytest.approx(best)
    steps = list(zip(occupancy.argmax(1), arrival.sum(1) > 0, strict=True))
    assert steps in [path for weight, path in paths if weight > best - 1e-5]


@pytest.mark.parametrize("words", [None, [], ["x", "y"]])
def test_the_shortest_utterance_passes_and_a_shorter_one_is_unusable(words):
    model = random_model()
    network, hmm = graphs(model, LEXICON, words)
    (features,) = random_features(0, [network.shortest]).values()
    _, scores = oracle.scores(model, features)
    check_posteriors(model, network, features, oracle.enumerated(hmm, scores))
    assert len(features) == 1 or not list(oracle.all_paths(hmm, scores[1:]))
    with pytest.raises(Unusable, match="needs at least"):
        Trellis(network, features[1:])


def test_a_retired_unit_is_never_entered():
    model = with_acoustic(random_model(), log_unit_weights=np.array([-1, RETIRED, -0.5]))
    network, hmm = graphs(model, None, None)
    features = random_features()["utt0"]
    expected = oracle.forward_backward(hmm, oracle.scores(model, features)[1])
    assert not expected.occupancy[:, 2].any()
    check_posteriors(model, network, features, expected)


@pytest.fixture(scope="module")
def russian(corpora):
    """Monophones trained on three minutes of real speech, whose words have alternatives."""
    folder = corpora / "sources/russian"
    lexicon = read_lexicon(folder / "lexicon.txt")
    words = {key: row.fields for key, row in list(read_table(folder / "text").items())[:24]}
    features = {}
    for key in words:
        cepstra = Mfcc()(read_audio(str(folder / f"audio/{key}.opus"), SAMPLE_RATE))
        features[key] = add_deltas((cepstra - cepstra.mean(0)) / cepstra.std(0))
    standardiser = Standardiser.of_frames(np.concatenate(list(features.values())))
    model = Model(
        *monophones.flat_start(phones_of(lexicon), standardiser, states=3, silence_states=5)
    )
    for iteration in range(8):
        if iteration == 5:
            model = split(model, np.where(model.topology.state_unit, 3, 7))
        compiler = TranscriptCompiler(model.acoustic, lexicon)
        networks = {key: compiler.compile(spoken) for key, spoken in words.items()}
        model = model.updated(stats_of(model, features, networks.get), Step())
    assert any(len(lexicon[word]) > 1 for spoken in words.values() for word in spoken)
    return SimpleNamespace(
        model=model, lexicon=lexicon, words=list(words.values()), features=list(features.values())
    )


def with_outliers(features):
    """Clicks, a frame of zeros and a run of frames that no Gaussian is near."""
    features = features.copy()
    features[[0, 100, -1]] *= 30
    features[150] = 0
    features[200:203] += 8
    features[250, 5] = 1e3
    return features


REAL_CASES = {
    "loop": lambda x, w: (x[0], None),
    "loop with outliers": lambda x, w: (with_outliers(x[1]), None),
    "transcript": lambda x, w: (x[2], w[2]),
    "transcript with outliers": lambda x, w: (with_outliers(x[1]), w[1]),
    "another utterance's transcript": lambda x, w: (x[0], w[1]),
    "far too few words": lambda x, w: (x[0], w[0][:1]),
    "barely enough frames": lambda x, w: (x[0][:330], w[0][:15]),
    "long transcript": lambda x, w: (np.concatenate(x[:5]), sum(w[:5], [])),
}


@pytest.mark.parametrize("case", REAL_CASES)
def test_real_speech_against_the_oracle(russian, case, monkeypatch):
    model = russian.model
    features, words = REAL_CASES[case](russian.features, russian.words)
    network, hmm = graphs(model, russian.lexicon, words)
    gaussian_scores, scores = oracle.scores(model, features)
    expected = oracle.forward_backward(hmm, scores)

    state = np.repeat(np.arange(scores.shape[1]), model.topology.state_gaussians)
    shares = expected.occupancy[:, state] * np.exp(gaussian_scores - scores[:, state])
    best_weight, best_paths = oracle.best_weight(hmm, scores), []
    for block_bytes in (trellis.BLOCK_BYTES, 1):
        monkeypatch.setattr(trellis, "BLOCK_BYTES", block_bytes)
        check_posteriors(model, network, features, expected)

        stats = stats_of(model, {"key": features}, lambda _: network)
        x = features.astype(np.float64)
        for ours, values in zip(
            (stats.occupancy[:, None], stats.first_order, stats.second_order),
            (x[:, :1] ** 0, x, x**2),
            strict=True,
        ):
            dropped = 1e-3 + 2e-5 * abs(values).max(0)  # posteriors under 1e-5 are left out
            assert (abs(ours - shares.T @ values) < dropped + 1e-3 * shares.T @ abs(values)).all()
        np.testing.assert_allclose(stats.state_visits, expected.visits, rtol=1e-4, atol=1e-4)
        assert stats.log_evidence == pytest.approx(expected.log_evidence, rel=1e-6, abs=2e-3)

        weight, occupancy, _ = infer(model, network, features, best_only=True)
        assert weight == pytest.approx(best_weight, rel=1e-6, abs=1e-3)
        best_paths.append(occupancy.argmax(1))
        # Held to the states of our path, the oracle loses nothing.
        held = np.where(occupancy == 1, scores, -np.inf)
        assert oracle.best_weight(hmm, held) == pytest.approx(best_weight, abs=1e-3)
    assert len(list(Trellis(network, features).blocks())) > 10
    np.testing.assert_array_equal(*best_paths)


def test_stats_are_identical_however_utterances_are_split():
    model, features = random_model(), random_features(1, range(50, 500, 30))
    whole = stats_of(model, features)
    for seed, jobs in itertools.product(range(3), (2, 5, len(features))):
        shares = np.array_split(np.random.default_rng(seed).permutation(list(features)), jobs)
        parts = (stats_of(model, {key: features[key] for key in share}) for share in shares)
        total = functools.reduce(operator.add, parts)
        for name in ("occupancy", "first_order", "second_order", "state_visits", "log_evidence"):
            np.testing.assert_array_equal(getattr(total, name), getattr(whole, name))
        assert total.frames == whole.frames == pytest.approx(whole.occupancy.sum(), rel=1e-4)


def test_a_long_transcript_keeps_few_rows_of_alpha(monkeypatch):
    monkeypatch.setattr(trellis, "BLOCK_BYTES", 1)
    network = TranscriptCompiler(random_model().acoustic, LEXICON).compile(["x", "y"] * 100)
    (features,) = random_features(0, [10_000]).values()
    Trellis(network, features[:400])  # loads the kernels
    tracemalloc.start()
    Trellis(network, features)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.05 * len(features) * len(network.node_state) * 8


def test_a_transcript_past_the_limit_is_refused_at_once():
    network = TranscriptCompiler(random_model().acoustic, LEXICON).compile(["x"] * 5000)
    with pytest.raises(Unusable, match="cut it with a segments file"):
        Trellis(network, np.zeros((360_000, 3), np.float32))


def test_sounds_keep_their_decay():
    edges, silent = np.array([0, 5, 10, 30, 35, 39, 45]), np.array([0, 0, 1, 0, 1, 0], bool)
    slope = np.zeros(45)
    slope[5:8] = slope[9:13] = slope[35:39] = -1
    slope[30] = 1
    # One frame before a unit; until the fall ends; not on a rise; never over half of a segment.
    assert with_decays(edges, silent, slope, (1, 4)).tolist() == [0, 6, 13, 30, 37, 39, 45]
    assert with_decays(edges[[0, -1]], silent[:1], slope, (1, 4)).tolist() == [0, 45]


def test_edges_move_to_a_near_change_and_no_segment_vanishes():
    cepstra = np.repeat(np.random.default_rng(0).standard_normal((4, 13)), [20, 15, 25, 20], axis=0)
    change = spectral_change(add_deltas(cepstra), 13)
    assert sharpened(np.array([0, 19, 36, 48, 80]), change).tolist() == [0, 20, 35, 48, 80]
    crowded = sharpened(np.array([0, 18, 19, 21, 22, 80]), change)
    assert (np.diff(crowded) > 0).all() and 20 in crowded
