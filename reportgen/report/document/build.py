"""Makes the documents. A worker, if there is one, lays out the pages while the caller draws.

The heavy libraries are imported late, so that the worker starts first.
"""

import base64
import re
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import TypeVar

from reportgen.errors import OutputError
from reportgen.processes import Worker
from reportgen.records.results import Results
from reportgen.settings import Settings

T = TypeVar("T")

_PRINT_INSTEAD = "The HTML report was written, and printing it from a browser also gives a PDF."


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


def make_documents(
    results: Results, settings: Settings, worker: Worker | None, tables: Mapping[str, bytes]
) -> tuple[dict[str, bytes], str | None]:
    """The files by their names in the report folder, and why there is no PDF if it failed."""
    formats = document_formats(settings)
    if not formats:
        return {}, None
    from reportgen.report.document.html import document
    from reportgen.report.document.pdf import lay_out, place_figures

    pages = _submit(worker, lay_out, results, settings) if "pdf" in formats else None
    html = _submit(worker, document, results, settings, "screen")

    from reportgen.report.figures.drawing import figures, save_figures

    svgs, figure_pages = save_figures(figures(results), pdf="pdf" in formats)
    files, problem = {f"figures/{name}.svg": svg for name, svg in svgs.items()}, None
    try:
        if pages:
            files["report.pdf"] = place_figures(pages(), figure_pages)
    except BrokenExecutor:
        problem = f"The process that makes the PDF ended early. {_PRINT_INSTEAD}"
        html = partial(document, results, settings, "screen")
    except OutputError as error:
        problem = f"{error} {_PRINT_INSTEAD}"
    if "html" in formats or problem:
        files["report.html"] = _with_tables(_with_figures(html(), svgs), tables)
    return files, problem


def _submit(worker: Worker | None, step: Callable[..., T], *args: object) -> Callable[[], T]:
    """Returns a function that gives the step's result."""
    if worker is None:
        return partial(step, *args)
    try:
        return worker.submit(step, *args).result
    except BrokenExecutor:  # submitting again raises it, when the result is asked for
        return lambda: worker.submit(step, *args).result()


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
