import json
import shutil
from pathlib import Path
from urllib.parse import unquote

import pytest
from batch.sales import QUICK, sales, save, statuses, studies
from pypdf import PdfReader

import reportgen as package


def test_a_bad_file_fails_alone_and_the_rest_match_single_runs(reportgen, out):
    good = save(Path("good #1.csv"))
    Path("empty.csv").touch()
    result = reportgen("batch", "empty.csv", "gone.csv", good, *QUICK, status=1)
    found = studies(out)
    assert statuses(out) == {"empty": "failed", "gone": "failed", "good #1": "done"}
    for text in (result.stderr, found["empty"]["cause"], (out / "index.html").read_text("utf-8")):
        assert "The file is empty" in text
    alone = package.study(good, degrees=[1], folds=5).to_dict()
    assert json.loads((out / unquote(found["good #1"]["links"]["results"])).read_bytes()) == alone
    assert found["good #1"]["test"] == alone["chosen"]["test"]
    assert found["good #1"]["verdict"] == alone["verdict"]


def test_a_study_runs_again_only_if_something_in_it_changed(reportgen, out, monkeypatch):
    def status(*options):
        reportgen("batch", "a.csv", "--templates", "look", "--test-file", "t.csv", *QUICK, *options)
        return statuses(out)["a"]

    save(Path("a.csv")), save(Path("t.csv"), sales(seed=1))
    Path("look").mkdir()
    Path("look/custom.css").write_text("h1 {}")
    assert status() == "done"
    save(Path("a.csv"))
    assert status("-q") == "skipped"
    changes = [
        lambda: save(Path("a.csv"), sales(seed=2)),
        lambda: save(Path("t.csv"), sales(seed=3)),
        lambda: Path("look/custom.css").write_text("h2 {}"),
        lambda: monkeypatch.setattr("reportgen.batch.inputs.__version__", "99"),
        (out / "a/model.json").unlink,
        lambda: (out / "a/results.json").write_text("{}"),
    ]
    for change in changes:
        change()
        assert [status(), status()] == ["done", "skipped"]
    assert [status("--force"), status("--seed", "1")] == ["done", "done"]


def test_a_failed_rerun_keeps_the_last_good_report_as_stale(reportgen, out):
    data = save(Path("a.csv"))
    reportgen("batch", data, *QUICK)
    good = (out / "a/results.json").read_bytes()
    for spoil in (lambda: data.write_text("%PDF-1.4"), data.unlink):
        spoil()
        reportgen("batch", data, *QUICK, status=1)
        assert (out / "a/results.json").read_bytes() == good
        assert studies(out)["a"]["stale"] and studies(out)["a"]["links"]
        assert ">stale<" in (out / "index.html").read_text("utf-8")
    reportgen("batch", save(data), *QUICK)
    assert not studies(out)["a"]["stale"]


def test_every_page_of_a_stale_pdf_says_so_until_the_data_is_back(reportgen, out):
    def pages():
        return [page.extract_text() for page in PdfReader(out / "a/report.pdf").pages]

    call = "batch", (data := save(Path("a.csv"))), "--degrees", 1, "--brief"
    reportgen(*call)
    before, day = pages(), studies(out)["a"]["time"][:10]
    data.unlink()
    for _ in range(2):
        reportgen(*call, status=1)
        for stale, good in zip(pages(), before, strict=True):
            assert stale.startswith(good)
            assert stale.count(f"This report is stale. It is from {day}") == 1
    save(data)
    reportgen(*call)
    assert statuses(out) == {"a": "skipped"} and pages() == before
    assert not list(out.rglob("*.edited-*"))
    assert json.loads((out / "a/.reportgen/output.json").read_bytes())["brief"]


def test_history_follows_the_name_and_is_kept_to_the_stated_number(reportgen, out):
    Path("plan.toml").write_text('history = 2\nstudy = [{data = "sales-*.csv", latest = true}]')
    mine = save(out / "sales/history/0001/results.json")
    for month in range(1, 6):
        save(Path(f"sales-2026-0{month}.csv"), sales(seed=month))
        reportgen("batch", "plan.toml", *QUICK)
    reportgen("batch", "plan.toml", *QUICK, "--force")
    history = studies(out)["sales"]["history"]
    assert [run["data"] for run in history] == [f"sales-2026-0{month}.csv" for month in (3, 4, 5)]
    assert set(out.glob("sales/history/*/results.json")) == {
        mine,
        *(out / run["results"] for run in history),
    }
    assert mine.read_text().startswith("price,ads")
    assert (out / "index.html").read_text("utf-8").count("<circle") == 3


def test_new_rows_are_scored_with_the_previous_model(reportgen, out):
    def changes(*frames, seed=42):
        reportgen("batch", save(Path("a.csv"), *frames), *QUICK, "--seed", seed, "-t", "revenue")
        return studies(out)["a"]["changes"]

    assert changes(sales()) is None
    shuffled = changes(sales().sample(frac=1, random_state=0), seed=1)
    assert (shuffled["error"]["basis"], shuffled["drift"]) == ("same_rows", False)

    grown = changes(*(each.iloc[:, ::-1] for each in (sales(), sales(50, seed=1))))
    assert (grown["error"]["new_rows"], grown["drift"], grown["shifted"]) == (50, False, [])

    shutil.copytree(out / "a", "old")
    shutil.copy("a.csv", "earlier.csv")
    odd = sales(80, seed=2, price_effect=-2, price_mean=14)
    drifted = changes(sales(), sales(50, seed=1), odd)
    expected = ((package.load("old").predict(odd) - odd.revenue) ** 2).mean() ** 0.5
    assert drifted["error"]["after"] == pytest.approx(expected, rel=1e-9)
    assert (drifted["drift"], drifted["sign_flips"]) == (True, ["price"])
    assert {shift["column"] for shift in drifted["shifted"]} == {"price", "revenue"}
    assert json.loads(reportgen("compare", "old", out / "a", "--json").stdout) == drifted
    # That was read from the batch's history. Without it, the same is worked out from the data.
    shutil.rmtree(out / "a/history")
    afresh = reportgen("compare", "old", out / "a", "--old-data", "earlier.csv", "--json")
    assert json.loads(afresh.stdout) == drifted
    assert "Worse. On 80 new rows" in (out / "index.html").read_text("utf-8")


def test_a_guessed_target_that_changes_fails_the_study(reportgen, out):
    data = save(Path("a.csv"), sales().rename(columns={"revenue": "first", "price": "p"}))
    reportgen("batch", data, *QUICK)
    save(data, sales().rename(columns={"revenue": "second", "price": "p"}))
    assert "last run predicted 'first'" in reportgen("batch", data, *QUICK, status=1).stderr
    assert studies(out)["a"]["target"] == "first"
    assert "The target changed" in reportgen("batch", data, *QUICK, "-t", "second").stdout


def test_several_targets_do_not_predict_each_other(reportgen, out):
    save(Path("a.csv"))
    Path("plan.toml").write_text('study = [{data = "a.csv", targets = ["revenue", "ads", "nil"]}]')
    reportgen("batch", "plan.toml", *QUICK, status=1)
    assert statuses(out) == {"a-revenue": "done", "a-ads": "done", "a-nil": "failed"}
    assert "revenue" not in package.load(out / "a-ads").results.chosen.coefficients


def test_strict_also_holds_for_a_skipped_study_and_yields_to_a_failure(reportgen, out):
    leaky = save(Path("a.csv"), sales().assign(copy=lambda frame: 2 * frame.revenue))
    options = [*QUICK, "-t", "revenue", "-q"]
    assert reportgen("batch", leaky, *options).output == ""
    assert "target_leak" in reportgen("batch", leaky, *options, "--strict", status=3).stderr
    assert statuses(out) == {"a": "skipped"}
    reportgen("batch", leaky, "gone.csv", *options, "--strict", status=1)


@pytest.mark.parametrize(
    ("name", "status"), [("index.html", 2), ("summary.json", 2), ("a/results.json", 1)]
)
def test_the_users_own_files_are_never_replaced(reportgen, out, name, status):
    mine = save(out / name)
    before = mine.read_bytes()
    assert "in the way" in reportgen("batch", save(Path("a.csv")), *QUICK, status=status).stderr
    assert mine.read_bytes() == before


def test_users_text_stays_text(reportgen, out):
    markup = "<img src=x onerror=alert(1)>"
    for seed, effect in enumerate((2, -2)):
        frame = sales(seed=seed, price_effect=effect)
        save(Path("a&b.csv"), frame.rename(columns={"price": markup, "revenue": "<s>"}))
        Path("plan.toml").write_text(
            'study = [{data = "a&b.csv"}, {data = "a&b.csv", target = "<u>\\u001b[2J"}]'
        )
        result = reportgen("batch", "plan.toml", *QUICK, status=1)
    page = (out / "index.html").read_text("utf-8")
    assert "Sign flips: &lt;img" in page
    assert "\x1b" not in page + result.output
    assert not any(
        text in page for text in ("<img", "<s>", "<u>", "a&b", "<script", "http:", "https:")
    )


def test_edited_files_are_kept_and_named(reportgen, out):
    reportgen("batch", save(Path("a.csv")), *QUICK)
    for name in ("index.html", "a/reproduce.py"):
        (out / name).write_text("mine")
    said = reportgen("batch", "a.csv", *QUICK, "--force", "-q").stderr
    for name in ("index.edited-1.html", "a/reproduce.edited-1.py"):
        assert Path(name).name in said and (out / name).read_text() == "mine"


def test_a_config_file_can_set_a_plans_default_back(reportgen, out):
    save(Path("a.csv"))
    Path("plan.toml").write_text('defaults = {seed = 1}\nstudy = [{data = "a.csv"}]')
    Path("c.toml").write_text("seed = 42")
    reportgen("batch", "plan.toml", "--config", "c.toml", *QUICK)
    assert package.load(out / "a").settings.seed == 42


def test_a_refusal_quotes_a_cell_in_the_terminal_but_not_in_a_batch(reportgen, out):
    Path("a.csv").write_text("x,y\n" + "".join(f"{n % 7},{n}-{n + 4071}\n" for n in range(30)))
    assert "'0-4071'" in reportgen("run", "a.csv", "-t", "y", *QUICK, status=2).stderr
    reportgen("batch", "a.csv", "-t", "y", *QUICK, status=1)
    for name in ("summary.json", "index.html"):
        stored = (out / name).read_text("utf-8")
        assert "cannot be read" in stored and "0-4071" not in stored
