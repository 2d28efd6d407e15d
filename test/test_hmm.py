import itertools

import numpy as np
import pytest
from scipy.special import logsumexp

from mixture_nodes.errors import InputError
from mixture_nodes.models import (
    ForwardFilter,
    Gaussians,
    Hmm,
    SemiMarkov,
    SemiMarkovFilter,
    baum_welch,
    count_hmm,
)
from mixture_nodes.models.arrays import log

LEFT_TO_RIGHT = Hmm(
    [1, 0, 0],
    [[0.9, 0.1, 0], [0, 0.9, 0.1], [0, 0, 1]],
    Gaussians([[0], [5], [10]], np.ones((3, 1, 1))),
)


def random_hmm(rng, n=3, d=2):
    emissions = Gaussians(rng.normal(0, 2, (n, d)), [np.eye(d) * rng.uniform(0.5, 2)] * n)
    return Hmm(rng.dirichlet(np.ones(n)), rng.dirichlet(np.ones(n), n), emissions)


def enumerate_paths(log_prior, log_likelihoods):
    """The last row's marginals, all marginals, the best path and the log-likelihood."""
    n_rows, n = log_likelihoods.shape
    paths = np.array(list(itertools.product(range(n), repeat=n_rows)))
    joint = np.array([log_prior(p) + log_likelihoods[range(n_rows), p].sum() for p in paths])
    chances = np.exp(joint - logsumexp(joint))
    marginals = np.array([np.bincount(column, chances, n) for column in paths.T])
    return marginals, paths[joint.argmax()], logsumexp(joint)


def check_against_enumeration(model, rows):
    def log_prior(path):
        return log(model.start)[path[0]] + log(model.transitions)[path[:-1], path[1:]].sum()

    log_likelihoods = model.emissions.log_densities(rows)
    marginals, best, total = enumerate_paths(log_prior, log_likelihoods)
    smoothed = model.smooth(rows)
    np.testing.assert_allclose(smoothed.smoothed_probs, marginals, atol=1e-8)
    assert smoothed.log_likelihood == pytest.approx(total, abs=1e-8)
    assert list(model.viterbi(rows)) == list(best)
    tracker, evidence = ForwardFilter(model), 0
    for t, (row, in_batch) in enumerate(zip(rows, model.filter(rows).state_probs)):
        marginals, _, total = enumerate_paths(log_prior, log_likelihoods[: t + 1])
        step = tracker.step(row)
        evidence += step.log_evidence
        np.testing.assert_allclose([step.state_probs, in_batch], [marginals[-1]] * 2, atol=1e-8)
        assert evidence == pytest.approx(total, abs=1e-8)


@pytest.mark.parametrize('seed', range(4))
def test_inference_matches_enumeration_with_missing_readings(seed):
    rng = np.random.default_rng(seed)
    model = random_hmm(rng)
    rows = model.sample(6, rng)[0]
    rows[2], rows[4, 0] = np.nan, np.nan
    check_against_enumeration(model, rows)


@pytest.mark.parametrize('wild', [40, 1000, -1000])
@pytest.mark.parametrize('others', [[0, 0, 0, 5], [0, -300, -900, 5], [10, 10, 5, 0]])
def test_a_wild_reading_gives_the_right_answer_left_to_right(wild, others):
    check_against_enumeration(LEFT_TO_RIGHT, np.insert(np.array(others, float), 2, wild)[:, None])


def test_the_filter_recovers_from_a_wild_reading():
    rows = np.r_[np.zeros(5), 200, np.zeros(100)]
    assert LEFT_TO_RIGHT.filter(rows).state_probs[-1, 0] > 0.99


@pytest.mark.extras
def test_baum_welch_and_inference_match_hmmlearn():
    from hmmlearn.hmm import GaussianHMM

    rng = np.random.default_rng(1)
    truth, guess = random_hmm(rng), random_hmm(rng)
    recordings = [truth.sample(n, rng)[0] for n in (200, 90, 310)]
    peer = GaussianHMM(3, 'full', init_params='', n_iter=8, tol=-np.inf, covars_prior=0)
    peer.startprob_, peer.transmat_ = guess.start.copy(), guess.transitions.copy()
    peer.means_, peer.covars_ = guess.emissions.means.copy(), guess.emissions.covariances
    peer.fit(np.vstack(recordings), [len(r) for r in recordings])
    fit = baum_welch(recordings, guess, tolerance=0, max_iterations=8)
    model = fit.model
    for ours, theirs in [
        (model.start, peer.startprob_),
        (model.transitions, peer.transmat_),
        (model.emissions.means, peer.means_),
        (model.emissions.covariances, peer.covars_),
        (fit.history[:-1], peer.monitor_.history),
        (model.smooth(recordings[0]).smoothed_probs, peer.predict_proba(recordings[0])),
        (model.viterbi(recordings[0]), peer.predict(recordings[0])),
    ]:
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-8)
    assert not fit.converged


@pytest.mark.parametrize('seed', range(5))
def test_baum_welch_never_lowers_its_objective(seed):
    rng = np.random.default_rng(seed)
    recordings = [random_hmm(rng).sample(150, rng)[0] for _ in range(3)]
    recordings[0][10:20], recordings[1][:60, 0] = np.nan, 0
    fit = baum_welch(recordings, random_hmm(rng), diagonal=bool(seed % 2))
    assert np.diff(fit.history).min() > -1e-7


def test_training_keeps_zeros_ignores_a_wild_reading_and_names_idle_states():
    rng = np.random.default_rng(2)
    recordings = [np.r_[rng.normal(0, 1, 100), rng.normal(5, 1, 100)] for _ in range(3)]
    recordings[0][50] = 1000
    emissions = Gaussians([[1], [4], [500]], np.ones((3, 1, 1)))
    fit = baum_welch(recordings, Hmm([1, 0, 0], LEFT_TO_RIGHT.transitions, emissions))
    assert fit.converged
    assert (fit.model.transitions[LEFT_TO_RIGHT.transitions == 0] == 0).all()
    np.testing.assert_allclose(fit.model.emissions.means.ravel(), [0, 5, 500], atol=0.2)
    np.testing.assert_allclose(fit.model.emissions.covariances.ravel(), 1, atol=0.25)
    assert 'state 2 was never visited' in fit.notes[0]
    assert 'state 1 was never left' in fit.notes[1]


def test_counting_learns_nothing_across_recordings_or_gaps_in_the_labels():
    rows, labels = np.arange(6.0), [0, 0, 1, 1, -1, 2]
    model = count_hmm([rows, rows], [labels, labels], 3)
    np.testing.assert_array_equal(model.transitions, [[0.5, 0.5, 0], [0, 1, 0], [0, 0, 1]])
    np.testing.assert_allclose(model.emissions.means.ravel(), [0.5, 2.5, 5])
    with pytest.raises(InputError, match='state 3 has no readings'):
        count_hmm([rows], [labels], 4)


@pytest.mark.parametrize('n_ages', [1, 2, 4])
@pytest.mark.parametrize('seed', range(4))
def test_durations_match_enumeration(seed, n_ages):
    rng = np.random.default_rng(seed)
    successors = rng.random((3, 3)) * (1 - np.eye(3))
    successors /= successors.sum(axis=1, keepdims=True)
    chain = SemiMarkov(rng.dirichlet(np.ones(3)), successors, rng.random((3, n_ages)))

    def log_prior(path):
        chance, age = chain.start[path[0]], n_ages - 1
        for old, new in itertools.pairwise(path):
            hazard = chain.hazards[old, age]
            chance *= 1 - hazard if old == new else hazard * successors[old, new]
            age = min(age + 1, n_ages - 1) if old == new else 0
        return np.log(chance)

    log_likelihoods = rng.normal(size=(7, 3))
    filtered = SemiMarkovFilter(chain).run(log_likelihoods)
    for t in range(7):
        marginals, best, _ = enumerate_paths(log_prior, log_likelihoods[: t + 1])
        np.testing.assert_allclose(filtered[t], marginals[-1], atol=1e-10)
        assert list(chain.viterbi(log_likelihoods[: t + 1])) == list(best)
