import warnings

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.signal import lfilter
from statsmodels.stats.anova import AnovaRM
from statsmodels.stats.multitest import multipletests

from choicescope.arrays import holm
from choicescope.mixed_model import Sums, mixed_model
from choicescope.signals.analysis import repeated_measures_anova
from choicescope.signals.fmri.brain import clusters


def simulate(counts, intercept_sd, slope_sd, slope=0.2, channels=(), seed=0):
    rng = np.random.default_rng(seed)
    subjects = []
    for n in counts:
        x = stats.zscore(rng.exponential(size=n), ddof=1)
        a, b = rng.normal(size=(2, *channels))
        line = 3 + intercept_sd * a + np.multiply.outer(x, slope + slope_sd * (0.6 * a + 0.8 * b))
        subjects.append((x, line + rng.normal(size=(n, *channels))))
    return subjects


def fit(subjects):
    return mixed_model([Sums.of(x, y) for x, y in subjects])


def reference(subjects, slopes=True):
    """The better of two statsmodels searches, since either can stop short near a boundary."""
    x, y = map(np.concatenate, zip(*subjects, strict=True))
    groups = np.repeat(range(len(subjects)), [len(x) for x, _ in subjects])
    design = sm.add_constant(x) if slopes else np.ones((len(x), 1))
    with warnings.catch_warnings(action="ignore"):
        model = sm.MixedLM(y, design, groups, exog_re=design)
        fits = [model.fit(reml=False, method=method) for method in ("bfgs", "powell")]
    return max(fits, key=lambda fit: fit.llf)


@pytest.mark.parametrize(
    ("counts", "intercept_sd", "slope_sd"),
    [
        ([60] * 8, 1, 0.3),
        ([60] * 8, 1, 0),
        ([60] * 8, 0, 0.3),
        ([60] * 8, 0, 0),
        (range(30, 120, 5), 0.5, 0.2),
        ([6, 12, 25, 50, 100, 400], 2, 0.4),
        ([40, 90, 70], 10, 1),
    ],
)
def test_agrees_with_statsmodels(counts, intercept_sd, slope_sd):
    subjects = simulate(counts, intercept_sd, slope_sd)
    ours, theirs = fit(subjects), reference(subjects)
    assert -1e-6 < ours.log_likelihood - theirs.llf < 0.01
    assert ours.aic == pytest.approx(theirs.aic, abs=0.02)
    assert ours.slope == pytest.approx(theirs.fe_params[1], abs=0.01 * theirs.bse_fe[1])
    assert ours.standard_error == pytest.approx(theirs.bse_fe[1], rel=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_on_a_boundary_the_error_is_that_of_generalised_least_squares(seed):
    """There statsmodels' own error inverts a Hessian that is no covariance, and can be NaN."""
    subjects = simulate([5, 14, 39, 108, 300], 0, 0, seed=seed)
    ours, theirs = fit(subjects), reference(subjects)
    designs = [sm.add_constant(x) for x, _ in subjects]
    information = sum(
        x.T @ np.linalg.solve(x @ theirs.cov_re @ x.T + theirs.scale * np.eye(len(x)), x)
        for x in designs
    )
    assert ours.log_likelihood > theirs.llf - 1e-6
    assert ours.standard_error == pytest.approx(np.linalg.inv(information)[1, 1] ** 0.5, rel=0.02)


def test_a_variance_of_zero_is_reached_exactly():
    same = simulate([50], 0, 0) * 6
    pooled = sm.OLS(np.tile(same[0][1], 6), sm.add_constant(np.tile(same[0][0], 6))).fit()
    assert fit(same).slope_sd == pytest.approx(0, abs=1e-12)
    assert fit(same).log_likelihood == pytest.approx(pooled.llf)


def test_one_subject_with_independent_trials_is_ordinary_regression():
    [(x, y)] = simulate([40], 1, 1)
    ours, theirs = mixed_model([Sums.of(x, y, np.False_)]), sm.OLS(y, sm.add_constant(x)).fit()
    assert [ours.slope, ours.standard_error, ours.p, ours.log_likelihood] == pytest.approx(
        [theirs.params[1], theirs.bse[1], theirs.pvalues[1], theirs.llf]
    )


@pytest.mark.parametrize(("carry", "missing"), [(0, 0), (0.5, 0), (0.9, 0), (0.9, 0.3)])
def test_one_subjects_slow_noise_is_not_taken_for_a_slope(carry, missing):
    rng = np.random.default_rng(5)
    x = lfilter([1], [1, -0.7], rng.normal(size=400))
    y = lfilter([1], [1, -carry], rng.normal(size=(400, 4000)), axis=0)
    y[rng.random(y.shape) < missing] = np.nan
    runs = Sums.of(x[:200], y[:200]).plus(Sums.of(x[200:], y[200:]))
    for ours in fit([(x, y)]), mixed_model([runs]):
        assert 0.035 < np.mean(ours.p < 0.05) < 0.075
        assert ours.standard_error.mean() == pytest.approx(ours.slope.std(), rel=0.12)


def test_a_subject_with_a_constant_regressor_still_counts():
    subjects = simulate([50] * 7, 1, 0.3)
    subjects[2] = (np.zeros(50), subjects[2][1])
    ours, theirs = fit(subjects), reference(subjects)
    assert ours.log_likelihood == pytest.approx(theirs.llf, abs=1e-3)
    assert ours.slope == pytest.approx(theirs.fe_params[1], rel=1e-3)
    assert ours.df == pytest.approx(5)


def test_a_regressor_that_never_varies_leaves_the_intercept():
    subjects = [(0 * x, y) for x, y in simulate([30, 50, 40, 60], 1, 0)]
    ours, theirs = fit(subjects), reference(subjects, slopes=False)
    assert np.isnan([ours.slope, ours.standard_error, ours.p]).all()
    assert ours.aic == pytest.approx(theirs.aic, abs=1e-3)


def test_each_channel_is_fitted_on_the_values_that_it_has():
    subjects = simulate([40] * 5, 1, 0.3, channels=(4,))
    subjects[0][1][:, 0] = subjects[1][1][::3, 0] = np.nan
    for _, y in subjects:
        y[:, 1], y[:, 2] = np.nan, 0.1
    ours = fit(subjects)
    alone = fit([(x[np.isfinite(y[:, 0])], y[np.isfinite(y[:, 0]), 0]) for x, y in subjects[1:]])
    assert [ours.slope[0], ours.p[0]] == pytest.approx([alone.slope, alone.p])
    assert np.isnan(ours.slope).tolist() == [False, True, True, False]


@pytest.mark.parametrize("unit", [1e-13, 1e6])
def test_the_unit_of_the_signal_does_not_matter(unit):
    subjects = simulate([30, 50, 40, 60], 1, 0.2)
    scaled = fit([(x, unit * (y + 1000)) for x, y in subjects])
    assert [scaled.slope / unit, scaled.p] == pytest.approx(
        [fit(subjects).slope, fit(subjects).p], rel=1e-4
    )


@pytest.mark.parametrize("slope_sd", [0, 0.2, 1])
@pytest.mark.parametrize("subjects", [8, 18])
def test_false_positives_come_at_the_stated_rate(subjects, slope_sd):
    counts = np.linspace(16, 24, subjects).astype(int)
    null = fit(simulate(counts, 1, slope_sd, slope=0, channels=(20_000,)))
    for rate in 0.05, 0.001:
        low, high = stats.binom.interval(0.999, 20_000, rate)
        assert low <= (null.p < rate).sum() <= high
    if slope_sd == 1:
        assert np.mean(np.abs(null.slope / null.standard_error) > 1.96) > 0.065


@pytest.mark.parametrize("slope_sd", [0, 0.1, 0.3])
@pytest.mark.parametrize("counts", [[5] * 4 + [500] * 4, [10, 10, 1000], [20] * 10 + [2000] * 2])
def test_very_unequal_numbers_of_trials_add_no_false_positives(counts, slope_sd):
    null = fit(simulate(counts, 1, slope_sd, slope=0, channels=(2000,)))
    assert np.mean(null.p < 0.05) < 0.065


def test_the_anova_agrees_with_statsmodels():
    cells = np.random.default_rng(0).normal(size=(9, 3, 3)) + np.eye(3)
    index = pd.MultiIndex.from_product(map(range, cells.shape), names=["who", "a", "b"])
    table = pd.DataFrame({"y": cells.ravel()}, index).reset_index()
    theirs = AnovaRM(table, "y", "who", ["a", "b"]).fit().anova_table
    assert np.array(repeated_measures_anova(cells))[:, :4] == pytest.approx(theirs.to_numpy())


def test_the_sphericity_correction_follows_its_textbook_formula():
    cells = np.random.default_rng(0).normal(size=(9, 3, 3)) * [[1], [2], [6]]
    centring = np.eye(3) - 1 / 3
    eigenvalues = np.linalg.eigvalsh(centring @ np.cov(cells.mean(axis=2).T) @ centring)
    epsilon = eigenvalues.sum() ** 2 / (2 * (eigenvalues**2).sum())
    effect = repeated_measures_anova(cells)[0]
    assert effect.p_corrected == pytest.approx(stats.f.sf(effect.f, 2 * epsilon, 16 * epsilon))


def test_the_anova_drops_an_absent_level_and_then_incomplete_subjects():
    cells = np.random.default_rng(0).normal(size=(6, 3, 3))
    cells[:, 1] = cells[0, 0, 0] = np.nan
    assert repeated_measures_anova(cells) == repeated_measures_anova(cells[1:, ::2])
    assert repeated_measures_anova(cells)[2].df == 2
    assert repeated_measures_anova(cells[:2]) == []


def test_holm_agrees_with_statsmodels_and_skips_missing_tests():
    p = np.random.default_rng(0).uniform(size=(5, 4)) ** 6
    p[0] = np.nan
    assert np.isnan(holm(p)[0]).all()
    assert holm(p)[1:].ravel() == pytest.approx(multipletests(p[1:].ravel(), method="holm")[1])


def test_a_cluster_is_more_than_11_touching_voxels_of_one_sign_at_one_time():
    t = np.zeros((12, 5, 5, 2))
    t[:, 0, 0, 1] = np.arange(-5, -17, -1)
    t[:11, 2, 2, 0] = t[:6, 4, 4, 0] = t[6:, 4, 4, 1] = t[:6, 0, 4, 0] = 5
    t[6:, 0, 4, 0] = -5
    [found] = clusters(np.where(t == 0, np.nan, 1e-4), t)
    assert (found.time, len(found.voxels), found.voxels[0].tolist()) == (1, 12, [11, 0, 0])
