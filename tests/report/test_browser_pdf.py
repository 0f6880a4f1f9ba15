"""The PDF where WeasyPrint cannot load."""

import io
import re
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pikepdf
import psutil
import pytest
from click.testing import CliRunner
from pypdf import PdfReader
from report.studies import section_pages

from reportgen.cli import cli
from reportgen.errors import OutputError
from reportgen.report.document import browsers
from reportgen.report.document.browser_pages import browser_pages
from reportgen.report.document.browsers import Browser, installed_browsers, print_page
from reportgen.report.folder.destination import check_folder

needs_a_browser = pytest.mark.skipif(not installed_browsers(), reason="no browser is installed")


@pytest.fixture(scope="module")
def printed(report, tmp_path_factory):
    folder = tmp_path_factory.mktemp("no-pango")
    (folder / "weasyprint.py").write_text("print('banner'); raise OSError('no libpango')")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        words = ["render", report, "-o", folder / "out", "--title", 'A "</style>"', "--author", "Ö"]
        done = CliRunner().invoke(cli, [*map(str, words), "--format", "pdf"])
    assert done.exit_code == 0, done.output
    return done.output, folder / "out/report.pdf"


@needs_a_browser
def test_a_browser_prints_the_pdf_and_is_named(printed):
    said, pdf = printed
    reader, name = PdfReader(pdf), re.search(r"(\S+) printed the PDF", said)[1]
    assert reader.metadata.producer.startswith(name)
    assert f"Printed by {name}" in reader.pages[-1].extract_text()
    assert (reader.metadata.title, reader.metadata.author) == ('A "</style>"', "Ö")
    (pdf.parent / ".reportgen/files").unlink()
    check_folder(pdf.parent, ["report.pdf"])  # it is known as ours by its contents


@needs_a_browser
def test_its_pages_have_numbers_heads_and_true_contents(printed):
    reader = PdfReader(printed[1])
    pages = ["".join(page.extract_text(extraction_mode="layout").split()) for page in reader.pages]
    starts = section_pages(reader)
    assert len(set(starts.values())) > 3
    for heading, page in starts.items():
        assert f"{heading}{page + 1}" in pages[0] + pages[1]
    for page, text in enumerate(pages[1:-1], 1):
        here = [heading for heading in starts if starts[heading] == page]
        earlier = [heading for heading in starts if starts[heading] < page]
        assert text.startswith('A"</style>"' + "".join((here or earlier[-1:])[:1]))
        assert text.endswith(str(page + 1))


@needs_a_browser
def test_its_figures_are_drawings_and_no_path_is_in_it(printed):
    with pikepdf.open(printed[1]) as pdf:
        kinds = [each.get("/Subtype") for each in pdf.objects if isinstance(each, pikepdf.Stream)]
        pdf.save(plain := io.BytesIO(), qdf=True)
    assert "/Image" not in kinds
    assert kinds.count("/Form") >= len(list(printed[1].parent.glob("figures/*")))
    assert b"file:" not in plain.getvalue()


@needs_a_browser
def test_the_browser_fetches_and_runs_nothing(tmp_path):
    asked = []

    class Recorder(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    (local := tmp_path / "local.css").write_text("p::after { content: 'fetched' }")
    with HTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        image = f'<img src="http://127.0.0.1:{server.server_port}/logo.png">'
        print_page(installed_browsers()[0], image)  # with no policy in the page
        pdf = browser_pages(
            installed_browsers()[0],
            f'<meta http-equiv="refresh" content="0; url={local.as_uri()}"><p>Mine</p>{image}'
            f'<link rel="stylesheet" href="{local.as_uri()}"><script>document.write(1)</script>',
        )
        server.shutdown()
    text = PdfReader(io.BytesIO(pdf)).pages[0].extract_text()
    assert asked == [] and re.sub(r"Printed by \S+", "", text).strip() == "Mine"


@needs_a_browser
def test_a_lead_goes_to_the_next_page_with_its_figure():
    page = """<style>@page { size: 5in; margin: 0.5in }</style><section><p style="height: 2.5in">Top
    <h3>Heading</h3><p>Lead<figure><div style="height: 1in"></div><figcaption>Caption"""
    pdf = PdfReader(io.BytesIO(browser_pages(installed_browsers()[0], page)))
    assert {"Heading", "Lead", "Caption"} <= set(pdf.pages[1].extract_text().split())


def stand_in(folder, script):
    program = folder / "browser"
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    return Browser("Chrome", program)


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script")
class TestABrowserThatMisbehaves:
    def test_one_that_hangs_is_ended_with_its_children_and_profile(self, tmp_path, monkeypatch):
        monkeypatch.setattr(browsers, "TIME_LIMIT", 0.5)
        script = f'sleep 600 & echo $! "$@" > {tmp_path}/seen; wait'
        with pytest.raises(OutputError, match="printed nothing in"):
            print_page(stand_in(tmp_path, script), "")
        seen = (tmp_path / "seen").read_text()
        assert not Path(re.search(r"--user-data-dir=(\S+)", seen)[1]).parent.exists()
        left = [
            each for each in psutil.process_iter(["status"]) if each.pid == int(seen.split()[0])
        ]
        assert [each for each in left if each.info["status"] != psutil.STATUS_ZOMBIE] == []

    def test_one_that_lingers_is_not_waited_for(self, tmp_path, monkeypatch):
        monkeypatch.setattr(browsers, "_TIDYING", 0.1)
        script = 'for a; do case $a in --print-to*) echo %%EOF > "${a#*=}";; esac; done; sleep 600'
        assert print_page(stand_in(tmp_path, script), "") == b"%%EOF\n"

    def test_one_that_fails_is_named(self, tmp_path):
        with pytest.raises(OutputError, match="Chrome ended with status 3"):
            print_page(stand_in(tmp_path, "exit 3"), "")


@pytest.mark.parametrize(
    ("system", "name", "place"),
    [
        ("win32", "Edge", "x86/Microsoft/Edge/Application/msedge.exe"),
        ("win32", "Chrome", "local/Google/Chrome/Application/chrome.exe"),
        ("darwin", "Chrome", "Applications/Google Chrome.app/Contents/MacOS/Google Chrome"),
    ],
)
def test_browsers_are_found_where_installers_put_them(tmp_path, monkeypatch, system, name, place):
    folders = {"PROGRAMFILES(X86)": "x86", "LOCALAPPDATA": "local", "HOME": "", "USERPROFILE": ""}
    for variable, folder in folders.items():
        monkeypatch.setenv(variable, str(tmp_path / folder))
    monkeypatch.delenv(browsers.VARIABLE, raising=False)
    assert Browser(name, tmp_path / place) not in installed_browsers(system)
    (tmp_path / place).parent.mkdir(parents=True)
    (tmp_path / place).touch()
    assert Browser(name, tmp_path / place) in installed_browsers(system)
