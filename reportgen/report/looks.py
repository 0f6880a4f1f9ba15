"""The name, colour and marker of each model family, the same in every figure and table."""

from reportgen.families import FAMILIES, Family
from reportgen.records.results import Results
from reportgen.text import term_set_name

LOOKS = {
    "mean": Family("Mean", "the mean", "#858585", "v"),
    "ols": Family("OLS", "OLS", "#222222", "o"),
    "ols_best": Family("OLS", "OLS", "#B5568C", "P"),
    **FAMILIES,
}


def looks(results: Results) -> dict[str, Family]:
    """The look of every key of `models`. The two OLS entries share one if they are one model."""
    degrees = {key: results.models[key].term_set for key in ("ols", "ols_best")}
    if degrees["ols"] == degrees["ols_best"]:
        return LOOKS | {"ols_best": LOOKS["ols"]}
    return LOOKS | {
        key: LOOKS[key]._replace(label=f"OLS, {term_set_name(*own)}")
        for key, own in degrees.items()
    }


def distinct_models(results: Results) -> list[str]:
    """The keys of `models` in the order shown, with OLS once unless its terms differ."""
    keys = [key for key in LOOKS if key in results.models]
    if results.models["ols"].term_set == results.models["ols_best"].term_set:
        keys.remove("ols" if results.chosen.family == "ols_best" else "ols_best")
    return keys


def leading_terms(results: Results, limit: int) -> list[str]:
    """The terms that are largest in the chosen model, then those largest in the first family."""
    chosen = results.chosen.standardized
    first = results.models[next(iter(results.sweeps))].standardized
    return sorted(
        first | chosen, key=lambda term: (-abs(chosen.get(term, 0)), -abs(first.get(term, 0)))
    )[:limit]
