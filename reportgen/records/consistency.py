"""Whether the parts of a stored model agree with each other, which their types cannot say."""

import math

from reportgen.records.model import CYCLE_LEVELS, Preparation, SavedModel


def fits_together(saved: SavedModel) -> bool:
    preparation = saved.preparation
    return (
        all(0 <= part.column < len(saved.features) for part in preparation.calendar)
        and _inputs_fit(preparation, _level_counts(saved))
        and _terms_fit(preparation)
        and _equation_fits(saved)
    )


def _level_counts(saved: SavedModel) -> list[int]:
    """Of each feature, and then of those that the calendar adds."""
    counts = [len(rule.levels) for rule in saved.features]
    for part in saved.preparation.calendar:
        levels = len(CYCLE_LEVELS.get(part.cycle, ()))
        if part.first is not None:
            counts[part.column] = levels + 1  # with one for gaps
        else:
            counts.append(levels and levels + 1)
    return counts


def _inputs_fit(preparation: Preparation, level_counts: list[int]) -> bool:
    inputs = preparation.inputs
    columns = [each.column for each in inputs]
    return (
        bool(inputs)
        and columns == sorted(columns)
        and set(columns) | set(preparation.levels) <= set(range(len(level_counts)))
        and all(
            each.scale > 0
            and math.isfinite(each.center)
            and (each.level is None) != (each.column in preparation.levels)
            for each in inputs
        )
        and all(
            set(levels) <= set(range(level_counts[column])) and (levels or column not in columns)
            for column, levels in preparation.levels.items()
        )
    )


def _terms_fit(preparation: Preparation) -> bool:
    inputs, components, terms = preparation.inputs, preparation.components, preparation.terms
    factors, orders = len(components or inputs), [len(term) for term in terms]
    return (
        components != ()
        and all(len(axis) == len(inputs) for axis in components or ())
        and (preparation.bounds is None or len(preparation.bounds) == factors)
        and len(preparation.term_bounds or terms[factors:]) == len(terms) - factors
        and terms[:factors] == tuple((factor,) for factor in range(factors))
        and orders == sorted(orders)
        and min(orders[factors:], default=2) > 1
        and all(0 <= factor < factors for term in terms for factor in term)
        and all(0 <= each.input < len(inputs) for each in preparation.hinges)
        and all(
            each.knot > 0 < inputs[each.input].low for each in preparation.hinges if each.logged
        )
    )


def _equation_fits(saved: SavedModel) -> bool:
    terms, rule = len(saved.preparation.terms) + len(saved.preparation.hinges), saved.interval
    classes = len(saved.target.levels) * (saved.task == "classes")
    several = classes * (classes > 2)
    return (
        len(saved.coefficients) == terms * max(1, several)
        and len(saved.class_intercepts) == several
        and {"regression": rule, "classes": classes > 1, "counts": saved.dispersion}[saved.task]
        not in (None, False)
        and (rule is None or len(rule.knots) == len(rule.below) == len(rule.above) > 0)
        and all(map(math.isfinite, [saved.intercept, *saved.class_intercepts, *saved.coefficients]))
    )
