"""What a report may say of stored results: each threshold behind its words, once."""

from dataclasses import dataclass

from reportgen.records.results import Comparison, Finding, Importance, Results

ILL_CONDITIONED = 30
STEADY = 0.9  # of the refits, that keep a term
TREND_ROWS = 15  # with fewer, a local mean would only join the dots
_ROUNDING = 1e-13  # of the mean model's loss


@dataclass(frozen=True)
class Judgements:
    results: Results

    def is_exact(self, model: str) -> bool:
        models = self.results.models
        return models[model].cv_mse <= _ROUNDING * models["mean"].cv_mse

    @property
    def overfitting(self) -> str:
        """Of the unpenalized baseline: exact, interpolates, none, slight or marked."""
        ols = self.results.models["ols"]
        if self.is_exact("ols"):
            return "exact"
        if ols.train_mse <= 1e-12 * ols.cv_mse:
            return "interpolates"
        gap = self.overfitting_ratio
        return "none" if gap <= 1 else "slight" if gap < 1.15 else "marked"

    @property
    def overfitting_ratio(self) -> float:
        return self.results.models["ols"].cv_mse / self.results.models["ols"].train_mse

    @property
    def wild_error(self) -> float:
        """A CV error above this says only that the fit broke down."""
        return 2 * self.results.models["mean"].cv_mse

    def overall_ratio(self, pair: Comparison) -> float:
        """Of the mean errors, which the tables show."""
        own, other = (self.results.models[key].cv_mse for key in (pair.model, pair.reference))
        return own / other if other else pair.ratio

    def is_negligible(self, pair: Comparison) -> bool:
        return pair.ratio_interval[0] > 0.999 and pair.ratio_interval[1] < 1.001

    @property
    def test_favours(self) -> str | None:
        """The chosen, ols or neither; None if the test rows give no interval."""
        versus = self.results.test_comparison
        if not versus or not versus.interval:
            return None
        return (
            "chosen" if versus.interval[1] < 0 else "ols" if versus.interval[0] > 0 else "neither"
        )

    @property
    def on_reading(self) -> list[Finding]:
        """The findings that even the shortest summary must give."""
        codes = "unread_column", "censored_values"
        return [each for each in self.results.findings if each.code in codes]

    @property
    def ill_conditioned(self) -> bool:
        return self.results.baseline.condition_number > ILL_CONDITIONED

    @property
    def long_tailed(self) -> bool:
        return abs(self.results.profile.skewness) > 1

    @property
    def close_pair(self) -> bool:
        pair = self.results.profile.strongest_pair
        return pair is not None and abs(pair[2]) >= 0.8

    @property
    def very_few_rows(self) -> bool:
        return self.results.split.train_rows < 20

    @property
    def weighty(self) -> list[Importance]:
        """The first few columns, and none whose share is negligible."""
        return [each for each in self.results.importance[:6] if each.share >= 0.001]

    @property
    def main_columns(self) -> list[str]:
        return [each.column for each in self.results.importance[:3] if each.share >= 0.05]

    def is_steady(self, selected: float) -> bool:
        return selected >= STEADY

    def variance_falls(self, weak: float, steadiest: float) -> bool:
        return steadiest < 0.95 * weak

    def variance_rebounds(self, steadiest: float, strongest: float) -> bool:
        return strongest > 1.5 * steadiest
