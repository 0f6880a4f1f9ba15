"""How the models are shown, alike in every figure and table: names, colours, order and terms."""

from reportgen.families import FAMILIES, Family
from reportgen.records.results import Results
from reportgen.report.vocabulary import vocabulary
from reportgen.text import term_set_name

LOOKS = {
    "mean": Family("Mean", "the mean", "#858585", "v"),
    "ols": Family("OLS", "OLS", "#222222", "o"),
    "ols_best": Family("OLS", "OLS", "#B5568C", "P"),
    "unpenalized": Family("Unpenalized", "the unpenalized fit", "#222222", "o"),
    "unpenalized_best": Family("Unpenalized", "the unpenalized fit", "#B5568C", "P"),
    **FAMILIES,
}


def looks(results: Results) -> dict[str, Family]:
    """The look of every key of `models`. The two unpenalized fits share one if they are one."""
    guess = vocabulary(results).guess
    own = {key: look for key, look in LOOKS.items() if key in results.models}
    own["mean"] = own["mean"]._replace(label=guess.capitalize(), phrase=f"the {guess}")
    first, best = results.keys.unpenalized, results.keys.unpenalized_best
    for key in (first, best):
        fit = results.models[key]
        if fit.separated:
            own[key] = own[key]._replace(label="Weakest ridge", phrase="the weakest ridge")
        if not _one_unpenalized(results):
            own[key] = own[key]._replace(label=f"{own[key].label}, {term_set_name(*fit.term_set)}")
    return own | {best: own[first]} if _one_unpenalized(results) else own


def _one_unpenalized(results: Results) -> bool:
    return results.unpenalized.term_set == results.unpenalized_best.term_set


def distinct_models(results: Results) -> list[str]:
    """The keys of `models` in the order shown, with each distinct unpenalized fit once."""
    keys = [key for key in LOOKS if key in results.models]
    first, best = results.keys.unpenalized, results.keys.unpenalized_best
    if _one_unpenalized(results):
        keys.remove(first if results.chosen.family == best else best)
    return keys


def leading_terms(results: Results, limit: int) -> list[str]:
    """The terms that are largest in the chosen model, then those largest in the first family."""
    chosen = results.chosen.standardized
    first = results.models[next(iter(results.sweeps))].standardized
    return sorted(
        first | chosen, key=lambda term: (-abs(chosen.get(term, 0)), -abs(first.get(term, 0)))
    )[:limit]
