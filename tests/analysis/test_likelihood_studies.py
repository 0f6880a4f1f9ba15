"""Classes and counts against scikit-learn, R, closed forms and simulation."""

import numpy as np
import pandas as pd
import pytest
from oracle import SHARED, codes, folds_of
from scipy import stats
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import reportgen
from reportgen.analysis.evaluate.uncertainty import Clustered
from reportgen.analysis.set_up import set_up
from reportgen.analysis.tasks.classes.auc import auc
from reportgen.analysis.tasks.glm import sampled
from reportgen.analysis.validate.training import TermSet
from reportgen.data.load import load_dataset
from reportgen.settings import Settings

pytestmark = pytest.mark.stages()

SETS = SHARED.parent / "sets"
QUICK = {"target": "y", "degrees": [1], "folds": 4}


def table(kind, rows=300, seed=0, base=0.0):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((rows, 3))
    score = base + 1.5 * x[:, 0] - x[:, 1]
    y = {
        "two": np.where(score > rng.logistic(size=rows), "ill", "well"),
        "several": np.array(["b", "c", "a"])[np.digitize(score + rng.logistic(size=rows), [-1, 1])],
        "counts": rng.poisson(np.exp(1 + score / 3)),
    }
    return pd.DataFrame(x).add_prefix("x").assign(y=y[kind])


def study(frame, **settings):
    return reportgen.study(frame, **QUICK | settings)


@pytest.fixture(scope="module", params=["two", "several"])
def classes(request):
    frame = table(request.param, base=-0.7)
    return frame, study(frame, family="ridge")


def test_the_rows_are_split_as_scikit_learn_stratifies_them(classes):
    frame, found = classes
    train, test = train_test_split(frame, test_size=0.2, random_state=42, stratify=frame["y"])
    folds = found.outcome.assignment.folds
    assert (folds[test.index] == -1).all()
    for number, (_, valid) in enumerate(
        StratifiedKFold(4, shuffle=True, random_state=42).split(train, train["y"])
    ):
        assert (folds[train.index[valid]] == number).all()


def test_cv_and_test_scores_equal_scikit_learns(classes):
    frame, found = classes
    (train, test, cv), chosen = folds_of(found), found.results.chosen
    x, y = frame.drop(columns="y").to_numpy(), frame["y"].to_numpy(str)

    def model(rows):
        return make_pipeline(
            StandardScaler(), LogisticRegression(alpha=rows * chosen.alpha, tol=1e-10)
        )

    losses = cross_val_score(model(180), x[train], y[train], cv=cv, scoring="neg_log_loss")
    assert found.to_dict()["chosen"]["cv_log_loss"] == pytest.approx(-losses.mean(), rel=2e-4)
    fitted = model(240).fit(x[train], y[train])
    made, actual = fitted.predict_proba(x[test]), y[test]
    two = len(fitted.classes_) == 2
    expected = [
        metrics.log_loss(actual, made),
        np.square(made - (actual[:, None] == fitted.classes_)).sum(axis=1).mean() / (1 + two),
        metrics.roc_auc_score(actual, made[:, 1] if two else made, multi_class="ovr"),
        metrics.accuracy_score(actual, fitted.predict(x[test])),
    ]
    scores, examined = chosen.test, found.results.classification
    assert [scores.log_loss, scores.brier, scores.auc, scores.accuracy] == pytest.approx(
        expected, rel=1e-6
    )
    matrix = metrics.confusion_matrix(actual, fitted.predict(x[test]), labels=found.results.classes)
    assert examined.confusion.counts == matrix.tolist()
    curve = examined.curves[-1]
    events, own = actual == curve.label, made[:, list(fitted.classes_).index(curve.label)]
    assert curve.average_precision == pytest.approx(metrics.average_precision_score(events, own))
    slope = (
        LogisticRegression(alpha=0, tol=1e-10).fit(np.log(own / (1 - own))[:, None], events).coef_
    )
    assert curve.slope.value == pytest.approx(slope[0, 0], rel=1e-4)


def test_the_test_rows_steer_nothing(classes):
    frame, found = classes
    changed = frame.copy()
    changed.loc[folds_of(found)[1], ["x0", "x1"]] *= -3
    again = study(changed, family="ridge").results
    assert again.chosen.coefficients == found.results.chosen.coefficients
    tuned = [each.classification.tuned for each in (again, found.results)]
    assert len({each and each.threshold for each in tuned}) == 1


@pytest.mark.parametrize("kind", ["two", "several", "counts"])
def test_a_weight_counts_as_that_many_rows(kind):
    frame = table(kind, 80).assign(w=np.arange(80) % 3 + 1)
    options = {"test_size": 0, "family": "lasso", "lasso_alphas": [0.02], "keep": "x2"}
    options["task"] = "counts" if kind == "counts" else None
    weighted = study(frame, weights="w", **options).results.chosen
    repeated = study(frame.loc[frame.index.repeat(frame["w"])], drop="w", **options).results.chosen
    assert weighted.coefficients == pytest.approx(repeated.coefficients, abs=1e-7)


@pytest.mark.stages("explanation")
def test_a_table_of_two_by_two_gives_woolfs_interval():
    frame = pd.DataFrame({"smokes": np.repeat(["no", "no", "yes", "yes"], [180, 45, 90, 75])})
    frame["y"] = np.repeat([0, 1, 0, 1], [180, 45, 90, 75])
    results = study(frame, test_size=0, family="unpenalized").results
    found, ratio = results.estimates.terms[1], 60 * 25 / (15 * 30)
    assert (found.estimate, found.se) == pytest.approx(
        (np.log(ratio), np.sum(1 / np.array([180, 45, 90, 75])) ** 0.5)
    )
    assert results.effects[0].level_ratios["yes"] == pytest.approx(ratio)
    assert results.effects[0].levels["yes"] == pytest.approx(25 / 55 - 15 / 75)


@pytest.mark.skipif(not SETS.is_dir(), reason="the public data sets are absent")
@pytest.mark.parametrize(
    ("name", "settings", "coefficients", "deviance"),
    [
        (
            "ISLR-Default",
            {"target": "default"},
            [-10.86905, -0.6467758, 0.005736505, 3.033450e-6],
            1571.545,
        ),
        (
            "AER-PhDPublications",
            {"target": "articles", "task": "counts"},
            [0.08002261, 0.22459423, 0.15524338, -0.18488270, 0.01282258, 0.02554275],
            1634.371,
        ),
        (
            "MASS-Insurance",
            {"target": "Claims", "exposure": "Holders", "categorical": "District"},
            [],
            51.42003,
        ),
    ],
)
def test_rs_glm_to_six_digits(name, settings, coefficients, deviance):
    results = study(SETS / f"{name}.csv", test_size=0, family="unpenalized", **settings).results
    chosen, factor = results.chosen, 2 if results.task == "classes" else 1
    assert factor * chosen.refit_loss * results.split.train_rows == pytest.approx(
        deviance, rel=1e-6
    )
    found = [chosen.intercept, *chosen.coefficients.values()]
    assert found[: len(coefficients)] == pytest.approx(coefficients, rel=1e-6)


@pytest.mark.parametrize(
    ("events", "others", "shift"), [(20, 20, 1.2), (8, 200, 2.5), (150, 150, 1.5)]
)
def test_the_auc_interval_covers(events, others, shift):
    rng, truth = np.random.default_rng(0), stats.norm.cdf(shift / 2**0.5)
    flags = np.arange(events + others) < events
    rows = Clustered(np.ones(len(flags)), np.arange(len(flags)))
    ends = np.array([auc([flags], [rng.normal(shift * flags)], rows).interval for _ in range(400)])
    assert np.mean((ends[:, 0] <= truth) & (truth <= ends[:, 1])) >= 0.925
    assert np.ptp(ends, axis=1).mean() < 5 * (truth * (1 - truth) / events) ** 0.5


def test_a_share_has_wilsons_interval():
    found = Clustered(np.ones(40), np.arange(40)).share(np.arange(40) < 9)
    assert found.interval == pytest.approx(stats.binomtest(9, 40).proportion_ci(method="wilson"))


TWO = table("two")
HARD = {
    "separation": TWO.assign(y=TWO["x0"] + TWO["x1"] > 0),
    "rare_class": table("several").assign(y=lambda f: f["y"].where(f.index != 5, "alone")),
    "few_events": TWO.assign(y=TWO.index < 12),
    "target_leak": TWO.assign(discharged=TWO["x2"].where(TWO["y"] == "ill")),
}


@pytest.fixture(scope="module")
def usual_codes():
    return codes(study(TWO))


@pytest.mark.parametrize("code", HARD)
@pytest.mark.stages("resampling", "explanation")
def test_a_hard_case_is_named_and_stays_sound(code, usual_codes):
    found = study(HARD[code])
    assert code in codes(found) - usual_codes
    models = found.results.models.values()
    assert max(abs(value) for model in models for value in model.standardized.values()) < 30
    assert not found.results.chosen.separated and "not_converged" not in codes(found)


def test_one_row_of_the_event_is_refused():
    with pytest.raises(reportgen.InputError, match="at least 2 training rows of each"):
        study(TWO.assign(y=TWO.index == 0))


def test_a_rare_event_keeps_its_probability_and_gets_a_threshold_that_finds_it():
    frame = table("two", 5000, base=-6)
    found = study(frame)
    examined = found.results.classification
    assert found.predict_proba(frame)["ill"].mean() == pytest.approx(
        (frame["y"] == "ill").mean(), rel=0.05
    )
    assert examined.confusion.recall[1].value < 0.2 and examined.tuned.recall[1].value > 0.6


@pytest.mark.parametrize("excess", [0, 1.0])
@pytest.mark.stages("explanation")
def test_count_intervals_allow_for_overdispersion(excess):
    rng = np.random.default_rng(0)
    x, years = rng.standard_normal(6000), rng.uniform(0.5, 4, 6000)
    frailty = rng.gamma(1 / excess, excess, 6000) if excess else 1
    frame = pd.DataFrame(
        {"x": x, "years": years, "y": rng.poisson(years * np.exp(2 + x / 2) * frailty)}
    )
    found = study(frame[:1500], exposure="years")
    assert ("overdispersion" in codes(found)) == bool(excess)
    assert found.results.count_fit.dispersion.quadratic == pytest.approx(excess, abs=0.15)
    assert found.results.effects[0].ratio == pytest.approx(np.exp(0.5), rel=0.07)
    made, actual = found.predict_interval(frame[1500:]), frame["y"][1500:]
    assert 0.89 < ((made["lower"] <= actual) & (actual <= made["upper"])).mean() < 0.96


def test_a_mistyped_input_cannot_multiply_a_count_without_bound():
    frame = table("counts")
    found = study(frame, task="counts")
    highest = frame["y"][folds_of(found)[0]].max()
    assert found.predict(frame[:1].assign(x0=1000)) == pytest.approx(10 * highest)


@pytest.mark.parametrize("kind", ["two", "several", "counts"])
@pytest.mark.stages("resampling", "explanation", "threads")
def test_a_sample_and_sums_give_the_fit_to_every_row(kind, tmp_path, monkeypatch):
    frame = table(kind, 6000).assign(site=np.resize(["p", "q", "r", "r"], 6000))
    frame.loc[::40, "x1"] = np.nan
    frame.to_parquet(tmp_path / "tall.parquet", row_group_size=2000)
    options = {
        "family": "lasso",
        "lasso_alphas": [0.1, 0.01],
        "task": "counts" if kind == "counts" else None,
    }
    exact = study(tmp_path / "tall.parquet", **options).results
    monkeypatch.setattr(sampled, "_FEWEST_ROWS", 1000)
    monkeypatch.setenv("REPORTGEN_BLOCK_ROWS", "2000")
    found = study(tmp_path / "tall.parquet", **options).results
    assert (exact.solver_rows, found.solver_rows < 1300, "Blocks" in dict(found.data.reading)) == (
        None,
        True,
        True,
    )
    assert found.chosen.standardized == pytest.approx(exact.chosen.standardized, abs=1e-4)
    for key, model in exact.models.items():
        assert found.models[key].cv_loss == pytest.approx(model.cv_loss, rel=1e-3)
    far = [each.sweeps["ridge"].paths[0].cv_loss[0] for each in (found, exact)]
    assert far[0] == pytest.approx(far[1], rel=0.05)


@pytest.mark.stages("resampling")
def test_refits_of_nearly_separated_classes_fit_better_as_the_penalty_falls():
    results = study(HARD["separation"]).results
    assert (np.diff(results.bias_variance.train_loss) < 0).all()
    assert results.verdict == "no_clear_gain"  # the weakest penalty is the best


@pytest.mark.stages()
@pytest.mark.parametrize("task", ["classes", "counts"])
def test_screening_sees_the_events_of_a_rare_outcome(task):
    rng = np.random.default_rng(0)
    x = rng.standard_normal((60_000, 12))
    y = rng.random(len(x)) < stats.logistic.cdf(-7 + x[:, 0] + 0.7 * x[:, 3] * x[:, 4])
    frame = pd.DataFrame(x).add_prefix("x").assign(y=1 * y)
    settings = Settings.parse({"target": "y", "task": task})
    training = set_up(load_dataset(frame, settings), settings)[1]
    assert training.rows.y[training.sample.index].sum() == y[training.splits.trains].sum()
    found = training.listed(TermSet(2, most_products=10))
    assert (3, 4) in found.encoder.products
    assert found.chance < 0.01


def test_ridge_keeps_every_term_along_its_path():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.standard_normal((2000, 3))).add_prefix("x")
    frame["y"] = rng.poisson(np.exp(frame.x0))
    # Almost uncorrelated with the target, so that a strong penalty leaves it next to nothing.
    frame["x1"] -= (np.polyfit(frame.y, frame.x1, 1)[0] - 1e-9) * frame.y
    found = reportgen.study(frame, task="counts", test_size=0, **QUICK).results
    assert set(found.sweeps["ridge"].paths[0].nonzero) == {3}
