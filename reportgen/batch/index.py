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
from reportgen.records.batch import Entry, ErrorOutcome, HeldOut, Status
from reportgen.report.document.templating import environment, template_errors
from reportgen.report.folder.destination import publish
from reportgen.version import __version__

FORMAT = 1

_GENERATOR = "reportgen batch"
_LINKS = {"html": "report.html", "pdf": "report.pdf", "results": "results.json"}
_OF_EACH_RUN = ("time", "target", "task", "classes", "rows", "model", "error", "outcome", "since")
_OF_LAST_RUN = (*_OF_EACH_RUN, "verdict", "test", "changes", "accumulated")
_MARGIN = 5  # around a sparkline


def write_index(plan: BatchPlan, entries: list[Entry]) -> tuple[str, ...]:
    """Returns a notice of each edited file that it replaced."""
    statuses = Counter(entry.status for entry in entries)
    studies = [_study(entry) for entry in entries]
    summary = {
        "format": FORMAT,
        "generator": _GENERATOR,
        "version": __version__,
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
        "counts": {status: statuses[status] for status in get_args(Status)},
        "studies": studies,
    }
    try:
        with template_errors(plan.defaults.templates):
            template = environment(plan.defaults.templates).get_template("batch/index.html")
            page = template.render(
                summary, wording=wording, sparkline=sparkline, **_by_urgency(entries, studies)
            )
        files = {
            INDEX: [f"{page}\n<!-- {_GENERATOR} -->\n".encode(errors="replace")],
            SUMMARY: [msgspec.json.format(msgspec.json.encode(summary), indent=1)],
        }
        return publish(plan.out, files).notices
    except InputError as error:  # too late for a refusal: the studies have been written
        raise OutputError(str(error)) from None


def _concerns(entry: Entry) -> dict[str, bool]:
    """The gravest first."""
    last = entry.runs[-1] if entry.runs else None
    changes = last.judged if last and not entry.stale else None
    return {
        "Failed": bool(entry.cause),
        "Worse": bool(changes and changes.outcome == "worse"),
        "Serious findings": bool(last and any(f.severity == "serious" for f in last.findings)),
        "Data changed": bool(changes and changes.data_shifted),
        "Not run": entry.status == "pending",
    }


def _urgency(entry: Entry) -> tuple[list[bool], float, list[bool], int]:
    changes = entry.runs[-1].judged if entry.runs else None
    outcomes = [*get_args(ErrorOutcome), None]
    errors = (changes.error, changes.own_error) if changes else ()
    rises = (e.after / e.before for e in errors if e and e.before and e.outcome == "worse")
    spared = [not holds for holds in _concerns(entry).values()]
    return (
        spared[:2],
        -max(rises, default=0),
        spared[2:],
        outcomes.index(changes.outcome if changes else None),
    )


def _by_urgency(entries: list[Entry], studies: list[dict[str, Any]]) -> dict[str, Any]:
    """The studies as the page lists them, and the names of those with each concern."""
    ranked = sorted(zip(entries, studies, strict=True), key=lambda pair: _urgency(pair[0]))
    concerns: dict[str, list[str]] = {}
    for entry, _ in ranked:
        for concern, holds in _concerns(entry).items():
            concerns.setdefault(concern, []).extend([entry.name] * holds)
    return {"studies": [study for _, study in ranked], "concerns": concerns}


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
                "data": run.data,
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
    spans = [each.interval or (each.value, each.value) for each in errors]
    values = [each.value for each in errors]
    low = min(0.9 * min(values), *(span[0] for span in spans))
    # One wild interval must not flatten the line.
    high = min(2 * max(values), max(1.1 * max(values), *(span[1] for span in spans)))

    def level(value: float) -> float:
        share = min(1, (value - low) / (high - low)) if high > low else 0.5
        return round(height - _MARGIN - share * (height - 2 * _MARGIN), 1)

    step = (width - 2 * _MARGIN) / max(1, len(errors) - 1)
    return [
        Point(round(_MARGIN + at * step, 1), level(value), level(span[1]), level(span[0]))
        for at, (value, span) in enumerate(zip(values, spans, strict=True))
    ]
