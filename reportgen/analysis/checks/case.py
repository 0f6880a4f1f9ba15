"""What a check looks at, and how it words what it finds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from reportgen.analysis.describe import Associations
from reportgen.analysis.design import Design
from reportgen.analysis.provenance import command
from reportgen.analysis.results import Results, Severity
from reportgen.analysis.scoring import FinalTest, Predictions

_MOST_NAMED = 5
_FEWEST_PARTS = 6


@dataclass(frozen=True)
class Case:
    design: Design
    results: Results
    associations: Associations
    validated: Predictions  # the chosen model's, out of fold, on the fitted scale
    test: FinalTest | None
    converged: bool

    @property
    def target(self) -> str:
        return self.results.data.target

    def feature(self, column: int) -> str:
        return self.design.dataset.features[column].name

    def rerun(self, **changes: Any) -> str:
        settings = replace(self.design.settings, target=self.target, **changes)
        return command(self.results.data.name, settings)

    def rerun_by(self, column: str, **changes: Any) -> str | None:
        """Splitting by a column leaves out the rows that lack it, so such a one is not offered."""
        record = next(each for each in self.results.data.columns if each.name == column)
        return None if record.missing or record.distinct < _FEWEST_PARTS else self.rerun(**changes)

    def rerun_without(self, columns: Sequence[str]) -> str:
        settings = self.design.settings
        keep = tuple(name for name in self.design.dataset.keep if name not in columns)
        if settings.features:
            rest = (rule.name for rule in self.design.dataset.features if rule.name not in columns)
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
Outcome = Concern | str | None


def listed(names: Sequence[str]) -> str:
    shown = list(names[:_MOST_NAMED])
    if len(names) > _MOST_NAMED:
        shown.append(f"{len(names) - _MOST_NAMED:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def figure(value: float) -> str:
    """Three significant digits, without an exponent at everyday sizes."""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.3g}"
