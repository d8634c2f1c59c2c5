"""The updates: closed forms against sampling, KL terms against other code, and a rising ELBO."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import stats as distributions

from hsm.acoustic import Topology, unit_names
from hsm.inference.graphs import TranscriptCompiler
from hsm.io.tensors import load_tensors, save_tensors
from hsm.model import Model
from hsm.update import monophones
from hsm.update.base import Step
from hsm.update.conjugate import ConjugateMixtures
from hsm.update.dirichlet_process import Sticks
from hsm.update.embedded import Factor
from hsm.update.gaussians import Moments, Standardiser
from hsm.update.hmm import initial_hmm
from hsm.update.source_prior import initial_prior
from hsm.update.subspace import Normal, Posterior, Subspace, expected_log_likelihood
from hsm.update.target_subspace import initial_units
from tests.builders import split, stats_of

DRAWS = 40_000
STATES, GAUSSIANS, DIMENSION, EMBEDDING = 2, 3, 2, 30
BLOCK = STATES * GAUSSIANS * DIMENSION


def assert_mean(draws, expected, slack=0.0):
    """Within five standard errors of the draws' mean."""
    error = 5 * draws.std(0) / np.sqrt(len(draws)) + slack
    assert (abs(draws.mean(0) - np.asarray(expected)) <= error).all()


def random_posterior(random, languages, variance):
    """Three units: two of one language and one of another."""

    def normal(spread, variance, *shape):
        moments = random.normal(0, spread, shape), variance * random.uniform(0.5, 1.5, shape)
        return Normal(*map(torch.tensor, moments))

    rows = 2 * BLOCK + STATES * (GAUSSIANS - 1)
    return Posterior(
        normal(0.08, variance / 100, languages + 1, rows, EMBEDDING + 1),
        normal(0.7, variance, 2, languages),
        normal(1, variance, 3, EMBEDDING),
    )


def draw_supervectors(random, posterior, count):
    """(count, U, P) by the definition: s = sum_k [1, alpha]_k M_k [1, e]."""
    bases, alpha, units = (
        random.normal(one.mean, one.variance.sqrt(), (count, *one.mean.shape)) for one in posterior
    )
    alpha, units = (np.insert(one, 0, 1, axis=-1) for one in (alpha[:, [0, 0, 1]], units))
    return np.einsum("nuk,nkpu->nup", alpha, bases @ units.transpose(0, 2, 1)[:, None])


@pytest.mark.parametrize("languages", [0, 2])
def test_supervector_moments_are_exact_even_when_loose(languages):
    random = np.random.default_rng(0)
    posterior = random_posterior(random, languages, variance=0.7)
    draws = draw_supervectors(random, posterior, 6000)
    subspace = Subspace(STATES, GAUSSIANS, DIMENSION, (2, 1), natural=False)
    ours, centred = subspace.supervectors(posterior), draws - draws.mean(0)
    assert_mean(draws, ours.mean)
    assert_mean(centred**2, ours.variance)
    assert_mean(centred[..., :BLOCK] * centred[..., BLOCK : 2 * BLOCK], ours.covariance)

    generator = torch.Generator().manual_seed(0)
    sampled = np.array([subspace.sample(posterior, generator).mean.numpy() for _ in range(1500)])
    assert_mean(sampled, ours.mean)
    assert_mean((sampled - ours.mean.numpy()) ** 2, ours.variance)


@pytest.mark.parametrize("natural", [False, True])
@pytest.mark.parametrize("languages", [0, 2])
def test_the_closed_form_agrees_with_sampling(natural, languages):
    random = np.random.default_rng(1)
    posterior = random_posterior(random, languages, variance=0.1)
    draws = draw_supervectors(random, posterior, 6000)
    shape = (len(draws), 3, STATES, GAUSSIANS, -1)
    first, second = (draws[..., i * BLOCK : (i + 1) * BLOCK].reshape(shape) for i in (0, 1))
    variance = np.exp(second if natural else -second)
    mean = first * variance if natural else first
    logits = draws[..., 2 * BLOCK :].reshape(*shape[:3], GAUSSIANS - 1)
    weights = np.exp(np.insert(logits, GAUSSIANS - 1, 0, axis=-1))
    log_weight = np.log(weights / weights.sum(-1, keepdims=True))

    subspace = Subspace(STATES, GAUSSIANS, DIMENSION, (2, 1), natural)
    ours = subspace.expectations(subspace.supervectors(posterior))
    assert_mean(1 / variance, ours.precision, 0.002)
    assert_mean(mean / variance, ours.precision_mean, 0.002)
    assert_mean(
        -(np.log(variance) + mean**2 / variance).sum(-1) / 2, ours.log_density_at_zero, 0.004
    )
    gap = log_weight.mean(0) - ours.log_weight.numpy()  # ours is a lower bound
    assert gap.min() > -0.01 and 0 < gap.mean() < 0.03

    x, counts = random.normal(size=mean.shape[1:]), random.uniform(0, 3, mean.shape[1:-1])
    densities = distributions.norm.logpdf(x, mean, np.sqrt(variance)) + np.log(2 * np.pi) / 2
    totals = (counts * (0.5 * densities.sum(-1) + log_weight - gap)).sum((1, 2, 3))
    moments = Moments(*map(torch.tensor, (counts, counts[..., None] * x, counts[..., None] * x**2)))
    assert_mean(totals, expected_log_likelihood(ours, moments, 0.5), 0.02)


def test_the_divergence_of_normals():
    factor = random_posterior(np.random.default_rng(0), 1, 0.3).bases
    normal = torch.distributions.Normal
    expected = torch.distributions.kl_divergence(
        normal(factor.mean, factor.variance.sqrt()), normal(0.0, 1.0)
    )
    stored = Factor(factor.mean.numpy(), factor.variance.numpy())
    assert [float(factor.divergence()), stored.divergence()] == pytest.approx(
        [float(expected.sum())] * 2
    )


def test_conjugate_expectations_and_divergence_against_sampling():
    random = np.random.default_rng(0)
    x, shares = random.normal(1, 2, (12, 2)), random.uniform(size=(5, 12))
    moments = Moments(shares.sum(1), shares @ x, shares @ x**2)
    q = ConjugateMixtures.from_moments(moments, np.array([0, 0, 0, 1, 1]))
    gamma = distributions.gamma(q.shape, scale=1 / q.rate)
    precision = gamma.rvs((DRAWS, 5, 2), random)
    normal = distributions.norm(q.mean, (q.count * precision) ** -0.5)
    mean = normal.rvs(random_state=random)
    ratio = gamma.logpdf(precision) - distributions.gamma(1).logpdf(precision)
    ratio += normal.logpdf(mean) - distributions.norm(0, precision**-0.5).logpdf(mean)
    ratio, weights = ratio.sum((1, 2)), []
    for concentration in np.split(q.concentration, [3]):
        weights.append(random.dirichlet(concentration, DRAWS).T)
        ratio += distributions.dirichlet(concentration).logpdf(weights[-1])
        ratio -= distributions.dirichlet(np.ones_like(concentration)).logpdf(weights[-1])
    assert_mean(ratio, q.divergence())

    # Bayes' rule: posterior over prior is the likelihood, up to a constant.
    densities = distributions.norm.logpdf(x[:, None, None], mean, precision**-0.5).sum(-1)
    densities += np.log(np.vstack(weights).T)
    assert np.ptp(np.einsum("ct,tnc->n", shares, densities) - ratio) < 1e-6

    rows = Standardiser(np.array([3.0, -1]), np.array([2, 0.25])).rows(q.expectations())
    raw = x[0] * [2, 0.25] + [3, -1]
    assert_mean(densities[0] - np.log(2 * 0.25), rows @ [*raw, *raw**2, 1], 1e-4)


def test_stick_breaking_against_sampling():
    random, counts = np.random.default_rng(0), np.array([3.0, 40, 0.5, 12])
    sticks = Sticks.from_counts(counts)
    beta = distributions.beta(sticks.taken, sticks.left)
    shares = beta.rvs((DRAWS, 4), random)
    rests = np.cumprod(np.insert(1 - shares, 0, 1, axis=1), axis=1)
    assert list(sticks.order) == [1, 3, 0, 2]
    assert_mean(np.log(shares * rests[:, :-1]), sticks.log_weights()[sticks.order])

    gamma = distributions.gamma(1 + 4, scale=sticks.concentration() / 5)
    assert_mean(1 - np.log(rests[:, -1]), 5 / sticks.concentration())
    concentration = gamma.rvs(DRAWS, random)
    prior = distributions.beta(1, concentration[:, None])
    ratio = (beta.logpdf(shares) - prior.logpdf(shares)).sum(1)
    ratio += gamma.logpdf(concentration) - distributions.gamma(1).logpdf(concentration)
    assert_mean(ratio, sticks.divergence())


def speak(language, seed):
    """Features and transcripts from six phones, which glide and differ a little by language."""
    random = np.random.default_rng(seed)
    ends = np.random.default_rng(9).normal(0, 2, (6, 2, 5)) + random.normal(0, 0.3, (6, 2, 5))
    features, words = {}, {}
    for index in range(20):
        phones = random.integers(6, size=12)
        parts = [np.linspace(*ends[phone], random.integers(5, 12)) for phone in phones]
        clean = np.vstack([np.full((8, 5), -4), *parts])
        features[f"{language}/{index}"] = random.normal(clean, 0.6).astype(np.float32)
        words[f"{language}/{index}"] = [f"{language}/{phone}" for phone in phones]
    return features, words


def train(model, iterations, features, words=None, optimiser=None):
    """The last model, and the ELBO of each."""
    lexicon, elbos = {unit: [(unit,)] for unit in model.topology.units}, []
    for _ in range(iterations):
        compiler = TranscriptCompiler(model.acoustic, lexicon)
        networks = words and {key: compiler.compile(one) for key, one in words.items()}.get
        stats = stats_of(model, features, networks)
        elbos.append(stats.log_evidence - model.parameters.divergence())
        model = model.updated(stats, optimiser or Step(steps=5, samples=0))
    return model, np.array(elbos)


def assert_rising(elbos):
    assert np.diff(elbos).min() > -0.05, elbos  # float32 rounding over 2,000 frames
    assert elbos[-1] > elbos[0] + 100


@pytest.fixture(scope="module")
def sources():
    (features, words), (more_features, more_words) = speak("p", 1), speak("q", 2)
    features, words = features | more_features, words | more_words
    standardiser = Standardiser.of_frames(np.vstack(list(features.values())))
    phones = sorted({phone for spoken in words.values() for phone in spoken})
    flat = Model(*monophones.flat_start(phones, standardiser, states=2, silence_states=2))
    model, elbos = train(flat, 6, features, words)
    assert_rising(elbos)
    return (
        train(split(model, np.where(model.topology.state_unit, 2, 3)), 2, features, words)[0],
        features,
        words,
    )


def start_hmm(features, units, **options):
    topology = Topology.with_silence(unit_names(units), (3, 2), (2, 3))
    frames = np.vstack(list(features.values()))
    return Model(*initial_hmm(frames, topology, frames[:, 0], **options))


@pytest.mark.parametrize("acoustic_scale", [1, 0.4])
@pytest.mark.parametrize("seed", range(3))
def test_the_elbo_of_the_hmm_never_falls(seed, acoustic_scale):
    features, _ = speak("t", seed)
    model = start_hmm(features, 15, acoustic_scale=acoustic_scale, seed=seed)
    assert_rising(train(model, 25, features)[1])


def start_prior(sources, languages, mapping):
    return Model(
        *initial_prior(
            sources[0].acoustic,
            sources[0].parameters,
            unit_dimension=6,
            language_dimension=languages,
            mapping=mapping,
            seed=0,
        )
    )


def start_units(prior, names, **options):
    return Model(*initial_units(prior.topology, prior.parameters, names, **options))


@pytest.mark.parametrize("mapping", ["direct", "natural"])
@pytest.mark.parametrize("languages", [0, 2])
def test_the_elbo_of_subspace_models_never_falls(sources, languages, mapping):
    prior, elbos = train(start_prior(sources, languages, mapping), 4, *sources[1:])
    assert_rising(elbos)
    start = start_units(prior, list("abcdefghij"), acoustic_scale=0.7, seed=0)
    model, elbos = train(start, 8, speak("t", 3)[0])
    assert_rising(elbos)
    np.testing.assert_equal(vars(model.parameters.bases), vars(prior.parameters.bases))


def test_a_states_own_embeddings_give_its_mixture_and_no_other(sources):
    prior = start_prior(sources, 2, "direct")
    shared = start_units(prior, list("abc"), acoustic_scale=1, seed=0)
    own = Model(*shared.parameters.with_state_embeddings(shared.acoustic, 2))
    states, old, new = shared.topology.unit_states[-1], shared.topology, own.topology
    silence, gaussians = old.unit_states[0], old.state_gaussians[-1]
    for index, embedding in enumerate(own.parameters.units.mean):
        means = np.tile(embedding, (3, 1))
        whole = replace(shared.parameters, units=Factor.tight(means)).rows(old)
        state = silence + index // 2
        expected = whole[old.first_gaussian[state] :][:gaussians].copy()
        expected[:, -1] -= np.log(2)
        found = own.acoustic.natural_parameters[new.first_gaussian[state] + index % 2 * gaussians :]
        np.testing.assert_allclose(found[:gaussians], expected, rtol=1e-4, atol=1e-4)
    assert index + 1 == 3 * states * 2
    assert_rising(train(own, 4, speak("t", 3)[0])[1])


def test_the_sampled_update_raises_the_elbo(sources):
    prior, features = start_prior(sources, 2, "natural"), speak("t", 3)[0]
    start = start_units(prior, list("abcdefghij"), acoustic_scale=1, seed=0)
    # Silence and the weights are updated too, so compare with embeddings that hardly move.
    sampled = Step(steps=60, samples=2, learning_rate=2e-2)
    moved, still = (
        train(start, 2, features, optimiser=one)[1]
        for one in (sampled, replace(sampled, steps=1, learning_rate=1e-9))
    )
    assert moved[1] > still[1] + 100


@pytest.mark.parametrize(
    "lost", ["standardiser/centre", "conjugate/rate", "bases/mean", "units/variance"]
)
def test_a_model_without_part_of_its_posterior_is_refused(sources, lost, tmp_path, refusal):
    start_prior(sources, 2, "direct").save(path := tmp_path / "prior.mdl")
    header, tensors, *_ = load_tensors(path, "model")
    del tensors[f"parameters/{lost}"]
    for wrong in ({}, {f"parameters/{lost}": np.ones(2)}):
        save_tensors(path, "model", header, tensors | wrong)
        assert "are damaged" in refusal("init-units", "--prior", path, "ark:-", tmp_path / "0.mdl")
