"""Normalisation, the network in numpy against torch, its training and its adaptation."""

import numpy as np
import pytest
import torch

from hsm.acoustic import Topology
from hsm.classifier import perceptron, train
from hsm.classifier.adapt import adapted
from hsm.classifier.examples import Examples
from hsm.descent import Descent
from hsm.features.mfcc import Mfcc
from hsm.features.normalise import by_speaker
from hsm.frontends.table import with_network

TOPOLOGY = Topology.with_silence(["p/a", "p/i", "q/aː", "q/u"], (1, 1), (1, 1))
BINS = 24


def utterances_of(offsets, frames, seed=0):
    """Loud frames that vary slowly, as words do, about each offset."""
    random = np.random.default_rng(seed)
    return {
        f"utt{index:03}": offset
        + np.repeat(random.normal(size=(frames // 8, 4)), 8, axis=0) * [0, 1, 1, 1]
        for index, offset in enumerate(offsets)
    }


def centres_of(features, speakers):
    normalisers = by_speaker(features.items(), speakers)
    return np.array([normalisers[key].centre for key in features])


@pytest.mark.parametrize("labelled", [True, False])
def test_normalisation_removes_occasions_and_keeps_words(labelled):
    occasions = np.random.default_rng(1).normal(size=(200, 4)) * [0, 3, 3, 0]
    features = utterances_of(occasions, 160)
    centres = centres_of(features, {key: "one" if labelled else key for key in features})
    own_means = np.array([one.mean(0) for one in features.values()])
    assert (centres - occasions)[:, 1:3].std() < 0.25
    assert centres[:, 3].std() < own_means[:, 3].std() / 4


def test_normalisation_ignores_silence_and_order():
    speech = utterances_of(np.tile([50.0, 1, 2, 3], (6, 1)), 160)
    speakers = {key: key[-1] > "2" for key in speech}
    little, much = (
        {key: np.vstack([one, np.zeros((quiet, 4))]) for key, one in speech.items()}
        for quiet in (20, 600)
    )
    expected = centres_of(little, speakers)
    np.testing.assert_allclose(centres_of(much, speakers), expected)
    backwards = dict(reversed(little.items()))
    np.testing.assert_array_equal(centres_of(backwards, speakers)[::-1], expected)


def spoken(seed, count):
    """Cepstra of vowels that are each a bump in the spectrum, and their states."""
    random = np.random.default_rng(seed)
    bumps = 4 * np.exp(-((np.arange(BINS) - np.array([[-50], [11], [19], [11], [3]])) ** 2) / 8)
    for index in range(count):
        states = np.repeat(random.choice([[0, 1, 2], [0, 3, 4]][index % 2], 20), 15)
        spectra = bumps[states] + random.normal(size=(len(states), BINS))
        yield spectra @ Mfcc(BINS, BINS).cosines, states


def separation(network, seed=9):
    """The variance of the first two outputs over their variance within a sound."""
    cepstra, states = map(np.concatenate, zip(*spoken(seed, 6), strict=True))
    outputs = network(cepstra)[:, :2]
    within = sum(outputs[states == one].var(0).sum() * (states == one).mean() for one in range(5))
    return outputs.var(0).sum() / within


@pytest.fixture(scope="module")
def examples():
    return Examples.collect(TOPOLOGY, spoken(0, 40))


def trained(examples, folder):
    return train.train_front_end(examples, epochs=3, seed=0, device="cpu", checkpoint=folder / "c")


@pytest.fixture(scope="module")
def network(examples, tmp_path_factory):
    return trained(examples, tmp_path_factory.mktemp("network"))


def test_languages_share_the_class_of_a_symbol(examples):
    class_of = dict(zip(examples.states.tolist(), examples.classes.tolist(), strict=True))
    assert class_of[1] == class_of[3] and len(set(class_of.values())) == 4


def test_the_network_tells_unseen_sounds_apart(network):
    assert separation(network) > 2 * separation(lambda cepstra: cepstra)


def test_numpy_computes_what_torch_does(network):
    cepstra = np.random.default_rng(0).normal(size=(2500, BINS))
    projected = np.pad(cepstra @ network.tensors["projection"], ((20, 20), (0, 0)), "edge")
    spliced = np.hstack([projected[20 + shift :][:2500] for shift in network.tensors["offsets"]])
    expected = perceptron.imported(network.layers)(torch.tensor(spliced).float())
    np.testing.assert_allclose(network(cepstra), expected.detach(), atol=1e-3)


def test_interrupted_training_resumes_to_the_same_network(examples, network, tmp_path, monkeypatch):
    spans, whole_epoch = [], Descent.run

    def interrupted(*arguments):
        spans.append(arguments[-1])
        if len(spans) == 2:
            raise KeyboardInterrupt
        return whole_epoch(*arguments)

    monkeypatch.setattr(Descent, "run", interrupted)
    with pytest.raises(KeyboardInterrupt):
        trained(examples, tmp_path)
    assert trained(examples, tmp_path).digest == network.digest
    assert len(spans) == 4


def test_adaptation_tightens_the_states_within_the_same_space(examples, network):
    new = adapted(network, examples, draws=30_000, seed=0, device="cpu")
    assert with_network(None, new).settings != with_network(None, network).settings
    assert separation(new) > 1.1 * separation(network)
    cepstra = np.vstack([one for one, _ in spoken(0, 10)])
    np.testing.assert_allclose(new(cepstra).std(0), network(cepstra).std(0), rtol=0.2)
    assert np.corrcoef(new(cepstra)[:, 0], network(cepstra)[:, 0])[0, 1] > 0.9
