"""What the pages hold, in which order, and in a form that can be read."""

import math
import re

import numpy as np
import pytest
from matplotlib.figure import Figure
from msgspec.structs import replace
from pypdf import PdfReader
from report.studies import CASES, frame, prose, section_pages

import reportgen
from reportgen.analysis.explain import measurements
from reportgen.records.effects import Interaction
from reportgen.report.document.explorer import explorer_data
from reportgen.report.document.html import document
from reportgen.report.export.tables import result_tables
from reportgen.report.figures import layout, marks, scales
from reportgen.report.figures.drawing import figures
from reportgen.report.figures.style import house_style
from reportgen.report.numbers import percent, written
from reportgen.settings import Settings

RELEASED_SECTIONS = "data split scaling baseline degree penalties folds comparison final methods"


def test_the_answer_comes_first_and_the_appendix_last(outcome):
    text = prose(outcome.results)
    page_one, _, rest = text.partition("Methods and references")
    parts = "What the model says", "How it was chosen", "How far to trust it", "Appendix"
    assert sorted(parts, key=rest.index) == list(parts)
    assert "The answer" in page_one and not re.search("α|alpha|l1_ratio", page_one)


def test_both_documents_number_their_figures_and_tables_alike(outcome):
    def numbered(medium):
        html = document(outcome.results, Settings(), medium)
        return re.findall(r'(?s)id="((?:figure|table)-\w+)"(?:(?!</table>).)*?<b>(.*?)</b>', html)

    screen = numbered("screen")
    assert [each for each in screen if "S" not in each[1]] == numbered("print")
    assert ("figure-split", "Figure\u00a0S1.") in screen


def test_a_large_mse_is_shown_as_its_root():
    results = reportgen.study(frame(rows=40, columns=30, scale=1e4), degrees=1, folds=4).results
    text, lasso = prose(results), results.models["lasso"]
    assert "CV MSE" not in text and written(lasso.cv_loss) not in text
    assert f"the CV RMSE is lowest, at {written(math.sqrt(lasso.cv_loss))}," in text
    best = results.models[results.evidence.regularization.model]
    change = 1 - math.sqrt(best.cv_loss / results.unpenalized_best.cv_loss)
    assert f"(RMSE) in cross-validation was {percent(change)} lower" in text
    drawn = figures(results, "lasso")["lasso"].axes[0].lines[1].get_ydata()
    assert drawn == pytest.approx(np.sqrt(results.sweeps["lasso"].paths[0].cv_loss))


def test_every_coefficient_of_forty_terms_is_printed():
    results = reportgen.study(frame(columns=40), degrees=1, folds=3, family="ridge").results
    table = prose(results).partition("coefficients, the largest first")[2].partition("The same")[0]
    printed = dict(re.findall(r"(x\d+) (\S+)", table.replace("−", "-")))
    found = {term: float(text) for term, text in printed.items()}
    assert found == pytest.approx(results.chosen.coefficients, rel=1e-3)


def test_a_term_has_one_colour_in_every_sweep_and_on_its_name(outcome_of):
    results = outcome_of("keep").results
    drawn, named = figures(results, "ridge", "lasso"), []
    for family in ("ridge", "lasso"):
        axes, paths = drawn[family].axes[2], results.sweeps[family].coefficients
        lines = {tuple(line.get_ydata()): line.get_color() for line in axes.lines}
        colours = {text.get_text(): text.get_color() for text in axes.texts}
        assert colours == {term: lines[tuple(paths[term])] for term in colours}
        assert len(set(colours.values())) == len(colours) > 3
        named.append(colours)
    assert all(named[1].get(term, colour) == colour for term, colour in named[0].items())


@pytest.mark.parametrize("ends", [(0.02, 48), (1e-7, 3e5), (1.1, 1.6), (2e-5, 9e-2), (3, 4e3)])
def test_a_narrow_log_axis_has_at_least_two_ticks(ends):
    axes = layout.add_axes(Figure(), 1, 1, 1.1, 1)
    scales.logarithmic(axes, "x", ends)
    low, high = axes.get_xlim()
    assert 2 <= sum(low <= tick <= high for tick in axes.get_xticks()) <= 4


def test_years_have_no_comma():
    axes = layout.add_axes(Figure(), 1, 1, 3, 1)
    scales.linear(axes, "x", [2006, 2010])
    assert "2007" in [label.get_text() for label in axes.get_xticklabels()]


def test_an_outline_of_the_released_sections_still_gives_the_equation_once(outcome, tmp_path):
    pairs = [(id, id) for id in RELEASED_SECTIONS.split()]
    (tmp_path / "outline.html").write_text(f"{{% set sections = {pairs} %}}")
    text = prose(outcome.results, templates=tmp_path)
    assert text.count("predicted target =") == text.count("Robust SE") == 1


def test_a_final_section_that_includes_the_equation_does_not_repeat_it(outcome, tmp_path):
    (tmp_path / "sections").mkdir()
    (tmp_path / "sections/final.html").write_text('{% include "sections/equation.html" %}')
    assert prose(outcome.results, templates=tmp_path).count("predicted target =") == 1


def test_a_users_table_serves_the_calls_whose_options_it_takes(outcome, tmp_path):
    macro = (
        "{% macro table(name, columns, marked=none) %}Own {{ name }}. {{ caller() }}{% endmacro %}"
    )
    (tmp_path / "parts.html").write_text(macro)
    text = prose(outcome.results, templates=tmp_path)
    assert "Own models. Every family" in text and "Scaled min" in text


@pytest.mark.parametrize(("case", "choice"), [("keep", "minimum"), ("pca", "one_se")])
@pytest.mark.stages()
def test_a_models_own_count_of_terms_is_given_wherever_its_alpha_is(monkeypatch, case, choice):
    record, (shape, settings) = measurements.model_record, CASES[case]
    monkeypatch.setattr(measurements, "model_record", lambda *a: replace(record(*a), nonzero=77))
    results = reportgen.study(frame(**shape), **settings).results
    lasso, at = results.models["lasso"], getattr(results.sweeps["lasso"], choice)
    section = prose(results).partition("Lasso minimize")[2].partition("Figure")[0]
    assert "77 terms" in section
    assert figures(results, "lasso")["lasso"].axes[1].lines[0].get_ydata()[at] == 77
    assert explorer_data(results)["families"]["lasso"]["kept"][at] == 77
    header, rows = result_tables(results)["sweeps"]
    [row] = [row for row in rows if row[0] == "lasso" and row[header.index("alpha")] == lasso.alpha]
    assert row[header.index("nonzero")] == results.sweeps["lasso"].paths[0].nonzero[at] == 77
    assert row[header.index("refit_mse")] == lasso.refit_mse


@pytest.mark.parametrize("of_the_means", [1.5, 1e6])
def test_one_bad_fit_does_not_flatten_the_errors_by_set_of_terms(outcome, of_the_means):
    first, last = outcome.results.degrees
    bad = replace(last.scores["ols"], cv_loss=of_the_means * outcome.results.models["mean"].cv_loss)
    degrees = [first, replace(last, scores=last.scores | {"ols": bad})]
    figure = figures(replace(outcome.results, degrees=degrees), "degrees")["degrees"]
    low, high = figure.axes[1].get_ylim()
    rest = [each.scores[key].cv_loss for each in degrees for key in outcome.results.sweeps]
    assert low < min(rest) < max(rest) < high and max(rest) - min(rest) > (high - low) / 2
    [arrow] = [line for line in figure.axes[1].lines if line.get_label() == "Off the scale"]
    assert arrow.get_xydata().tolist() == [[pytest.approx(1, abs=0.1), high]]
    assert "Off the scale" in [text.get_text() for text in figure.legends[0].texts]
    [value] = [text.get_text().replace("M", "e6") for text in figure.axes[1].texts]
    assert float(value) == pytest.approx(bad.cv_loss, rel=0.005)


@pytest.mark.parametrize("plots", [1, 2, 3])
def test_the_interactions_legend_is_clear_of_its_plot_and_inside_the_figure(outcome, plots):
    effects = tuple(each for each in outcome.results.effects if each.curve)[:plots]
    levels = [f"{side} of the river" for side in ("North", "South", "East", "West")]
    pair = Interaction(
        column="x0", by="site", values=[], levels=levels, curves=[effects[0].curve] * 4
    )
    results = replace(outcome.results, effects=effects, interaction=pair)
    figure = figures(results, "effects")["effects"]
    with house_style():
        plot, legend = figure.axes[-1].bbox, figure.axes[-1].get_legend().get_window_extent()
    assert plot.x1 < legend.x0 < legend.x1 <= figure.bbox.x1
    assert plot.y0 < legend.y0 < legend.y1 < plot.y1


def test_the_correlations_show_no_false_one_and_dash_the_negative(outcome):
    def drawn(size):
        values = np.eye(size)
        values[0, 1] = values[1, 0] = -0.997
        columns = [f"x{at}" for at in range(size)]
        profile = replace(
            outcome.results.profile, correlations=values.tolist(), correlation_columns=columns
        )
        return figures(replace(outcome.results, profile=profile), "target")["target"].axes[1]

    assert [text.get_text() for text in drawn(2).texts] == ["−0.997"] * 2
    dashes = drawn(8).collections[-1].get_segments()
    assert np.mean(dashes, axis=1).round(9).tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize("rows", [30, 1000])
def test_each_row_with_a_value_has_one_dot_in_its_place(rows):
    x, y = np.random.default_rng(0).uniform(0, 1, (2, rows))
    x[3] = np.nan
    axes = layout.add_axes(Figure(), 0, 0, 1, 1)
    marks.dots(axes, x, y)
    strokes = [each.get_path().vertices.reshape(-1, 2, 2).mean(axis=1) for each in axes.patches]
    drawn = np.vstack([*strokes, *(each.get_xydata() for each in axes.lines)])
    drawn = drawn[np.isfinite(drawn[:, 0])]
    given = np.delete(np.column_stack([x, y]), 3, axis=0)
    assert drawn[drawn[:, 1].argsort()] == pytest.approx(given[given[:, 1].argsort()], abs=1e-4)


def test_the_contents_give_each_sections_own_page(report):
    reader = PdfReader(report / "report.pdf")
    contents = "".join(reader.pages[0].extract_text(extraction_mode="layout").split())
    starts = section_pages(reader)
    assert len(set(starts.values())) > 3
    assert [title for title, page in starts.items() if f"{title}{page + 1}" not in contents] == []
