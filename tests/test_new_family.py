"""A family is one line in FAMILIES and one file."""

import json
import os
import subprocess
import sys

import pandas as pd
import pytest
from oracle import EXAMPLES, ROOT
from pypdf import PdfReader
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler

# Each process of a batch must have the family, so the interpreter adds it as it starts.
LISTING = """
import pathlib
from reportgen.analysis.search import families
from reportgen.families import FAMILIES, Family
FAMILIES["toy"] = Family("Toy", "the toy", "#123456", "X")
families.__path__.append(str(pathlib.Path(__file__).parent))
"""
TOY = """
import numpy as np
from reportgen.analysis.search.penalty import Penalty
def penalties(problem, settings):
    return [Toy()]
class Toy(Penalty):
    family = "toy"
    def grid(self, problem, count):
        return np.geomspace(100, 0.1, count)
    def path(self, problem, alphas, start, tolerance):
        return problem.ridge(alphas**2)
"""


def test_a_new_family_appears_everywhere(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(LISTING)
    (tmp_path / "toy.py").write_text(TOY)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path), str(ROOT)]))
    data = EXAMPLES / "diabetes.csv"
    options = ["--family", "toy", "--degrees", "1,2", "--test-size", "0", "-o", tmp_path]
    command = [sys.executable, "-m", "reportgen", "batch", data, *options]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Toy, degree 1" in done.stdout
    assert "Toy, degree 1" in (tmp_path / "index.html").read_text("utf-8")

    report = tmp_path / "diabetes"
    chosen = json.loads((report / "results.json").read_bytes())["chosen"]
    x = pd.read_csv(data)
    y = x.pop("progression")
    expected = Ridge(chosen["alpha"] ** 2).fit(StandardScaler().fit_transform(x), y).coef_
    assert [chosen["standardized"][name] for name in x] == pytest.approx(expected)

    for table in ("degrees", "sweeps", "folds", "models", "all_coefficients"):
        assert "toy" in (report / f"tables/{table}.csv").read_text(), table
    for figure in ("summary", "degrees", "toy", "folds", "comparison", "coefficients", "learning"):
        assert "#123456" in (report / f"figures/{figure}.svg").read_text("utf-8"), figure
    html = (report / "report.html").read_text("utf-8")
    for table in ("degrees", "folds", "models"):
        assert "Toy" in html.partition(f'id="table-{table}"')[2].partition("</table>")[0], table
    explorer = json.loads(html.partition('id="explorer-data">')[2].partition("</script>")[0])
    assert '<option value="toy" selected>' in html and "toy" in explorer["families"]
    pages = PdfReader(report / "report.pdf").pages
    text = " ".join(word for page in pages for word in page.extract_text().split())
    assert "ridge, lasso, elastic-net and toy regression" in text and "The toy was refitted" in text
