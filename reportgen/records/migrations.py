"""Earlier formats of the stored records, brought up to the present one."""

from typing import Any

Content = dict[str, Any]


def results_from_format_1(results: Content) -> Content:
    """Its errors were all in the target's own units, also under --log-target."""
    versus = results["test_comparison"]
    return results | {
        "format": 2,
        "models": {key: _tagged(model) for key, model in results["models"].items()},
        "chosen": _tagged(results["chosen"]),
        "scale": "own",
        "test_comparison": versus and versus | {"bootstrapped": versus["interval"] is not None},
    }


def run_from_format_1(run: Content) -> Content:
    """Where its error did not move, it may have had no test, so that has no outcome."""
    changes = run["changes"]
    if changes and (error := changes["error"]):
        outcome = {"outcome": {"up": "worse", "down": "better"}.get(error["moved"])}
        changes = changes | outcome | {"error": error | outcome}
    return _tagged(run) | {"format": 2, "changes": changes}


def _tagged(tested: Content) -> Content:
    """Its only task was regression."""
    return tested | {"test": tested["test"] and {"task": "regression"} | tested["test"]}


def model_from_format_1(model: Content) -> Content:
    """It bounded only the factors of its terms, and gave intervals in the target's own units."""
    return model | {
        "format": 2,
        "preparation": model["preparation"] | {"term_bounds": None},
        "log_bounds": None,
        "interval": model["interval"] | {"scale": "own"},
    }
