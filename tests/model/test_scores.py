import dcor
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.decomposition import PCA
from sklearn.feature_selection import f_regression

from gpupm.model.scores import score
from gpupm.study import statistics
from gpupm.study.trials import principal_components

RNG = np.random.default_rng(0)
Y = RNG.gamma(4, 8, 400)
ESTIMATE = 0.8 * Y + 5 + RNG.normal(0, 6, 400)
TABLE = pd.DataFrame(
    {"pm25": Y, "estimate": ESTIMATE, "day": np.arange(400) // 4, "block": np.arange(400) // 20}
)


def test_scores_match_other_libraries():
    daily, line = TABLE.groupby("day"), stats.linregress(Y, ESTIMATE)
    within = TABLE - daily.transform("mean")
    _, false_alarms, misses, hits = metrics.confusion_matrix(Y > 35, ESTIMATE > 35).ravel()
    expected = {
        "n": 400,
        "rmse": metrics.root_mean_squared_error(Y, ESTIMATE),
        "mae": metrics.mean_absolute_error(Y, ESTIMATE),
        "r2": metrics.r2_score(Y, ESTIMATE),
        "bias": ESTIMATE.mean() - Y.mean(),
        "slope": line.slope,
        "intercept": line.intercept,
        "r2_daily": metrics.r2_score(daily["pm25"].mean(), daily["estimate"].mean()),
        "r2_within_day": metrics.r2_score(within["pm25"], within["estimate"]),
        "hits": hits,
        "misses": misses,
        "false_alarms": false_alarms,
        "coverage": np.mean(abs(Y - ESTIMATE) <= 9),
        "width": 18,
    }
    found = score(TABLE.assign(low=ESTIMATE - 9, high=ESTIMATE + 9), 35)
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-5)


def test_the_interval_on_r2_matches_scipys_bootstrap_of_blocks():
    def r2(blocks):
        return metrics.r2_score(
            *(values.reshape(20, 20)[blocks].ravel() for values in (Y, ESTIMATE))
        )

    expected = stats.bootstrap(
        [np.arange(20)], r2, n_resamples=2000, method="percentile", random_state=1
    )
    found = score(TABLE, 35)
    assert (found["r2_low"], found["r2_high"]) == pytest.approx(
        expected.confidence_interval, abs=0.01
    )


def test_the_studys_statistics_match_other_libraries():
    x = (Y - 30) ** 2 + RNG.normal(0, 900, 400)
    assert statistics.distance_correlation(x, Y) == pytest.approx(
        dcor.distance_correlation(x, Y, method="naive")
    )
    assert (r := statistics.pearson(x[:20], Y[:20])) == pytest.approx(
        stats.pearsonr(x[:20], Y[:20])[0]
    )
    assert statistics.f_test(r**2, 20, 1) == pytest.approx(
        np.ravel(f_regression(x[:20, None], Y[:20]))
    )
    distances = np.array([1.0, 2, 5])
    assert statistics.extinction(distances, 0.8 * np.exp(-0.3 * distances)) == pytest.approx(0.3)
    points, train = RNG.random((50, 4)) @ RNG.random((4, 4)), np.arange(50) < 30
    np.testing.assert_allclose(
        abs(principal_components(points, train)),
        abs(PCA().fit(points[train]).transform(points)),
        atol=1e-9,
    )
