import os
import pickle
import re
import subprocess
import sys
import time

import pytest
from matplotlib.figure import Figure
from oracle import ROOT
from pypdf import PdfReader
from report.studies import listing

from reportgen.report.document.packages import pango_line
from reportgen.report.document.workers import report_workers
from reportgen.report.figures import drawing
from reportgen.report.folder.write import write_folder
from reportgen.settings import Settings


def test_a_worker_gives_the_same_bytes_and_prints_nothing(
    outcome, report, tmp_path, monkeypatch, capfd
):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    with report_workers(Settings()) as workers:
        assert len({os.getpid(), *(each.submit(os.getpid).result() for each in workers)}) == 3
        write_folder(outcome, tmp_path, Settings(), workers=workers)
    assert listing(tmp_path) == listing(report)
    assert capfd.readouterr() == ("", "")


@pytest.mark.usefixtures("blank_figures")
def test_with_no_pdf_maker_the_rest_is_written_and_no_old_pdf_stays(outcome, tmp_path, monkeypatch):
    monkeypatch.setenv("REPORTGEN_BROWSER", str(tmp_path / "gone"))
    out = tmp_path / "out"
    write_folder(outcome, out, Settings(format=("json",)))
    (out / "report.pdf").write_text("earlier")
    with (out / ".reportgen/files").open("a") as listed:
        listed.write("\nreport.pdf")
    (tmp_path / "weasyprint.py").write_text("print('banner'); raise OSError('no libpango')")
    monkeypatch.syspath_prepend(tmp_path)
    with report_workers(Settings()) as workers:
        written = write_folder(outcome, out, Settings(), workers=workers)
    assert pango_line() in written.pdf_error and "from a browser" in written.pdf_error
    assert written.documents == (out / "report.html",)
    assert not (out / "report.pdf").exists()


@pytest.mark.usefixtures("blank_figures")
def test_a_crash_while_making_the_pdf_costs_only_the_pdf(outcome, tmp_path, monkeypatch):
    (tmp_path / "weasyprint.py").write_text("import os; os._exit(1)")
    monkeypatch.syspath_prepend(tmp_path)
    with report_workers(Settings()) as workers:
        written = write_folder(outcome, tmp_path / "out", Settings(), workers=workers)
    assert "ended early" in written.pdf_error
    assert b"data:image/svg+xml" in (tmp_path / "out/report.html").read_bytes()


def test_a_figure_that_is_drawn_last_lands_in_its_own_place(outcome, tmp_path, monkeypatch):
    def named(results, *names):
        drawn = {name: Figure((6.5, 2)) for name in names}
        for name, figure in drawn.items():
            figure.text(0.1, 0.5, f"drawn:{name}")
        return drawn

    monkeypatch.setattr(drawing, "figures", named)
    order = ["scaling", "lasso", "split", "summary"]
    (templates := tmp_path / "templates").mkdir()
    (templates / "base.html").write_text("".join(f'<p><img src="figure:{n}"></p>' for n in order))
    write_folder(outcome, tmp_path / "out", Settings(format=("pdf",), templates=templates))
    text = " ".join(page.extract_text() for page in PdfReader(tmp_path / "out/report.pdf").pages)
    assert re.findall(r"drawn:([a-z]+?)(?=drawn|\s|$)", text) == order


def test_figures_are_drawn_here_if_their_worker_dies(outcome, tmp_path):
    with report_workers(Settings()) as workers:
        assert workers.figures.submit(os._exit, 1).exception()
        written = write_folder(outcome, tmp_path, Settings(brief=True), workers=workers)
    assert not written.pdf_error and (tmp_path / "figures/summary.svg").exists()


def test_a_script_without_a_main_guard_runs_once_and_its_neighbours_never(tmp_path):
    (tmp_path / "study.py").write_text(
        "import sys; from reportgen.cli import main; print('begun'); sys.argv[1:] = "
        f"['render', {str(ROOT / 'tests/format_1/time')!r}, '--brief', '-q', '-o', 'out']; main()"
    )
    (tmp_path / "data").mkdir()
    (tmp_path / "data/random.py").write_text("raise SystemExit('not the real module')")
    command = [sys.executable, tmp_path / "study.py"]
    done = subprocess.run(command, cwd=tmp_path / "data", capture_output=True, text=True)
    assert (done.stdout, done.stderr, done.returncode) == ("begun\n", "", 0)
    assert (tmp_path / "data/out/report.pdf").exists()


ORPHANING = """
import sys, time
from reportgen.processes import Worker
worker = Worker()
worker.submit(int).result()
worker.submit(time.sleep, 600)
print("busy", flush=True)
sys.stdin.read()
"""


def test_a_busy_worker_ends_when_its_parent_is_killed(tmp_path):
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    pipes["stderr"] = subprocess.DEVNULL
    with subprocess.Popen([sys.executable, "-c", ORPHANING], env=environment, **pipes) as parent:
        assert parent.stdout.readline() == "busy\n"
        [scratch] = tmp_path.iterdir()
        parent.kill()
    # Removing its scratch folder is the last thing that a worker does.
    for _ in range(1000):
        if not scratch.exists():
            break
        time.sleep(0.01)
    assert not scratch.exists()


NUMBERS_ONLY = """
import pathlib, pickle, sys
from reportgen.report.folder.write import write_folder
from reportgen.settings import Settings
heavy = {"matplotlib", "weasyprint", "pandas", "sklearn"}
print(sorted(sys.modules.keys() & (heavy | {"numpy", "jinja2"})))
write_folder(pickle.load(sys.stdin.buffer), pathlib.Path(sys.argv[1]), Settings(format=("json",)))
print(sorted(sys.modules.keys() & {"matplotlib", "weasyprint"}))
"""


def test_numbers_alone_need_no_drawing_library(outcome, tmp_path):
    command = [sys.executable, "-c", NUMBERS_ONLY, tmp_path]
    done = subprocess.run(command, input=pickle.dumps(outcome), capture_output=True, check=True)
    assert done.stdout.split() == [b"[]", b"[]"]
    assert not (tmp_path / "figures").exists()
