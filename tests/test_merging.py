"""Merging of units, and learned durations."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats as distributions
from scipy.stats import entropy
from sklearn.metrics import mutual_info_score

from hsm.acoustic import RETIRED, Topology
from hsm.grouping import group_heads
from hsm.inference.decode import decode
from hsm.inference.graphs import phone_loop
from hsm.model import Decoding
from hsm.update import merging, transitions
from hsm.update.base import Step
from hsm.update.gaussians import Moments
from hsm.update.merging import split_stats
from tests.builders import random_features, random_model, stats_of
from tests.test_updates import assert_rising, speak, start_hmm, train


def moments_of(groups):
    return Moments(
        *(np.array([f(one) for one in groups], float) for f in (len, sum, lambda x: sum(x**2)))
    )


def targets_of(centres, threshold, frames=400, fewest=1):
    random = np.random.default_rng(0)
    groups = [centre + random.normal(size=(frames, 2)) for centre in centres]
    topology = Topology.with_silence(list(map(str, range(len(groups) - 1))), (1, 1), (1, 1))
    return merging.merge_targets(topology, moments_of(groups), threshold, fewest).tolist(), groups


@pytest.mark.parametrize("frames", [200, 20_000])
def test_alike_units_merge_whatever_the_amount_of_speech(frames):
    centres = [(-30, 0), (0, 0), (9, 0), (0.5, 0), (0, 9), (-28, 1)]
    assert targets_of(centres, 0.5, frames)[0] == [0, 1, 2, 1, 4, 0]


def test_the_threshold_is_likelihood_lost_for_entropy_saved():
    centres = [(-50, 0), (0, 0), (2.5, 1)]
    _, (_, left, right) = targets_of(centres, 0)

    def fit(frames):
        return distributions.norm.logpdf(frames, frames.mean(0), frames.std(0)).sum()

    ratio = (fit(left) + fit(right) - fit(np.vstack([left, right]))) / (800 * np.log(2))
    assert targets_of(centres, 0.99 * ratio)[0] == [0, 1, 2]
    assert targets_of(centres, 1.01 * ratio)[0] == [0, 1, 1]


def start(features, **options):
    return start_hmm(features, 20, acoustic_scale=1, seed=0, **options)


def test_merging_moves_statistics_and_loses_none():
    features, _ = speak("t", 0)
    model = start(features)
    stats, targets = stats_of(model, features), np.arange(21)
    targets[[5, 9]] = 2
    merged = merging.merged_stats(model.topology, stats, targets)
    before, after = (model.topology.sum_by_unit(one.first_order) for one in (stats, merged))
    np.testing.assert_allclose(after[2], before[[2, 5, 9]].sum(0))
    np.testing.assert_allclose(after.sum(0), before.sum(0))
    assert not after[[5, 9]].any() and before[[5, 9]].all()


@pytest.mark.parametrize("wanted", [2, 4])
def test_the_number_of_units_asked_for(wanted):
    features, _ = speak("t", 0)
    model, _ = train(start(features, merging=merging.Merging([2, 3, 4], 0, wanted)), 5, features)
    assert (model.acoustic.log_unit_weights[1:] > RETIRED).sum() == wanted


def test_learned_durations_keep_the_elbo_rising_and_fit_the_stays():
    features, _ = speak("t", 0)
    model, elbos = train(start(features, learns_durations=True), 12, features)
    assert_rising(elbos)
    stats = stats_of(model, features)
    frames = model.topology.sum_by_state(stats.occupancy)
    leave = np.exp(model.updated(stats, Step()).acoustic.log_transitions[:, 1])
    common = frames > 100
    assert common.sum() > 2
    np.testing.assert_allclose(
        leave[common], stats.state_visits[common] / frames[common], atol=0.06
    )


def test_the_divergence_of_durations():
    posterior, prior = distributions.beta(40, 3), distributions.beta(7.5, 2.5)
    expected = posterior.expect(lambda x: posterior.logpdf(x) - prior.logpdf(x))
    assert transitions.divergence(np.array([[40.0, 3]])) == pytest.approx(expected, rel=1e-5)


def test_the_units_grouped_are_those_that_cost_the_least_information():
    random = np.random.default_rng(0)
    frames = 1000 * random.dirichlet(np.full(20, 0.1), 14) * random.uniform(1, 2, (14, 1))
    frames[5], frames[9], frames[3] = frames[2] / 3 + 1, frames[0] * 2, 0
    expected = np.arange(14)
    expected[[5, 9]] = 2, 0
    assert group_heads(frames, 0.1).tolist() == expected.tolist()

    def information_and_entropy(counts):
        return mutual_info_score(None, None, contingency=1e3 * counts), entropy(counts.sum(axis=1))

    joined = np.delete(frames + np.eye(14)[:, [2]] * frames[5], 5, axis=0)
    lost, saved = np.subtract(information_and_entropy(frames), information_and_entropy(joined))
    assert [group_heads(frames, lost / saved * near)[5] for near in (0.98, 1.02)] == [5, 2]


def test_variants_are_written_as_their_group():
    model = random_model(unit_states=(1, 1, 1, 1))
    features = random_features(lengths=(300,))["utt0"]
    grouped = replace(model, decoding=Decoding(variants={"c": "a"}))
    before, after = (decode(one, phone_loop(one.acoustic), features) for one in (model, grouped))
    labels = [np.repeat(one.units.labels, np.diff(one.units.edges)) for one in (before, after)]
    assert "c" in labels[0] and [one.replace("c", "a") for one in labels[0]] == list(labels[1])
    np.testing.assert_allclose(
        after.posteriors, before.posteriors @ np.eye(3)[[0, 1, 2, 1]], atol=1e-6
    )


def test_splitting_fills_empty_units_and_keeps_the_totals():
    topology = Topology.with_silence(["a", "b", "c"], (2, 2), (1, 1))
    random = np.random.default_rng(0)
    counts = np.r_[50.0, random.uniform(200, 300, 4), np.zeros(8)]
    means = random.standard_normal((13, 3))
    sums = counts[:, None] * means, counts[:, None] * (means**2 + 1)
    visits = np.array([5.0, 40, 40, 0, 0, 0, 0])
    whole = replace(
        stats_of(random_model(), random_features()), occupancy=counts, state_visits=visits
    )
    whole = replace(whole, first_order=sums[0], second_order=sums[1])
    parts = split_stats(topology, whole, 3)
    assert (topology.sum_by_unit(parts.occupancy) > 0).all()
    for name in ("occupancy", "first_order", "state_visits"):
        np.testing.assert_allclose(getattr(parts, name).sum(0), getattr(whole, name).sum(0))
    centres = parts.first_order / parts.occupancy[:, None]
    np.testing.assert_allclose((parts.second_order / parts.occupancy[:, None] - centres**2), 1)
    assert abs(centres[1:5] - centres[5:9]).min() > 0
