"""What release 0.1.0 stored opens whole. That release wrote format_1/, so never regenerate it."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from oracle import ROOT

import reportgen
from reportgen.cli import cli

STORED = ROOT / "tests" / "format_1"
SINGLE = ["plain", "log_target", "components", "time", "products", "nested_groups", "textbook"]
REPORTS = {name: name for name in SINGLE} | {"batch": "batch/reports/sales"}
INTERVAL = ["prediction", "lower", "upper"]
BATCH = """batch sales.csv --format json -t revenue --folds 3 --degrees 1 --l1-ratios 0.5
    --ridge-alphas 0.1,3,100 --lasso-alphas 0.01,0.1,1 --enet-alphas 0.01,0.1,1""".split()  # noqa: SIM905


def call(*words):
    done = CliRunner().invoke(cli, list(map(str, words)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def read(path):
    return json.loads(path.read_bytes())


def leaves(value, path=()):
    """Each number or text of a JSON value, by its path."""
    if not isinstance(value, dict | list):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {at: leaf for key, item in items for at, leaf in leaves(item, (*path, key)).items()}


def lost(stored, opened):
    """The paths whose values did not survive. Later formats may add keys."""
    found = leaves(opened)
    return [
        path
        for path, value in leaves(stored).items()
        if path != ("format",) and (path not in found or found[path] != value)
    ]


def assert_predicts_as_released(report, name):
    expected = pd.read_csv(STORED / name / "predictions.csv")
    found = reportgen.load(report).predict_interval(expected.drop(columns=INTERVAL))
    pd.testing.assert_frame_equal(found[INTERVAL], expected[INTERVAL], rtol=1e-12)


@pytest.mark.parametrize("name", REPORTS)
def test_a_report_opens_whole(name):
    folder = STORED / REPORTS[name]
    study = reportgen.load(folder)
    assert lost(read(folder / "results.json"), study.to_dict()) == []
    split = pd.read_csv(folder / "tables/split.csv")
    pd.testing.assert_frame_equal(study.tables["split"], split, check_dtype=False)


@pytest.mark.parametrize("name", REPORTS)
def test_a_report_predicts_as_it_did(name, tmp_path):
    assert_predicts_as_released(STORED / REPORTS[name], name)
    rows = STORED / name / "predictions.csv"
    model = shutil.copy(STORED / REPORTS[name] / "model.json", tmp_path)
    call("predict", model, rows, "-o", tmp_path / "out.csv")
    found = pd.read_csv(tmp_path / "out.csv")
    np.testing.assert_allclose(found[INTERVAL], pd.read_csv(rows)[INTERVAL], rtol=1e-12)


@pytest.mark.parametrize("name", REPORTS)
def test_a_report_renders_and_is_still_the_same_study(name, tmp_path):
    folder = STORED / REPORTS[name]
    reportgen.load(folder).save(tmp_path, format="html")
    stored, page = read(folder / "results.json"), (tmp_path / "report.html").read_text("utf-8")
    assert stored["data"]["sha256"] in page and "data:image/svg+xml" in page
    assert lost(stored, reportgen.load(tmp_path).to_dict()) == []
    assert_predicts_as_released(tmp_path, name)


@pytest.mark.parametrize("name", SINGLE)
def test_reports_compare(name):
    folders = STORED / REPORTS["batch"], STORED / name
    changes = json.loads(call("compare", *folders, "--json"))
    stored = [read(folder / "results.json") for folder in folders]
    assert changes["rows"] == [each["data"]["rows_used"] for each in stored]
    assert [each["family"] for each in changes["model"]] == [s["chosen"]["family"] for s in stored]
    assert call("compare", *folders)


def test_two_runs_of_a_history_compare_as_the_batch_recorded():
    history = STORED / REPORTS["batch"] / "history"
    [study] = read(STORED / "batch/reports/summary.json")["studies"]
    changes = json.loads(call("compare", history / "0001", history / "0002", "--json"))
    assert changes["error"]["new_rows"] == 30
    assert lost(study["changes"], changes) == []


def test_a_batch_continues_its_history(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED / "batch", tmp_path / "batch"))
    reports = tmp_path / "batch/reports"
    [before] = read(reports / "summary.json")["studies"]
    rows = pd.read_csv("sales.csv")
    pd.concat([rows, rows.head(12).eval("price = price + 0.5")]).to_csv("sales.csv", index=False)
    call(*BATCH)
    [after] = read(reports / "summary.json")["studies"]
    assert [run["run"] for run in after["history"]] == [1, 2, 3]
    assert lost(before["history"], after["history"]) == []
    assert [run["since"] for run in after["history"][1:]] == [r["time"] for r in before["history"]]
    assert after["history"][1]["outcome"] == "worse"
    assert (after["changes"]["rows"], after["changes"]["error"]["new_rows"]) == ([90, 102], 12)
    assert after["changes"]["settings"] == {}
    assert read(reports / after["history"][0]["results"])["data"]["rows_used"] == 60
