from functools import cache

import pytest
from matplotlib.figure import Figure
from report.studies import CASES, OTHER_TASKS, frame

import reportgen
from reportgen.report.figures import drawing
from reportgen.report.figures.plan import WIDTH, figure_heights
from reportgen.report.folder.write import write_folder
from reportgen.settings import Settings


@cache
def _outcome(case):
    shape, settings = (CASES | OTHER_TASKS)[case]
    return reportgen.study(frame(**shape), **settings).outcome


@pytest.fixture(scope="session")
def outcome_of():
    """Gives the outcome of one of the CASES, run once for all tests."""
    return _outcome


@pytest.fixture(scope="session")
def outcome():
    return _outcome("plain")


@pytest.fixture(scope="session")
def report(tmp_path_factory, outcome):
    """A whole report folder, written in this process. Tests must not change it."""
    out = tmp_path_factory.mktemp("report")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SOURCE_DATE_EPOCH", "1700000000")
        write_folder(outcome, out, Settings())
    return out


@pytest.fixture
def blank_figures(monkeypatch):
    """Spares drawing them, except those whose names are added to this list."""
    wanted, draw = [], drawing.figures

    def figures(results, *names):
        heights = figure_heights(results)
        blank = {name: Figure((WIDTH, heights[name])) for name in names or heights}
        real = [name for name in wanted if name in blank]
        return blank | (draw(results, *real) if real else {})

    monkeypatch.setattr(drawing, "figures", figures)
    return wanted
