import dcor
import numpy as np
import pytest
from scipy import stats
from sklearn.feature_selection import f_regression

from gpupm.study import statistics


def test_the_studys_statistics_match_other_libraries():
    rng = np.random.default_rng(0)
    y = rng.gamma(4, 8, 400)
    x = (y - 30) ** 2 + rng.normal(0, 900, 400)
    expected = dcor.distance_correlation(x, y, method="naive")
    assert statistics.distance_correlation(x, y) == pytest.approx(expected)
    x, y = x[:20], y[:20]
    assert (r := statistics.pearson(x, y)) == pytest.approx(stats.pearsonr(x, y)[0])
    assert statistics.f_test(r**2, 20, 1) == pytest.approx(np.ravel(f_regression(x[:, None], y)))
    distances = np.array([1.0, 2, 5])
    assert statistics.extinction(distances, 0.8 * np.exp(-0.3 * distances)) == pytest.approx(0.3)
