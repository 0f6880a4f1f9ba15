"""A study's levels and classes, rearranged for showing. What is stored keeps the fit's order."""

from collections.abc import Sequence
from itertools import groupby

from msgspec.structs import replace

from reportgen.records.effects import Effect, EffectCurve, Estimate, Estimates, Interaction
from reportgen.records.results import Panel, Results
from reportgen.report.natural_order import natural_order


def with_levels_in_order(results: Results) -> Results:
    """Every document, figure and table starts from this."""
    chosen, profile = results.chosen, results.profile
    contrasts = {column: _by_label(levels) for column, levels in chosen.contrasts.items()}
    ordered = replace(
        results,
        profile=replace(profile, panels=[_panel(each) for each in profile.panels]),
        chosen=replace(chosen, contrasts=contrasts),
        effects=tuple(map(_effect, results.effects)),
        interaction=results.interaction and _interaction(results.interaction),
        estimates=results.estimates and _estimates(results.estimates, results.classes or []),
    )
    return _classes(ordered)


def _order(labels: Sequence[str]) -> list[int]:
    return natural_order(labels) or list(range(len(labels)))


def _take[T](values: Sequence[T], order: list[int]) -> list[T]:
    return [values[at] for at in order] if values else []


def _by_label[T](values: dict[str, T]) -> dict[str, T]:
    return dict(_take(list(values.items()), _order(list(values))))


def _panel(panel: Panel) -> Panel:
    if not (order := natural_order(panel.levels)):
        return panel
    places: dict[float | None, float] = {old: float(new) for new, old in enumerate(order)}
    return replace(
        panel,
        levels=_take(panel.levels, order),
        x=[places.get(each) for each in panel.x],
        trend_y=_take(panel.trend_y, order),
    )


def _curve(curve: EffectCurve) -> EffectCurve:
    order = natural_order(curve.levels) or list(range(len(curve.x)))
    by_class = {label: _take(own, order) for label, own in (curve.by_class or {}).items()}
    return replace(
        curve,
        levels=_take(curve.levels, order),
        prediction=_take(curve.prediction, order),
        low=curve.low and _take(curve.low, order),
        high=curve.high and _take(curve.high, order),
        by_class=_by_label(by_class) or None,
    )


def _effect(effect: Effect) -> Effect:
    """The reference level stays first."""
    levels = effect.levels and dict([*effect.levels.items()][:1]) | _by_label(effect.levels)
    return replace(effect, levels=levels, curve=effect.curve and _curve(effect.curve))


def _interaction(pair: Interaction) -> Interaction:
    order = natural_order(pair.levels) or list(range(len(pair.curves)))
    curves = [_curve(each) for each in _take(pair.curves, order)]
    return replace(pair, levels=_take(pair.levels, order), curves=curves)


def _estimates(table: Estimates, classes: list[str]) -> Estimates:
    """Terms are named "column=level", and with several classes "class: column=level"."""
    outputs = [f"{label}: " for label in _take(classes, _order(classes))] * (len(classes) > 2)

    def output(each: Estimate) -> str:
        return max(filter(each.term.startswith, outputs), key=len, default="")

    def category(each: Estimate) -> str:
        own = output(each)
        starts = (f"{own}{column}=" for column in table.references)
        return max(filter(each.term.startswith, starts), key=len, default="")

    terms: list[Estimate] = []
    by_output = sorted(table.terms, key=lambda each: [*outputs, ""].index(output(each)))
    for start, group in groupby(by_output, category):
        own = list(group)
        terms += _take(own, _order([each.term[len(start) :] for each in own])) if start else own
    return replace(table, terms=terms)


def _classes(results: Results) -> Results:
    """Of two, the event stays last."""
    classes, found, chosen = results.classes or [], results.classification, results.chosen
    if len(classes) <= 2 or not (order := natural_order(classes)) or not found:
        return results
    labels, matrix = _take(classes, order), found.confusion
    places = {float(old): float(new) for new, old in enumerate(order)}
    confusion = replace(
        matrix,
        counts=[_take(row, order) for row in _take(matrix.counts, order)],
        recall=_take(matrix.recall, order),
        precision=_take(matrix.precision, order),
        false_alarms=_take(matrix.false_alarms, order),
        specificity=tuple(_take(matrix.specificity, order)),
    )
    curves = sorted(found.curves, key=lambda each: labels.index(each.label))
    return replace(
        results,
        classes=labels,
        class_rows=_take(results.class_rows or [], order),
        profile=replace(results.profile, y=[places[each] for each in results.profile.y]),
        chosen=replace(chosen, by_class=chosen.by_class and _by_label(chosen.by_class)),
        classification=replace(found, confusion=confusion, curves=curves),
    )
