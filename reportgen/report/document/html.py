"""Fills the templates with a study's results."""

import os
from collections import defaultdict
from datetime import UTC, datetime
from typing import Any, Literal

from reportgen.analysis import judgements
from reportgen.errors import InputError
from reportgen.records.results import Results
from reportgen.report.document.explorer import explorer_data
from reportgen.report.document.latex import LatexTables
from reportgen.report.document.notes import Notes, read_notes
from reportgen.report.document.templating import BUILT_IN, environment, template_errors
from reportgen.report.document.typography import short_names
from reportgen.report.figures import plan as figure_plan
from reportgen.report.level_order import with_levels_in_order
from reportgen.report.looks import distinct_models, leading_terms, looks
from reportgen.report.vocabulary import EARLIER_VALUES, target_unit, vocabulary
from reportgen.settings import Settings
from reportgen.text import term_set_name
from reportgen.version import __version__


class Captions:
    """Numbers the figures and the tables of one document in the order of their first mention."""

    def __init__(self) -> None:
        self._numbers: defaultdict[str, dict[str, int]] = defaultdict(dict)
        self._supplements: set[tuple[str, str]] = set()
        self._parts: set[str] = set()

    def __call__(self, kind: str, name: str) -> str:
        series = f"{kind}\u00a0{'S' * ((kind, name) in self._supplements)}"
        numbers = self._numbers[series]
        return f"{series}{numbers.setdefault(name, len(numbers) + 1)}"

    def supplement(self, kind: str, name: str) -> None:
        """Number it apart, so that the others have the same numbers in a document without it."""
        self._supplements.add((kind, name))

    def is_first(self, part: str) -> bool:
        """Whether this is the first time of asking, for a part that two templates may include."""
        first = part not in self._parts
        self._parts.add(part)
        return first


def document(
    results: Results,
    settings: Settings,
    medium: Literal["screen", "print"],
    latex: LatexTables | None = None,
) -> str:
    """The whole report, with the gaps "figure:NAME" and "table:NAME" to be filled in."""
    notes = Notes(read_notes(settings.notes) if settings.notes else "")
    with template_errors(settings.templates):
        template = environment(settings.templates).get_template("base.html")
        html = template.render(
            _context(results),
            settings=settings,
            medium=medium,
            made=_now(),
            explorer=explorer_data(results) if medium == "screen" else None,
            own_notes=notes,
            latex=latex,
        )
    if notes.unplaced:
        raise InputError(
            "Your base.html has no place for the notes. Copy the lines with `own_notes` from "
            f"{BUILT_IN / 'base.html'}, or leave out --notes."
        )
    return html


def screen_document(results: Results, settings: Settings) -> tuple[str, dict[str, str]]:
    """The HTML report, and its tables as LaTeX."""
    latex = LatexTables()
    return document(results, settings, "screen", latex), dict(latex)


def summary_html(results: Results) -> str:
    """The answer and the table of models, as a fragment that leaves a notebook's styles alone."""
    return environment().get_template("notebook.html").render(_context(results), medium="notebook")


def _context(results: Results) -> dict[str, Any]:
    results = with_levels_in_order(results)
    data = results.data
    return {
        "results": results,
        "data": data,
        "split": results.split,
        "models": results.models | {results.chosen.family: results.chosen},
        "chosen": results.chosen,
        "evidence": results.evidence,
        "options": vars(Settings()) | results.provenance.settings,
        "unit": target_unit(results),
        "features": [column for column in data.all_columns if column.role == "feature"],
        "found": {finding.code: finding for finding in reversed(results.findings)},
        "serious": [finding for finding in results.findings if finding.severity == "serious"],
        "term_set_name": lambda record: term_set_name(*record.term_set),
        "task": (task := vocabulary(results)),
        "loss": task.loss,
        "earlier_values": EARLIER_VALUES,
        "looks": looks(results),
        "shown": distinct_models(results),
        "penalized": tuple(results.sweeps),
        "leading_terms": lambda limit: leading_terms(results, limit),
        "judged": (judged := judgements.Judgements(results)),
        "weighty": judged.weighty,
        "thresholds": judgements,
        "short_names": short_names(column.name for column in data.all_columns),
        "figures": figure_plan.figure_heights(results),
        "plan": figure_plan,
        "caption": Captions(),
        "version": __version__,
    }


def _now() -> datetime:
    epoch = os.environ.get("SOURCE_DATE_EPOCH")
    if not epoch:
        return datetime.now().astimezone()
    try:
        return datetime.fromtimestamp(int(epoch), UTC)
    except ValueError, OverflowError, OSError:
        raise InputError(
            f"SOURCE_DATE_EPOCH must be whole seconds since 1970, not {epoch!r}. "
            "Correct it, or unset it."
        ) from None
