"""The tests behind the index, on rows whose truth is known."""

import runpy
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from batch.sales import sales
from oracle import ROOT
from scipy import stats
from scipy.signal import lfilter

import reportgen
from reportgen.batch import averages, drift
from reportgen.batch.overdispersion import Overdispersion
from reportgen.batch.shifts import find_shifts
from reportgen.batch.snapshot import column_snapshots
from reportgen.data.dataset import Block, Dataset
from reportgen.records.batch import ErrorChange
from reportgen.records.data import ColumnRule
from reportgen.records.snapshot import FitSnapshot


def average(values, weights=None):
    return averages.averages(values[:, None], [np.arange(len(values))], weights)[0]


def fit_of(losses):
    relative = average(losses / losses.mean())
    return FitSnapshot(loss=average(losses), relative_loss=relative, residuals=[])


def persistent(rng, rows, correlation):
    return lfilter([1], [1, -correlation], rng.normal(size=rows + 100))[100:]


def columns(**values):
    """The first is the target."""
    target, *features = (ColumnRule(name=name, kind="numeric") for name in values)
    y, *x = values.values()
    block, rows = Block(0, len(y), partial(np.column_stack, x)), np.arange(len(y))
    dataset = Dataset(None, target, tuple(features), (block,), y, rows, rows)
    return column_snapshots(dataset, rows)


@pytest.mark.stages("nested")
def test_twenty_steady_weeks_seldom_alarm_and_each_planted_change_is_reported(tmp_path):
    simulation = runpy.run_path(str(ROOT / "benchmarks" / "drift.py"))
    design = simulation["Design"]("rolling", "correlated", "--time")
    counts = simulation["series"](design, 0, tmp_path, sizes=[2])
    assert counts["weeks"] == 20 and counts["alarms"] < 2
    assert [counts[plant, 2] for plant in ("level", "slope", "gaps")] == [1, 1, 1]


@pytest.mark.parametrize("correlation", [0, 0.5, 0.9])
def test_inflation_is_that_of_an_autoregression(correlation):
    found = average(persistent(np.random.default_rng(0), 50_000, correlation)).inflation
    assert found == pytest.approx((1 + correlation) / (1 - correlation), rel=0.15)


def test_averages_are_weighted_and_leave_gaps_out():
    values, weights = np.array([1, np.nan, 4, 7.0]), np.array([1, 9, 1, 2.0])
    assert (average(values, weights).value, average(values).rows) == (4.75, 3)
    assert average(values).variance == pytest.approx(np.nanvar(values, ddof=1))
    assert average(np.full(7, 0.1)).variance == 0 and average(np.full(3, np.nan)) is None


def test_shares_of_independent_rows_get_fishers_test():
    one_sided = stats.fisher_exact([[12, 38], [9, 291]], alternative="greater").pvalue
    assert averages.share_p_value((9, 12), (300, 50), 1) == pytest.approx(2 * one_sided)


def test_steady_columns_seldom_shift_by_chance():
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(200):
        rows = {
            "skewed": rng.lognormal(size=350),
            "rare": 1.0 * (rng.random(350) < 0.03),
            "slow": persistent(rng, 350, 0.9),
            "gappy": np.where(persistent(rng, 350, 0.8) > 2, np.nan, rng.normal(size=350)),
        }
        parts = ({name: x[at] for name, x in rows.items()} for at in (slice(300), slice(300, None)))
        alarms += any(find_shifts(*(columns(**part) for part in parts)))
    assert alarms <= 6


def test_shifts_are_of_observed_values_and_gaps_are_told_apart():
    x, z = np.random.default_rng(0).normal(size=(2, 200))
    gappy = np.where(np.arange(200) % 4, np.nan, z)
    before = columns(wider=x, same=x, moved=x, gappy=x, empty=x, stuck=x)
    after = columns(
        wider=2 * z, same=z, moved=gappy + 3, gappy=gappy, empty=z * np.nan, stuck=0 * z
    )
    found = find_shifts(before, after)
    shifted = {each.column: each for each in found.shifted}
    assert set(shifted) == {"moved", "wider", "stuck"}
    assert shifted["moved"].mean == pytest.approx((x.mean(), z[::4].mean() + 3))
    assert shifted["moved"].sd == pytest.approx((x.std(ddof=1), z[::4].std(ddof=1)))
    shares = {each.column: each.share for each in found.gaps}
    assert shares == {"moved": (0, 0.75), "gappy": (0, 0.75), "empty": (0, 1)}


@pytest.fixture(scope="module")
def results():
    return reportgen.study(sales(500), degrees=[1], folds=3).results


@pytest.mark.parametrize(
    ("rows", "scale", "outcome"),
    [
        (3, 1, "too_few_rows"),
        (300, 1, "no_clear_change"),
        (7, 4, "worse"),
        (300, 1.5, "worse"),
        (300, 0.6, "better"),
    ],
)
def test_each_outcome_follows_from_the_errors(results, rows, scale, outcome):
    rng = np.random.default_rng(0)

    def fit(count, scale):
        return fit_of(rng.normal(0, scale * results.chosen.test.rmse, count) ** 2)

    found = (
        drift.compare_on_new_rows(results, fit(500, 1), fit(rows, scale), rows, patterned=False)
        for _ in range(100)
    )
    assert sum(each.outcome == outcome for each in found) >= 96


def test_a_history_of_restless_weeks_widens_the_noise_and_one_real_change_does_not(results):
    def usual(*scores):
        error = partial(ErrorChange, basis="new_rows", before=1, after=1, new_rows=9, moved=None)
        steps = [SimpleNamespace(error=error(z=z), own_error=None, bias_z=0) for z in scores]
        return Overdispersion.of(steps)

    assert usual(3, -3) == usual(0.5, -1, 30, 0.2) == Overdispersion(1, 1, 1)
    assert usual(3, -3, 3, -3) == Overdispersion(9, 1, 1)
    losses = np.random.default_rng(0).normal(0, 1.5 * results.chosen.test.rmse, 300) ** 2
    outcomes = [
        drift.compare_on_new_rows(results, fit_of(losses), fit_of(losses), 300, False, factor)
        for factor in (1, 9)
    ]
    assert [each.outcome for each in outcomes] == ["worse", "too_few_rows"]
