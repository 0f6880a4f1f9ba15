import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from batch.sales import sales, save

import reportgen as package
from reportgen.batch import rows, wording
from reportgen.records.batch import ModelSummary

pytestmark = pytest.mark.stages("nested", "explanation")


def report(name, *frames, **settings):
    settings = {"target": "revenue", "degrees": [1], "folds": 5} | settings
    data = save(Path(f"{name}.csv"), *frames)
    return package.study(data, **settings).save(Path(name).name, format="json")


def compare(reportgen, *arguments):
    return json.loads(reportgen("compare", *arguments, "--json").stdout)


def test_another_split_or_other_settings_are_not_drift(reportgen):
    old = report("old")
    resplit = compare(reportgen, old, report("resplit", seed=7))
    assert (resplit["drift"], resplit["error"]["moved"]) == (False, None)
    assert resplit["settings"] == {"seed": [42, 7]}
    same = compare(reportgen, old, report("renamed", title="Another title"))
    assert (same["outcome"], same["error"]["noise"]) == ("no_clear_change", None)
    worse = compare(reportgen, old, report("worse", drop="price"))
    assert (worse["drift"], worse["error"]["moved"]) == (False, "up")
    assert worse["terms_removed"][0] == worse["columns_removed"][0] == "price"


def test_data_is_found_or_given_and_without_it_the_scores_are_compared(reportgen):
    later = sales(seed=1, price_effect=-2, price_mean=14).replace("east", "west")
    old, new = report("old"), report("elsewhere/new", later)
    without = reportgen("compare", old, new).stdout
    assert "Sign flips: price" in without and "price (mean" in without and "--new-data" in without

    error = compare(reportgen, old, new, "--new-data", "elsewhere/new.csv")["error"]
    expected = ((package.load(old).predict(later) - later.revenue) ** 2).mean() ** 0.5
    assert (error["new_rows"], error["moved"]) == (200, "up")
    assert error["after"] == pytest.approx(expected, rel=1e-9)
    assert "differ" in reportgen("compare", old, new, "--new-data", "old.csv", status=2).stderr


def test_studies_without_a_test_set_or_with_another_target(reportgen):
    old = report("old", test_size=0)
    assert compare(reportgen, old, report("new", sales(seed=1), test_size=0))["drift"] is False
    assert compare(reportgen, old, report("ads", target="ads"))["error"] is None
    assert "Cannot read" in reportgen("compare", old, "nowhere", status=2).stderr


def test_copies_count_as_new_rows_and_chance_matches_do_not_select_them():
    def unseen(seen, now):
        new, removed = rows.turnover(np.array(seen, np.uint64), np.array(now, np.uint64))
        return new.tolist(), removed

    assert unseen([1, 2, 3], [3, 2, 4]) == ([2], 1)
    assert unseen([1, 1, 2], [1, 1, 2, 1]) == ([3], 0)
    assert unseen([1, 1, 2, 2], [1, 2, 3]) == ([0, 1, 2], 4)
    assert unseen([1, 1, 2], [2, 1]) == ([], 1)


def test_an_l1_ratio_near_1_is_not_printed_as_the_lasso():
    model = ModelSummary(
        family="elastic_net", degree=1, alpha=12.3456, l1_ratio=0.999987, terms=9, nonzero=4
    )
    assert wording.model_details(model) == "alpha 12.35, l1_ratio 0.999987, 4 of 9 terms"


def test_a_refitted_model_is_scored_on_the_new_rows_alone(reportgen):
    rows = sales(260).assign(day=pd.date_range("2026-01-01", periods=260))
    rows["revenue"] += 4 * (rows.day.dt.day_of_week == 5)
    old, new = report("old", rows[:200], time="day"), report("new", rows, time="day")
    earlier, changes = package.load(old), compare(reportgen, old, new)
    assert earlier.results.saved.rows == 200
    expected = ((earlier.predict(rows[200:]) - rows.revenue[200:]) ** 2).mean() ** 0.5
    assert changes["error"]["after"] == pytest.approx(expected) and expected < 1.3
    assert changes["error"]["before"] == earlier.results.chosen.test.rmse
    assert (changes["error"]["new_rows"], changes["data_shifted"]) == (60, False)
