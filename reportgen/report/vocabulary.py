"""The words that the report takes from its task, and the form in which it shows losses."""

from typing import NamedTuple

from msgspec.structs import replace
lazy import numpy as np
lazy from numpy.typing import ArrayLike

from reportgen.analysis.judgements import Judgements
from reportgen.records.results import Comparison, Results
lazy from reportgen.arrays import Floats

EARLIER_VALUES = {
    "last": "the last value",
    "day": "a day ago",
    "week": "a week ago",
    "year": "a year ago",
}


class Loss(NamedTuple):
    name: str
    rooted: bool = False  # an MSE is shown as its root

    def of(self, value: float) -> float:
        """A stored loss, or a ratio of two, as it is shown."""
        return float(self.each(value))

    def each(self, values: ArrayLike) -> Floats:
        stored = np.asarray(values, float)
        return np.sqrt(np.maximum(stored, 0)) if self.rooted else stored

    def band(self, values: ArrayLike, ses: ArrayLike) -> tuple[Floats, Floats]:
        return self.each(np.subtract(values, ses)), self.each(np.add(values, ses))

    def compared(self, pair: Comparison) -> Comparison:
        low, high = map(self.of, pair.ratio_interval)
        return replace(pair, ratio=self.of(pair.ratio), ratio_interval=(low, high))

    def step(self, start: float, rise: float, amount: float) -> float:
        """A rise from a stored loss, or its standard error, in the units shown."""
        if not self.rooted:
            return amount
        return amount / (self.of(start) + self.of(start + rise) or 1)


class Vocabulary(NamedTuple):
    loss: Loss  # of training and cross-validation
    error: str  # the name of `error` in the task's scores
    method: str
    unpenalized: str  # in full, where it is introduced
    guess: str  # the model without features
    r2: str = "D²"
    link: str = ""  # what the equation gives, if not the target
    ratio: str = ""  # the exponential of a coefficient
    event: str | None = None


def target_unit(results: Results) -> str | None:
    return next(column.unit for column in results.data.columns if column.role == "target")


def vocabulary(results: Results) -> Vocabulary:
    if results.task == "regression":
        rooted = Judgements(results).mse_is_unreadable
        loss = Loss("log-scale " * (results.scale == "log") + "R" * rooted + "MSE", rooted)
        return Vocabulary(loss, "RMSE", "regression", "ordinary least squares", "mean", "R²")
    if not results.classes:
        method, guess = "Poisson regression", "overall rate" if results.data.exposure else "mean"
        own = Vocabulary(Loss("deviance"), "deviance", method, f"unpenalized {method}", guess)
        return own._replace(link="log rate", ratio="rate ratio")
    two = len(results.classes) == 2
    method = "logistic regression" if two else "multinomial logistic regression"
    own = Vocabulary(Loss("log loss"), "log loss", method, f"unpenalized {method}", "base rate")
    return own._replace(
        link="log odds", ratio="odds ratio", event=results.classes[-1] if two else None
    )
