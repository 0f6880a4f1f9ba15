"""What a report may say of stored results: each threshold behind its words, once."""

from dataclasses import dataclass

from reportgen.records.results import Importance, Results

ILL_CONDITIONED = 30
STEADY = 0.9  # of the refits, that keep a term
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
        gap = ols.cv_mse / ols.train_mse
        return "none" if gap <= 1 else "slight" if gap < 1.15 else "marked"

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
