"""Makes the documents. A worker, if there is one, lays out the pages while the caller draws.

The heavy libraries are imported late, so that the worker starts first.
"""

import base64
import re
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, Future
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Generic, TypeVar

from reportgen.errors import OutputError
from reportgen.processes import Worker
from reportgen.records.results import Results
from reportgen.report.document.packages import font_line
from reportgen.settings import Settings
from reportgen.text import listed, quoted

T = TypeVar("T")

_PRINT_INSTEAD = "The HTML report was written, and printing it from a browser also gives a PDF."


@dataclass
class Documents:
    files: dict[str, bytes] = field(default_factory=dict)  # by their names in the report folder
    notices: tuple[str, ...] = ()
    pdf_error: str | None = None  # why there is no PDF
    browser: str | None = None  # the one that printed the PDF, if WeasyPrint could not


def document_formats(settings: Settings) -> list[str]:
    return [format for format in ("html", "pdf") if format in settings.format]


def figure_formats(settings: Settings) -> tuple[str, ...]:
    return settings.figure_format or ("svg",) * bool(document_formats(settings))


@contextmanager
def layout_worker(settings: Settings) -> Iterator[Worker | None]:
    """A worker that loads its libraries at once, if a PDF is wanted and a process can start."""
    with ExitStack() as stack:
        worker = None
        if "pdf" in settings.format:
            with suppress(OSError, NotImplementedError):
                stack.callback((started := Worker()).kill)
                started.submit(load_weasyprint)
                worker = started
        yield worker


def load_weasyprint() -> None:
    from reportgen.report.document import pdf, weasyprint_pages  # noqa: F401

    weasyprint_pages.weasyprint_loads()


def make_documents(
    results: Results, settings: Settings, worker: Worker | None, csv: Mapping[str, bytes]
) -> Documents:
    """The documents, the figures and the LaTeX tables. The HTML holds the `csv` that it cites."""
    formats, made = document_formats(settings), Documents()
    if not (kinds := figure_formats(settings)):
        return made
    from reportgen.report.document.html import screen_document
    from reportgen.report.document.pdf import lay_out, place_figures

    pages = _Step(worker, partial(lay_out, results, settings)) if "pdf" in formats else None
    screen = _Step(worker, partial(screen_document, results, settings))

    from reportgen.report.figures.drawing import figure_file, figures, save_figures

    drawn = figures(results)
    svgs, figure_pages = save_figures(drawn, pdf=bool(pages))
    for name, figure in drawn.items():
        for kind in kinds:
            content = svgs[name] if kind == "svg" else figure_file(figure, kind)
            made.files[f"figures/{name}.{kind}"] = content
    # Behind long pages the worker has not begun the HTML, and this process is idle.
    behind = pages is not None and not pages.succeeded
    html, latex = (screen.work if behind else screen.result)() if formats else ("", {})
    made.files |= {f"tables/{n}.tex": t.encode(errors="replace") for n, t in latex.items()}
    # A browser shows the HTML and an SVG in its reader's own fonts. All else is set in ours.
    typeset = [svg.decode() for svg in svgs.values() if pages or kinds != ("svg",)]
    try:
        if pages:
            pdf, printed, made.browser = pages.result()
            made.files["report.pdf"] = place_figures(pdf, figure_pages)
            typeset.append(printed)
    except BrokenExecutor:
        made.pdf_error = f"The process that makes the PDF ended early. {_PRINT_INSTEAD}"
    except OutputError as error:
        made.pdf_error = f"{error} {_PRINT_INSTEAD}"
    made.notices = tuple(_missing_fonts(" ".join(typeset)))
    if "html" in formats or made.pdf_error:
        made.files["report.html"] = _with_tables(_with_figures(html, svgs), csv)
    return made


class _Step(Generic[T]):
    """Work that the worker begins at once. Without one, it is done when its result is asked for."""

    def __init__(self, worker: Worker | None, work: Callable[[], T]) -> None:
        self.work = work
        self._future: Future[T] | None = None
        try:
            self._future = worker.submit(work) if worker else None
        except BrokenExecutor as error:  # what killed the worker might kill this process too
            self._future = Future()
            self._future.set_exception(error)

    @property
    def succeeded(self) -> bool:
        return self._future is not None and self._future.done() and not self._future.exception()

    def result(self) -> T:
        return self._future.result() if self._future else self.work()


def _missing_fonts(text: str) -> Iterator[str]:
    from reportgen.report.figures.style import letters_without_font

    if letters := letters_without_font(text):
        words = dict.fromkeys(re.findall(f"[{letters}]+", text))
        yield (
            f"No installed font has the letters of {listed(map(quoted, words), 3)}, so the PDF and "
            "the figures show gaps or boxes there. Install one, and then run `reportgen render` "
            f"on the report folder: {font_line(letters)}"
        )


def _with_figures(html: str, svgs: dict[str, bytes]) -> bytes:
    # Users' text has its quotes escaped, so it cannot pose as one of these gaps.
    page = html.encode(errors="replace")
    for name, svg in svgs.items():
        source = b'src="data:image/svg+xml;base64,%s"' % base64.b64encode(svg)
        page = page.replace(f'src="figure:{name}"'.encode(), source)
    return page


def _with_tables(page: bytes, tables: Mapping[str, bytes]) -> bytes:
    def link(gap: re.Match[bytes]) -> bytes:
        table = tables.get(gap[1].decode())
        address = b"data:text/csv;base64," + base64.b64encode(table or b"")
        return b'<a href="%s"%s' % (address, gap[2]) if table else b""

    return re.sub(rb'<a href="table:([^"]*)"(.*?</a>)', link, page)
