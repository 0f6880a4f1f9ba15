"""What a report may say of stored results: each threshold behind its words, once."""

import math
from dataclasses import dataclass

from reportgen.records.effects import Effect, Importance
from reportgen.records.results import Comparison, Finding, Results, TestComparison
from reportgen.records.scores import CountFit
from reportgen.records.time import Naive

ILL_CONDITIONED = 30
STEADY = 0.9  # of the refits, that keep a term
PREDICTION_LEVEL = 0.9
SMALL_TEST = 30  # rows
GROUPED = 0.8  # the average size of the correlations between two groups that become one
TABLED_COLUMNS = 8  # the most important, whose effects are listed
NEGLIGIBLE_LOSS = 1e-13  # of the mean model's: any less is rounding
_SMALL_GAP = 1.15  # CV loss over training loss
_LASTING_GAIN = 0.75  # CV R² over training R²
_LARGEST_READ = 4
_READABLE_MSE = 1e-3, 1e5
_SUITS_ONE_UNIT = 0.3, 300  # standard deviations
_LARGEST_RATIO = 1000


def is_overdispersed(fit: CountFit | None) -> bool:
    return bool(fit and fit.variance_ratio.interval and fit.variance_ratio.interval[0] > 1)


@dataclass(frozen=True)
class Judgements:
    results: Results

    def is_exact(self, model: str) -> bool:
        models = self.results.models
        return models[model].cv_loss <= NEGLIGIBLE_LOSS * models["mean"].cv_loss

    @property
    def overfitting(self) -> str:
        """Of the unpenalized baseline: exact, interpolates, none, slight, harder_rows or marked.

        A gap counts by its size, and by how much of the fit's gain over the mean it takes away.
        """
        fit = self.results.unpenalized
        if self.is_exact(self.results.keys.unpenalized):
            return "exact"
        if fit.training_loss <= 1e-12 * fit.cv_loss:
            return "interpolates"
        gap, trained, validated = self.overfitting_ratio, fit.training_r2 or 0, fit.cv_r2 or 0
        if gap < _SMALL_GAP and validated >= _LASTING_GAIN * trained:
            return "none" if gap <= 1 else "slight"
        return "marked" if validated < trained else "harder_rows"

    @property
    def overfitting_ratio(self) -> float:
        return self.results.unpenalized.cv_loss / self.results.unpenalized.training_loss

    @property
    def mse_is_unreadable(self) -> bool:
        low, high = _READABLE_MSE
        return not low <= self.results.models["mean"].cv_loss < high

    @property
    def wild_error(self) -> float:
        """A CV error above this says only that the fit broke down."""
        return 2 * self.results.models["mean"].cv_loss

    def overall_ratio(self, pair: Comparison) -> float:
        """Of the mean errors, which the tables show."""
        own, other = (self.results.models[key].cv_loss for key in (pair.model, pair.reference))
        return own / other if other else pair.ratio

    def is_negligible(self, pair: Comparison) -> bool:
        return pair.ratio_interval[0] > 0.999 and pair.ratio_interval[1] < 1.001

    def favours(self, versus: TestComparison | Naive | None) -> str | None:
        """The chosen, other or neither; None if the test rows give no interval."""
        if not versus or not versus.interval:
            return None
        low, high = versus.interval
        return "chosen" if high < 0 else "other" if low > 0 else "neither"

    def excludes(self, interval: tuple[float, float] | None, value: float) -> bool:
        return interval is not None and not interval[0] <= value <= interval[1]

    @property
    def leads_with_nested(self) -> bool:
        split = self.results.split
        at_random = split.test_design in ("random", "group")
        return bool(self.results.nested) and at_random and split.test_rows < SMALL_TEST

    @property
    def on_reading(self) -> list[Finding]:
        """The findings that even the shortest summary must give."""
        codes = "unread_column", "censored_values"
        return [each for each in self.results.findings if each.code in codes]

    @property
    def rows_seem_dependent(self) -> bool:
        """A check found rows that go together, which the study takes as independent."""
        codes = "order_dependence", "repeated_entity", "time_order", "duplicate_rows"
        return any(each.code in codes and each.severity != "info" for each in self.results.findings)

    @property
    def ill_conditioned(self) -> bool:
        return self.results.baseline.condition_number > ILL_CONDITIONED

    @property
    def long_tailed(self) -> bool:
        return not self.results.classes and abs(self.results.profile.skewness) > 1

    @property
    def close_pair(self) -> bool:
        pair = self.results.profile.strongest_pair
        return pair is not None and abs(pair[2]) >= 0.8

    @property
    def very_few_rows(self) -> bool:
        return self.results.split.train_rows < 20

    def is_clear(self, importance: Importance) -> bool:
        """Leaving it out raises the loss by two standard errors. Format 1 did not measure that."""
        return importance.rise is None or importance.rise > 2 * (importance.rise_se or 0)

    @property
    def reliable(self) -> list[str]:
        """By falling importance. Without stability selection, those whose importance is clear."""
        stability, importance = self.results.stability, self.results.importance
        if not stability or stability.reliable is None:
            return [each.column for each in importance if self.is_clear(each)]
        ranked = (name for each in importance for name in each.members or [each.column])
        ordered = dict.fromkeys([*ranked, *stability.reliable])
        return [name for name in ordered if name in stability.reliable]

    @property
    def needed_groups(self) -> list[Importance]:
        """Clearly needed as a whole, while its members take turns in the refits."""
        groups = (each for each in self.results.importance if each.members and self.is_clear(each))
        return [each for each in groups if not {*each.members} & {*self.reliable}]

    @property
    def weighty(self) -> list[Importance]:
        """The first few that page one may name, and none whose share is negligible."""
        named = {*self.reliable, *self.results.data.kept, *(g.column for g in self.needed_groups)}
        shown = (each for each in self.results.importance if each.share >= 0.001)
        return [each for each in shown if named & {each.column, *each.members}][:6]

    @property
    def tabled_effects(self) -> list[Effect]:
        """One column of a large group only cancels against the others, so it is not read alone."""
        groups = [each.members or [each.column] for each in self.results.importance]
        leading = [name for names in groups if len(names) <= _LARGEST_READ for name in names]
        alone = {names[0] for names in groups if len(names) == 1}
        reliable = [name for name in self.reliable[:4] if name in alone]  # page one names them
        by_name = {each.column: each for each in self.results.effects}
        names = dict.fromkeys([*self.results.data.kept, *leading[:TABLED_COLUMNS], *reliable])
        return [by_name[name] for name in names if name in by_name]

    @property
    def needs_other_threshold(self) -> bool:
        """At 0.5 most of a class is missed, and the tuned threshold lies in its favour."""
        found = self.results.classification
        if not found or not found.tuned or found.tuned.counts == found.confusion.counts:
            return False
        favoured = found.confusion.recall[(found.tuned.threshold or 0) < 0.5]
        return favoured is not None and favoured.value < 0.5

    @property
    def overdispersed(self) -> bool:
        return is_overdispersed(self.results.count_fit)

    @property
    def best_naive(self) -> Naive | None:
        """The earlier value that the chosen model has most trouble to beat."""
        naive = self.results.over_time.naive if self.results.over_time else []
        return max(naive, key=lambda each: each.chosen_rmse - each.rmse, default=None)

    def effect_step(self, column: str) -> float:
        """One unit, unless a ratio for that would be absurdly large or all but 1."""
        sds = (each.before.sd for each in self.results.scaling.inputs if each.name == column)
        (low, high), sd = _SUITS_ONE_UNIT, next(sds, 0)
        if self.results.task == "regression" or not sd or low <= sd < high:
            return 1
        return 10.0 ** math.floor(math.log10(sd))

    @property
    def unit_ratios_are_readable(self) -> bool:
        sizes = map(abs, self.results.chosen.coefficients.values())
        return max(sizes, default=0) < math.log(_LARGEST_RATIO)

    @property
    def terms_clearly_helped(self) -> bool:
        """Some set up to the chosen one gained two standard errors; one suffices to be chosen."""
        sets = self.results.term_sets
        last = [each.term_set for each in sets].index(self.results.term_set)
        return any(each.gain and each.gain > 2 * (each.gain_se or 0) for each in sets[: last + 1])

    def is_steady(self, selected: float) -> bool:
        return selected >= STEADY

    def variance_falls(self, weak: float, steadiest: float) -> bool:
        return steadiest < 0.95 * weak

    def variance_rebounds(self, steadiest: float, strongest: float) -> bool:
        return strongest > 1.5 * steadiest
