import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from oracle import folds_of, mixed_frame, numeric_frame
from threadpoolctl import threadpool_limits

import reportgen
from reportgen.cli import cli, run

pytestmark = pytest.mark.stages("nested", "resampling", "explanation", "threads")

QUICK = ["--format", "json", "--degrees", "1"]


def call(*words, **options):
    return CliRunner().invoke(cli, [str(word) for word in words], catch_exceptions=False, **options)


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mixed_frame().to_csv("data.csv", index=False)


@pytest.fixture(scope="module")
def first_report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    mixed_frame().to_csv(folder / "data.csv", index=False)
    assert call("run", folder / "data.csv", *QUICK, "-o", folder / "report").exit_code == 0
    return folder / "report"


@pytest.fixture
def report(first_report, tmp_path):
    """What `run data.csv` writes."""
    shutil.copytree(first_report, tmp_path / "data-report")


def results(folder="data-report"):
    return json.loads(Path(folder, "results.json").read_bytes())


def test_run_names_the_target_first_and_says_when_it_replaces():
    first, second = call("run", "data.csv", *QUICK), call("run", "data.csv", *QUICK)
    assert (first.exit_code, first.stderr) == (0, "")
    assert first.stdout.startswith("Target: y (guessed")
    assert ("replaced" in first.stdout, "replaced" in second.stdout) == (False, True)
    assert call("run", "data.csv", *QUICK, "-q").output == ""


def test_standard_input(tmp_path):
    assert call("run", "-", *QUICK, input=(tmp_path / "data.csv").read_bytes()).exit_code == 0
    assert results("stdin-report")["data"]["rows_used"] == 240


def test_an_unclear_target_is_asked_for_only_at_a_terminal(tmp_path, monkeypatch):
    mixed_frame().rename(columns={"y": "cost"})[["age", "cost", "site"]].to_csv(
        "data.csv", index=False
    )
    refused = call("run", "data.csv", *QUICK)
    assert (refused.exit_code, "cost" in refused.stderr) == (2, True)
    assert not (tmp_path / "data-report").exists()
    monkeypatch.setattr(run, "can_ask", lambda: True)
    assert call("run", "data.csv", *QUICK, input="cost\n").exit_code == 0
    assert results()["data"]["target"] == "cost"


def test_strict_exits_3_after_writing():
    mixed_frame().eval("twice = 2 * y").to_csv("data.csv", index=False)
    done = call("run", "data.csv", "-t", "y", "--strict", *QUICK)
    assert done.exit_code == 3
    assert "--drop twice" in done.stdout
    assert results()["findings"][0]["code"] == "target_leak"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("folds", "1"),
        ("test_size", "nan"),
        ("degrees", "1,x"),
        ("l1_ratios", "1.5"),
        ("cv", "tenfold"),
        ("seed", "-1"),
        ("ridge_alphas", "-1"),
        ("target", "agee"),
    ],
)
def test_every_way_in_gives_the_same_error(name, value, tmp_path):
    with pytest.raises(reportgen.InputError) as raised:
        reportgen.study("data.csv", **{name: value})
    (tmp_path / "c.toml").write_text(f'{name} = "{value}"')
    for words in ([f"--{name.replace('_', '-')}={value}"], ["--config", "c.toml"]):
        done = call("run", "data.csv", "--format", "json", *words)
        assert (done.exit_code, done.stderr) == (2, f"Error: {raised.value}\n")


def test_the_command_line_beats_the_config_file(tmp_path):
    (tmp_path / "c.toml").write_text("folds = 4\nseed = 3\nl1-ratios = [0.3]\ntextbook = true")
    call("run", "data.csv", "--config", "c.toml", "--folds", 5, *QUICK)
    used = results()["provenance"]["settings"]
    assert (used["folds"], used["seed"], used["l1_ratios"], used["textbook"]) == (5, 3, [0.3], True)
    (tmp_path / "c.toml").write_text("flods = 4")
    assert "Did you mean 'folds'?" in call("run", "data.csv", "--config", "c.toml").stderr


def test_control_characters_do_not_reach_the_terminal():
    numeric_frame(40, 3).rename(columns={"y": "a\x1b[2Jb"}).to_csv("data.csv", index=False)
    for words in (["run", "data.csv", *QUICK], ["inspect", "data.csv"]):
        done = call(*words, color=True)
        assert (done.exit_code, "\x1b" in done.output) == (0, False)


def test_inspect_counts_terms_and_writes_nothing(tmp_path):
    line = next(
        each for each in call("inspect", "data.csv").stdout.splitlines() if each.startswith("site")
    )
    assert line.split()[:6] == ["site", "category", "feature", "0", "3", "3"]
    assert [path.name for path in tmp_path.iterdir()] == ["data.csv"]


def test_inspect_shows_an_unread_cell_before_there_is_a_target():
    rows = "".join(f"{n if n else '3 lb'},{'abc'[n % 3]}\n" for n in range(30))
    Path("data.csv").write_text("x,kind\n" + rows)
    shown = call("inspect", "data.csv").stdout
    assert "could not read '3 lb'" in shown and "cannot run on this yet" in shown


@pytest.mark.skipif(os.name == "nt", reason="there is no /dev/fd")
def test_a_pipe_is_not_read_twice():
    reader, writer = os.pipe()
    with os.fdopen(reader), os.fdopen(writer, "w") as pipe:
        pipe.write("x,kind\n" + "1,a\n2,b\n4,c\n" * 3)
        pipe.close()
        shown = call("inspect", f"/dev/fd/{reader}").stdout
    assert "9 read, 9 used" in shown and "--target" in shown


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
def test_the_report_is_named_after_a_link_and_not_its_target():
    Path("current.csv").symlink_to("data.csv")
    call("run", "current.csv", *QUICK)
    assert results("current-report")["data"]["name"] == "current.csv"


def test_predict_gives_the_reports_test_error():
    call("run", "data.csv", "--format", "json", "--degrees", "1,2")
    study = reportgen.load("data-report")
    rows = mixed_frame().iloc[folds_of(study)[1], ::-1].assign(note="=1+1", lower=7)
    rows.to_csv("new.csv", index=False, sep=";")
    done = call("predict", "data-report", "new.csv")
    made = pd.read_csv(io.StringIO(done.stdout))
    assert study.results.chosen.degree == 2
    assert np.mean((made["y"] - made["prediction"]) ** 2) == pytest.approx(
        study.results.chosen.test.mse, rel=1e-9
    )
    assert list(made)[-5:] == ["note", "input_lower", "prediction", "lower", "upper"]
    assert set(made["note"]) == {"'=1+1"}
    assert (made["lower"] < made["prediction"]).all()
    assert "RMSE" in done.stderr


def test_predict_handles_one_odd_row_and_names_a_missing_column(tmp_path, report):
    (tmp_path / "new.csv").write_text("smoker,site,dose,age\nYES,moon,,150\n")
    done = call("predict", "data-report", "new.csv", "-o", "out.csv")
    assert np.isfinite(pd.read_csv("out.csv")["prediction"]).tolist() == [True]
    assert "outside the training range: 1" in done.stdout
    (tmp_path / "new.csv").write_text("smoker,site,age\nyes,west,50\n")
    done = call("predict", "data-report", "new.csv")
    assert (done.exit_code, "'dose'" in done.stderr) == (2, True)


@pytest.mark.parametrize("out", ["new.csv", "data.csv", "data-report/model.json"])
def test_predict_never_overwrites_an_input(out, tmp_path, report):
    mixed_frame(5).to_csv("new.csv", index=False)
    before = (tmp_path / out).read_bytes()
    assert call("predict", "data-report", "new.csv", "-o", out).exit_code == 2
    assert (tmp_path / out).read_bytes() == before


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda model: json.dumps(model)[:200], "damaged"),
        (lambda model: json.dumps(model | {"coefficients": [1.0]}), "damaged"),
        (lambda model: json.dumps(model | {"features": []}), "damaged"),
        (lambda model: json.dumps(model | {"intercept": None}), "damaged"),
        (lambda model: json.dumps({"format": 3}), "Upgrade"),
    ],
)
def test_a_damaged_or_newer_model_is_refused(damage, message, tmp_path, report):
    file = tmp_path / "data-report" / "model.json"
    file.write_text(damage(json.loads(file.read_bytes())))
    done = call("predict", "data-report", "data.csv")
    assert (done.exit_code, message in done.stderr) == (2, True)


def test_render_needs_no_data_and_changes_no_number(tmp_path, report):
    (tmp_path / "data.csv").unlink()
    kept = [
        tmp_path / "data-report" / name
        for name in ("results.json", "model.json", "tables/split.csv")
    ]
    before = [path.read_bytes() for path in kept]
    looks = ["--title", "Second thoughts", "--format", "html", "--brief"]
    assert call("render", "data-report", *looks).exit_code == 0
    assert "Second thoughts" in (tmp_path / "data-report" / "report.html").read_text(
        encoding="utf-8"
    )
    assert [path.read_bytes() for path in kept] == before


def test_render_in_one_format_keeps_the_other_but_a_new_study_does_not(report):
    reportgen.load("data-report").save("data-report", format="pdf", brief=True)
    pdf, page = Path("data-report/report.pdf"), Path("data-report/report.html")
    before = pdf.read_bytes()
    call("render", "data-report", "--format", "html")
    reportgen.load("data-report").save("data-report", format="json")
    assert pdf.read_bytes() == before and page.exists()
    reportgen.study("data.csv", degrees=[1], seed=1).save("data-report", format="json")
    assert not pdf.exists() and not page.exists()


def test_render_remembers_how_the_report_was_last_drawn(tmp_path, monkeypatch):
    def page(*options):
        assert call("render", tmp_path / "data-report", "--format", "html", *options).exit_code == 0
        return (tmp_path / "data-report/report.html").read_text("utf-8")

    Path("look").mkdir()
    Path("look/custom.css").write_text(".mine {}")
    call("run", "data.csv", *QUICK, "--templates", "look", "--brief")
    Path("data.csv").unlink()
    call("render", "data-report", "--format", "json", "--title", "Second thoughts", "--full")
    monkeypatch.chdir("look")
    drawn = page()
    assert ".mine {}" in drawn and "Second thoughts" in drawn and 'id="methods"' in drawn
    monkeypatch.chdir(tmp_path)
    Path("look").rename("moved")
    refused = call("render", "data-report")
    assert (refused.exit_code, "--no-templates" in refused.stderr) == (2, True)
    assert ".mine {}" not in page("--no-templates", "--brief")


def test_an_edited_script_is_kept_and_named(report):
    script = Path("data-report/reproduce.py")
    script.write_text("# mine")
    assert "reproduce.edited-1.py" in call("run", "data.csv", *QUICK, "-q").stderr
    assert script.with_name("reproduce.edited-1.py").read_text() == "# mine"
    script.write_text("# mine again")
    with pytest.warns(UserWarning, match="reproduce.edited-2.py"):
        reportgen.load("data-report").save("data-report", format="json")


@pytest.mark.stages("boosting", "nested", "resampling", "explanation", "threads")
def test_results_do_not_depend_on_the_number_of_threads(tmp_path, monkeypatch):
    numeric_frame(5000, 60).to_csv("data.csv", index=False)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    with threadpool_limits(1):
        call("run", "data.csv", "-o", "1", *QUICK)
    limits = {"OMP_NUM_THREADS": "3", "OPENBLAS_NUM_THREADS": "3"}
    command = [sys.executable, "-m", "reportgen", "run", "data.csv", "-o", "3", *QUICK]
    subprocess.run(command, env=os.environ | limits, check=True, capture_output=True)
    assert (tmp_path / "1" / "results.json").read_bytes() == (
        tmp_path / "3" / "results.json"
    ).read_bytes()


def test_help_loads_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "reportgen", "run", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "Splitting:" in done.stdout
    assert not imported & {"numpy", "pandas", "matplotlib", "jinja2", "msgspec"}


def test_shell_completion_offers_choices():
    words = {
        "_REPORTGEN_COMPLETE": "bash_complete",
        "COMP_WORDS": "reportgen run d --cv h",
        "COMP_CWORD": "4",
    }
    assert (
        CliRunner().invoke(cli, env=words, prog_name="reportgen").stdout.strip() == "plain,holdout"
    )
