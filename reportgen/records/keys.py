"""The names that results.json takes from its task: cv_loss is stored as cv_mse, for one."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from reportgen.records.data import Record

TaskName = Literal["regression", "classes", "counts"]


class Keys(NamedTuple):
    loss: str
    unpenalized: str  # the key in `models` of the fit without a penalty, on the fewest terms

    @property
    def unpenalized_best(self) -> str:
        """And on its own best terms."""
        return f"{self.unpenalized}_best"


KEYS: dict[str, Keys] = {
    "regression": Keys("mse", "ols"),
    "classes": Keys("log_loss", "unpenalized"),
    "counts": Keys("deviance", "unpenalized"),
}


class WithLosses(Record, frozen=True, kw_only=True):
    """Its losses also answer to their stored names."""

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            rows, _, loss = name.partition("_")
            stored = any(loss == keys.loss for keys in KEYS.values())
            return object.__getattribute__(self, f"{rows}_loss" if stored else name)


def rename_losses(content: dict[str, Any], old: str, new: str) -> dict[str, Any]:
    """In place, and only in records of ours: a user's column may be called cv_loss too."""
    names = {f"{rows}_{old}": f"{rows}_{new}" for rows in ("train", "cv", "fold", "refit")}
    for record in filter(None, _with_losses(content)):
        for key in list(record):
            record[names.get(key, key)] = record.pop(key)
    return content


def _with_losses(content: dict[str, Any]) -> Iterator[dict[str, Any] | None]:
    yield from (content[key] for key in ("chosen", "learning_curve", "bias_variance", "nested"))
    yield from content["models"].values()
    yield (content.get("reference") or {}).get("kept_only")
    for degree in (*content["degrees"], *content.get("spline_degrees", ())):
        yield from degree["scores"].values()
    for sweep in content["sweeps"].values():
        yield from sweep["paths"]
