from functools import cache

import pytest
from report.studies import CASES, OTHER_TASKS, frame

import reportgen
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
