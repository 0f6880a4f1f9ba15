"""The two processes that lay out the pages and draw the figures. They load while a study runs."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from typing import NamedTuple

from reportgen.processes import Worker
from reportgen.settings import Settings


class ReportWorkers(NamedTuple):
    pages: Worker
    figures: Worker

    def kill(self) -> None:
        for worker in self:
            worker.kill()


@contextmanager
def report_workers(settings: Settings) -> Iterator[ReportWorkers | None]:
    """If a PDF is wanted and processes can start."""
    with ExitStack() as stack:
        started: list[Worker] = []
        with suppress(OSError, NotImplementedError):
            for load in (load_pages, load_figures) if "pdf" in settings.format else ():
                stack.callback((worker := Worker()).kill)
                worker.submit(load)
                started.append(worker)
        yield ReportWorkers(*started) if len(started) == 2 else None


def load_pages() -> None:
    from reportgen.report.document import pdf, templating, weasyprint_pages  # noqa: F401

    weasyprint_pages.weasyprint_loads()
    environment = templating.environment()
    for name in environment.list_templates(extensions=["html", "css", "js"]):
        if not name.startswith(("builtin/", "batch/")):
            environment.get_template(name)


def load_figures() -> None:
    import_module("reportgen.report.figures.drawing")
