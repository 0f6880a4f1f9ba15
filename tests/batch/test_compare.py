import json
from pathlib import Path

import numpy as np
import pytest
from batch.sales import sales, save

import reportgen as package
from reportgen.batch import drift, wording
from reportgen.records.batch import ModelSummary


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
        return drift.unseen_rows(np.array(seen, np.uint64), np.array(now, np.uint64)).tolist()

    assert unseen([1, 2, 3], [3, 2, 4]) == [2]
    assert unseen([1, 1, 2], [1, 1, 2, 1]) == [3]
    assert unseen([1, 1, 2, 2], [1, 2, 3]) == [0, 1, 2]
    assert unseen([1, 1, 2], [2, 1]) == []


@pytest.mark.parametrize("rows", [1, 5, 200])
def test_noise_seldom_counts_as_a_change_and_a_fivefold_error_does(rows):
    rng = np.random.default_rng(0)

    def moved(scale):
        before, after = (np.sqrt(np.mean(rng.normal(size=n) ** 2)) for n in (40, rows))
        return drift.error_moved(drift.Error(before, 40), drift.Error(scale * after, rows), 1)

    assert sum(moved(1) is not None for _ in range(500)) <= 12
    assert sum(moved(5) == "up" for _ in range(100)) >= (45 if rows == 1 else 95)


def test_skewed_columns_seldom_shift_by_chance_and_real_shifts_are_found():
    rng = np.random.default_rng(0)

    def moments(**columns):
        return {
            name: drift.Distribution(x.mean(), x.std(), x.min(), x.max(), len(x))
            for name, x in columns.items()
        }

    def steady():
        return moments(skewed=rng.lognormal(size=200), rare=1.0 * (rng.random(200) < 0.05))

    assert sum(bool(drift.shifted_columns(steady(), steady())) for _ in range(300)) <= 6
    x, z = rng.normal(size=(2, 200))
    before, after = moments(wider=x, same=x, moved=x), moments(wider=2 * z, same=z, moved=z + 3)
    assert drift.shifted_columns(before, after) == ["moved", "wider"]


def test_an_l1_ratio_near_1_is_not_printed_as_the_lasso():
    model = ModelSummary(
        family="elastic_net", degree=1, alpha=12.3456, l1_ratio=0.999987, terms=9, nonzero=4
    )
    assert wording.model_details(model) == "alpha 12.35, l1_ratio 0.999987, 4 of 9 terms"
