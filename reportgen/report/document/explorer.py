"""The numbers behind the HTML report's alpha explorer."""

from collections.abc import Iterable
from typing import Any

from reportgen.analysis.judgements import Judgements
from reportgen.records.results import Results
from reportgen.report import names, numbers
from reportgen.report.looks import LOOKS
from reportgen.report.vocabulary import vocabulary

_TERMS = 15
_BESIDE_EMS = 10.5  # a longer name stands above its bar
_NAME_EMS = 23


def explorer_data(results: Results) -> dict[str, Any]:
    return {
        "families": {family: _family(results, family) for family in results.sweeps},
        "wild": vocabulary(results).loss.of(Judgements(results).wild_error),
        "opening": "oneSe" if results.provenance.settings.get("rule") == "1se" else "minimum",
        "points": _points(results),
    }


def _family(results: Results, family: str) -> dict[str, Any]:
    sweep = results.sweeps[family]
    path = sweep.paths[sweep.best_path]
    terms = list(sweep.coefficients)[:_TERMS]
    y, loss = results.profile.y, vocabulary(results).loss
    return {
        "colour": LOOKS[family].colour,
        "tuning": "Components" if path.components else "α",
        "alphas": path.components or path.alphas,
        "train": loss.each(path.training_loss).tolist(),
        "cv": loss.each(path.cv_loss).tolist(),
        "kept": path.nonzero,
        "terms": results.models[family].terms,
        "minimum": sweep.minimum,
        "oneSe": sweep.one_se,
        "names": names.shorten(terms, _NAME_EMS),
        "longNames": any(names.width(term) > _BESIDE_EMS for term in terms),
        "coefficients": [sweep.coefficients[term] for term in terms],
        "curves": sweep.curves and [_shares(curve, y) for curve in sweep.curves],
    }


def _points(results: Results) -> dict[str, Any] | None:
    """With one feature: its points, as shares of each axis, and the labels of the axes' ends."""
    if not results.curves:
        return None
    panel, y, grid = results.profile.panels[0], results.profile.y, results.curves.x
    return {
        "x": _shares(panel.x, grid),
        "y": _shares(y, y),
        "grid": _shares(grid, grid),
        "xEnds": _ends(grid) if panel.kind != "date" else ["earliest", "latest"],
        "yEnds": _ends(y),
    }


def _shares(values: Iterable[float | None], axis: list[float]) -> list[float | None]:
    low, span = min(axis), max(axis) - min(axis) or 1
    return [None if value is None else round((value - low) / span, 4) for value in values]


def _ends(axis: list[float]) -> list[str]:
    digits = numbers.digits_to_tell_apart(axis, 3)
    return [numbers.true_minus(numbers.number(end, digits)) for end in (min(axis), max(axis))]
