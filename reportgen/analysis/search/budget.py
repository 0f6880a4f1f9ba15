"""Which sets of terms are worth their cost. The cost is counted, never timed."""

from dataclasses import dataclass

from reportgen.analysis.prepare.splines import knot_count
from reportgen.analysis.validate.training import TermSet, Training
from reportgen.errors import InputError
from reportgen.settings import Settings

DEFAULT_DEGREES = (1, 2, 3)
TERM_BUDGET = 2_000
NAMED_TERM_BUDGET = 20_000  # for degrees that the user asked for
MOST_TERMS = 100_000
MOST_CROSS_PRODUCTS = 8_000  # the smaller of rows and terms
_WORK_BUDGET = 8e9
_WORK_PER_ROW = 2e4
_NAMED_WORK_FACTOR = 25
_FEW_ROWS = 30  # among so few, some fit of many terms will cross-validate well by luck
_CHANCE = 0.05
_MANY_ROWS = 10_000
_SCREENED = (150, 100, 60, 30, 10)  # of one kind of term, the most that the budget has room for


@dataclass(frozen=True)
class PlannedTerms:
    terms: TermSet
    count: int
    skipped: str | None = None


def term_budget(settings: Settings) -> int:
    return NAMED_TERM_BUDGET if settings.degrees else TERM_BUDGET


def ladder(settings: Settings) -> list[tuple[int, bool]]:
    """Degrees, with and without splines, from the simplest."""
    splines = settings.splines
    if splines is None:
        splines = not (settings.degrees or settings.textbook or settings.pca)
    degrees = settings.degrees or DEFAULT_DEGREES
    bent = [degree for degree in degrees if degree <= 2] or degrees[:1]
    return sorted([(each, False) for each in degrees] + [(each, True) for each in bent if splines])


class Budget:
    def __init__(self, training: Training, settings: Settings) -> None:
        self._training, self._settings, self._rows = training, settings, training.splits.train_rows
        self._fits = len(training.splits.partitions[0].folds) + 1

    def _excess(self, terms: int) -> str | None:
        allowed = _WORK_BUDGET + _WORK_PER_ROW * self._rows
        allowed *= _NAMED_WORK_FACTOR if self._settings.degrees else 1
        work = self._fits * self._training.task.fit_work(self._rows, terms) / allowed
        if terms > term_budget(self._settings):
            return f"its {terms:,} terms exceed the budget of {term_budget(self._settings):,}"
        if work > 1:
            return f"its {terms:,} terms would take too long to fit on {self._rows:,} rows"
        return None

    def _room(self, beside: int) -> int:
        """Terms that stand out from chance are worth a few more, whatever the others cost."""
        return next((most for most in _SCREENED if not self._excess(beside + most)), _SCREENED[-2])

    def plan(self, degree: int, splines: bool, earlier: list[PlannedTerms]) -> PlannedTerms:
        """The first always runs, unless it is past the limits of the program."""
        training, encoder = self._training, self._training.encoder
        count, inputs = encoder.count_terms(degree), encoder.factors
        if not earlier:
            _refuse_past_limits(degree, count, self._rows)
            return PlannedTerms(TermSet(degree), count)
        alone = next((each for each in earlier if each.terms.splines), None)
        hinges, most_hinges = 0, None
        if alone and splines:
            hinges = alone.count - encoder.count_terms(alone.terms.degree)
            most_hinges = alone.terms.most_hinges
        elif splines:
            hinges = knot_count(self._rows, inputs) * int((~encoder.inputs.two_valued).sum())
            most_hinges = self._room(inputs) if self._excess(inputs + hinges) else None
            if not most_hinges:
                hinges = len(training.listed(TermSet(1, True)).encoder.hinges)
        whole = TermSet(degree, splines)
        if splines and not hinges:
            return PlannedTerms(whole, count, "no column has values enough to bend")
        if degree > earlier[0].terms.degree and count == encoder.count_terms(degree - 1):
            reason = "it adds no terms, since powers of these columns repeat the columns themselves"
            return PlannedTerms(whole, count + hinges, reason)
        count += hinges
        if not self._settings.degrees and count >= self._rows < _FEW_ROWS:
            reason = f"{self._rows} rows are too few to tell whether its {count:,} terms help"
            return PlannedTerms(whole, count, reason)
        if not (excess := self._excess(count)) or self._settings.textbook:
            return PlannedTerms(TermSet(degree, splines, None, most_hinges), count, excess)
        most_products = self._room(inputs + hinges) if degree > 1 else None
        terms = TermSet(degree, splines, most_products, most_hinges)
        found = training.listed(terms)
        chance = found.chance
        if chance <= _CHANCE and self._rows > _MANY_ROWS:
            # A false alarm would cost seconds here, so it must recur in a fold's other sample.
            chance = training.listed(terms, 0, training.splits.partitions[0].folds[-1]).chance
        if chance > _CHANCE:
            return PlannedTerms(
                whole, count, f"{excess}, and a quick search among them found none beyond chance"
            )
        return PlannedTerms(terms, len(found.encoder.terms))


def _refuse_past_limits(degree: int, terms: int, rows: int) -> None:
    if terms > MOST_TERMS or min(terms, rows) > MOST_CROSS_PRODUCTS:
        remedy = "Add a lower degree to --degrees, or use" if degree > 1 else "Use"
        raise InputError(
            f"Degree {degree} makes {terms:,} terms. The limit is {MOST_TERMS:,}, or "
            f"{MOST_CROSS_PRODUCTS:,} where there are more rows than that. {remedy} fewer columns, "
            "with --features or --drop."
        )
