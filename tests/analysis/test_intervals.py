import numpy as np
import pytest
from oracle import folds_of, numeric_frame
from scipy import stats

import reportgen
from reportgen.analysis.evaluate.loss_intervals import LossSums
from reportgen.analysis.tasks.regression.intervals import interval_rule
from reportgen.analysis.validate.partitions import FoldCells, Partition, SamplingUnits
from reportgen.analysis.validate.statistics import CvStatistics

pytestmark = pytest.mark.stages()


def sums(errors, units=None):
    units = np.arange(len(errors)) if units is None else units
    return LossSums(
        errors.reshape(len(errors), -1).T ** 2, np.ones(len(errors)), units, seed=0, squared=True
    )


@pytest.mark.parametrize(("df", "least"), [(1e9, 0.93), (5, 0.89)])
def test_the_rmse_interval_covers_at_forty_rows(df, least):
    rng, truth = np.random.default_rng(0), (df / (df - 2)) ** 0.5
    intervals = np.array([sums(rng.standard_t(df, 40)).interval(0) for _ in range(1000)])
    assert least <= np.mean((intervals[:, 0] <= truth) & (truth <= intervals[:, 1])) <= 0.98


def test_the_paired_difference_covers():
    rng, truth = np.random.default_rng(0), 1 - 1.25**0.5
    covered = 0
    for _ in range(300):
        errors = rng.standard_normal((80, 1)) + [0, 0.5] * rng.standard_normal((80, 1))
        low, high = sums(errors).difference_interval(0, 1)
        covered += low <= truth <= high
    assert 0.91 <= covered / 300 <= 0.99


def test_repeating_rows_within_groups_adds_no_certainty():
    errors = np.random.default_rng(0).standard_normal(30) ** 3
    grouped = sums(np.repeat(errors, 10), np.repeat(np.arange(30), 10))
    assert grouped.interval(0) == pytest.approx(sums(errors).interval(0))


def test_the_verdict_uses_nadeau_and_bengios_t_test():
    partition = Partition(np.arange(100) % 10, 10, tuple(FoldCells((k,)) for k in range(10)))
    statistics = CvStatistics.of(
        [partition] * 2, SamplingUnits(np.arange(100), "rows"), None, 1e-13, 0, loo=False
    )
    model, reference = np.random.default_rng(0).lognormal(size=(2, 20))
    logs = np.log(model / reference)
    expected = stats.t.interval(0.9, 19, logs.mean(), logs.std(ddof=1) * (1 / 20 + 1 / 9) ** 0.5)
    found = statistics.compare(("a", "b"), model, reference)
    assert found.ratio_interval == pytest.approx(np.exp(expected))


@pytest.mark.parametrize("widening", [0, 0.5])
def test_prediction_intervals_cover_at_every_level(widening):
    rng = np.random.default_rng(0)
    level = rng.standard_normal(42_000)
    errors = rng.standard_t(6, 42_000) * np.exp(widening * level)
    rule = interval_rule(level[:2000], (level + errors)[:2000])
    below, above = (np.interp(level, rule.knots, side) for side in (rule.below, rule.above))
    inside = (below <= errors) & (errors <= above)
    assert 0.88 <= inside.mean() <= 0.92
    assert min(part.mean() for part in np.split(inside[np.argsort(level)], 5)) >= 0.85
    assert (len(rule.knots) > 1) == bool(widening)


def test_one_huge_error_gives_an_end_that_means_something_or_none():
    errors = np.append(np.random.default_rng(0).standard_normal(49), 100)
    rmse = np.sqrt(np.mean(errors**2))
    assert rmse < sums(errors).interval(0)[1] <= 4 * rmse * (1 + 1e-12)
    narrow = LossSums([errors**2], np.ones(50), np.arange(50), seed=0, squared=True, span=2 * rmse)
    assert narrow.interval(0) is None


def test_the_upper_end_allows_for_large_errors_that_the_test_rows_missed():
    frame = numeric_frame(200, 3)
    calm = reportgen.study(frame, degrees=1)
    frame.loc[folds_of(calm)[0][:4], "y"] += [8, -8, 8, -8]
    studies = calm, reportgen.study(frame, degrees=1)
    reach = [each.results.chosen.test for each in studies]
    before, after = (test.rmse_interval[1] / test.rmse for test in reach)
    assert after > before
    errors = np.random.default_rng(0).standard_normal(100)
    sums = LossSums([errors**2], np.ones(100), np.arange(100), seed=0, squared=True)
    one_of_26 = np.eye(26)[0]  # its sd is five times its mean
    assert sums.interval(0, one_of_26)[1] ** 2 == pytest.approx(np.mean(errors**2) * np.e)
