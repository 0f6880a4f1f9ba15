"""Heads each HTML report of a batch with links, and with a notice if it is stale or got worse.

A report goes stale just when its study cannot run, so the finished page is changed, not drawn anew.
"""

import re
from collections.abc import Iterator

from reportgen.batch import wording
from reportgen.batch.plan import BatchPlan
from reportgen.errors import ReportgenError
from reportgen.records.batch import Entry
from reportgen.report.document.templating import environment, template_errors
from reportgen.report.folder.destination import publish

_PAGE = "report.html"
_START, _END = b"<!-- batch -->", b"<!-- /batch -->"
# Users' text has its angle brackets escaped, so it cannot pose as any of these.
_PLACE = re.compile(
    rb"(.*?<main\b[^>]*>|.*?<body\b[^>]*>|)(?:%s.*?%s)?" % (_START, _END), re.DOTALL
)


def write_banners(plan: BatchPlan, entries: list[Entry]) -> Iterator[str]:
    """Gives a notice of each page that was edited, or that cannot be changed."""
    for entry in entries:
        if entry.runs and _PAGE in entry.runs[-1].files:
            try:
                yield from _write_banner(plan, entry)
            except FileNotFoundError:
                continue
            except (OSError, ReportgenError) as error:
                yield f"The links and notices atop the report of {entry.name} are not new: {error}"


def _write_banner(plan: BatchPlan, entry: Entry) -> tuple[str, ...]:
    folder, templates = plan.out / entry.name, plan.defaults.templates
    with template_errors(templates):
        template = environment(templates).get_template("batch/banner.html")
        banner = template.render(entry=entry, run=entry.runs[-1], wording=wording)
    page, marked = (folder / _PAGE).read_bytes(), _START + banner.encode(errors="replace") + _END
    headed = _PLACE.sub(lambda found: found[1] + marked, page, count=1)
    return () if headed == page else publish(folder, {_PAGE: [headed]}, keep=True).notices
