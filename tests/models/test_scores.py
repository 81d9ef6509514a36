import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

from gpupm.models.scores import score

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
