"""Makes the documents. A worker, if there is one, lays out the pages while the caller draws.

Each step imports its heavy library in the process that runs it.
"""

import base64
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from reportgen.errors import OutputError
from reportgen.processes import Worker
from reportgen.settings import Settings

if TYPE_CHECKING:
    from reportgen.records.results import Results

T = TypeVar("T")

_PRINT_INSTEAD = "The HTML report was written, and printing it from a browser also gives a PDF."


@dataclass(frozen=True)
class Documents:
    files: dict[str, bytes]  # by their names in the report folder
    pdf_error: str | None = None


def document_formats(settings: Settings) -> list[str]:
    return [format for format in ("html", "pdf") if format in settings.format]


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
    from reportgen.report.document.pdf import import_weasyprint

    import_weasyprint()


def make_documents(results: "Results", settings: Settings, worker: Worker | None) -> Documents:
    formats = document_formats(settings)
    if not formats:
        return Documents({})
    html = _submit(worker, _html, results, settings)
    pages = _submit(worker, _pages, results, settings) if "pdf" in formats else None

    from reportgen.report.figures.drawing import figures, save_figures

    svgs, figure_pages = save_figures(figures(results), pdf="pdf" in formats)
    files, problem = {f"figures/{name}.svg": svg for name, svg in svgs.items()}, None
    try:
        if pages:
            files["report.pdf"] = _submit(worker, _pdf, pages(), figure_pages)()
    except BrokenExecutor:
        problem = f"The process that makes the PDF ended early. {_PRINT_INSTEAD}"
        html = partial(_html, results, settings)
    except OutputError as error:
        problem = f"{error} {_PRINT_INSTEAD}"
    if "html" in formats or problem:
        files["report.html"] = _with_figures(html(), svgs)
    return Documents(files, problem)


def _submit(worker: Worker | None, step: Callable[..., T], *args: object) -> Callable[[], T]:
    """Returns a function that gives the step's result."""
    if worker is None:
        return partial(step, *args)
    try:
        return worker.submit(step, *args).result
    except BrokenExecutor:  # submitting again raises it, when the result is asked for
        return lambda: worker.submit(step, *args).result()


def _html(results: "Results", settings: Settings) -> str:
    from reportgen.report.document.html import document

    return document(results, settings, "screen")


def _pages(results: "Results", settings: Settings) -> bytes:
    from reportgen.report.document import html, pdf

    return pdf.lay_out(html.document(results, settings, "print"), results)


def _pdf(pages: bytes, figure_pages: bytes) -> bytes:
    from reportgen.report.document.pdf import place_figures

    return place_figures(pages, figure_pages)


def _with_figures(html: str, svgs: dict[str, bytes]) -> bytes:
    # Users' text has its quotes escaped, so it cannot pose as one of these gaps.
    page = html.encode(errors="replace")
    for name, svg in svgs.items():
        source = b'src="data:image/svg+xml;base64,%s"' % base64.b64encode(svg)
        page = page.replace(f'src="figure:{name}"'.encode(), source)
    return page
