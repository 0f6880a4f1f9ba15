import gc
import os
import shutil
import signal
from contextlib import nullcontext

import pytest

# Tests run side by side, where threads that spin while they wait only take the other's time.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
gc.set_threshold(200_000, 30, 30)  # each full collection looks at all of the libraries' objects

# A shell starts background jobs with Ctrl-C ignored, which the tested commands would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="module")
def browser():
    sync_api = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("there is no chromium on PATH")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(autouse=True)
def documents_made_here(request, monkeypatch):
    """Commands called in this process start no workers, which would import everything again.

    The manual's do start them, and report/test_worker.py shows that the bytes are the same.
    """
    if not request.node.get_closest_marker("docs"):
        monkeypatch.setattr("reportgen.cli.run.report_workers", lambda _: nullcontext())


def pytest_configure(config):
    config.addinivalue_line("markers", "stages(*names): the optional stages that a test looks at")
    config.addinivalue_line("markers", "docs: runs an example of the manual; see make docs-check")


@pytest.fixture(autouse=True)
def named_stages_only(request, monkeypatch):
    """Under `stages`, studies run without what the test never looks at.

    The names are "boosting", "nested" (the unasked one), "resampling", "explanation" and "threads".
    Boosting still runs, but with two trees.
    """
    if not (marker := request.node.get_closest_marker("stages")):
        return
    from reportgen.analysis import study
    from reportgen.analysis.evaluate import reference

    nested = study.nested_if_needed

    def nested_if_asked(training, settings, progress):
        return nested(training, settings, progress) if settings.nested else None

    stand_ins = {
        "boosting": (reference, "_TREES", 2),
        "nested": (study, "nested_if_needed", nested_if_asked),
        "resampling": (study, "resample", lambda *_: study.Resampled()),
        "explanation": (study, "_explain", lambda *_: study.Explanation([], [], None)),
    }
    for name in {*marker.args} - {"threads"}:
        del stand_ins[name]
    for stand_in in stand_ins.values():
        monkeypatch.setattr(*stand_in)
    if "threads" not in marker.args:
        monkeypatch.setenv("OMP_NUM_THREADS", "1")
