import numpy as np
import pytest

from mixture_nodes.errors import InputError
from mixture_nodes.models import (
    Gaussians,
    Mixture,
    Regression,
    fit_mixture,
    refine_mixture,
    select_mixture,
    variance_floor,
)


def random_mixture(rng, k=3, d=3, dof=None):
    roots = rng.normal(size=(k, d, d))
    covariances = roots @ roots.swapaxes(1, 2) + 0.5 * np.eye(d)
    parts = Gaussians(rng.normal(0, 3, (k, d)), covariances, dof)
    return Mixture(rng.dirichlet(np.full(k, 10)), parts)


def ordered(fit):
    parts = fit.mixture.components
    order = parts.means[:, 0].argsort()
    return parts.means[order], np.sqrt(parts.covariances.diagonal(axis1=1, axis2=2))[order]


@pytest.mark.extras
@pytest.mark.filterwarnings('ignore:Best performing')
@pytest.mark.parametrize('diagonal', [False, True])
def test_em_matches_scikit_learn(diagonal):
    from sklearn.mixture import GaussianMixture

    rng = np.random.default_rng(0)
    rows = random_mixture(rng).sample(3000, rng)[0]
    start = Mixture(np.ones(3) / 3, Gaussians(rows[:3], [np.eye(3)] * 3))
    fit = refine_mixture(rows, start, diagonal=diagonal, tolerance=0, max_iterations=12)
    peer = GaussianMixture(
        3,
        covariance_type='diag' if diagonal else 'full',
        weights_init=start.weights,
        means_init=rows[:3],
        precisions_init=np.ones((3, 3)) if diagonal else start.components.covariances,
        reg_covar=0,
        tol=0,
        max_iter=12,
    ).fit(rows)
    covariances = peer.covariances_[:, :, None] * np.eye(3) if diagonal else peer.covariances_
    for ours, theirs in [
        (fit.mixture.weights, peer.weights_),
        (fit.mixture.components.means, peer.means_),
        (fit.mixture.components.covariances, covariances),
        (fit.mixture.log_density(rows), peer.score_samples(rows)),
        (fit.mixture.responsibilities(rows), peer.predict_proba(rows)),
        (fit.bic, peer.bic(rows)),
    ]:
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-8)
    assert not fit.converged


@pytest.mark.parametrize('dof', [None, 4])
@pytest.mark.parametrize('seed', range(8))
def test_em_never_lowers_its_objective(seed, dof):
    rng = np.random.default_rng(seed)
    rows = random_mixture(rng).sample(300, rng)[0]
    rows[:80, 0] = 0  # A dead band, so that the floor is at work.
    fit = fit_mixture(rows, 5, rng, n_starts=1, diagonal=bool(seed % 2), dof=dof)
    assert np.diff(fit.history).min() > -1e-7
    assert fit.history[-1] == pytest.approx(fit.mixture.log_density(rows).sum())


def test_heavy_tails_match_scipy():
    from scipy.stats import multivariate_t

    rng = np.random.default_rng(1)
    parts = random_mixture(rng, dof=5).components
    rows = rng.normal(0, 9, (20, 3))
    expected = multivariate_t(parts.means[1], parts.covariances[1], df=5).logpdf(rows)
    np.testing.assert_allclose(parts.log_densities(rows)[:, 1], expected, atol=1e-10)


def test_samples_have_the_mixtures_moments():
    rng = np.random.default_rng(2)
    mixture = random_mixture(rng)
    rows, labels = mixture.sample(60000, rng)
    np.testing.assert_allclose(np.bincount(labels) / 60000, mixture.weights, atol=0.01)
    covariance = mixture.components.covariances[0]
    np.testing.assert_allclose(np.cov(rows[labels == 0].T), covariance, atol=0.3)


def test_units_do_not_matter():
    rows = random_mixture(np.random.default_rng(3)).sample(600, np.random.default_rng(3))[0]
    units = np.array([1e-4, 1e2, 1])
    plain, scaled = (fit_mixture(r, 3, np.random.default_rng(0)) for r in (rows, rows * units))
    np.testing.assert_allclose(ordered(scaled), np.array(ordered(plain)) * units, rtol=1e-7)


def test_constant_column_duplicates_and_zeros_give_a_usable_model():
    rng = np.random.default_rng(4)
    rows = np.column_stack([rng.normal(size=300), np.full(300, 0.1), np.zeros(300)])
    rows[:150] = rows[0]
    fit = fit_mixture(rows, 4, rng)
    variances = fit.mixture.components.covariances.diagonal(axis1=1, axis2=2)
    assert (variances >= 0.999 * variance_floor(rows)).all()
    assert np.isfinite(fit.mixture.log_density(rows + 1)).all()
    assert np.isfinite(fit_mixture(np.ones((50, 2)), 3, rng).history).all()


@pytest.mark.parametrize('offset', [9999, 1e6, 1e8])
def test_distant_clusters_keep_their_widths(offset):
    rng = np.random.default_rng(5)
    near, far = rng.normal(size=(200, 2)), rng.normal(size=(200, 2)) + offset
    means, deviations = ordered(fit_mixture(np.vstack([near, far]), 2, rng))
    np.testing.assert_allclose(means, [near.mean(axis=0), far.mean(axis=0)], rtol=0, atol=1e-6)
    np.testing.assert_allclose(deviations, [near.std(axis=0), far.std(axis=0)], rtol=1e-8)


def test_too_few_rows_are_refused_with_the_number_needed():
    with pytest.raises(InputError, match='at least 40 rows'):
        fit_mixture(np.random.default_rng(0).normal(size=(20, 2)), 10, np.random.default_rng(0))


@pytest.mark.parametrize('wild', [40, 1000, np.nan])
def test_one_wild_row_captures_no_component(wild):
    rng = np.random.default_rng(6)
    fit = fit_mixture(np.r_[rng.normal(0, 1, 200), rng.normal(8, 1, 200), wild], 2, rng)
    np.testing.assert_allclose(np.ravel(ordered(fit)), [0, 8, 1, 1], atol=0.2)
    assert fit.ignored_rows == 1


@pytest.mark.parametrize('criterion', ['bic', 'held_out'])
def test_selection_finds_the_number_of_components(criterion):
    rng = np.random.default_rng(7)
    rows = np.concatenate([rng.normal(centre, 1, (150, 2)) for centre in (0, 7, 14)])
    fit, costs = select_mixture(rows, range(1, 6), rng, criterion=criterion)
    assert fit.mixture.components.n == 3
    assert list(costs) == [1, 2, 3, 4, 5]


@pytest.mark.extras
def test_regression_matches_gmr():
    from gmr import GMM

    rng = np.random.default_rng(8)
    mixture = random_mixture(rng, 4, 5)
    parts = mixture.components
    peer = GMM(4, mixture.weights, parts.means, parts.covariances)
    regression = Regression(mixture, [3, 1], [0, 2, 4])
    queries = rng.normal(size=(6, 2))
    for query, mean, covariance in zip(queries, *regression.predict(queries)):
        expected = peer.condition([3, 1], query).to_mvn()
        np.testing.assert_allclose(mean, expected.mean, atol=1e-8)
        np.testing.assert_allclose(covariance, expected.covariance, atol=1e-8)
        np.testing.assert_allclose(regression.predict(query).covariance, covariance, atol=1e-12)


def test_regression_is_clamped_to_the_demonstrated_range():
    line = Mixture([1], Gaussians([[0, 0]], [[[1, 0.9], [0.9, 1]]]))
    mean, covariance = Regression(line, [0], [1], bounds=[[-1], [2]]).predict([1e6])
    assert (mean[0], covariance[0, 0]) == pytest.approx((1.8, 0.19))
    assert Regression(line, [0], [1]).predict([1e6]).mean[0] == pytest.approx(2.7)
