"""The index as Chromium shows it, held against the data."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from batch.sales import QUICK, sales, save, studies
from click.testing import CliRunner

import reportgen as package
from reportgen.cli import cli

NOISE = np.random.default_rng(5).normal(size=600)
BASE = sales(600)
HIDDEN = BASE.assign(revenue=BASE.revenue + 4 * NOISE)
UNEVEN = BASE.assign(revenue=BASE.revenue + 3 * NOISE * (BASE.index % 4 == 0))
WEEK = sales(120, seed=1)
GAPPY = WEEK.assign(unused=np.nan, region=WEEK.region.mask(WEEK.index % 4 == 0, "west"))
EXPORTS = {  # the earlier and the later
    "steady": (BASE, pd.concat([BASE, WEEK])),
    "few": (BASE, pd.concat([BASE, WEEK[:3]])),
    "column": (HIDDEN, HIDDEN.assign(weather=NOISE)),
    "gaps": (BASE.assign(unused=NOISE), pd.concat([BASE.assign(unused=NOISE), GAPPY])),
    "filtered": (UNEVEN, UNEVEN[::4]),
    "level": (BASE, pd.concat([BASE, WEEK.assign(revenue=WEEK.revenue + 5)])),
    "broken": (BASE, BASE[:0]),
}


def batch(folder, *options):
    words = ["batch", folder / "plan.toml", "-o", folder / "reports", "--strict", *options]
    return CliRunner().invoke(cli, list(map(str, words)), catch_exceptions=False)


@pytest.fixture(scope="module")
def folder(tmp_path_factory, warm_workers):
    folder = tmp_path_factory.mktemp("index")
    own = {"broken": 'format = ["html"]\nbrief = true\n'}
    entries = (f'[[study]]\ndata = "{name}.csv"\n{own.get(name, "")}' for name in EXPORTS)
    (folder / "plan.toml").write_text("".join(entries))
    for week in (0, 1):
        for name, frames in EXPORTS.items():
            save(folder / f"{name}.csv", frames[week])
        done = batch(folder, *QUICK, "-t", "revenue", "-j", 1)
        assert done.exit_code == week, done.output
    return folder


@pytest.fixture(scope="module")
def page(folder, browser):
    page = browser.new_page()
    page.goto((folder / "reports/index.html").as_uri())
    return page


def numbers(page, name, pattern):
    text = " ".join(page.text_content(f"#{name} .changes").split())
    found = re.search(pattern.replace("#", r"(\d+(?:\.\d+)?)"), text)
    assert found, text
    return [float(each) for each in found.groups()]


def own_errors(folder, name):
    history = sorted((folder / "reports" / name / "history").iterdir())
    return [
        pd.read_json(run / "results.json", typ="series").chosen["test"]["rmse"] for run in history
    ]


def test_the_worst_comes_first_and_each_outcome_looks_its_own(page):
    names = page.eval_on_selector_all("tbody", "all => all.map(each => each.id)")
    assert names == ["broken", "level", "filtered", "gaps", "column", "few", "steady"]
    said = {name: page.inner_text(f"#{name} .outcome") for name in names[1:]}
    assert said == {
        "level": "worse",
        "filtered": "worse",
        "gaps": "no clear change",
        "column": "better",
        "few": "too few rows to tell",
        "steady": "no clear change",
    }
    looks = "all => all.map(each => getComputedStyle(each).backgroundColor)"
    assert len(set(page.eval_on_selector_all(".outcome", looks))) == 4
    listed = page.inner_text(".attention").splitlines()
    assert listed[:4] == ["Failed", "broken", "Worse", "level, filtered"]
    assert not {"few", "steady"} & set(re.findall(r"\w+", " ".join(listed)))


@pytest.mark.parametrize("name", ["steady", "few", "level"])
def test_the_errors_on_new_rows_are_the_earlier_models(folder, page, name):
    new = EXPORTS[name][1][600:]
    earlier = package.study(BASE, target="revenue", degrees=[1], folds=5)
    errors = new.revenue - earlier.predict(new)
    after, before = np.sqrt(np.mean(errors**2)), earlier.results.chosen.test.rmse
    said = numbers(page, name, "On # new rows the earlier model has RMSE #, against # before")
    assert said == pytest.approx([len(new), after, before], rel=1e-3)
    if name == "level":
        said = numbers(page, name, "puts revenue too low, by # on average")
        assert said == pytest.approx([errors.mean()], rel=1e-2)
        said = numbers(page, name, r"the new rows alone\): revenue \(mean # to #, sd # to #")
        expected = [BASE.revenue.mean(), new.revenue.mean(), BASE.revenue.std(), new.revenue.std()]
        assert said == pytest.approx(expected, rel=1e-2)
    else:
        [change, low, high] = numbers(page, name, "#% .*? from #% lower to #")
        assert change == pytest.approx(100 * abs(after / before - 1), abs=0.5)
        assert low > 0 < high
        assert ("Wait for more rows" in page.text_content(f"#{name}")) == (name == "few")


@pytest.mark.parametrize(
    ("name", "cause"), [("filtered", "450 rows removed"), ("column", "other columns")]
)
def test_removed_rows_and_added_columns_are_changes_of_the_data(folder, page, name, cause):
    said = numbers(page, name, f"With {cause}, the study's own RMSE went from #.*? to #")
    assert said == pytest.approx(own_errors(folder, name), rel=1e-3)
    assert studies(folder / "reports")[name]["changes"]["drift"]


def test_gaps_and_new_levels_are_named_as_such(page):
    assert numbers(page, "gaps", r"Gaps .*?: unused \(from #% to #% of the rows") == [0, 100]
    assert numbers(page, "gaps", r"New levels: region \(west, in #% of the new rows") == [25]
    assert "unused (mean" not in page.text_content("#gaps")


def test_a_stale_report_says_so_and_links_to_the_index_until_it_is_renewed(
    folder, browser, tmp_path
):
    copy, page = shutil.copytree(folder, tmp_path / "copy"), browser.new_page()
    page.goto((copy / "reports/index.html").as_uri())
    page.click("#broken th a")
    day = studies(copy / "reports")["broken"]["time"][:10]
    assert f"This report is stale. It is from {day}" in page.inner_text(".batch")
    page.click("text=All studies")
    assert page.url.endswith("index.html#broken")
    save(copy / "broken.csv", BASE)
    done = batch(copy, *QUICK, "-t", "revenue", "-q")
    page.goto((copy / "reports/broken/report.html").as_uri())
    assert page.locator(".batch").all_inner_texts() == ["← All studies"]
    assert not list(copy.rglob("*.edited-*"))
    # With nothing failed, the two that got worse raise the alarm, although they were skipped.
    assert done.exit_code == 3
    assert re.findall(r"WORSE in (\w+)", done.stderr) == ["filtered", "level"]


def test_runs_with_too_few_rows_add_up_until_they_tell(reportgen, out):
    later, found = sales(60, seed=3).eval("revenue = revenue + 1"), []
    for rows in range(0, 41, 4):
        reportgen("batch", save(Path("a.csv"), BASE, later[:rows]), *QUICK)
        found.append(studies(out)["a"])
        if found[-1]["outcome"] not in (None, "too_few_rows"):
            break
    last = found[-1]
    assert (last["outcome"], last["changes"]["outcome"]) == ("worse", "too_few_rows")
    assert last["accumulated"]["run"] == 1 and last["since"] == found[0]["time"]
    assert last["accumulated"]["changes"]["error"]["new_rows"] == rows
    assert len(list(out.glob("a/history/*/rows.bin"))) == 1
    page = (out / "index.html").read_text("utf-8")
    assert f"Worse. On {rows} new rows" in page and last["since"][:10] in page
