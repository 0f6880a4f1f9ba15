"""Which figures a study has, and their sizes. Pages are laid out from this while they are drawn."""

from reportgen.records.results import Results
from reportgen.report.families import distinct_models, leading_terms

WIDTH = 6.5  # inches: the text block on A4 and on Letter
NUMBERED_CORRELATIONS = 6  # with more columns, the cells have no room for numbers
SPLIT_FOLDS = 10
SCALING_INPUTS = 10  # with more, the widest and the narrowest
SCALING_EXTREMES = 4
COEFFICIENT_TERMS = 8
TREND_ROWS = 15  # with fewer, a local mean would only join the dots
NUMBERED_FOLDS = 30  # with more, folds are sorted by error and not named

FIGURES = (
    "summary", "target", "features", "split", "scaling", "degrees", "ridge", "lasso",
    "elastic_net", "elastic_net_map", "folds", "comparison", "coefficients", "residuals",
    "learning",
)  # fmt: skip


def panel_grid(panels: int) -> tuple[int, int]:
    """The rows and columns for this many small plots."""
    columns = {1: 1, 2: 2, 4: 2}.get(panels, 3)
    return -(-panels // columns), columns


def figure_heights(results: Results) -> dict[str, float]:
    """The height in inches of each figure that this study has."""
    profile = results.profile
    panel_rows = panel_grid(len(profile.panels))[0]
    correlated = len(profile.correlation_columns)
    inputs = len(results.scaling.inputs)
    inputs = inputs if inputs <= SCALING_INPUTS else 2 * SCALING_EXTREMES
    terms = len(leading_terms(results, COEFFICIENT_TERMS))
    degrees = sum(1 for degree in results.degrees if degree.scores)
    ratios = len(results.sweeps["elastic_net"].paths)
    heights = {
        "summary": 0.7 + 0.22 * len(distinct_models(results)),
        "target": 2.0 if correlated < 2 else max(1.8, 0.6 + 0.108 * correlated),
        "features": panel_rows and max(2.6 if len(profile.panels) == 1 else 1.9, 1.1 * panel_rows),
        "split": 0.7 + 0.11 * min(results.split.folds, SPLIT_FOLDS),
        "scaling": inputs and 0.65 + 0.125 * inputs,
        "degrees": 2.1 if results.curves else degrees > 1 and 1.8,
        "ridge": 2.0,
        "lasso": 2.0,
        "elastic_net": 2.0,
        "elastic_net_map": 0.7 + 0.17 * min(ratios, 10),
        "folds": len(results.chosen.fold_mse) > 1 and 1.8,
        "comparison": 2.0 if results.curves else 1.7,
        "coefficients": terms and 0.7 + 0.2 * terms,
        "residuals": 1.9,
        "learning": bool(results.learning_curve or results.bias_variance) and 1.9,
    }
    return {name: round(height, 1) for name, height in heights.items() if height}
