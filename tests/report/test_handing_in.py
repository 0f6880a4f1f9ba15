"""The user's own words, and the files that go into their own documents."""

import io
import re
import shutil
import subprocess

import pikepdf
import pytest
from click.testing import CliRunner
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.boundsPen import BoundsPen
from fontTools.pens.t2CharStringPen import T2CharStringPen
from fontTools.ttLib import TTFont
from matplotlib.figure import Figure
from PIL import Image
from report.studies import prose

import reportgen
from reportgen.cli import cli
from reportgen.errors import InputError
from reportgen.report.document.html import document, screen_document
from reportgen.report.document.latex import tabular
from reportgen.report.document.notes import Notes
from reportgen.report.document.packages import font_line
from reportgen.report.document.table_columns import name_column, number_column
from reportgen.report.figures import drawing
from reportgen.report.folder.write import check_destination, write_folder
from reportgen.settings import Settings

SECTIONS = [("data", "The data"), ("final", "The final test"), ("methods", "Methods, references")]


@pytest.fixture
def one_figure(monkeypatch):
    """Spares drawing the rest."""
    monkeypatch.setattr(drawing, "figures", lambda *_: {"summary": Figure((6.5, 1))})


def placed(text):
    notes = Notes(text)
    sections = notes.among(SECTIONS, ["methods"])
    html = {id: re.sub(r"</?(div|p)\b.*?>|\n", "", notes(id)) for id, _ in sections}
    return dict(sections), {id: each for id, each in html.items() if each}


def test_a_heading_that_names_a_section_sends_its_text_there():
    sections, texts = placed(
        "one\n# 9. Final Test\ntwo\n## Why\nthree\n# More\nfour\n## DATA\nfive"
    )
    assert list(sections) == ["data", "final", "notes", "methods"]
    assert texts == {
        "data": "five",
        "final": "two<h3>Why</h3>three",
        "notes": "one<h3>More</h3>four",
    }


def test_the_rest_takes_its_one_heading_and_is_no_section_if_it_is_empty():
    sections, texts = placed("# *Our* view\none\n```\n# data\n```")
    assert sections["notes"] == "Our view" and list(texts) == ["notes"]
    assert placed("# Methods\none") == (dict(SECTIONS), {"methods": "one"})
    assert placed("# Our notes\n## Methods\none") == (dict(SECTIONS), {"methods": "one"})


@pytest.mark.parametrize(
    "typed",
    [
        "{{ 7*7 }} {% if %}",
        '<img src="figure:summary"> <a href="table:models">x</a> <script>x()</script>',
        "![plot](plot.png) ![plot](https://example.org/plot.png)",
        "[file](file:///notes.md) [script](javascript:x) [beside](other.md)",
    ],
)
def test_notes_stay_text(outcome, tmp_path, typed):
    (tmp_path / "notes.md").write_text(typed)
    assert typed in prose(outcome.results, notes=tmp_path / "notes.md", brief=True)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_notes_as_notepad_saves_them(outcome, tmp_path, encoding):
    (tmp_path / "notes.md").write_bytes("# Summary\r\nCafé\r\n".encode(encoding))
    html = document(outcome.results, Settings(notes=tmp_path / "notes.md"), "print")
    assert html.index("<p>Café</p>") < html.index("<section")


def test_notes_that_cannot_be_used_are_refused(outcome, tmp_path):
    notes = tmp_path / "notes.md"
    with pytest.raises(InputError, match="There is no file"):
        check_destination(tmp_path / "out", Settings(notes=notes))
    notes.write_bytes("Café".encode("cp1252"))
    with pytest.raises(InputError, match="not UTF-8"):
        check_destination(tmp_path / "out", Settings(notes=notes))
    notes.write_text("Mine")
    (tmp_path / "base.html").write_text("<p>A page")
    with pytest.raises(InputError, match="no place for the notes"):
        document(outcome.results, Settings(notes=notes, templates=tmp_path), "print")


def test_render_remembers_the_notes_and_the_looks(report, tmp_path, one_figure):
    notes, out = tmp_path / "mine.md", tmp_path / "out"
    notes.write_text("First thoughts")
    looks = {"subtitle": "Sheet <3>", "explain": True, "figure_format": "png", "notes": notes}
    reportgen.load(report).save(out, format="html", **looks)
    assert (out / "results.json").read_bytes() == (report / "results.json").read_bytes()

    def render(folder, *words):
        done = CliRunner().invoke(cli, ["render", str(folder), "--format", "html", *words])
        assert done.exit_code == 0, done.output
        return (folder / "report.html").read_text("utf-8")

    notes.write_text("Second thoughts")
    assert "Second thoughts" in render(out)
    notes.unlink()
    render(out, "-o", str(copy := tmp_path / "copy"))
    shutil.rmtree(out)
    assert "Second thoughts" in (html := render(copy)) and "Sheet &lt;3&gt;" in html
    assert [file.name for file in (copy / "figures").iterdir()] == ["summary.png"]
    assert reportgen.load(copy).settings.explain
    assert "Second thoughts" not in render(copy, "--no-notes")
    assert not (copy / ".reportgen/notes.md").exists()


def test_how_to_read_this_is_printed_only_on_request(outcome):
    assert "How to read this" in prose(outcome.results, explain=True)
    assert "How to read this" not in prose(outcome.results, explain=False)


def test_figures_come_in_the_formats_asked_for(outcome, tmp_path, one_figure):
    asked = Settings.parse({"format": "json", "figure_format": "png,pdf"})
    write_folder(outcome, tmp_path, asked)
    with Image.open(tmp_path / "figures/summary.png") as png:
        assert png.size == (1950, 300)
    with pikepdf.open(tmp_path / "figures/summary.pdf") as pdf:
        assert list(pdf.pages[0].MediaBox) == [0, 0, 468, 72]
    write_folder(outcome, tmp_path, Settings(format=("json",)))
    assert not (tmp_path / "figures").exists()


def fonts_of(pdf):
    return [each for each in pdf.objects if isinstance(each, pikepdf.Dictionary)]


def test_the_pdf_has_no_type_3_font(report):
    with pikepdf.open(report / "report.pdf") as pdf:
        kinds = {str(each.Subtype) for each in fonts_of(pdf) if each.get("/Type") == "/Font"}
    assert kinds and "/Type3" not in kinds


def test_a_font_of_postscript_outlines_is_embedded_as_truetype(tmp_path):
    pen = T2CharStringPen(600, None)
    pen.moveTo((0, 0))
    pen.curveTo((0, 400), (500, 400), (500, 0))
    pen.closePath()
    builder, glyphs = FontBuilder(1000, isTTF=False), [".notdef", "arch"]
    builder.setupGlyphOrder(glyphs)
    builder.setupCharacterMap({ord("가"): "arch"})
    builder.setupCFF("Arch", {}, dict.fromkeys(glyphs, pen.getCharString()), {})
    builder.setupHorizontalMetrics(dict.fromkeys(glyphs, (600, 0)))
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": "Arch", "styleName": "Regular", "psName": "Arch"})
    builder.setupOS2()
    builder.setupPost()
    builder.save(tmp_path / "arch.otf")
    (figure := Figure()).text(0, 0, "가", font=tmp_path / "arch.otf")
    with pikepdf.open(io.BytesIO(drawing.figure_file(figure, "pdf"))) as pdf:
        [file] = [each.FontFile2.read_bytes() for each in fonts_of(pdf) if "/FontFile2" in each]
    font = TTFont(io.BytesIO(file))
    font.getGlyphSet()[font.getBestCmap()[ord("가")]].draw(bounds := BoundsPen(None))
    assert "glyf" in font and bounds.bounds == pytest.approx((0, 0, 500, 300), abs=2)


def test_letters_that_no_font_has_are_named(outcome, tmp_path, monkeypatch):
    (figure := Figure()).text(0, 0, "Größe α \U00030000\U00030001")  # rare even in Chinese
    monkeypatch.setattr(drawing, "figures", lambda *_: {"summary": figure})
    pictures = Settings(format=("json",), figure_format=("png",))
    [notice] = write_folder(outcome, tmp_path, pictures).notices
    assert "of '\U00030000\U00030001', so" in notice and notice.endswith(font_line("가"))
    assert write_folder(outcome, tmp_path, Settings(format=("html",))).notices == ()


NAMES = ["[a]", "*b", r"\input{x} 5% & $_#^~", "a--b <|>", "Größe µ α²"]


def test_latex_is_rounded_and_escaped(report, outcome):
    columns = [name_column("Term", NAMES), number_column("R²", [-1234.56, 1.5e-9, 0, None, 2])]
    rows = tabular(columns, "A\ncaption", 0, [4]).splitlines()
    assert rows[0] == "% A caption" and rows[-4] == r"\midrule"
    assert rows[6:9] == [
        r"\textbf{{[}a]} & $-$1,235 \\",
        r"{*}b & 1.5~$\times$~10\textsuperscript{$-$9} \\",
        r"\textbackslash{}input\{x\} 5\% \& \$\_\#\textasciicircum{}\textasciitilde{} & 0 \\",
    ]
    rmse = f"{outcome.results.chosen.test.rmse:#.4g}"
    assert any(f"& {rmse}" in file.read_text("utf-8") for file in report.glob("tables/*.tex"))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="there is no pdflatex on PATH")
def test_latex_compiles(outcome, tmp_path):
    tables = [*screen_document(outcome.results, Settings())[1].values()]
    tables.append(tabular([name_column("Term", NAMES)], "", None, []))
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "all.tex").write_text("\n".join([start, *tables, r"\end{document}"]), "utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout[-600:]
