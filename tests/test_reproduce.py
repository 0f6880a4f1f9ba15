"""reproduce.py, which shares no model code with the product, arrives at the report's test error."""

import ast
import io
import json
import runpy
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import reportgen

pytestmark = pytest.mark.stages()

SHARED = Path(__file__).parents[2] / "shared" / "data"
ENTRIES = json.loads((SHARED / "expected.json").read_text("utf-8")) if SHARED.is_dir() else []
CASES = SHARED.with_name("cases")
READABLE = [(SHARED, entry) for entry in ENTRIES] + [
    (CASES, entry)
    for entry in (json.loads((CASES / "cases.json").read_text("utf-8")) if CASES.is_dir() else [])
    if "refused" not in entry
]
QUICK = {"folds": 3, "degrees": [1], "l1_ratios": [0.5], "format": "json"}


@pytest.fixture
def frame():
    random, rows = np.random.default_rng(1), 160
    frame = pd.DataFrame(
        {
            "day": pd.date_range("2024-01-01", periods=rows, freq="3D"),
            "shop": random.integers(0, 20, rows),
            "w": random.integers(0, 5, rows),
            "region": random.choice(["north", "NA", "New York", ""], rows),
            "open": random.choice(["TRUE", "FALSE"], rows),
            "size": random.uniform(0, 3000, rows).round(2),
            "depth": random.normal(size=rows).round(4),
        }
    )
    frame.loc[::50, "region"] = ["rare 1", "rare 2", "rare 3", "rare 4"]
    signal = frame["size"] / 100 + 4 * frame["depth"] ** 2 + 6 * (frame["open"] == "TRUE")
    frame["y"] = (20 + signal + random.normal(size=rows)).round(2)
    frame.loc[3::17, "size"] = frame.loc[5::40, "y"] = np.nan
    return frame


@pytest.fixture
def check(tmp_path, monkeypatch, capsys):
    def check(source, *arguments, **settings):
        study = reportgen.study(source, **QUICK | settings)
        study.save(tmp_path / "report")
        script = tmp_path / "report" / "reproduce.py"
        monkeypatch.setattr(sys, "argv", [str(each) for each in (script, *(arguments or [source]))])
        runpy.run_path(str(script), run_name="__main__")
        *_, verdict, last = capsys.readouterr().out.splitlines()
        assert verdict.startswith("This matches the report")
        label, number = last.split(": ")
        if test := study.results.chosen.test:
            rounding = 1e-18 * study.results.profile.sd**2
            assert (label, float(number)) == ("test MSE", pytest.approx(test.mse, 1e-4, rounding))
        return study, script, (label, float(number))

    return check


@pytest.mark.parametrize(
    "settings",
    [
        {"family": "ols"},
        {"family": "ols", "degrees": [2], "drop": "day,shop,w"},
        {"family": "ridge", "degrees": [3], "features": "size,depth"},
        {"family": "lasso", "degrees": [2], "weights": "w", "keep": "open,size"},
        {"family": "elastic_net", "log_target": True, "weights": "w", "test_size": 0.3, "seed": 7},
        {"family": "ridge", "pca": 4, "degrees": [2], "weights": "w"},
        {"family": "ridge", "textbook": True, "degrees": [2], "drop": "day"},
        {"family": "ridge", "keep": "size", "features": "size"},
        {"family": "lasso", "splines": True, "weights": "w"},
        {"family": "ridge", "degrees": None, "features": "size,depth", "keep": "size"},
        {"family": "pcr", "weights": "w", "keep": "open"},
        {"family": "pls", "degrees": None, "weights": "w"},
        {"family": "relaxed_lasso", "degrees": [2], "weights": "w"},
        {"group": "shop", "categorical": "w"},
        {"time": "day"},
        {"test_where": "region=north", "na": "New York"},
        {"cv": "holdout", "folds": None},
        {"features": "day", "weights": "w"},
        {"features": "size,depth,w", "weights": "w"},
        {"family": "elastic_net", "l1_ratios": [0], "weights": "w"},
        {"family": "lasso", "log_target": True, "test_size": 0},
    ],
    ids=lambda settings: ",".join(settings),
)
def test_options(check, frame, tmp_path, settings):
    frame.to_csv(tmp_path / "data.csv", index=False)
    check(tmp_path / "data.csv", **settings)


def write_messy(frame, path):
    frame = frame.assign(
        day=frame["day"].dt.strftime("%d.%m.%Y"),
        size=frame["size"].map("{:,.2f} €".format, "ignore").str.translate({44: 46, 46: 44}),
        depth=frame["depth"].map(lambda v: f"({-v})" if v < 0 else str(v)).str.replace(".", ","),
    )
    frame.loc[1:9, "region"] = frame["region"].str.upper() + " "
    frame.loc[10, "size"], frame.loc[11:13, "w"] = "ask", -999
    rows = frame.to_csv(index=False, sep=";", decimal=",")
    path.write_bytes(f'Größen "2024";;\n\n{rows};;;\nTotal;;;;;;;1\nQuelle: wir'.encode("cp1252"))


WRITERS = {
    "messy.csv": write_messy,
    "data.csv.zip": lambda frame, path: frame.to_csv(path, header=False, index=False),
    "data.txt": lambda frame, path: path.write_text(frame.drop(columns="region").to_string()),
    "data.xlsx": lambda frame, path: frame.to_excel(path, startrow=2, startcol=1),
    "data.parquet": lambda frame, path: frame.set_index("day").to_parquet(path),
    "data.jsonl": lambda frame, path: frame.astype({"day": str}).to_json(
        path, orient="records", lines=True
    ),
    "parts": lambda frame, path: frame.to_parquet(path, partition_cols=["open"]),
}


@pytest.mark.parametrize("name", WRITERS)
def test_files(check, frame, tmp_path, name):
    WRITERS[name](frame, tmp_path / name)
    study, script, _ = check(
        tmp_path / name, target="column_8" if "zip" in name else "y", family="ridge"
    )
    assert study.results.data.rows_used == 156
    assert "reportgen.read(" in script.read_text("utf-8")


@pytest.mark.parametrize("form", ["csv", "parquet", "frame", "stdin"])
def test_clean_data_needs_only_pandas(check, frame, tmp_path, monkeypatch, form):
    path = tmp_path / "data"
    frame["w"] = frame["w"].replace(0, np.nan)
    frame.to_parquet(path) if form == "parquet" else frame.to_csv(path, index=False)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
    source = {"frame": frame, "stdin": "-"}.get(form, path)
    _, script, _ = check(source, path, family="ols", categorical="w", degrees=[2])
    assert "reportgen" not in script.read_text("utf-8")


def test_a_dataframe_with_formatted_cells(check, frame, tmp_path):
    frame["size"] = frame["size"].map("${:,.2f}".format, "ignore")
    frame["w"] = frame["w"].astype(float).astype("category")
    frame.to_csv(tmp_path / "saved.csv", index=False)
    check(frame, tmp_path / "saved.csv", family="ols")


def test_read_gives_the_rows_used_as_typed_values(frame, tmp_path):
    write_messy(frame, tmp_path / "messy.csv")
    table, used = reportgen.read(tmp_path / "messy.csv", drop="shop"), frame.dropna(subset="y")
    assert list(table) == ["day", "w", "region", "open", "size", "depth", "y"]
    assert table.index.tolist() == used.index.tolist()
    assert table["day"].tolist() == used["day"].tolist()
    assert table["depth"].tolist() == used["depth"].tolist()
    assert table["open"].cat.categories.tolist() == ["FALSE", "TRUE"]
    assert table["region"].isna().tolist() == (used["region"] == "").tolist()


@pytest.mark.parametrize("family", ["lasso", "elastic_net"])
def test_it_converges_on_spectra_and_notices_other_data(check, tmp_path, capsys, family):
    rng = np.random.default_rng(0)
    peaks = np.exp(-(((np.arange(40) - np.arange(0, 40, 4)[:, None]) / 14) ** 2))
    amounts = rng.normal(size=(90, 10))
    frame = pd.DataFrame(amounts @ peaks + 1e-5 * rng.normal(size=(90, 40))).add_prefix("nm")
    frame.assign(y=amounts[:, 3] - amounts[:, 4]).to_csv(tmp_path / "data.csv", index=False)
    _, script, _ = check(tmp_path / "data.csv", family=family, l1_ratios=None)
    frame.assign(y=amounts[:, 0]).to_csv(tmp_path / "data.csv", index=False)
    runpy.run_path(str(script), run_name="__main__")
    assert "DOES NOT MATCH" in capsys.readouterr().out


def test_a_test_file_in_another_dialect(check, frame, tmp_path):
    train, test = tmp_path / "train.csv", tmp_path / "test.csv"
    frame[:110].to_csv(train, index=False)
    write_messy(frame[110:].reset_index(drop=True).iloc[:, ::-1].assign(w=1), test)
    check(train, train, test, test_file=test, family="ridge", drop="w")


def test_a_dataframe_and_many_columns(check, tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 300))).add_prefix("x")
    frame["y"] = frame["x0"] * 3 + frame["x200"]
    frame.to_csv(tmp_path / "saved.csv")
    _, script, _ = check(frame, tmp_path / "saved.csv", family="lasso")
    assert len(script.read_text().splitlines()) < 100


def test_without_a_test_set_it_gives_the_training_error(check, frame, tmp_path):
    frame.to_csv(tmp_path / "data.csv", index=False)
    study, _, printed = check(tmp_path / "data.csv", test_size=0, family="ridge")
    errors = (study.predict(tmp_path / "data.csv") - frame["y"]).dropna()
    assert printed == ("training MSE", pytest.approx((errors**2).mean(), 1e-6))


def test_names_stay_literals_and_the_script_stands_alone(check, frame, tmp_path):
    odd = "'''\"\"\"\\ # {x} odd"
    frame = frame.rename(columns={"size": odd, "y": odd + "y"}).replace("north", odd)
    frame.to_csv(tmp_path / "data.csv", index=False)
    _, script, (label, number) = check(tmp_path / "data.csv", keep=[odd], family="lasso")
    source = script.read_text("utf-8")
    literals = [
        node.value for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Constant)
    ]
    assert source.count("odd") == sum("odd" in str(each) for each in literals) > 0
    assert "reportgen" not in source
    command = [sys.executable, script, "data.csv"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert (done.stdout.splitlines()[1:], done.stderr) == ([f"{label}: {number:.10g}"], "")


@pytest.mark.parametrize(("folder", "entry"), READABLE, ids=[e["file"] for _, e in READABLE])
@pytest.mark.stages("nested", "resampling", "explanation")
def test_shared_files(check, folder, entry):
    words = iter(entry.get("options", []))
    settings = {word[2:].replace("-", "_"): word == "--keep-codes" or next(words) for word in words}
    check(folder / entry["file"], **settings)


def test_times_quarters_and_short_rows(check, frame, tmp_path):
    table = frame[["y", "depth"]].assign(
        quarter=frame["day"].dt.to_period("Q"),
        start=[f"{n % 12 + 1}:{n % 60:02} {'AP'[n % 2]}M" for n in range(len(frame))],
        size=frame["size"].shift(-3),
    )
    path = tmp_path / "short.csv"
    path.write_text(table.to_csv(index=False, lineterminator="\n").replace(",\n", "\n"))
    study, _, _ = check(path, family="ols")
    assert [column.kind for column in study.results.data.columns[2:4]] == ["date", "numeric"]


def test_durations_in_a_workbook(check, frame, tmp_path):
    table = frame[["depth", "y"]].dropna()
    book = openpyxl.Workbook()
    book.active.append(["took", *table])
    for n, row in enumerate(table.to_numpy().tolist()):
        book.active.append([timedelta(minutes=17 * n), *row])
    book.save(tmp_path / "data.xlsx")
    study, _, _ = check(tmp_path / "data.xlsx", family="ols")
    assert study.results.data.columns[0].unit == "hours"
