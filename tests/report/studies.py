"""Small studies that between them take every branch of the report."""

import re
from html import unescape

import numpy as np
import pandas as pd

from reportgen.report.document.html import document
from reportgen.settings import Settings

AWKWARD = ["<b>x</b>", "{{ 7*7 }}", "$a$ $$", "_x", "=1+1", "</script>", "Цена", "매출"]


def frame(rows=80, columns=4, signal=1.0, noise=1.0, scale=1.0, names=None, extra=()):
    rng = np.random.default_rng(1)
    names = names or [f"x{index}" for index in range(columns)]
    x = rng.normal(size=(rows, len(names)))
    y = signal * x[:, :3] @ [3.0, -2.0, 1.0][: len(names)] + noise * rng.normal(size=rows)
    table = pd.DataFrame(x, columns=names)
    if "cubic" in extra:
        y += x[:, 0] ** 3
    if "positive" in extra:
        y = np.exp(y / 5)
    if "two classes" in extra or "rare" in extra:
        y = np.where(y > np.quantile(y, 0.97 if "rare" in extra else 0.6), "yes", "no")
    elif "classes" in extra:
        y = np.array(["<low>", "middle", "$high$"])[np.digitize(y, [-1.5, 1.5])]
    elif "counts" in extra:
        y = rng.poisson(np.exp(y / 6) * (1 + np.arange(rows) % 3))
    else:
        y = y * scale
    further = {
        "site": [f"s{index % 8}" for index in range(rows)],
        "day": pd.date_range("2020-01-01", periods=rows),
        "weight": rng.uniform(1, 2, rows),
        "years": 1 + np.arange(rows) % 3,
        "copy": 2 * y + 1 if "copy" in extra else None,
        "secret": [f"person-{index:05}-confidential" for index in range(rows)],
    }
    return table.assign(**{k: v for k, v in further.items() if k in extra}, target=y)


_LINEAR = {"degrees": [1], "folds": 5}
_QUICK = {"degrees": [1], "folds": 3, "l1_ratios": [0.5]}
CASES = {
    "plain": ({"extra": ["site", "secret"]}, {"degrees": [1, 2], "folds": 5}),
    "awkward": ({"names": AWKWARD}, _QUICK),
    "noise": ({"signal": 0}, _QUICK),
    "noise, fixed family": ({"signal": 0}, _QUICK | {"family": "ridge"}),
    "wide": ({"rows": 40, "columns": 70, "noise": 0.3}, _LINEAR),
    "leak": ({"extra": ["copy"]}, _QUICK),
    "exact": ({"noise": 0}, _LINEAR),
    "one feature": ({"columns": 1, "extra": ["cubic"]}, {"folds": 5}),
    "textbook": ({"columns": 1, "extra": ["cubic"]}, {"textbook": True, "family": "lasso"}),
    "five rows": ({"rows": 5, "columns": 2}, {}),
    "no test": ({}, _QUICK | {"test_size": 0}),
    "nested": ({}, _QUICK | {"nested": True}),
    "holdout": ({}, {"degrees": [1], "cv": "holdout"}),
    "loo": ({"rows": 50}, {"degrees": [1], "cv": "loo"}),
    "time": ({"extra": ["day"]}, _LINEAR | {"time": "day"}),
    "groups": ({"extra": ["site"]}, {"degrees": [1], "group": "site"}),
    "weights": ({"extra": ["weight"]}, _QUICK | {"weights": "weight", "repeats": 2}),
    "log": ({"extra": ["positive"]}, _LINEAR | {"log_target": True}),
    "pca": ({}, _QUICK | {"pca": 3, "rule": "1se"}),
    "grids": ({}, _LINEAR | {"ridge_alphas": [0], "lasso_alphas": [0, 0.1], "enet_alphas": [1]}),
    "keep": ({"columns": 12}, _QUICK | {"keep": "x11", "family": "lasso"}),
    "log, nested": ({"extra": ["positive"]}, _QUICK | {"log_target": True, "nested": True}),
    "log, no test": ({"extra": ["positive"]}, _QUICK | {"log_target": True, "test_size": 0}),
    "one term": ({"columns": 1}, _QUICK | {"family": "lasso"}),
    "splines": ({"rows": 200, "extra": ["cubic", "site"]}, _QUICK | {"splines": True}),
    "components": ({}, _QUICK | {"family": "pls", "also": "pcr,relaxed_lasso"}),
    "other rows": ({"rows": 200, "extra": ["site"]}, _QUICK | {"test_where": "site=s0"}),
    "tiny": ({"scale": 1e-9}, _LINEAR),
    "huge": ({"scale": 1e12}, _LINEAR),
}

_TWO = {"rows": 200, "noise": 3, "extra": ["two classes", "site"]}
OTHER_TASKS = {
    "two classes": (_TWO, _QUICK | {"degrees": [1, 2]}),
    "separated": ({"noise": 0, "extra": ["two classes"]}, _QUICK | {"test_size": 0}),
    "rare": ({"rows": 1000, "noise": 6, "extra": ["rare"]}, _QUICK),
    "classes of noise": (_TWO | {"signal": 0}, _QUICK),
    "classes elsewhere": (_TWO, _QUICK | {"test_where": "site=s0", "keep": "x3"}),
    "classes, one feature": ({"columns": 1, "noise": 3, "extra": ["two classes"]}, _QUICK),
    "classes over time": (_TWO | {"extra": ["two classes", "day"]}, _QUICK | {"time": "day"}),
    "several over time": ({"extra": ["classes", "day"]}, _QUICK | {"time": "day"}),
    "three classes": ({"rows": 200, "noise": 2, "extra": ["classes", "site"]}, _QUICK),
    "counts": (
        {"rows": 200, "noise": 4, "extra": ["counts", "years"]},
        _QUICK | {"exposure": "years"},
    ),
    "counts, no test": ({"extra": ["counts"]}, _QUICK | {"task": "counts", "test_size": 0}),
}


def prose(results, **settings):
    """The words of the printed report, with its notes."""
    whole = Settings.parse({"explain": True} | settings)
    html = document(results, whole, "print").partition("<main>")[2]
    html = re.sub(r"</?(i|b|a|sup|sub|code)\b[^>]*>", "", html)
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", html)).split())


def section_pages(reader):
    """The index of the page on which each numbered section starts, by its title without spaces."""
    marks = [m for m in reader.outline[1] if not isinstance(m, list) and m.title[0].isdigit()]
    return {"".join(m.title.split()): reader.get_destination_page_number(m) for m in marks}


def listing(folder):
    """Every file in a folder, hidden ones too, with its bytes."""
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != "lock")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
