"""What stands in for SciPy in a browser gives SciPy's numbers."""

import numpy as np
from scipy import special, stats

from choicescope import normal
from choicescope.criterion.analysis.diagnostics import _binomial_band

SIZES = np.concatenate([np.linspace(0, 40, 801), np.geomspace(1e-12, 1e150, 200), [np.inf, np.nan]])
Z = np.array([SIZES, -SIZES])


def test_the_normal_distribution_is_right_into_both_tails():
    np.testing.assert_allclose(normal.cdf(Z), special.ndtr(Z), rtol=1e-12, atol=1e-300)
    np.testing.assert_allclose(normal.log_cdf(Z), special.log_ndtr(Z), rtol=1e-12, atol=1e-300)
    assert normal.cdf(0) == 0.5 and normal.log_cdf(0) == np.log(0.5)


def test_the_table_is_right_to_a_millionth():
    z = np.append(np.random.default_rng(0).uniform(-7, 7, 20_000), Z[~np.isnan(Z)])
    np.testing.assert_allclose(normal.rough_cdf(z), special.ndtr(z), rtol=0, atol=1e-6)


def test_scipy_is_used_where_it_is_installed():
    assert normal.ndtr is special.ndtr and normal.log_ndtr is special.log_ndtr


def test_the_binomial_band_is_scipys():
    for n in 1, 7, 200, 50_000:
        for p in 1e-9, 0.02, 0.37, 0.99, 1 - 1e-9:
            assert (_binomial_band(n, p) == stats.binom.ppf([0.025, 0.975], n, p) / n).all()
