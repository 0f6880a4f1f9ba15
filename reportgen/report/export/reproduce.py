"""reproduce.py: the chosen model in plain pandas and scikit-learn, with only the steps it used.

Users' text reaches the script through `repr` alone, and never its comments.
"""

import re
from collections.abc import Sequence
from functools import cache
from pprint import pformat
from typing import Any

import jinja2

from reportgen.analysis.prepare.calendar import features_with, sources
from reportgen.data.notation.numbers import numbers_if_all
from reportgen.records.data import MISSING_LEVEL
from reportgen.records.keys import KEYS
from reportgen.records.model import SavedModel
from reportgen.records.results import Results
from reportgen.report.document.compiled_templates import BesideModule
from reportgen.report.document.templating import BUILT_IN
from reportgen.settings import OPTIONS

_MOST_NAMED = 120  # past this, the features are given as a range of columns
_CHOOSE_ROWS = ("group", "time", "test_where")
_TYPED_ENDING = r"(\.0| 00:00:00)$"  # which pandas may or may not write after a number or a date


def reproduce_script(results: Results, model: SavedModel) -> str:
    context, saved = _context(results, model.tested or model), None
    if results.saved:
        own = _context(results, model) | {"tested": False, "reported": results.saved.loss}
        own |= {"refit": True, "absent": []}
        saved = _environment().get_template("reproduce/fit.py.j2").render(own)
    return _environment().get_template("reproduce.py.j2").render(context, saved=saved)


def _context(results: Results, model: SavedModel) -> dict[str, Any]:
    data, settings, preparation = results.data, results.provenance.settings, model.preparation
    features = [rule.name for rule in model.features]
    between = data.columns[model.features[0].position : model.features[-1].position]
    rules = features_with(preparation.calendar, model.features)
    parts = {rules[at].name: part for at, part in sources(preparation.calendar, len(rules)).items()}
    levels = {
        rules[at].name: [rules[at].levels[k] for k in alone]
        for at, alone in preparation.levels.items()
    }
    frame = data.name == "DataFrame"
    typed = frame or (data.plain and data.plain.format == "parquet")
    respelled = typed and any(level[-1].isdigit() for each in levels.values() for level in each)
    if respelled:
        levels = {name: [re.sub(_TYPED_ENDING, "", k) for k in levels[name]] for name in levels}
    reading = _reading_settings(settings)
    labelled = [name for name in levels if name not in parts]
    if frame:  # a CSV file does not say what the frame's types did
        reading |= {"sep": ",", "header_row": 1, "target": data.target, "categorical": labelled}
    if model.task == "regression" or (frame and len(model.target.levels) > 2):
        reading["task"] = model.task  # which the values alone might not give
    components = sum(map(any, preparation.components or ()))
    factors = components or len(preparation.inputs)
    split = results.split
    test, separated = results.chosen.test, results.chosen.separated
    return {
        "refit": False,
        "labelled": labelled,
        "calendar": [(name, features[part.column], part.cycle) for name, part in parts.items()],
        "waves": {at: each.wave for at, each in enumerate(preparation.inputs) if each.wave},
        "seasons": [name for name, part in parts.items() if part.cycle == "season"],
        "plain": data.plain,
        "frame": frame,
        "reading": reading,
        "test_file": bool(settings.get("test_file")),
        "features": features,
        "ranged": len(features) > _MOST_NAMED,
        "unused": [column.name for column in between if column.role != "feature"],
        "dates": [rule.name for rule in model.features if rule.kind == "date"],
        "typed_ending": _TYPED_ENDING if respelled else None,
        "missing_level": MISSING_LEVEL,
        "target": model.target.name,
        "task": model.task,
        "classes": numbers_if_all(model.target.levels) if model.task == "classes" else [],
        "exposure": data.exposure.name if data.exposure else None,
        "weights": data.weights.name if data.weights else None,
        "levels": levels,
        "pooled": [rules[at].name for at in preparation.pooled],
        "split": _kind_of_split(results),
        "tested": bool(split.test_rows),
        "test_size": settings.get("test_size") or 0.2,
        "seed": results.provenance.seed,
        "components": components,
        "products": [term for term in preparation.terms if len(term) > 1 and max(term) < factors],
        "clip_terms": bool(preparation.term_bounds),
        "clip": preparation.bounds is not None,
        "hinges": [(each.input, each.knot, each.side, each.logged) for each in preparation.hinges],
        "gaps": [rules[each.column].name for each in preparation.inputs if each.gap],
        "rescale": preparation.rescale
        and (
            model.degree > 1
            or bool(
                components or preparation.hinges or any(each.wave for each in preparation.inputs)
            )
        ),
        "added_scale": preparation.added_scale,
        "factors": factors,
        "directions": results.chosen.components,
        "gamma": results.chosen.gamma,
        "family": "ridge" if separated else _family(model),
        "separated": separated,
        "alpha": results.least_alpha if separated else model.alpha,
        "l1_ratio": 0.0 if separated else model.l1_ratio,
        "kept_alpha": results.least_alpha if model.kept_separated else None,
        "absent": [at for at, rows in enumerate(results.class_rows or ()) if not rows],
        "alpha_per_row": model.l1_ratio == 0,
        "tall": split.train_rows > len(preparation.terms),
        "kept": data.kept if model.alpha or results.chosen.components else [],
        "log_target": model.smearing is not None,
        "log_bounds": model.log_bounds,
        "reported": getattr(test, KEYS[model.task].loss) if test else results.chosen.refit_loss,
    }


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(BUILT_IN),
        undefined=jinja2.StrictUndefined,
        optimized=False,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        bytecode_cache=BesideModule(__file__),
    )
    environment.filters |= {"repr": repr, "wrapped": _wrapped}
    return environment


def _reading_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """Those of the study's settings that decide its rows and columns."""
    return {
        name: value
        for name, value in settings.items()
        if value and name != "log_target"
        if OPTIONS[name].group in ("Columns", "Reading") or name in _CHOOSE_ROWS
    }


def _kind_of_split(results: Results) -> str:
    """ "stored" wherever a line or two of code would not pick the same rows."""
    split, settings = results.split, results.provenance.settings
    if settings.get("group") or settings.get("time"):
        return "stored"
    if not split.test_rows:
        return "none"
    ordinary = split.test_design == "random" and split.cv_design != "holdout"
    if sizes := results.class_rows:  # scikit-learn refuses to stratify very few rows
        ordinary &= min(sizes) > 1 and split.test_rows >= len(sizes)
    return "random" if ordinary and not split.copies_together else "stored"


def _family(model: SavedModel) -> str:
    if model.family in ("mean", "pcr", "pls"):
        return model.family
    return "ols" if not model.alpha else "ridge" if model.l1_ratio == 0 else model.family


def _wrapped(items: Sequence[object], indent: int = 0) -> str:
    """A list literal, on several lines if it is long."""
    if len(text := repr(list(items))) < 70:
        return text
    lines = pformat(list(items), indent + 4, width=96, compact=True)
    return f"[\n {lines[1:-1]},\n{' ' * indent}]"
