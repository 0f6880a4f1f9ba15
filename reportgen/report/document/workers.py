"""The two processes that lay out the pages and draw the figures. They load while a study runs."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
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
        workers = None
        if "pdf" in settings.format:
            with suppress(OSError, NotImplementedError):
                stack.callback((started := ReportWorkers(Worker(), Worker())).kill)
                # One after the other, so that on two cores the study keeps one to itself.
                loading = started.pages.submit(load_pages)
                loading.add_done_callback(partial(_load_figures_in, started.figures))
                workers = started
        yield workers


def _load_figures_in(worker: Worker, _: object) -> None:
    with suppress(OSError, RuntimeError):  # it was killed meanwhile, or cannot start
        worker.submit(load_figures)


def load_pages() -> None:
    from reportgen.report.document import pdf, templating, weasyprint_pages  # noqa: F401

    weasyprint_pages.weasyprint_loads()
    environment = templating.environment()
    for name in environment.list_templates(extensions=["html", "css", "js"]):
        if not name.startswith(("builtin/", "batch/")):
            environment.get_template(name)


def load_figures() -> None:
    import_module("reportgen.report.figures.drawing")
