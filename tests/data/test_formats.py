"""Every format gives the same dataset, and what is no table gets one clear refusal."""

import gzip
import io
import json
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

from reportgen.data import limits
from reportgen.errors import InputError

WRITERS = {
    **{f"csv{end}": pd.DataFrame.to_csv for end in ("", ".gz", ".bz2", ".xz", ".zip")},
    "xlsx": pd.DataFrame.to_excel,
    "ods": pd.DataFrame.to_excel,
    "parquet": pd.DataFrame.to_parquet,
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "json": lambda frame, path: frame.to_json(path, orient="records", indent=1),
    "dta": pd.DataFrame.to_stata,
    "sav": lambda frame, path: pyreadstat.write_sav(frame, str(path)),
    "xpt": lambda frame, path: pyreadstat.write_xport(frame, str(path)),
    "arff": lambda frame, path: path.write_text(
        "% A comment\n@RELATION homes\n@attribute size real\n"
        "@attribute region {north,south,'New York'}\n@attribute rooms integer\n"
        "@attribute price numeric\n@data\n"
        + frame.to_csv(header=False, index=False, na_rep="?").replace("New York", "'New York'")
    ),
    "rds": lambda frame, path: pytest.importorskip("rdata").write_rds(path, as_objects(frame)),
    "RData": lambda frame, path: pytest.importorskip("rdata").write_rda(
        path, {"homes": as_objects(frame), "n": 3}
    ),
}


def as_objects(frame):
    return frame.astype({"region": "string[python]"}).set_axis(frame.columns.astype(object), axis=1)


@pytest.mark.parametrize("suffix", WRITERS)
def test_format_gives_the_frames_values(load, frame, tmp_path, suffix):
    path = tmp_path / f"data.{suffix}"
    WRITERS[suffix](frame, path)
    data = load(path.rename(tmp_path / "unnamed"))
    assert data.names == ["size", "region", "rooms"]
    np.testing.assert_allclose(data.y, frame["price"], rtol=1e-15)
    np.testing.assert_allclose(data.matrix[:, 0], frame["size"], rtol=1e-15)
    assert data["region"] == frame["region"].tolist()


@pytest.mark.parametrize(
    "suffix", ["csv.gz", "csv.xz", "csv.zip", "xlsx", "parquet", "dta", "sav", "json"]
)
def test_a_cut_off_file_is_refused(load, frame, tmp_path, suffix):
    path = tmp_path / f"data.{suffix}"
    WRITERS[suffix](frame, path)
    with pytest.raises(InputError, match="again"):
        load(path.read_bytes()[: path.stat().st_size // 2])


def test_standard_input(load, frame, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(frame.to_csv().encode())))
    data = load("-")
    assert (data.record.name, data.y) == ("stdin", frame["price"].tolist())


def test_sheets(load, frame, tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["Prices", "by us"]}).to_excel(book, sheet_name="Cover")
        frame.to_excel(book, sheet_name="2023", startrow=3, startcol=2, index=False)
        frame.head(9).to_excel(book, sheet_name="Later", index=False)
    assert load(path).y == load(path, header_row=4).y == frame["price"].tolist()
    assert len(load(path, sheet="later").y) == len(load(path, sheet=3).y) == 9
    with pytest.raises(InputError, match="Did you mean 'Later'"):
        load(path, sheet="Latter")


def test_any_dataframe_is_read_and_left_alone(load):
    frame = pd.DataFrame(
        {
            0: pd.array([1, None, 3, 4], dtype="Int64"),
            ("a", "b"): [True, False, True, True],
            "when": pd.to_datetime([1, 2, None, 4], unit="D", utc=True).tz_convert("Asia/Tokyo"),
            "took": pd.to_timedelta([1, 2, 3, 5], unit="min"),
            "class": pd.Categorical([3, 1, 3, 1]),
            "mixed": [1, "2.5", None, np.inf],
            "lists": [[1], [2], [1], [2]],
            "y": np.array([1, 2, np.inf, 8], dtype="float32"),
        },
    ).set_axis(list("ddca"))
    before = frame.copy(deep=True)
    data = load(frame)
    assert [data[name] for name in data.names] == [
        [1, None, 4],
        ["True", "False", "True"],
        [1, 2, 4],
        [1 / 60, 2 / 60, 5 / 60],
        ["3", "1", "1"],
        [1, 2.5, None],
        ["[1]", "[2]", "[2]"],
    ]
    pd.testing.assert_frame_equal(frame, before)
    assert load(before).record.sha256 == data.record.sha256 != load(frame[:-1]).record.sha256


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b" \n\n", "empty"),
        (b"a,b,y\n", "no data rows"),
        (b"y\n1\n2\n3\n", "no other column"),
        (b"a,b\nx,u\ny,v\n", "numbers or a few classes"),
        (b"%PDF-1.7\n", "PDF"),
        (b"\x89PNG\r\n\x1a\n", "picture"),
        (b"<!DOCTYPE html><p>Sign in", "web page"),
        (np.random.default_rng(0).bytes(5000), "binary"),
        (b"a,y\n" + b"x" * 200_000 + b",1\n", "100,000 characters"),
        (b"1," * 60_000 + b"1\n", "50,000"),
        (b"x" * 17_000_000, "16 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"encoding": "klingon"}, "not a known encoding"),
        ({"encoding": "ascii"}, "--encoding"),
        ({"sep": "abc"}, "--sep must be"),
        ({"header_row": 50}, "--header-row 50"),
    ],
)
def test_bad_reading_options(load, settings, message):
    with pytest.raises(InputError, match=message):
        load("é,y\n1,2\n3,5\n", **settings)


def test_a_missing_file_gets_a_near_match(load, save):
    with pytest.raises(InputError, match=r"Did you mean 'data\.csv'"):
        load(save("").with_name("dta.csv"))


def test_unpacked_size_is_limited(load, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 10**6)
    rows, archive = b"1,2\n" * 10**6, io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("a.csv", rows)
    for packed in (gzip.compress(rows), archive.getvalue()):
        with pytest.raises(InputError, match="limit of 1 MB"):
            load(packed)


def test_a_cell_in_the_far_corner_is_refused_before_it_is_allocated(load, tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(InputError, match="stray cells"):
        load(tmp_path / "far.xlsx")


SURVEY = pd.DataFrame(
    {"age": [30.0, 98, 41, 55] * 3, "area": [1.0, 2, 3, 1] * 3, "mood": [1.0, 3, 2, 2] * 3}
)
LABELS = {
    "age": {98: "Don't know"},
    "area": {1: "Town", 2: "Country", 3: "Country"},
    "mood": {1: "Low", 2: "Fair", 3: "High"},
}


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_value_labels(load, tmp_path, suffix):
    path = tmp_path / f"survey.{suffix}"
    if suffix == "sav":
        measures = {"age": "nominal", "area": "nominal", "mood": "ordinal"}
        pyreadstat.write_sav(
            SURVEY, str(path), variable_value_labels=LABELS, variable_measure=measures
        )
    else:
        SURVEY.astype(int).to_stata(path, write_index=False, value_labels=LABELS)
    data = load(path)
    assert (data.y[:4], data["age"][:4]) == ([1, 3, 2, 2], [30, None, 41, 55])
    assert data["area"][:3] == ["Town", "Country (2)", "Country (3)"]
    assert load(path, numeric="area")["area"][:3] == [1, 2, 3]
    assert load(path, target="age", categorical="mood")["mood"][:2] == ["Low", "Fair"]


@pytest.mark.parametrize("label", ["Süd".encode(), "Süd ".encode("latin1")])
def test_stata_labels_in_either_encoding(load, label):
    saved = io.BytesIO()
    frame = pd.DataFrame({"größe": pd.Categorical(["Süd", "Ost"] * 4), "y": [1.5, 4, 2, 8] * 2})
    frame.to_stata(saved, version=118, write_index=False)
    assert load(saved.getvalue().replace("Süd".encode(), label))["größe"][:2] == ["Süd", "Ost"]


def test_user_missing_codes_are_gaps(load, tmp_path):
    pyreadstat.write_sav(
        SURVEY, str(tmp_path / "a.sav"), missing_ranges={"age": [{"lo": 50, "hi": 99}]}
    )
    assert load(tmp_path / "a.sav")["age"][:4] == [30, None, 41, None]


def test_merged_cells_fill_their_range_but_titles_and_notes_do_not(load, tmp_path):
    book = openpyxl.Workbook()
    rows = [["ab"[n // 3] if n % 3 == 0 else None, n % 4, n * n] for n in range(6)]
    for row in [["Yields"], ["site", "x", "y"], *rows, ["Source: us"]]:
        book.active.append(row)
    for cells in ("A1:C1", "A3:A5", "A6:A8", "A9:C9"):
        book.active.merge_cells(cells)
    book.save(tmp_path / "merged.xlsx")
    data = load(tmp_path / "merged.xlsx")
    assert (data["site"], data.record.rows_read) == (list("aaabbb"), 6)


def test_an_opendocument_sheets_merged_cells_are_its_own(load, tmp_path):
    def row(first, *numbers):
        cells = (
            f'<table:table-cell office:value-type="float" office:value="{n}"/>' for n in numbers
        )
        margin = '<table:table-cell table:number-columns-repeated="2"/>'
        return f"<table:table-row>{margin}{first}{''.join(cells)}</table:table-row>"

    def word(text, rows=1):
        kind = f'office:value-type="string" table:number-rows-spanned="{rows}"'
        return f"<table:table-cell {kind}><text:p>{text}</text:p></table:table-cell>"

    covered = "<table:covered-table-cell/>"
    sites = [
        word("a", 3),
        covered,
        covered,
        "<table:table-cell/>",
        word("b", 5),
        covered,
        word("c"),
    ]
    gap = '<table:table-row table:number-rows-repeated="2"><table:table-cell/></table:table-row>'
    sheets = {
        "cover": row(word("Yields", 9)),
        "data": gap
        + row(word("site") + word("x") + word("y"))
        + "".join(row(site, n % 4, n * n) for n, site in enumerate(sites)),
    }
    tables = (f'<table:table table:name="{n}">{rows}</table:table>' for n, rows in sheets.items())
    spaces = (
        f'xmlns:{each}="urn:oasis:names:tc:opendocument:xmlns:{each}:1.0"'
        for each in ("office", "table", "text")
    )
    xml = f"<office:document-content {' '.join(spaces)}>{''.join(tables)}</office:document-content>"
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", xml)
    assert load(tmp_path / "a.ods")["site"] == [*"aaa", "(missing)", *"bbc"]


def test_formulas_without_values_do_not_pass_the_target_on(load, frame, tmp_path):
    frame.assign(twice="=D2*2").to_excel(tmp_path / "a.xlsx", index=False)
    with pytest.raises(InputError, match=r"'twice'.*formulas"):
        load(tmp_path / "a.xlsx")
    assert "formulas" in load(tmp_path / "a.xlsx", target="price").columns["twice"].doubt
    frame.assign(notes=None).to_excel(tmp_path / "a.xlsx", index=False)
    assert load(tmp_path / "a.xlsx").record.target == "price"


def test_far_dates_in_old_parquet_timestamps(load, tmp_path):
    days = np.array(["9999-12-31", "2020-01-02", "2020-01-03"], "datetime64[D]")
    table = pd.DataFrame({"until": days.astype("datetime64[us]"), "y": [1.0, 4, 2]})
    table.to_parquet(tmp_path / "a.parquet", use_deprecated_int96_timestamps=True)
    assert load(tmp_path / "a.parquet")["until"] == days.astype(int).tolist()


def test_arff_with_quotes_strings_and_a_short_row(load):
    head = "@RELATION r\n@attribute 'my a' real\n@attribute c { 'x, y' , é }\n"
    head += "@attribute y real\n@data\n"
    rows = "1, 'x, y',2\r\n% note\n?,é,3\n4,é,?\n5,'x, y',7\n6,é,1\n"
    data = load((head + rows).encode())
    assert (data.names, data["c"], data.y) == (["my a", "c"], ["x, y", "é"] * 2, [2, 3, 7, 1])
    with pytest.raises(InputError, match="fewer values"):
        load((head + rows + "7,é\n").encode())


def test_a_zip_whose_member_is_named_from_the_current_folder(load, frame, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("./a.csv", frame.to_csv(index=False))
    assert load(tmp_path / "a.zip").y == frame["price"].tolist()


JSON_FORMS = {
    **{
        orient: lambda frame, orient=orient: frame.to_json(orient=orient)
        for orient in ("columns", "index", "split", "table")
    },
    "fenced": lambda frame: f"```json\n// homes\n{frame.to_json()}\n```\n",
    "indented": lambda frame: frame.to_json(indent=2),
    "lists": lambda frame: json.dumps(frame.to_dict("list")),
    "rows": lambda frame: json.dumps([list(frame), *frame.to_numpy().tolist()]),
    "beside a header": lambda frame: json.dumps(
        {"header": list(frame), "values": frame.to_numpy().tolist()}
    ),
    "under a key": lambda frame: json.dumps(
        {"total": 60, "links": [{"next": 2}], "result": {"data": frame.to_dict("records")}}
    ),
    "after metadata": lambda frame: json.dumps([{"page": 1}, frame.to_dict("records")]),
}


@pytest.mark.parametrize("write", JSON_FORMS.values(), ids=JSON_FORMS)
def test_forms_of_json(load, frame, write):
    data = load(write(frame))
    assert (list(data.columns), data.y) == (list(frame), frame["price"].tolist())
    assert (data["region"], data.columns["size"].missing) == (frame["region"].tolist(), 6)


@pytest.mark.parametrize("orient", ["columns", "index", "split", "table"])
def test_row_labels_in_json_are_a_column(load, frame, orient):
    frame.index = pd.date_range("1970-01-01", periods=60).strftime("%Y-%m-%d")
    data = load(frame.to_json(orient=orient))
    assert (data["index"], data.y) == (list(range(60)), frame["price"].tolist())


def test_one_of_several_tables_in_json(load, frame):
    both = json.dumps({"new": frame[:9].to_dict("records"), "old": frame.to_dict("records")})
    assert load(both).reading["Not read"].startswith("'new'")
    assert load(both, sheet="new").y == frame["price"][:9].tolist()


@pytest.mark.parametrize("text", ['{"x": [1, 2, 3], "y": [4, 5]}', "[[1, 2], [3]]", '{"data": []}'])
def test_json_without_a_table_is_refused(load, text):
    with pytest.raises(InputError, match="no table"):
        load(text)


@pytest.mark.parametrize("header", [[], [["x", "y"]]])
def test_json_rows_of_numbers_as_text_keep_their_first(load, header):
    rows = [[str(n % 3), f"{n}.5"] for n in range(4)]
    assert load(json.dumps(header + rows)).y == [0.5, 1.5, 2.5, 3.5]
