"""Languages drawn from the model itself: training finds their α, and the hierarchy then helps."""

from dataclasses import replace

import numpy as np
import pytest

from hsm.inference.graphs import TranscriptCompiler
from hsm.model import Model
from hsm.update.base import Step
from hsm.update.gaussians import Standardiser
from hsm.update.mixtures import Mixtures
from hsm.update.monophones import flat_start
from hsm.update.source_prior import initial_prior
from hsm.update.target_subspace import initial_units
from tests.builders import stats_of

SOURCES, TARGETS, PHONES, STATES, DIMENSION, EMBEDDING, ALPHA = 12, 4, 12, 2, 8, 3, 2


class Language:
    def __init__(self, name, bases, random):
        self.alpha, self.random = random.standard_normal(ALPHA), random
        self.phones = [f"{name}/{number}" for number in range(PHONES)]
        embeddings = np.insert(random.standard_normal((PHONES, EMBEDDING)), 0, 1, axis=1)
        rows = embeddings @ np.tensordot([1, *self.alpha], bases, 1).T
        self.means, log_precisions = rows.reshape(PHONES, 2, STATES, DIMENSION).swapaxes(0, 1)
        self.variances = np.exp(-log_precisions)

    def speak(self, utterances):
        """Each has every phone once; its key is its transcript."""
        speech = {}
        for _ in range(utterances):
            order, lengths = (
                self.random.permutation(PHONES),
                self.random.integers(2, 7, PHONES * STATES),
            )
            mean, variance = (
                one[order].reshape(-1, DIMENSION).repeat(lengths, axis=0)
                for one in (self.means, self.variances)
            )
            key = " ".join(self.phones[one] for one in order)
            speech[key] = self.random.normal(mean, np.sqrt(variance)).astype(np.float32)
        return speech


def transcribed_stats(model, speech):
    graphs = TranscriptCompiler(model.acoustic, {one: [(one,)] for one in model.topology.units})
    return stats_of(model, speech, lambda key: graphs.compile(key.split()))


def trained(model, speech, iterations, steps):
    for _ in range(iterations):
        model = model.updated(transcribed_stats(model, speech), Step(steps))
    return model


def rough_monophones(languages, random):
    """Far enough from the truth that the prior's training has to find it."""
    standardiser = Standardiser(np.zeros(DIMENSION), np.ones(DIMENSION))
    phones = [phone for one in languages for phone in one.phones]
    acoustic, flat = flat_start(phones, standardiser, states=STATES, silence_states=1)
    means = np.vstack(
        [np.full(DIMENSION, 9), *(one.means.reshape(-1, DIMENSION) for one in languages)]
    )
    means += 0.5 * random.standard_normal(means.shape)
    rough = replace(flat, mixtures=Mixtures(means, np.ones(means.shape), np.ones(len(means))))
    return Model(replace(acoustic, natural_parameters=rough.rows(acoustic.topology)), rough)


@pytest.mark.parametrize("hierarchy", ["full", "origin"])
def test_alpha_is_recovered_and_the_hierarchy_beats_a_fixed_subspace(hierarchy):
    random = np.random.default_rng(0)
    bases = random.standard_normal((ALPHA + 1, 2 * STATES * DIMENSION, EMBEDDING + 1))
    bases[:, STATES * DIMENSION :] *= 0.1
    bases[1:, :, 0] *= 0.7
    bases[1:, :, 1:] *= 0.25 * (hierarchy == "full")
    languages = [Language(number, bases, random) for number in range(SOURCES + TARGETS)]
    sources, targets = languages[:SOURCES], languages[SOURCES:]
    speech = {key: frames for one in sources for key, frames in one.speak(8).items()}
    little, new = ([one.speak(count) for one in targets] for count in (3, 10))
    monophones = rough_monophones(sources, random)

    fits = {}
    for size in (0, ALPHA):
        shape = {"unit_dimension": EMBEDDING, "language_dimension": size, "hierarchy": hierarchy}
        start = initial_prior(
            monophones.acoustic, monophones.parameters, mapping="direct", seed=0, **shape
        )
        prior, alphas = trained(Model(*start), speech, 4, 50), []
        for language, seen, unseen in zip(targets, little, new, strict=True):
            model = Model(
                *initial_units(
                    prior.topology, prior.parameters, language.phones, acoustic_scale=1, seed=None
                )
            )
            model = model.updated(
                transcribed_stats(rough_monophones([language], random), seen), Step(50)
            )
            model = trained(model, seen, 3, 50)
            stats = transcribed_stats(model, unseen)
            fits.setdefault(size, []).append(stats.log_evidence / stats.frames)
            alphas.append(model.parameters.languages.mean[0])
    assert (np.subtract(fits[ALPHA], fits[0]) > 0.2).all()

    # α is defined only up to an affine map, which is fitted on the sources.
    found = np.insert(np.vstack([prior.parameters.languages.mean, *alphas]), 0, 1, axis=1)
    truth = np.array([one.alpha for one in languages])
    errors = found @ np.linalg.lstsq(found[:SOURCES], truth[:SOURCES])[0] - truth
    assert abs(errors).max() < 0.2
