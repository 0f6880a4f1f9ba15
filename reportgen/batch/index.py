"""The two files that sum up a batch: index.html for people and summary.json for programs."""

from collections import Counter
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple, get_args
from urllib.parse import quote

import msgspec

from reportgen.batch import wording
from reportgen.batch.history import run_folder
from reportgen.batch.naming import INDEX, SUMMARY
from reportgen.batch.plan import BatchPlan
from reportgen.errors import InputError, OutputError
from reportgen.records.batch import Entry, HeldOut, Status
from reportgen.report.document.templating import environment, template_errors
from reportgen.report.folder.destination import publish
from reportgen.version import __version__

FORMAT = 1

_GENERATOR = "reportgen batch"
_LINKS = {"html": "report.html", "pdf": "report.pdf", "results": "results.json"}
_OF_LAST_RUN = ("time", "target", "rows", "verdict", "model", "test", "error", "changes")
_OF_EACH_RUN = ("time", "data", "target", "rows", "model", "error")
_MARGIN = 5  # around a sparkline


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


class Point(NamedTuple):
    x: float
    y: float
    top: float  # of its interval
    bottom: float


def sparkline(errors: list[HeldOut], width: int, height: int) -> list[Point]:
    """The scale takes in the intervals, so that a change within noise also looks small."""
    spans = [each.interval or (each.rmse, each.rmse) for each in errors]
    rmses = [each.rmse for each in errors]
    low = min(0.9 * min(rmses), *(span[0] for span in spans))
    # One wild interval must not flatten the line.
    high = min(2 * max(rmses), max(1.1 * max(rmses), *(span[1] for span in spans)))

    def level(value: float) -> float:
        share = min(1, (value - low) / (high - low)) if high > low else 0.5
        return round(height - _MARGIN - share * (height - 2 * _MARGIN), 1)

    step = (width - 2 * _MARGIN) / max(1, len(errors) - 1)
    return [
        Point(round(_MARGIN + at * step, 1), level(rmse), level(span[1]), level(span[0]))
        for at, (rmse, span) in enumerate(zip(rmses, spans, strict=True))
    ]
