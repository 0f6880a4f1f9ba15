"""The two files that sum up a batch: index.html for people and summary.json for programs."""

from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, get_args
from urllib.parse import quote

import msgspec

from reportgen.batch import wording
from reportgen.batch.history import run_folder
from reportgen.batch.naming import INDEX, SUMMARY
from reportgen.batch.plan import BatchPlan
from reportgen.batch.sparkline import sparkline
from reportgen.errors import InputError, OutputError
from reportgen.records.batch import Entry, Status
from reportgen.report.document.templating import environment, template_errors
from reportgen.report.folder.destination import publish
from reportgen.version import __version__

FORMAT = 1

_GENERATOR = "reportgen batch"
_LINKS = {"html": "report.html", "pdf": "report.pdf", "results": "results.json"}
_OF_LAST_RUN = ("time", "target", "rows", "verdict", "model", "test", "error", "changes")
_OF_EACH_RUN = ("time", "data", "target", "rows", "model", "error")


def write_index(plan: BatchPlan, entries: list[Entry]) -> tuple[str, ...]:
    """Returns a notice of each edited file that it replaced."""
    statuses = Counter(entry.status for entry in entries)
    summary = {
        "format": FORMAT,
        "generator": _GENERATOR,
        "version": __version__,
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
        "counts": {status: statuses[status] for status in get_args(Status)},
        "studies": [_study(entry) for entry in entries],
    }
    try:
        with template_errors(plan.defaults.templates):
            template = environment(plan.defaults.templates).get_template("batch/index.html")
            page = template.render(summary, wording=wording, sparkline=sparkline)
        files = {
            INDEX: [f"{page}\n<!-- {_GENERATOR} -->\n".encode(errors="replace")],
            SUMMARY: [msgspec.json.format(msgspec.json.encode(summary), indent=1)],
        }
        return publish(plan.out, files).notices
    except InputError as error:  # too late for a refusal: the studies have been written
        raise OutputError(str(error)) from None


def _study(entry: Entry) -> dict[str, Any]:
    last = entry.runs[-1] if entry.runs else None
    folder = Path(quote(entry.name))
    files = last.files if last else []
    return {
        **{name: getattr(entry, name) for name in ("name", "data", "status", "cause", "stale")},
        **{name: last and getattr(last, name) for name in _OF_LAST_RUN},
        "findings": last.findings if last else [],
        "links": {key: f"{folder}/{name}" for key, name in _LINKS.items() if name in files},
        "history": [
            {
                "run": run.number,
                **{name: getattr(run, name) for name in _OF_EACH_RUN},
                "drift": bool(run.changes and run.changes.drift),
                "results": (run_folder(folder, run.number) / "results.json").as_posix(),
            }
            for run in entry.runs
        ],
    }
