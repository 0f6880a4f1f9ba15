"""Makes the documents: the pages beside the figures, where there are workers for them.

The heavy libraries are lazy imports, loaded only by the process that uses them.
"""

import base64
import pickle
import re
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from reportgen.errors import OutputError
from reportgen.processes import Worker
from reportgen.records.results import Results
from reportgen.report.document.packages import font_line
from reportgen.report.document.workers import ReportWorkers
from reportgen.settings import Settings
from reportgen.text import listed, quoted
lazy from reportgen.report.document.html import screen_document
lazy from reportgen.report.document.pdf import lay_out, place_figures
lazy from reportgen.report.figures import drawing
lazy from reportgen.report.figures.plan import SELDOM_PRINTED, figure_heights
lazy from reportgen.report.figures.style import letters_without_font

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


class _Work[T]:
    """A worker begins it at once. Without one, it is done when its result is asked for."""

    def __init__(self, worker: Worker | None, work: Callable[..., T], *arguments: object) -> None:
        self._here = partial(work, *arguments)
        self.result: Callable[[], T] = self._here
        if worker:
            try:
                self.result = worker.submit(self._here).result
            except BrokenExecutor as error:
                (failed := Future[T]()).set_exception(error)
                self.result = failed.result

    def result_or_redo(self) -> T:
        """Not for the PDF's libraries: what killed the worker might kill this process too."""
        try:
            return self.result()
        except BrokenExecutor:
            return self._here()


def begin_documents(
    results: Results, settings: Settings, workers: ReportWorkers | None
) -> Callable[[Mapping[str, bytes]], Documents]:
    """With the figures and LaTeX tables. Finishing takes the CSV files that the HTML holds."""
    formats, kinds = document_formats(settings), figure_formats(settings)
    if not kinds:
        return lambda _: Documents()
    for_pages, for_figures = workers or (None, None)
    sent = pickle.dumps(results)  # once, and several times as fast as a worker's queue would
    names = tuple(figure_heights(results))
    # Those that the PDF may not need are drawn last, while the others are placed in it.
    later = tuple(name for name in names if name in SELDOM_PRINTED and "pdf" in formats)
    first = tuple(name for name in names if name not in later)
    drawings = [_Work(for_figures, _draw, sent, first, kinds, "pdf" in formats)]
    laying_out = _Work(for_pages, _lay_out, sent, settings) if "pdf" in formats else None

    def finish(csv: Mapping[str, bytes]) -> Documents:
        html, latex = screen_document(results, settings) if formats else ("", {})
        page = _with_tables(html.encode(errors="replace"), csv)
        made, pdf, printed, shown = Documents(), None, "", frozenset[str]()
        if laying_out:
            with _pdf_failure_kept(made):
                pdf, printed, shown, made.browser = laying_out.result()
        later_printed = not shown.isdisjoint(later)
        if later:
            drawings.append(_Work(for_figures, _draw, sent, later, kinds, later_printed))
        drawn = [each.result_or_redo() for each in drawings[: 1 + later_printed]]
        sheets = {tuple(each.svgs): each.pdf for each in drawn}
        placing = _Work(for_pages, _place_figures, pdf, sheets) if pdf else None
        drawn += [each.result_or_redo() for each in drawings[len(drawn) :]]
        svgs = {name: svg for each in drawn for name, svg in each.svgs.items()}
        files = made.files
        files |= {name: content for each in drawn for name, content in each.files.items()}
        files |= {f"tables/{n}.tex": t.encode(errors="replace") for n, t in latex.items()}
        # A browser shows the HTML and an SVG in its reader's own fonts. All else is set in ours.
        typeset = [
            printed,
            *(svg.decode() for svg in svgs.values() if laying_out or kinds != ("svg",)),
        ]
        made.notices = _Work(for_figures, _missing_fonts, " ".join(typeset)).result_or_redo()
        if placing:
            with _pdf_failure_kept(made):
                files["report.pdf"] = placing.result()
        if "html" in formats or made.pdf_error:
            files["report.html"] = _with_figures(page, svgs)
        return made

    return finish


@contextmanager
def _pdf_failure_kept(made: Documents) -> Iterator[None]:
    try:
        yield
    except BrokenExecutor:
        made.pdf_error = f"The process that makes the PDF ended early. {_PRINT_INSTEAD}"
    except OutputError as error:
        made.pdf_error = f"{error} {_PRINT_INSTEAD}"


def _lay_out(results: bytes, settings: Settings) -> tuple[bytes, str, frozenset[str], str | None]:
    return (*lay_out(pickle.loads(results), settings),)


def _place_figures(pdf: bytes, drawn: Mapping[tuple[str, ...], bytes]) -> bytes:
    """Naming `place_figures` itself would load its libraries in the caller too."""
    return place_figures(pdf, drawn)


class _Drawn(NamedTuple):
    svgs: dict[str, bytes]  # by figure
    pdf: bytes  # with a page for each, if it was asked for
    files: dict[str, bytes]  # of figures/


def _draw(results: bytes, names: tuple[str, ...], kinds: tuple[str, ...], pdf: bool) -> _Drawn:
    drawn = drawing.figures(pickle.loads(results), *names)
    svgs, pages = drawing.save_figures(drawn, pdf=pdf)
    files = {
        f"figures/{name}.{kind}": svgs[name] if kind == "svg" else drawing.figure_file(figure, kind)
        for name, figure in drawn.items()
        for kind in kinds
    }
    return _Drawn(svgs, pages, files)


def _missing_fonts(text: str) -> tuple[str, ...]:
    if not (letters := letters_without_font(text)):
        return ()
    words = dict.fromkeys(re.findall(f"[{letters}]+", text))
    return (
        f"No installed font has the letters of {listed(map(quoted, words), 3)}, so the PDF and "
        "the figures show gaps or boxes there. Install one, and then run `reportgen render` "
        f"on the report folder: {font_line(letters)}",
    )


def _with_figures(page: bytes, svgs: dict[str, bytes]) -> bytes:
    # Users' text has its quotes escaped, so it cannot pose as one of these gaps.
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
