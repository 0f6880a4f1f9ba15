"""Which figures a study has, and their sizes. Pages are laid out from this while they are drawn."""

from reportgen.families import FAMILIES
from reportgen.records.effects import Effect
from reportgen.records.results import Panel, Results, ScaledInput
from reportgen.report import names
from reportgen.report.looks import distinct_models, leading_terms

WIDTH = 6.5  # inches: the text block on A4 and on Letter
NUMBERED_CORRELATIONS = 6  # with more columns, the cells have no room for numbers
DASHED_BELOW = -0.1  # and a correlation below this has a dash
TREND_ROWS = 15  # with fewer, a local mean would only join the dots
SCALING_INPUTS = 8  # with more, the widest and the narrowest
SCALING_EXTREMES = 3
SPLIT_FOLDS = 10
PLOTTED_CLASSES = 8
COEFFICIENT_TERMS = 8
LEGEND_EMS = 53  # the room in one line of a legend
LEGEND_KEY_EMS = 3.7  # and what an entry takes beside its label
NUMBERED_FOLDS = 30  # with more, folds are sorted by error and not named

FIGURES = (
    "summary", "target", "features", "split", "scaling", "degrees", "folds", "comparison",
    "coefficients", "residuals", "classification", "frequencies", "effects", "learning",
    "timeline", "periods",
    *FAMILIES, *(f"{family}_map" for family in FAMILIES),
)  # fmt: skip
# The built-in PDF mostly leaves these out, as they repeat a table or another figure.
SELDOM_PRINTED = frozenset(
    ["split", "scaling", "comparison", "coefficients", *(f"{family}_map" for family in FAMILIES)]
)


def panel_grid(panels: int) -> tuple[int, int]:
    """The rows and columns for this many small plots."""
    columns = {1: 1, 2: 2, 4: 2}.get(panels, 3)
    return -(-panels // columns), columns


def scaling_inputs(results: Results) -> list[ScaledInput]:
    """The inputs that are shown, by falling spread: of many, the widest and the narrowest."""
    inputs = sorted(results.scaling.inputs, key=lambda each: -each.before.sd)
    extremes = inputs[:SCALING_EXTREMES] + inputs[-SCALING_EXTREMES:]
    return inputs if len(inputs) <= SCALING_INPUTS else extremes


def plotted_features(results: Results) -> list[Panel]:
    return results.profile.panels[:6]


def plotted_classes(results: Results) -> list[str]:
    """Among several classes, the commonest, which have a line each."""
    rows = dict(zip(results.classes or (), results.class_rows or (), strict=True))
    common = sorted(rows, key=lambda label: (-rows[label], label))[:PLOTTED_CLASSES]
    return [label for label in rows if label in common and len(rows) > 2]


def class_legend_height(results: Results) -> float:
    """In inches. Long names take two lines."""
    labels = plotted_classes(results)
    fits = sum(names.width(label) + LEGEND_KEY_EMS for label in labels) < LEGEND_EMS
    return 0 if not labels else 0.2 if fits else 0.35


def plotted_effects(results: Results) -> list[Effect]:
    """With the interaction, if there is one, they fill at most two rows."""
    return [each for each in results.effects if each.curve][: 5 if results.interaction else 6]


def figure_heights(results: Results) -> dict[str, float]:
    """The height in inches of each figure that this study has."""
    profile = results.profile
    panel_rows = panel_grid(len(plotted_features(results)))[0]
    correlated = len(profile.correlation_columns)
    inputs = len(scaling_inputs(results))
    terms = len(leading_terms(results, COEFFICIENT_TERMS))
    degrees = sum(1 for degree in results.term_sets if degree.scores)
    legend, along = class_legend_height(results), results.over_time
    heights = {
        "summary": 0.7 + min(1.4, 0.22 * len(distinct_models(results))),
        "target": max(1.6, 0.6 + 0.108 * max(correlated, len(results.classes or ()))),
        "features": panel_rows and max(2.1 if len(profile.panels) == 1 else 1.6, 1.1 * panel_rows),
        "split": 0.7 + 0.11 * min(results.split.folds, SPLIT_FOLDS),
        "scaling": inputs and 0.65 + 0.125 * inputs,
        "degrees": 2.1 if results.curves else degrees > 1 and 1.7,
        "folds": len(results.chosen.fold_loss) > 1 and 1.5,
        "comparison": 2.0 if results.curves or len(results.sweeps) > 3 else 1.7,
        "coefficients": terms and 0.65 + 0.043 * (1 + len(results.sweeps)) * terms,
        "residuals": results.task == "regression" and 1.7,
        "classification": bool(results.classification and results.classification.curves)
        and 2.0 + max(0.2, legend),
        "frequencies": bool(results.count_fit) and 2.0,
        "effects": (plots := len(plotted_effects(results)) + bool(results.interaction))
        and max(1.7, 1.2 * panel_grid(plots)[0]) + legend,
        "timeline": bool(along and along.timeline and len(along.timeline.times) > 5) and 2.0,
        "periods": bool(along and len(along.periods) > 1) and 1.6,
        "learning": bool(results.learning_curve or results.bias_variance) and 1.7,
    }
    for family, sweep in results.sweeps.items():
        heights[family] = 1.8
        if sweep.paths[0].l1_ratio is not None:
            heights[f"{family}_map"] = 0.7 + 0.17 * min(len(sweep.paths), 10)
    return {name: round(height, 1) for name, height in heights.items() if height}
