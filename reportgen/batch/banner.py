"""Marks a batch's stale documents. The HTML also gets links, and a notice if it got worse.

A report goes stale just when its study cannot run, so finished files are changed, not drawn anew.
"""

import re
from collections.abc import Iterator
from itertools import product

from reportgen.batch import wording
from reportgen.batch.plan import BatchPlan
from reportgen.batch.stamp import stamped
from reportgen.errors import ReportgenError
from reportgen.records.batch import Entry
from reportgen.report.document.templating import environment, template_errors
from reportgen.report.folder.destination import DOCUMENTS, publish

_PAGE, _PDF = DOCUMENTS
_START, _END = b"<!-- batch -->", b"<!-- /batch -->"
# Users' text has its angle brackets escaped, so it cannot pose as any of these.
_PLACE = re.compile(
    rb"(.*?<main\b[^>]*>|.*?<body\b[^>]*>|)(?:%s.*?%s)?" % (_START, _END), re.DOTALL
)


def write_banners(plan: BatchPlan, entries: list[Entry]) -> Iterator[str]:
    """Gives a notice of each document that was edited, or that cannot be changed."""
    for entry, (name, head) in product(entries, {_PAGE: _head_page, _PDF: _head_pdf}.items()):
        if entry.runs and name in entry.runs[-1].files:
            folder = plan.out / entry.name
            try:
                content = (folder / name).read_bytes()
                if (headed := head(plan, entry, content)) != content:
                    yield from publish(folder, {name: [headed]}, keep=True).notices
            except FileNotFoundError:
                continue
            except (OSError, ReportgenError) as error:
                yield f"The notices atop {name} of {entry.name} are not new: {error}"


def _head_page(plan: BatchPlan, entry: Entry, page: bytes) -> bytes:
    templates = plan.defaults.templates
    with template_errors(templates):
        template = environment(templates).get_template("batch/banner.html")
        banner = template.render(entry=entry, run=entry.runs[-1], wording=wording)
    marked = _START + banner.encode(errors="replace") + _END
    return _PLACE.sub(lambda found: found[1] + marked, page, count=1)


def _head_pdf(plan: BatchPlan, entry: Entry, pdf: bytes) -> bytes:
    line = (
        f"This report is stale. It is from {entry.runs[-1].time[:10]}, and the latest batch did "
        "not renew it. The index of the batch says why."
    )
    return stamped(pdf, line if entry.stale else "")
