"""The sentences must follow from the numbers."""

import re

import numpy as np
import pytest
from msgspec.structs import replace
from oracle import EXAMPLES
from report.studies import CASES, frame, prose
from sklearn.linear_model import ElasticNet, LinearRegression
from sklearn.preprocessing import StandardScaler

import reportgen
from reportgen.records.results import Finding
from reportgen.report.document.html import summary_html
from reportgen.report.numbers import percent

SAID = {
    "noise": ["No model predicted target clearly better than its mean", "the mean itself"],
    "noise, fixed family": ["No feature can be called important", "may all be noise"],
    "wide": [
        "Regularization helped.",
        "minimum-norm fit",
        "all are in tables/scaling.csv",
        "but not here",
    ],
    "exact": ["exactly, apart from rounding"],
    "one feature": [
        "Degree 3 (3 terms) was chosen",
        "clipped to their training range",
        "none is the effect of a column",
    ],
    "textbook": ["no clipping and no second scaling", "Lasso(alpha=", "glmnet(x, y, alpha = 1"],
    "five rows": ["cannot be known from so few"],
    "no test": ["No rows were held out for a test, so this figure is optimistic"],
    "nested": ["It scores the procedure"],
    "holdout": ["no folds to compare"],
    "loo": ["leave-one-out cross-validation"],
    "time": ["predicted from earlier rows only"],
    "groups": ["Rows with the same site (8 groups)"],
    "weights": ["weighted by weight", "repeated twice"],
    "log": ["predicted log target =", "Duan, N. (1983)", "CV log-scale MSE"],
    "keep": ["1 forced in by --keep", "x11 was kept in every model, unpenalized"],
    "pca": ["on principal components", "within one standard error of the lowest error"],
    "splines": [
        "with curves added",
        "none is the effect of a column",
        "It is no confidence interval",
    ],
    "components": ["that was asked for, is PLS with", "Among 1 to 4 components", "Meinshausen"],
    "other rows": ["The calibration slope", "The two sets side by side"],
    "grids": ["Only α = 0 was asked for, which is OLS"],
}


@pytest.mark.parametrize("case", CASES)
def test_every_kind_of_study_reads_cleanly(outcome_of, case):
    results = outcome_of(case).results
    text = prose(results)
    for phrase in SAID.get(case, []):
        assert phrase in text
    for version in (text, prose(results, brief=True)):
        assert not re.findall(
            r"\b(?:nan|inf|None)\b(?! of| could)|−0\.0+\b(?!\d)|\w [,.;] |\.\.", version
        )
        for kind in ("Figure", "Table"):
            numbered = [int(n) for n in re.findall(kind + r" (\d+)\. [^“]", version)]
            assert sorted(set(numbered)) == list(range(1, max(numbered) + 1))


def test_noise_names_no_feature_as_important(outcome_of):
    text = prose(outcome_of("noise").results)
    assert not re.search("rest most on|steadily pick|most closely associated", text)


def test_a_leak_is_the_first_thing_said(outcome_of):
    text = prose(outcome_of("leak").results)
    assert text.index("Do not rely on this result") < text.index("The question")
    assert "Do not rely on this result" in summary_html(outcome_of("leak").results)


def test_no_clear_gain_does_not_claim_equality(outcome):
    gain = outcome.results.evidence.regularization
    gain = replace(gain, ratio=0.98, ratio_interval=(0.9, 1.07), better=False)
    evidence = replace(outcome.results.evidence, regularization=gain)
    text = prose(replace(outcome.results, verdict="no_clear_gain", evidence=evidence))
    assert "2% lower in a typical fold (90% interval: 10% lower to 7% higher)" in text
    assert "does not show that the two are equally good" in text


@pytest.mark.parametrize(
    ("interval", "caveats"),
    [((-2, -1), []), ((-1, 1), ["do not confirm the gain"]), ((1, 2), ["OLS did clearly better"])],
)
def test_page_one_says_when_the_test_rows_do_not_back_the_verdict(outcome_of, interval, caveats):
    results = outcome_of("wide").results
    versus = replace(results.test_comparison, interval=interval)
    page_one = prose(replace(results, test_comparison=versus)).partition("Contents")[0]
    assert re.findall("do not confirm the gain|OLS did clearly better", page_one) == caveats


@pytest.mark.parametrize("shape", ["u", "rising", "falling", "flat"])
def test_only_a_u_shaped_curve_is_called_one(outcome, shape):
    sweeps = {name: replace(sweep, shape=shape) for name, sweep in outcome.results.sweeps.items()}
    assert ("U-shaped" in prose(replace(outcome.results, sweeps=sweeps))) == (shape == "u")


def test_the_title_names_the_target_and_page_one_says_if_it_was_guessed(outcome):
    results = outcome.results
    opening = prose(results, title="Week 3").partition("The answer")[0]
    assert opening.startswith("Week 3") and "for predicting target" in opening
    assert "No target was named" in opening
    named = replace(results, data=replace(results.data, target_guess=None))
    assert "No target was named" not in prose(named)


def test_page_one_gives_the_change_that_the_table_of_models_shows(outcome_of):
    results = outcome_of("wide").results
    own, ols = (
        results.models[k].cv_mse for k in (results.evidence.regularization.model, "ols_best")
    )
    assert f"was {percent(1 - own / ols)} lower" in prose(results).partition("Contents")[0]


def test_a_model_with_products_has_no_coefficient_called_an_effect(outcome_of):
    assert "the change in predicted" in prose(outcome_of("keep").results)
    assert "the change in predicted" not in prose(outcome_of("one feature").results)


def test_glmnet_is_not_offered_for_one_column(outcome_of):
    text = prose(outcome_of("one term").results)
    assert "Lasso(alpha=" in text and "glmnet(" not in text


def test_the_printed_elastic_net_has_digits_enough_to_refit():
    table = frame(columns=20, scale=1e5)
    study = reportgen.study(table, degrees=[1], family="elastic_net", test_size=0)
    alpha, ratio = re.search(
        r"ElasticNet\(alpha=(.*?), l1_ratio=(.*?)\)", prose(study.results)
    ).groups()
    z = StandardScaler().fit_transform(table.drop(columns="target"))
    theirs = ElasticNet(float(alpha), l1_ratio=float(ratio), tol=1e-12).fit(z, table["target"])
    assert theirs.predict(z) == pytest.approx(study.predict(table), rel=1e-5)


def test_the_words_on_collinearity_agree():
    text = prose(reportgen.study(EXAMPLES / "diabetes.csv", degrees=[1]).results)
    assert "share credit arbitrarily" in text and "no great trouble" not in text
    table = frame(extra=["site"])
    text = prose(reportgen.study(table.assign(twice=2 * table["x0"]), degrees=[1]).results)
    assert set(re.findall(r"rank falls short by (\d+)", text)) == {"2"}


def test_the_methods_name_a_test_file(tmp_path):
    frame()[60:].to_csv(tmp_path / "later.csv", index=False)
    study = reportgen.study(frame()[:60], test_file=tmp_path / "later.csv", degrees=[1])
    assert "as the rows of a separate file (later.csv)" in prose(study.results)


def test_a_sample_is_declared(outcome):
    assert "use a sample of 50 training rows" in prose(replace(outcome.results, sampled_rows=50))


def test_the_notebook_summary_has_no_styles_or_scripts_that_could_spread(outcome_of):
    html = summary_html(outcome_of("awkward").results)
    assert "&lt;b&gt;x&lt;/b&gt;" in html
    assert not re.search("<style|<script|<link", html)


def page_one(results):
    return prose(results).partition("Contents")[0]


@pytest.mark.parametrize(
    ("interval", "words"),
    [
        ((1, 2), "did clearly better"),
        ((-1, 1), "did not do clearly better"),
        ((-2, -1), "did clearly worse"),
    ],
)
def test_page_one_says_how_boosting_did(outcome, interval, words):
    reference = outcome.results.reference
    versus = replace(reference.boosting.test_comparison, interval=interval)
    reference = replace(reference, boosting=replace(reference.boosting, test_comparison=versus))
    assert f"run untuned, {words}" in page_one(replace(outcome.results, reference=reference))


def test_page_one_names_only_reliable_columns(outcome):
    def naming(reliable):
        stability = replace(outcome.results.stability, reliable=reliable)
        return page_one(replace(outcome.results, stability=stability))

    assert re.findall(r"\bx\d", naming(["x1"])) == ["x1"]
    assert "No single column is picked steadily" in naming([])
    assert not re.findall(r"\bx\d", naming([]))


@pytest.mark.parametrize(
    ("unclear", "words"), [([], None), (["x1"], "out x1"), (["x0", "x1"], "any one out")]
)
def test_a_steadily_picked_column_is_not_called_needed_if_it_is_not(outcome, unclear, words):
    results = outcome.results
    importance = [
        replace(each, rise=-0.04, rise_se=0.11) if each.column in unclear else each
        for each in results.importance
    ]
    stability = replace(results.stability, reliable=["x0", "x1"])
    text = prose(replace(results, importance=importance, stability=stability))
    assert "steadily pick x0 and x1;" in text and "relied on" not in text
    said = re.findall("Leaving (.*?) does not clearly raise the error", text)
    assert said == ([words] * 2 if words else [])


@pytest.mark.parametrize(
    ("value", "printed"),
    [
        ("column_1, column_2, ...", "column_1, column_2, …"),
        ("by Acme Inc.", "by Acme Inc."),
        ("line 1", "line 1."),
    ],
)
def test_a_remark_on_reading_keeps_its_own_ending(outcome, value, printed):
    data = replace(outcome.results.data, reading=[("Header", value), ("Parts", "2 files")])
    assert f"Header: {printed} Parts: 2 files." in prose(replace(outcome.results, data=data))


def test_with_a_small_test_set_the_nested_estimate_comes_first(outcome):
    text, results = page_one(outcome.results), outcome.results
    assert text.index(f"at {results.nested.rmse:.4g}") < text.index("On the 16 test rows")


def test_page_one_names_a_needed_group_whose_members_take_turns():
    rng = np.random.default_rng(0)
    shared = rng.standard_normal((200, 1))
    x = shared + 0.05 * rng.standard_normal((200, 12))
    results = reportgen.study(x, shared[:, 0] + rng.standard_normal(200), degrees=1).results
    assert results.stability.reliable == []
    assert "model clearly needs the group of" in page_one(results)


def test_a_small_test_file_leads_page_one_with_its_bias(tmp_path):
    table = frame(125)
    table[100:].assign(target=table["target"] + 3).to_csv(tmp_path / "new.csv", index=False)
    text = page_one(reportgen.study(table[:100], test_file=tmp_path / "new.csv").results)
    assert "run clearly too low" in text
    assert "Nested" not in text


@pytest.mark.stages()
def test_the_training_error_is_of_the_fit_whose_terms_are_counted():
    table = frame(signal=0)
    x, y = table.drop(columns="target"), table["target"]
    emptying = np.abs(StandardScaler().fit_transform(x).T @ y).max() / len(y)
    study = reportgen.study(table, degrees=[1], test_size=0, lasso_alphas=[1.001 * emptying])
    lasso, text = study.results.models["lasso"], prose(study.results)
    assert lasso.train_mse < 0.999 * y.var(ddof=0)  # some folds do keep a term
    row = re.search(r"Lasso 1 \S+ (\d+) (\S+) \S+ \S+ (\S+)", text).groups()
    assert [*map(float, row)] == pytest.approx([0, y.var(ddof=0), 0], abs=5e-4)
    errors = y - LinearRegression().fit(x, y).predict(x)
    said = re.search(r"has a training MSE of (\S+)", text)[1]
    assert float(said) == pytest.approx(np.mean(errors**2), abs=5e-4)


@pytest.mark.parametrize(
    ("own", "the_means", "words"),
    [
        ((50, 57), (100, 100), "14% higher, a small gap"),
        ((94, 107), (100, 103), "falls from 0.060 to −0.039. That is a sign of overfitting"),
        ((50, 70), (100, 100), "falls from 0.500 to 0.300. That is a sign of overfitting"),
        ((50, 70), (100, 150), "but the mean’s rises as much"),
        ((90, 80), (100, 75), "lower, but its R² falls"),
        ((50, 49), (100, 100), "no higher on new rows"),
    ],
)
def test_a_gap_is_small_only_beside_the_gain_over_the_mean(outcome, own, the_means, words):
    results, r2 = outcome.results, 1 - np.divide(own, the_means)
    ols = replace(
        results.unpenalized, refit_loss=own[0], cv_loss=own[1], refit_r2=r2[0], cv_r2=r2[1]
    )
    assert words in prose(replace(results, models=results.models | {"ols": ols}))


@pytest.mark.parametrize("code", ["order_dependence", "repeated_entity", "collinear"])
def test_standard_errors_are_doubted_where_rows_seem_to_go_together(outcome, code):
    found = Finding(code=code, severity="warning", columns=["x0"], message="So.", remedy="Look.")
    text = prose(replace(outcome.results, findings=[found]))
    assert "errors are valid" not in text and "They assume independent rows" in text
    assert ("so they may be too small" in text) == (code != "collinear")


@pytest.mark.parametrize(
    ("errors", "page_one_says", "answer"),
    [(1.5, "seemed to help", "They seem to."), (3, "(?:did help|also helped)", "Yes.")],
)
def test_the_section_on_curves_is_as_sure_as_page_one(outcome_of, errors, page_one_says, answer):
    results = outcome_of("one feature").results
    results = replace(results, findings=[])  # without its failed test
    degrees, splines = (
        [replace(each, gain=each.gain and errors * each.gain_se) for each in sets]
        for sets in (results.degrees, results.spline_degrees)
    )
    text = prose(replace(results, degrees=degrees, spline_degrees=tuple(splines)))
    assert re.search(f"Adding curves {page_one_says}", text) and f"? {answer} Degree 3" in text
