"""What a batch prints about each study."""

from collections.abc import Iterator

from reportgen.batch.data_wording import data_lines
from reportgen.batch.wording import error_name, evidence, headline, model_name, verdict_name
from reportgen.records.batch import Entry, Run
from reportgen.report.numbers import number


def entry_lines(entry: Entry) -> list[str]:
    if entry.cause:
        kept = "its last good report is kept, and is stale" if entry.stale else "it has no PDF"
        return [f"{entry.name}: failed" + (f"; {kept}" if entry.runs else "")]
    run = entry.runs[-1]
    lines = alarm_lines(entry)
    if entry.status == "done" and (changes := run.judged):
        lines = [
            *[headline(changes)] * (run.outcome != "worse"),
            *lines,
            *(data_lines(changes) if changes.data_shifted else ()),
        ]
    return [
        f"{entry.name}: {entry.status}; target {run.target}; "
        f"{verdict_name(run.verdict, run.task)}; {model_name(run.model)}; "
        f"{error_name(run.error)} {number(run.error.value)}",
        *(f"  {line}" for line in lines),
    ]


def alarm_lines(entry: Entry) -> list[str]:
    """What --strict exits with 3 for."""
    return [line for run in entry.runs[-1:] for line in _alarms(entry.name, run)]


def _alarms(name: str, run: Run) -> Iterator[str]:
    if run.judged and run.outcome == "worse":
        since = f" than on {run.since[:10]}" if run.since else ""
        yield f"WORSE in {name}{since}: {evidence(run.judged)}"
    for finding in run.findings:
        if finding.severity == "serious":
            yield f"SERIOUS in {name} ({finding.code}): {finding.message}"
