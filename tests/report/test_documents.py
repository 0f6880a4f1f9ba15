import csv
import io
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pikepdf
import pytest
from pypdf import PdfReader
from report.studies import AWKWARD, listing, prose

from reportgen.errors import InputError
from reportgen.records.outcome import Assignment
from reportgen.report.export.safe_csv import csv_chunks
from reportgen.report.export.tables import split_table, tables
from reportgen.report.figures.drawing import figures, save_figures
from reportgen.report.figures.style import house_style
from reportgen.report.folder.write import check_destination, write_folder
from reportgen.settings import Settings

EXAMPLE = Path(__file__).parents[2] / "examples" / "templates"


def page_texts(pdf):
    return [" ".join(page.extract_text().split()) for page in PdfReader(pdf).pages]


@pytest.fixture(scope="module")
def pages(report):
    return page_texts(report / "report.pdf")


def test_the_pdf_shows_the_numbers_of_results_json(report, pages):
    results = json.loads((report / "results.json").read_text())

    def shown(value, text):
        found = re.findall(r"−?\d[\d,]*\.?\d*", text)
        numbers = [float(each.replace(",", "").replace("−", "-")) for each in found]
        return pytest.approx(value, rel=5e-3) in numbers

    chosen = results["chosen"]
    for value in (chosen["test"]["rmse"], *chosen["test"]["rmse_interval"]):
        assert shown(value, pages[0])
    text = " ".join(pages)
    scores = text.partition("Scores on the test rows")[2]
    for key, label in (("ridge", "Ridge"), ("lasso", "Lasso"), ("elastic_net", "Elastic net")):
        row = re.search(label + r"((?: [\d.−]+| to)+)", scores)[1]
        assert all(shown(results["models"][key]["test"][s], row) for s in ("mse", "rmse", "mae"))
    assert results["data"]["sha256"] in text.replace(" ", "")


def test_the_contents_and_bookmarks_lead_to_the_right_pages(report, pages):
    reader = PdfReader(report / "report.pdf")
    marks = [mark for mark in reader.outline[1] if not isinstance(mark, list)]
    sections = [mark for mark in marks if mark.title[0].isdigit()]
    assert len(sections) == 16 and len(pages) <= 9
    opening = "".join(page.extract_text(extraction_mode="layout") for page in reader.pages[:2])
    for mark in sections:
        heading = mark.title.split(maxsplit=1)[1]
        page = reader.get_destination_page_number(mark)
        assert heading in pages[page]
        entry = " *".join(map(re.escape, heading.replace(" ", "")))
        assert re.search(rf"(?m){entry} +{page + 1}( |$)", opening)


def test_the_pdf_is_small_and_tagged_with_every_figure_in_place(report):
    assert (report / "report.pdf").stat().st_size < 2_000_000
    with pikepdf.open(report / "report.pdf") as pdf:
        entries = [each for each in pdf.objects if isinstance(each, pikepdf.Dictionary)]
        tagged = [each for each in entries if each.get("/S") == "/Figure"]
        drawn = pdf.pages[0].Resources.XObject
        captions = re.findall(r"Figure.\d+\. ", " ".join(page_texts(report / "report.pdf")))
        assert len(tagged) == len(captions) > 10
        assert all(str(each.Alt) for each in tagged)
        assert {str(drawn[name].Subtype) for name in drawn} == {"/Form"}


def test_the_folder_is_safe_to_send(report, pages):
    for content in [*listing(report).values(), " ".join(pages).encode()]:
        assert b"confidential" not in content
        assert str(report).encode() not in content and b"site-packages" not in content


@pytest.mark.usefixtures("blank_figures")
def test_brief_is_two_pages_with_the_title_author_and_paper_asked_for(outcome_of, tmp_path):
    asked = {"brief": True, "paper": "letter", "title": "A <title>", "author": "The Lab"}
    write_folder(outcome_of("leak"), tmp_path, Settings.parse(asked | {"format": "pdf"}))
    reader = PdfReader(tmp_path / "report.pdf")
    assert [tuple(page.mediabox[2:]) for page in reader.pages] == [(612, 792)] * 2
    assert (reader.metadata.title, reader.metadata.author) == ("A <title>", "The Lab")
    assert not (tmp_path / "report.html").exists()


def test_awkward_names_stay_text_everywhere(outcome_of, tmp_path):
    write_folder(outcome_of("awkward"), tmp_path, Settings())
    text = " ".join(page_texts(tmp_path / "report.pdf"))
    svg = ElementTree.parse(tmp_path / "figures/scaling.svg").getroot()
    for name in AWKWARD:
        assert name in list(svg.itertext())
        assert name in text or name == "매출"  # which needs a font that the system may lack
    assert "<b>x</b>" not in (tmp_path / "report.html").read_text("utf-8")
    for table in (tmp_path / "tables").glob("*.csv"):
        rows = csv.reader(io.StringIO(table.read_text("utf-8-sig")))
        assert not [cell for row in rows for cell in row if cell.startswith("=")]


@pytest.mark.parametrize("case", ["five rows", "grids", "exact", "loo", "one feature", "huge"])
def test_no_label_falls_off_its_figure(outcome_of, case):
    for name, figure in figures(outcome_of(case).results).items():
        with house_style():
            drawn = figure.get_tightbbox()
        assert min(*drawn.min, *(figure.get_size_inches() - drawn.max)) > -0.01, name


def test_figures_neither_use_nor_change_the_callers_style(outcome, report):
    with matplotlib.rc_context({"font.size": 30, "axes.grid": True}):
        before = matplotlib.rcParams.copy()
        drawn, _ = save_figures({"lasso": figures(outcome.results, "lasso")["lasso"]}, pdf=False)
        assert dict.items(matplotlib.rcParams) == dict.items(before)
    assert drawn["lasso"] == (report / "figures/lasso.svg").read_bytes()


def test_tight_cropping_keeps_a_whole_figure(outcome):
    figure = figures(outcome.results, "residuals")["residuals"]
    assert all(figure.get_tightbbox().size > 0.9 * figure.get_size_inches())


def test_the_csv_files_hold_the_tables_in_full(outcome, report):
    for name, table in tables(outcome).items():
        written = csv.reader(io.StringIO((report / f"tables/{name}.csv").read_text("utf-8-sig")))
        cells = [["" if cell is None else str(cell) for cell in row] for row in table.rows]
        assert list(written) == [list(table.header), *cells]


def test_the_csv_files_put_each_number_of_results_json_under_its_name(report):
    results = json.loads((report / "results.json").read_bytes())

    def read(name, **options):
        return pd.read_csv(report / f"tables/{name}.csv", **options)

    models, folds = read("models", index_col="model"), read("folds")
    for key, model in results["models"].items():
        row, test = models.loc[key], model["test"]
        assert [row.cv_mse, row.cv_se] == pytest.approx([model["cv_mse"], model["cv_se"]])
        assert [row.test_rmse_low, row.test_rmse_high] == pytest.approx(test["rmse_interval"])
        assert folds[key].tolist() == pytest.approx(model["fold_mse"])
    [path], lasso = results["sweeps"]["lasso"]["paths"], read("sweeps").query("family == 'lasso'")
    assert [*lasso.alpha, *lasso.cv_mse] == pytest.approx(path["alphas"] + path["cv_mse"])
    first, row = results["scaling"]["inputs"][0], read("scaling").iloc[0]
    assert row["max"] == pytest.approx(first["before"]["maximum"])
    assert row.scaled_min == pytest.approx(first["after"]["minimum"])
    chosen = results["chosen"]
    expected = {"(intercept)": chosen["intercept"], **chosen["coefficients"]}
    assert read("coefficients", index_col="term").coefficient.to_dict() == pytest.approx(expected)


def test_split_csv_over_several_chunks():
    rows = np.arange(0, 900_000, 3, dtype=np.int32)
    folds = (np.arange(len(rows)) % 14 - 2).astype(np.int8)
    endings = {-2: "train,", -1: "test,"} | {fold: f"train,{fold}" for fold in range(12)}
    expected = [f"{r},{endings[f]}" for r, f in zip(rows.tolist(), folds.tolist(), strict=True)]
    written = b"".join(csv_chunks(split_table(Assignment(rows, folds)))).decode().splitlines()
    assert written == ["row,set,fold", *expected]


def test_the_example_templates_add_to_the_report(outcome):
    text = prose(outcome.results, templates=EXAMPLE)
    assert text.startswith("Statistical learning · Assignment 3 Predicting target")
    assert "scored once on the 16 test rows" in text and "Discussion We chose" in text


@pytest.mark.parametrize(
    "mistake", ["{% if %}", "{{ chosen.nothing }}", "{{ 1 / 0 }}", "{% include 'gone.html' %}"]
)
def test_a_broken_template_is_named_with_its_line(outcome, tmp_path, monkeypatch, mistake):
    monkeypatch.setattr("reportgen.report.figures.drawing.figures", lambda *_: {})
    (tmp_path / "title.html").write_text("<h1>Mine</h1>\n" + mistake)
    with pytest.raises(InputError, match=r"title\.html failed at line 2"):
        write_folder(outcome, tmp_path / "out", Settings(templates=tmp_path))
    assert not (tmp_path / "out").exists()


def test_a_templates_folder_that_would_do_nothing_is_refused(tmp_path):
    with pytest.raises(InputError, match="There is no folder"):
        check_destination(tmp_path / "out", Settings(templates=tmp_path / "gone"))
    (tmp_path / "titel.html").write_text("")
    with pytest.raises(InputError, match="No file in"):
        check_destination(tmp_path / "out", Settings(templates=tmp_path))


@pytest.mark.usefixtures("blank_figures")
def test_making_the_pdf_fetches_nothing(outcome, tmp_path):
    asked = []

    class Recorder(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    (tmp_path / "local.css").write_text("p::after { content: 'fetched' }")
    with HTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        (tmp_path / "base.html").write_text(
            f'<link rel="stylesheet" href="{(tmp_path / "local.css").as_uri()}">'
            f'<p>Mine</p><img src="http://127.0.0.1:{server.server_port}/logo.png">'
        )
        written = write_folder(outcome, tmp_path / "out", Settings(templates=tmp_path))
        server.shutdown()
    assert asked == [] and page_texts(written.documents[1]) == ["Mine"]


@pytest.mark.parametrize("css", ["figure { opacity: .95 }", "body, img { opacity: .9 }"])
def test_no_style_leaves_a_blank_in_place_of_a_figure(outcome, tmp_path, blank_figures, css):
    blank_figures.append("residuals")
    (tmp_path / "custom.css").write_text(css)
    write_folder(outcome, tmp_path / "out", Settings(templates=tmp_path, brief=True))
    with pikepdf.open(tmp_path / "out/report.pdf") as pdf:
        streams = [each for each in pdf.objects if isinstance(each, pikepdf.Stream)]
        assert [each for each in streams if each.get("/Subtype") == "/Image"] == []
    assert "Predicted against actual" in page_texts(tmp_path / "out/report.pdf")[1]


@pytest.mark.parametrize(
    "reach", ["{{ cycler.__init__.__globals__ }}", "{{ settings.templates.iterdir() }}"]
)
def test_a_template_reaches_neither_python_nor_files(outcome, tmp_path, reach):
    (tmp_path / "title.html").write_text(reach)
    with pytest.raises(InputError, match="unsafe"):
        prose(outcome.results, templates=tmp_path)


def test_the_effect_plots_draw_the_stored_curves(outcome_of):
    results = outcome_of("splines").results
    effect, axes = results.effects[0], figures(results, "effects")["effects"].axes[0]
    curve, rug = axes.lines
    assert axes.get_title("left") == effect.column
    assert curve.get_xydata().T.tolist() == [effect.curve.x, effect.curve.prediction]
    assert tuple(rug.get_xdata()) == effect.rug
    heights = axes.collections[0].get_paths()[0].vertices[:, 1]
    assert set(heights) == {*effect.curve.low, *effect.curve.high}


def test_a_phrase_that_the_users_words_lack_comes_from_ours(outcome, tmp_path):
    (tmp_path / "words.html").write_text("{% macro verdict() %}Our own verdict.{% endmacro %}")
    text = prose(outcome.results, templates=tmp_path)
    assert "Our own verdict." in text
    assert "The chosen model is" in text
