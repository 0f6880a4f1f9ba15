"""Reports of classes and counts: their own words, and numbers that a reader can recount."""

import re

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from msgspec.structs import replace
from report.studies import OTHER_TASKS, frame, prose
from scipy.stats import binomtest
from sklearn.metrics import confusion_matrix, recall_score, roc_auc_score

import reportgen
from reportgen.report.document.html import document, summary_html
from reportgen.report.export.summary import summary_lines
from reportgen.report.export.tables import result_tables
from reportgen.report.figures.drawing import figures
from reportgen.report.figures.style import house_style
from reportgen.report.numbers import percent
from reportgen.settings import Settings

OF_REGRESSION = r"(?i)squared|least.squares|(?<![a-z])(?:ols|mse|r2)(?![a-z])|R²"
SAID = {
    "two classes": ["The event is yes, as against no", "calibration slope", "Odds ratio"],
    "separated": ["has no solution here", "these figures are optimistic"],
    "classes of noise": ["clearly better than the base rate", "cannot pick out any case"],
    "classes elsewhere": ["The two sets side by side", "Against the unpenalized fit on x3 alone"],
    "three classes": ["multinomial logistic regression", "names the right class for", "softmax"],
    "counts": ["with years as the exposure", "Rate ratio", "the counts are overdispersed"],
}


def table_of(results, name):
    header, rows = result_tables(results)[name]
    return pd.DataFrame(rows, columns=header)


def held_out(outcome, case):
    """The test rows, and their probabilities of the event by the saved model."""
    study = reportgen.Study(outcome, Settings())
    rows = frame(**OTHER_TASKS[case][0]).iloc[study.tables["split"].query("set == 'test'").row]
    return rows["target"] == "yes", study.predict_proba(rows)["yes"].to_numpy()


@pytest.mark.parametrize("case", OTHER_TASKS)
def test_every_kind_of_study_reads_cleanly_in_its_own_words(outcome_of, case):
    results = outcome_of(case).results
    text = prose(results)
    for phrase in SAID.get(case, []):
        assert phrase in text
    assert not re.findall(r"\b(?:nan|inf|None)\b(?! of)|\w [,.;] |\.\.|&\w+;", text)
    screen = document(results, Settings(), "screen").partition("<main>")[2].partition("</main>")[0]
    everything = [
        text,
        re.sub(r"(?s)<script.*?</script>|table:\w+", "", screen),
        prose(results, brief=True),
        summary_html(results),
        *summary_lines(results),
        *(f"{name} {table.header}" for name, table in result_tables(results).items()),
        *(str(row[3:5]) for row in result_tables(results)["checks"].rows),
    ]
    assert not re.findall(f".{{0,40}}{OF_REGRESSION[4:]}", " ".join(everything), re.IGNORECASE)


@pytest.mark.parametrize("case", ["classes, one feature", "several over time", "counts"])
def test_figures_keep_their_labels_and_their_tasks_words(outcome_of, case):
    for name, figure in figures(outcome_of(case).results).items():
        with house_style():
            drawn = figure.get_tightbbox()
        assert min(*drawn.min, *(figure.get_size_inches() - drawn.max)) > -0.01, name
        assert not re.findall(OF_REGRESSION, " ".join(t.get_text() for t in figure.findobj(Text)))


def test_page_one_counts_the_cases_found_and_the_false_alarms(outcome_of):
    outcome = outcome_of("two classes")
    actual, probability = held_out(outcome, "two classes")
    (passed, alarms), (missed, found) = confusion_matrix(actual, probability > 0.5)
    text, cases = prose(outcome.results), found + missed
    said = f"finds {round(100 * found / cases)}, with {round(100 * alarms / cases)} false alarms"
    assert said in text.partition("Contents")[0]
    assert re.search(f"0.5 no {passed} {alarms} specificity .*? yes {missed} {found} sens", text)
    assert f"is {roc_auc_score(actual, probability):.3f} (95%" in text
    cells = table_of(outcome.results, "confusion").query("threshold == 0.5")
    assert cells.rows.tolist() == [passed, alarms, missed, found]


def test_where_one_half_finds_few_page_one_gives_a_threshold_that_does(outcome_of):
    outcome = outcome_of("rare")
    actual, probability = held_out(outcome, "rare")
    threshold = outcome.results.classification.tuned.threshold
    found = round(100 * np.mean(probability[actual] > threshold))
    page_one = prose(outcome.results).partition("Contents")[0]
    assert re.search(f"threshold lowered to .*? training rows, it finds {found},", page_one)
    assert "threshold lowered" not in prose(outcome_of("two classes").results)


@pytest.mark.parametrize(("low", "cell"), [(0.9992, ">99.9%"), (0.998, ">99.9% (99.8% to >99.9%)")])
def test_an_interval_is_left_out_only_if_it_would_repeat_its_value(outcome_of, low, cell):
    results = outcome_of("two classes").results
    test = replace(results.chosen.test, accuracy=0.9995, accuracy_interval=(low, 0.9999))
    models = {key: replace(each, test=test) for key, each in results.models.items()}
    text = prose(replace(results, models=models, chosen=replace(results.chosen, test=test)))
    assert f" {cell} " in text and "(>99.9% to" not in text


def test_the_roc_curve_drawn_has_the_area_stated(outcome_of):
    outcome = outcome_of("two classes")
    x, y = figures(outcome.results, "classification")["classification"].axes[0].lines[1].get_data()
    area = np.trapezoid(y, x)
    assert area == pytest.approx(roc_auc_score(*held_out(outcome, "two classes")), abs=0.005)


def test_the_coefficients_of_a_separated_fit_are_nowhere(outcome_of):
    results = outcome_of("separated").results
    assert results.unpenalized.separated
    assert not [head for head in table_of(results, "all_coefficients") if "unpenalized" in head]
    assert "Coefficient, scaled" not in prose(results)


def test_the_equations_of_several_classes_give_their_probabilities(outcome_of):
    outcome = outcome_of("three classes")
    classes, rows = ["<low>", "middle", "$high$"], frame(**OTHER_TASKS["three classes"][0])
    table = prose(outcome.results).partition("weightiest terms first")[2].partition("The same")[0]
    assert " ".join(["Term", *classes]) in table
    terms = pd.get_dummies(rows.drop(columns="target"), prefix_sep="=").assign(**{"(intercept)": 1})
    scores = np.zeros((len(rows), 3))
    for term, *own in re.findall(r"(\S+)" + r" (-?[\d.]+)" * 3, table.replace("−", "-")):
        scores += np.outer(terms[term], np.array(own, float))
    shares = np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)
    expected = reportgen.Study(outcome, Settings()).predict_proba(rows)[classes].to_numpy()
    assert shares == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("weights", [None, "weight"])
def test_each_of_several_classes_has_its_specificity(weights):
    table = frame(rows=200, noise=3, extra=["classes", "weight"])
    study = reportgen.study(table, **OTHER_TASKS["three classes"][1], weights=weights)
    rows = table.iloc[study.tables["split"].query("set == 'test'").row]
    called, weighed = np.asarray(study.predict(rows)), rows[weights] if weights else None
    expected = [
        recall_score(rows["target"] != label, called != label, sample_weight=weighed)
        for label in ("<low>", "middle", "$high$")
    ]
    assert study.tables["recall"].specificity.tolist() == pytest.approx(expected)
    printed = re.findall(
        r"\d% \([^)]*\) (\S+%) \([^)]*\) \S+%", prose(study.results).partition("Specificity")[2]
    )
    assert printed[:3] == list(map(percent, expected))
    for each in study.tables["recall"].to_dict("records") if not weights else ():
        spared = called[rows["target"] != each["class"]] != each["class"]
        wilson = binomtest(int(spared.sum()), len(spared)).proportion_ci(method="wilson")
        assert (each["specificity_low"], each["specificity_high"]) == pytest.approx(wilson)


def test_the_tables_name_their_losses_and_ratios_by_the_task(outcome_of):
    results = outcome_of("counts").results
    models = table_of(results, "models").set_index("model")
    assert models.cv_deviance["lasso"] == results.models["lasso"].cv_loss
    assert models.test_deviance_high["ridge"] == results.models["ridge"].test.deviance_interval[1]
    estimates = table_of(results, "unpenalized")
    assert estimates.rate_ratio_low.to_numpy() == pytest.approx(np.exp(estimates.low))
    assert table_of(results, "frequencies").observed.sum() == results.split.test_rows
    assert "cv_log_loss" in table_of(outcome_of("two classes").results, "sweeps")
