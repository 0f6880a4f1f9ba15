"""What a check looks at, and how it words what it finds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from reportgen.analysis.evaluate.held_out import FinalTest, Predictions
from reportgen.analysis.explain.describe import Associations
from reportgen.analysis.provenance import command
from reportgen.analysis.validate.splits import Splits
from reportgen.analysis.validate.training import Training
from reportgen.arrays import Integers
from reportgen.data.dataset import Dataset
from reportgen.engine.samples import Rows
from reportgen.records.results import Measurements, Severity
from reportgen.settings import Settings
from reportgen.text import listed

_FEWEST_PARTS = 6


@dataclass
class Case:
    dataset: Dataset
    settings: Settings
    training: Training
    sample: Rows  # of the training rows, with the target in its own units; rates by exposure
    associations: Associations
    results: Measurements
    validated: Predictions  # the chosen model's, out of fold
    test: FinalTest | None
    converged: bool

    @property
    def target(self) -> str:
        return self.results.data.target

    @property
    def splits(self) -> Splits:
        return self.training.splits

    def feature(self, column: int) -> str:
        return self.dataset.features[column].name

    def named_rows(self, rows: Integers) -> str:
        """By their numbers in split.csv, to follow "Row"."""
        return f"{'s' * (len(rows) > 1)} {listed(map(str, self.dataset.rows[rows]))}"

    def rerun(self, **changes: Any) -> str:
        settings = replace(self.settings, target=self.target, **changes)
        return command(self.results.data.name, settings)

    def rerun_by(self, column: str, **changes: Any) -> str | None:
        """Splitting by a column leaves out the rows that lack it, so such a one is not offered."""
        record = next(each for each in self.results.data.columns if each.name == column)
        return None if record.missing or record.distinct < _FEWEST_PARTS else self.rerun(**changes)

    def rerun_without(self, columns: Sequence[str]) -> str:
        settings, data = self.settings, self.results.data
        dates = {part.name: part.source for part in data.calendar}
        columns = list(dict.fromkeys(dates.get(name) or name for name in columns))
        keep = tuple(name for name in self.results.data.kept if name not in columns)
        if settings.features:
            rest = (
                rule.name for rule in self.dataset.features if rule.name not in (*columns, *dates)
            )
            return self.rerun(features=tuple(rest), keep=keep)
        return self.rerun(drop=(*settings.drop, *columns), keep=keep)


@dataclass(frozen=True)
class Concern:
    """A finding, less its code. A check that passes returns a sentence instead."""

    severity: Severity
    message: str
    remedy: str
    columns: Sequence[str] = ()
    command: str | None = None


# None where the check does not apply to this study.
CheckResult = Concern | str | None


def three_digits(value: float) -> str:
    """Three significant digits, without an exponent at everyday sizes."""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.3g}"
