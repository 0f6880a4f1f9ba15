"""The result of a study: every number that the documents show, as results.json holds it.

No number here is NaN or infinite; one that is undefined is None. Training and CV losses are the
task's, on `Results.scale`. Test rows enter only the data's record, the scores and diagnostics on
them, `OverTime`, `Saved` and findings. With several classes, a coefficient is named "class: term".
"""

from typing import Any, Literal

from msgspec import to_builtins

from reportgen.records.data import DataRecord, Record
from reportgen.records.effects import Effect, Estimates, Importance, Interaction
from reportgen.records.keys import KEYS, Keys, TaskName, WithLosses, rename_losses
from reportgen.records.scores import (
    AnyScores,
    Classification,
    CountFit,
    Interval,
    Scores,
    Series,
    Source,
)
from reportgen.records.time import OverTime

FORMAT = 2

Verdict = Literal["helped", "no_clear_gain", "no_signal"]
Severity = Literal["info", "warning", "serious"]
Scale = Literal["own", "log"]  # the target's own units, or their natural logarithm


class Provenance(Record, frozen=True, kw_only=True):
    command: str  # reruns the study; holds file names but no folders
    seed: int
    settings: dict[str, Any]  # those that bear on the numbers
    versions: dict[str, str]


class Histogram(Record, frozen=True, kw_only=True):
    edges: Series
    counts: list[int]


class Panel(Record, frozen=True, kw_only=True):
    """The target against one feature: for classes their numbers, with an exposure the rate."""

    column: str
    kind: str
    strength: float  # Pearson's r; for a category the correlation ratio, from 0 to 1
    of_class: str | None = None  # among several: the one that the strength and the trend are of
    x: list[float | None]  # one for each of Profile.y; a category gives its index in `levels`
    levels: list[str]  # the commonest, by rising mean target; rows of other levels are None
    trend_x: Series  # the mean target in bins of x, or in each level
    trend_y: Series


class Profile(Record, frozen=True, kw_only=True):
    """The training rows, described. `rows` is fewer than all when a sample stood in."""

    rows: int
    mean: float
    sd: float
    minimum: float
    median: float
    maximum: float
    skewness: float
    histogram: Histogram
    y: Series  # the points of the panels: at most 1,000 rows
    panels: list[Panel]  # at most 9, the strongest first
    strengths: dict[str, float]  # every feature, the strongest first
    correlation_columns: list[str]  # the (at most 15) strongest numeric features
    correlations: list[Series]
    strongest_pair: tuple[str, str, float] | None  # among the 1,500 strongest numeric features


class Split(Record, frozen=True, kw_only=True):
    train_rows: int  # a holdout's validation rows count as training rows: the refit uses them
    test_rows: int
    test_design: Literal["random", "group", "time", "where", "file", "none"]
    cv_design: Literal["kfold", "stratified", "loo", "holdout", "time"]
    folds: int  # in one repeat
    folds_shrunk: bool  # there were too few rows or groups for the folds asked for
    test_dropped: bool  # there were too few rows to hold any out
    repeats: int
    groups: int | None  # how many, under --group
    copies: int  # rows that repeat an earlier row
    replicates: bool = False  # that count is of equal features, with targets that may differ
    copies_together: bool  # whether that changed the split from scikit-learn's
    fold_rows: list[int]  # validation rows of each fold in the first repeat
    # At most 200 evenly spaced rows in file order (time order under --time):
    # the fold that validates each, -1 for a test row, -2 for a row that is only ever fitted on.
    picture: list[int]


class Spread(Record, frozen=True, kw_only=True):
    minimum: float
    maximum: float
    mean: float
    sd: float


class ScaledInput(Record, frozen=True, kw_only=True):
    name: str
    before: Spread
    after: Spread
    unscaled_coefficient: float  # with several classes, the largest of theirs
    scaled_coefficient: float


class Scaling(Record, frozen=True, kw_only=True):
    inputs: list[ScaledInput]  # every numeric column and indicator
    widest: str
    narrowest: str
    sd_ratio: float
    matters: bool  # the largest sd is more than 3 times the smallest
    # The largest gap between the two OLS fits, in sds of the target. Other tasks fit once, and
    # convert the coefficients.
    prediction_change: float | None
    compared_on: Literal["training", "shuffled"] = "training"  # the rows of that gap
    predictions_unchanged: bool


class Baseline(Record, frozen=True, kw_only=True):
    """The design matrix of the unpenalized baseline, standardized."""

    terms: int
    rank: int
    built_in_redundancy: int  # rank that one indicator per level gives up by design
    condition_number: float  # largest over smallest non-zero singular value
    more_terms_than_rows: bool
    collinear: bool  # the rank falls short for another reason


class DegreeScore(WithLosses, frozen=True, kw_only=True):
    train_loss: float
    cv_loss: float
    cv_se: float


class OfTerms(WithLosses, frozen=True, kw_only=True):
    degree: int
    splines: bool = False

    @property
    def term_set(self) -> tuple[int, bool]:
        return self.degree, self.splines


class Degree(OfTerms, frozen=True, kw_only=True):
    screened: bool = False  # too many for the budget, so each fold kept its most promising terms
    terms: int
    repeated: int = 0  # further powers and products, which only repeat others in the training rows
    skipped: str | None  # completes "Degree 3 was skipped: ..."
    scores: dict[str, DegreeScore]  # unpenalized and by family, each at its best alpha
    # Against the choice among simpler terms: the fall in CV loss, and its corrected standard error.
    gain: float | None = None
    gain_se: float | None = None


class PenaltyPath(WithLosses, frozen=True, kw_only=True):
    """One penalty's errors along its alphas, which fall. The last alpha may be 0, for OLS."""

    l1_ratio: float | None
    mix: float | None = None  # where l1_ratio stands for this share on the standardized target
    gamma: float | None = None  # the relaxed lasso's
    components: list[int] | None = None  # of PCR and PLS, whose alphas are 1 over these
    alphas: Series
    train_loss: Series
    cv_loss: Series
    cv_se: Series
    nonzero: list[int]  # in the fit to all training rows
    refit_loss: Series | None = None  # of that fit, on those rows

    @property
    def training_loss(self) -> Series:
        return self.refit_loss or self.train_loss


class Sweep(Record, frozen=True, kw_only=True):
    """One penalized family at the chosen degree."""

    paths: list[PenaltyPath]  # one, or one for each l1_ratio or gamma
    best_path: int  # the rest of the fields are about this one
    minimum: int  # indexes into its alphas
    one_se: int
    user_grid: bool
    extensions: int
    edge: Literal["low", "high"] | None
    # "u": CV error rises by over a standard error on both sides of its minimum. "rising": only
    # toward strong penalties. "falling": only toward weak ones. "flat": on neither side.
    shape: Literal["u", "rising", "falling", "flat"]
    coefficients: dict[str, Series]  # standardized, for at most 60 terms, the weightiest first
    curves: list[Series] | None  # with one feature: for each alpha, predictions at Curves.x


class Curves(Record, frozen=True, kw_only=True):
    """Fitted curves, when the only feature is a number or a date. The points are its panel's."""

    column: str
    x: Series
    by_degree: dict[int, Series]  # OLS
    by_family: dict[str, Series]  # keyed as `models` is


class ClassEquation(Record, frozen=True, kw_only=True):
    """One of several classes' scores. Their softmax gives the probabilities."""

    intercept: float
    coefficients: dict[str, float]


class Model(OfTerms, frozen=True, kw_only=True):
    alpha: float | None
    l1_ratio: float | None
    gamma: float | None = None  # the relaxed lasso's
    components: int | None = None  # of PCR and PLS, which have no alpha
    glmnet: tuple[float, float] | None  # the same penalty as glmnet's (alpha, lambda)
    train_loss: float  # mean over the folds' fitted rows; in time order, of all training rows
    train_r2: float | None
    # Of the fit to all training rows, which `nonzero`, the coefficients and `test` describe too.
    refit_loss: float | None = None
    refit_r2: float | None = None
    cv_loss: float
    cv_se: float
    cv_r2: float | None  # 1 - cv_loss / the mean model's cv_loss
    fold_loss: Series
    terms: int
    nonzero: int  # with several classes, the terms that any of them uses
    forced: int = 0  # of those, the terms that --keep spares from the penalty
    # Of plain powers and products ("x^2", "x*z", "region=north") in the data's own units, where
    # nothing is clipped. They give the target, its log under --log-target, the log odds of the
    # event, or the log rate. Dates count in days.
    intercept: float
    coefficients: dict[str, float]
    standardized: dict[str, float]  # powers and products here are of centred inputs
    textbook: dict[str, float] | None  # under --textbook: the notebook's `coef_`
    test: AnyScores | None  # in the target's own units
    by_class: dict[str, ClassEquation] | None = None  # with several; `intercept` is then 0
    separated: bool = False  # no unpenalized fit exists, and ridge at `least_alpha` stands in

    @property
    def training_loss(self) -> float:
        """As the documents give it. Format 1 has only that of the folds' fits."""
        return self.train_loss if self.refit_loss is None else self.refit_loss

    @property
    def training_r2(self) -> float | None:
        return self.train_r2 if self.refit_loss is None else self.refit_r2


class Chosen(Model, frozen=True, kw_only=True):
    family: str  # a key of `models`
    clipping: dict[str, Interval]  # bounds on the inputs of its higher-order terms
    smearing: float | None  # under --log-target, the factor on exp(prediction)
    log_bounds: Interval | None = None  # and the bounds on that log, or on a log rate
    out_of_fold: AnyScores | None = None  # where the CV loss is not the whole story
    equation_digits: int  # significant digits at which a printed equation still predicts well
    contrasts: dict[str, dict[str, float]]  # category -> level -> effect against the average row


class Comparison(Record, frozen=True, kw_only=True):
    """Paired CV errors of `model` and `reference`, both keys of `models`."""

    model: str
    reference: str
    ratio: float  # typical loss of model over reference (geometric mean across folds)
    ratio_interval: Interval  # 90%, two-sided: below 1 throughout exactly when `better`
    better: bool  # one-sided, at 5%
    wins: int  # folds in which the model had the lower error
    of: int
    # Against the mean only: the folds vary too much for that test, but the gain over all their
    # rows is too large for noise. `better` is then true although the interval reaches 1.
    pooled: bool = False


class Evidence(Record, frozen=True, kw_only=True):
    method: Literal["folds", "rows"]  # corrected fold differences, or paired row errors
    signal: Comparison  # the best model, at its lowest CV error, against the mean
    regularization: Comparison  # the best penalized model against ols_best
    curvature: Literal["helped", "no_clear_gain", "not_tried"]
    winner: str  # the key of `models` with the lowest CV error
    ties: list[str]  # other keys that the winner does not clearly beat
    simplest: str  # the fewest terms among the winner and its ties


class TestComparison(Record, frozen=True, kw_only=True):
    """The chosen model's test `error` less a baseline's or a reference's, on `Results.scale`."""

    difference: float
    interval: Interval | None  # 95%
    resampled: Literal["rows", "groups", "blocks"]
    bootstrapped: bool  # with too few of those, intervals assume normal errors


class Boosting(Record, frozen=True, kw_only=True):
    """scikit-learn's histogram gradient boosting, untuned."""

    rows: int  # that it was fitted on
    test: AnyScores
    test_comparison: TestComparison


class KeptOnly(WithLosses, frozen=True, kw_only=True):
    """The unpenalized fit to the columns of --keep alone."""

    cv_loss: float
    comparison: Comparison  # the chosen model against it
    test: AnyScores | None
    test_comparison: TestComparison | None


class Reference(Record, frozen=True, kw_only=True):
    """Models that are never chosen."""

    boosting: Boosting | None
    boosting_skipped: str | None  # completes "Boosting was not tried: ..."
    kept_only: KeptOnly | None


class Shift(Record, frozen=True, kw_only=True):
    """A column in the training rows, then in the test rows."""

    column: str
    level: str | None  # a category's level that differs most; the means are then its shares
    means: tuple[float, float]
    sds: tuple[float, float]
    difference: float  # of the means, in training sds; in the test's where there is none


class Validation(Record, frozen=True, kw_only=True):
    """The chosen model on test rows that the user set apart. Intervals are 95%.

    Classes have only the shifts: `Classification` holds their calibration.
    """

    bias: float | None = None  # the mean of actual less predicted, in the target's own units
    bias_interval: Interval | None = None
    slope: float | None = None  # of actual on predicted; under --log-target, of their logs
    slope_interval: Interval | None = None
    level: float | None = None  # of the prediction intervals
    coverage: float | None = None
    coverage_interval: Interval | None = None
    shifts: list[Shift]  # the target, then at most 30 features, those that differ most first


class DominantRows(Record, frozen=True, kw_only=True):
    """A few test rows that hold most of the chosen model's squared error, in own units."""

    rows: list[int]  # as in split.csv, the largest error first
    share: float
    without: Scores
    mean_rmse_without: float


class Residuals(Record, frozen=True, kw_only=True):
    source: Source
    rows: int  # at most 2,000 of these are listed
    actual: Series
    predicted: Series
    histogram: Histogram  # of actual less predicted
    dominant: DominantRows | None = None


class TermStability(Record, frozen=True, kw_only=True):
    term: str
    forced: bool = False  # by --keep
    selected: float  # share of refits of Stability.selector that kept it
    low: float  # 5th and 95th percentiles of the standardized coefficient over refits
    high: float
    partners: list[tuple[str, float]]  # up to 3 terms correlated with it at 0.8 or more


class Stability(Record, frozen=True, kw_only=True):
    """Refits of the chosen model on random halves of the training rows."""

    refits: int
    selector: str  # the chosen family if it selects terms, or else the lasso
    terms: list[TermStability]  # every term, by falling size in the chosen model
    # Stability selection, by source column and at a penalty of its own. None under --pca.
    reliable: list[str] | None = None  # those selected in at least `threshold` of the refits
    selected: dict[str, float] | None = None  # each column that ever was, the commonest first
    threshold: float | None = None
    false_bound: float | None = None  # on the expected number of reliable columns that are noise


class LearningCurve(WithLosses, frozen=True, kw_only=True):
    family: str
    rows: list[int]
    train_loss: Series
    cv_loss: Series
    cv_se: Series
    last_gain: float  # relative fall in validation loss from about half the rows to all
    still_falling: bool


class BiasVariance(WithLosses, frozen=True, kw_only=True):
    family: str
    alphas: Series
    variance: Series  # of predictions across refits on halves, averaged over rows
    train_loss: Series


class Nested(WithLosses, frozen=True, kw_only=True):
    """The whole selection, repeated in outer folds and scored on the rows that each left out."""

    fold_loss: Series
    families: list[str]
    degrees: list[int]
    scores: AnyScores | None = None  # of classes and counts; regression has the rest
    mse: float | None = None
    rmse: float | None = None
    rmse_interval: Interval | None = None  # approximate, as all are: the outer fits share rows
    log_rmse: float | None = None  # under --log-target; the others are in own units

    @property
    def error(self) -> float:
        return self.scores.error if self.scores else self.rmse or 0.0

    @property
    def error_interval(self) -> Interval | None:
        return self.scores.error_interval if self.scores else self.rmse_interval


class Saved(Record, frozen=True, kw_only=True):
    """Under --refit: the chosen settings fitted on all rows. model.json holds it, untested."""

    rows: int
    terms: int
    nonzero: int
    intercept: float  # these three as in `Model`
    coefficients: dict[str, float]
    by_class: dict[str, ClassEquation] | None
    loss: float  # on those same rows


class Finding(Record, frozen=True, kw_only=True):
    code: str
    severity: Severity
    columns: list[str]
    message: str  # the evidence, in whole sentences
    remedy: str
    command: str | None = None  # reruns the study with the remedy applied


class PassedCheck(Record, frozen=True, kw_only=True):
    code: str
    message: str


class Measurements(OfTerms, frozen=True, kw_only=True):
    """All that the checks can look at. Its terms are those of the sweeps."""

    format: int = FORMAT
    task: TaskName = "regression"
    classes: list[str] | None = None  # of two, the event is the last
    class_rows: list[int] | None = None  # of each, among the training rows
    provenance: Provenance
    data: DataRecord
    scale: Scale  # of the training and CV errors, which make every choice
    sampled_rows: int | None  # training rows behind figures and checks, when not all of them
    profile: Profile
    split: Split
    scaling: Scaling
    baseline: Baseline
    degrees: list[Degree]  # polynomials alone
    spline_degrees: tuple[Degree, ...] = ()
    added_scale: float = 1  # on standardized powers, products and splines, which pay more for it
    term_budget: int
    solver_rows: int | None = None  # held by the solver, where the rest count to second order
    least_alpha: float | None = None  # where ridge's grid ends for classes and counts
    sweeps: dict[str, Sweep]  # by family
    worst_optimality: float  # the solver's largest optimality residual, in sds of the target
    curves: Curves | None
    models: dict[str, Model]
    chosen: Chosen
    verdict: Verdict
    evidence: Evidence
    test_comparison: TestComparison | None
    residuals: Residuals | None  # in the target's own units; None for classes
    classification: Classification | None = None
    count_fit: CountFit | None = None
    importance: list[Importance]  # columns that the chosen model uses; empty under no_signal
    stability: Stability | None
    learning_curve: LearningCurve | None
    bias_variance: BiasVariance | None
    nested: Nested | None
    effects: tuple[Effect, ...] = ()  # the most important columns, and those of --keep
    interaction: Interaction | None = None
    estimates: Estimates | None = None
    estimates_skipped: str | None = None  # completes "No table is given: ..."
    reference: Reference | None = None
    validation: Validation | None = None  # with --test-file or --test-where
    over_time: OverTime | None = None  # under --time
    saved: Saved | None = None

    @property
    def keys(self) -> Keys:
        return KEYS[self.task]

    @property
    def unpenalized(self) -> Model:
        return self.models[self.keys.unpenalized]

    @property
    def unpenalized_best(self) -> Model:
        return self.models[self.keys.unpenalized_best]

    @property
    def term_sets(self) -> list[Degree]:
        """From the fewest terms, which is the order in which they were weighed."""
        first, *others = [*self.degrees, *self.spline_degrees]
        return [first, *sorted(others, key=lambda each: (each.terms, each.degree))]


class Results(Measurements, frozen=True, kw_only=True):
    findings: list[Finding]  # the most severe first
    passed: list[PassedCheck]

    def stored(self) -> dict[str, Any]:
        """As results.json holds it."""
        return rename_losses(to_builtins(self), "loss", self.keys.loss)
