"""Real processes and real kills. A named pipe as the data holds a worker in mid-study."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from batch.sales import QUICK, save, start, statuses, studies

from reportgen.batch.history import read_runs

psutil = pytest.importorskip("psutil")
pytestmark = pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="there are no named pipes")


@pytest.fixture
def pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe.csv")
    return tmp_path / "pipe.csv"


def worker_of(batch):
    children = psutil.Process(batch.pid).children()
    [worker] = [each for each in children if "resource_tracker" not in " ".join(each.cmdline())]
    return worker


def test_a_timeout_stops_only_its_study(reportgen, out, pipe):
    reportgen("batch", save(Path("a.csv")), *QUICK)
    reportgen("batch", pipe, "a.csv", *QUICK, "--timeout", 0.2, status=1)
    assert statuses(out) == {"pipe": "failed", "a": "skipped"}
    assert "timed out after 0.2 s" in studies(out)["pipe"]["cause"]


def test_a_dead_worker_stops_only_its_study(tmp_path, out, pipe):
    batch = start(pipe, save(tmp_path / "a.csv"), *QUICK, "--jobs", 1, "-o", out)
    with pipe.open("w"):
        worker = worker_of(batch)
        worker.kill()
    _, errors = batch.communicate()
    assert (batch.returncode, statuses(out)) == (1, {"pipe": "failed", "a": "done"})
    assert "worker process died" in errors


def has_ended(process):
    try:
        process.wait(0.1)
    except psutil.TimeoutExpired:  # an orphan stays a zombie where nothing collects it
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
def test_a_stopped_batch_leaves_no_worker_and_resumes(reportgen, out, pipe, how):
    files = [save(Path("a.csv")), pipe, save(Path("b.csv"))]
    batch = start(*files, *QUICK, "--jobs", 1)
    with pipe.open("w"):
        worker = worker_of(batch)
        batch.send_signal(getattr(signal, how))
        _, errors = batch.communicate()
        assert any(has_ended(worker) for _ in range(300))
    assert "Traceback" not in errors and "Warning" not in errors
    if how == "SIGINT":
        assert (batch.returncode, statuses(out)["b"]) == (130, "pending")
    reportgen("batch", "a.csv", "b.csv", *QUICK)
    assert statuses(out) == {"a": "skipped", "b": "done"}


def test_an_overlapping_batch_waits_and_then_skips_what_is_done(reportgen, tmp_path, out, pipe):
    data = save(tmp_path / "a.csv")
    with ThreadPoolExecutor(1) as background:
        first = background.submit(reportgen, "batch", pipe, data, *QUICK, "--jobs", 1)
        with pipe.open("w") as writer:
            second = start(data, *QUICK, "-o", out)
            assert "Waiting for another batch" in second.stderr.readline()
            writer.write(data.read_text())
    second.communicate()
    assert (first.result().exit_code, second.returncode, statuses(out)) == (0, 0, {"a": "skipped"})


def test_under_cron_with_no_terminal_and_no_home(tmp_path, out):
    save(tmp_path / "größe.csv")
    plan = tmp_path / "plan.toml"
    plan.write_text('study = [{data = "*.csv", degrees = [1], brief = true}]')
    # A file as the home, since permissions do not stop root.
    bare = {"PATH": "/usr/bin:/bin", "HOME": os.devnull, "SHELL": "/bin/sh"}
    bare["PYTHONPATH"] = os.environ.get("PYTHONPATH", "")
    batch = start(plan, "-q", env=bare, cwd="/", start_new_session=True)
    assert (*batch.communicate(), batch.returncode) == ("", "", 0)
    assert (out / "größe/report.pdf").read_bytes().startswith(b"%PDF")
    assert '"report.pdf">This report as PDF' in (out / "größe/report.html").read_text("utf-8")

    rerun = start(plan, "-q", env=bare | {"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.split("|")[-1].strip() for line in rerun.communicate()[1].splitlines()}
    assert statuses(out) == {"größe": "skipped"}
    assert "jinja2" in loaded and not loaded & {"numpy", "pandas", "matplotlib", "distributed"}


def test_a_report_without_its_pdf_is_a_failure_that_the_next_batch_retries(tmp_path, out):
    (tmp_path / "weasyprint.py").write_text("raise OSError('no Pango')")
    paths = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    data, without_pango = save(tmp_path / "a.csv"), os.environ | {"PYTHONPATH": paths}
    without_pango["REPORTGEN_BROWSER"] = str(tmp_path / "no-browser")
    batch = start(data, "--degrees", 1, "--brief", "-o", out, env=without_pango)
    assert "Pango" in batch.communicate()[1] and batch.returncode == 1
    study = studies(out)["a"]
    assert (study["status"], study["stale"], [*study["links"]]) == (
        "failed",
        False,
        ["html", "results"],
    )
    assert read_runs(out / "a")[-1].key is None
