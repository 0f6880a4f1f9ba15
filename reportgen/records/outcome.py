"""Everything that a study produces."""

from dataclasses import dataclass

from reportgen.arrays import Integers
from reportgen.records.model import SavedModel
from reportgen.records.results import Results

TEST = -1
NEVER_VALIDATED = -2


@dataclass(frozen=True)
class Assignment:
    """The rows of split.csv."""

    rows: Integers  # numbers among the file's data rows
    folds: Integers  # the fold that validates each row, or TEST, or NEVER_VALIDATED


@dataclass(frozen=True)
class Outcome:
    results: Results
    model: SavedModel
    assignment: Assignment
