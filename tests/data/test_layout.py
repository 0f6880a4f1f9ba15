"""Each way of saving a table gives the same numbers as its clean twin, or a clear refusal."""

from statistics import fmean

import pytest

from reportgen.errors import InputError

HEADER = "town,size,price\n"
ROWS = "Ås,1.5,10\nBø,2.25,25\nÅs,3,31\nBø,4.5,47\nÅs,0.5,6\nBø,7,72\n"
CLEAN = HEADER + ROWS
SPACED = CLEAN.replace(",", "   ")

TWINS = {
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"')
    .replace("2.25", '"2,25"')
    .replace("4.5", '"4,5"')
    .replace("0.5", '"0,5"'),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "spaces": SPACED,
    "indented": "".join(f"  {line} \n" for line in SPACED.splitlines()),
    "padded": CLEAN.replace(",", " , "),
    "markdown": "|town|size|price|\n|---|--:|---|\n"
    + "".join(f"| {line.replace(',', ' | ')} |\n" for line in ROWS.splitlines()),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "byte-order mark": "\ufeff" + CLEAN,
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "quoted lines": "\ufeff" + "".join(f'"{line}"\r\n' for line in CLEAN.split()),
    "quoted lines under a title": "Sales\n" + "".join(f'"{line}"\n' for line in CLEAN.split()),
    "one quoted line": CLEAN.replace("Ås,3,31", '"""Ås"",3,31"'),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "titles": "Sales, by town\nSpring 2024\n\n" + CLEAN,
    "padded titles": "Sales,,\n,,\n" + CLEAN,
    "numeric title": "2024\n" + CLEAN,
    "export details": "Exported,2024-01-31\nRows,6\n\n" + CLEAN,
    "comments": "# made by a, b, c\n# 6 rows\n" + CLEAN,
    "title with commas": "Rain, snow, and hail\n" + CLEAN,
    "title over spaces": "Results of the second experiment\n\n" + SPACED,
    "spaces and decimal commas": SPACED.replace(".", ","),
    "NumPy header": "# " + CLEAN.replace(",", " "),
    "end-of-file mark": CLEAN + "\x1a",
    "statistics below": CLEAN + "\n,slope,10.2\n,intercept,0.3\n",
    "units": HEADER + ",m²,EUR\n" + ROWS,
    "bracketed units": HEADER + "(name),(square metres),(thousand euro)\n" + ROWS,
    "groups above": "Where,What,\n" + CLEAN,
    "descriptions below": HEADER + "Which town is it?,How large is it?,What did it cost?\n" + ROWS,
    "a logger's units and methods": HEADER + "ID,SqM,kEuro\n,Avg,Smp\n" + ROWS,
    "a survey's questions and keys": HEADER + "Your town,Its size,Its price\nQ1,Q2,Q3\n" + ROWS,
    "Excel's subtotals": CLEAN.replace("Bø,4.5", "Ås Total,6.75,66\nBø,4.5") + "Bø Total,12,125\n",
    "total": CLEAN + "Total,18.75,191\n",
    "unlabelled total": CLEAN + ",,191\n",
    "total in another language": CLEAN + "Yhteensä,18.75,191\n",
    "subtotals": CLEAN.replace("Bø,4.5", "Subtotal,6.75,66\nBø,4.5"),
    "note at the side": CLEAN.replace("\n", ",,\n").replace("25,,", "25,,check this"),
    "total in the middle": CLEAN.replace("Bø,4.5", "Total,18.75,191\nBø,4.5"),
    "total first": HEADER + "Total,18.75,191\n" + ROWS,
    "mean and notes": CLEAN + "Mean,3.125,31.8\n\nSource: a survey, 2024\n* provisional,,\n",
    "blank rows": HEADER + "\n" + ROWS.replace("\nBø,4", "\n,,\n\nBø,4") + ",,\n,,\n",
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "separator after the header alone": "town,size,price,\n" + ROWS,
    "separator after the rows alone": HEADER + ROWS.replace("\n", ",\n"),
    "separator after some rows": CLEAN.replace("31\n", "31,,\n"),
    "pandas index": "," + HEADER + "".join(f"{n},{r}\n" for n, r in enumerate(ROWS.split())),
    "R row names": HEADER + "".join(f'"r{n}",{r}\n' for n, r in enumerate(ROWS.split())),
    "repeated header": CLEAN.replace("Bø,4.5", HEADER + "Bø,4.5"),
}


@pytest.mark.parametrize("content", TWINS.values(), ids=TWINS)
def test_twin_reads_like_the_clean_file(load, content):
    data = load(content)
    assert (data.record.target, data.names) == ("price", ["town", "size"])
    assert data.y == [10, 25, 31, 47, 6, 72]
    assert data["size"] == [1.5, 2.25, 3, 4.5, 0.5, 7]
    assert data["town"] == ["Ås", "Bø"] * 3


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        *[("cp1252", name) for name in ("Größe (m²)", "£", "Tromsø", "µg/m³", "España")],
        *[("cp1252", name) for name in ("price (£)", "5µm", "O’Neil", "Liège", "año")],
        *[("cp1250", name) for name in ("wielkość", "Łódź", "výška", "Győr")],
        ("cp1251", "цена"),
        ("cp1253", "τιμή"),
        ("cp1254", "ağırlık"),
        ("cp1255", "מחיר"),
        ("cp932", "部屋の広さ"),
    ],
)
def test_legacy_encodings(load, encoding, name):
    assert load(f"{name},y\n1.5,2\n2.5,3\n4,9\n".encode(encoding)).names == [name]


def test_what_was_skipped_is_recorded(load):
    data = load("Sales\n" + HEADER + ",m²,EUR\n" + ROWS + "Total,18.75,191\nSource: us\n")
    assert data.reading["Header"] == "line 2"
    assert "1 title row" in data.reading["Above the table"]
    assert "1 note row, 1 total row" in data.reading["Not data"]
    assert data.columns["size"].unit == "m²"


def test_no_header(load):
    data = load(ROWS)
    assert (data.names, data.y[0]) == (["column_1", "column_2"], 10)
    assert data.reading["Header"].endswith("column_1, column_2 and so on")


@pytest.mark.parametrize("first", ["1,2,3", "5.5,,1", "?,2,9", "2001,2002,7"])
def test_a_first_row_of_numbers_is_data(load, first):
    assert load(f"{first}\n4,2,6\n7,9,8\n3,1,5\n").record.rows_used == 4


@pytest.mark.parametrize("names", ["2019,2020,2021", "0,1,2", "400,402,404", "1/22/20,1/23/20,y"])
def test_numbers_as_names(load, names):
    data = load(f"{names}\n1.5,2.5,3.5\n2.5,1.25,4.5\n7.5,3.5,1.5\n")
    assert list(data.columns) == names.split(",")


def test_options_overrule_the_layout(load):
    assert load("1,2\n3,4\n5,7\n9,8\n", header_row=1).names == ["1"]
    assert load("0,1,2\n1.5,2.5,3.5\n2.5,1.5,4.5\n", no_header=True).y == [2, 3.5, 4.5]
    assert load("a:y\n1:2\n3:5\n4:6\n", sep=":").y == [2, 5, 6]


def test_repeated_names_stay_apart(load):
    data = load("x,x,x_2,y\n1,5,2,1\n3,4,9,2\n2,8,4,4\n")
    assert (data["x"], data["x_3"], data["x_2"]) == ([1, 3, 2], [5, 4, 8], [2, 9, 4])


def test_two_header_rows_name_columns_together(load):
    data = load("men,,women,,\nmean,sd,mean,sd,y\n1,5,2,1,3\n3,4,9,2,5\n2,8,4,4,6\n")
    assert data.names == ["men mean", "men sd", "women mean", "women sd"]


def test_aligned_columns_with_spaces_in_cells(load):
    data = load(
        "home town   size  y\nNew York     1.5  3\nRome        12.5  4\nNew York     3.0  8\n"
    )
    assert data["home town"] == ["New York", "Rome", "New York"]


@pytest.mark.parametrize("last", ["Average,2,9", "Max,2,9", "Good,,9", "Poor,7,12"])
def test_a_last_row_of_data_is_no_footer(load, last):
    assert load(f"grade,x,y\nGood,1,3\nAverage,4,5\nPoor,2,2\nGood,3,1\n{last}\n").y[-1] > 8


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("Ås,31", "Line 4 has 2 fields"),
        ("Ås,3,0,31", "Line 4 has 4 fields"),
        ('"Ås,3,31', "quote"),
    ],
)
def test_a_row_of_another_width_is_refused(load, row, message):
    with pytest.raises(InputError, match=message):
        load(CLEAN.replace("Ås,3,31", row))


@pytest.mark.parametrize(
    ("content", "line"),
    [(CLEAN + "Ås,2", 8), (HEADER + "Ås,1,5,10\n" + ROWS, 2), (HEADER + "Ås,10\n" + ROWS, 2)],
)
def test_a_bad_first_or_last_row_is_refused(load, content, line):
    with pytest.raises(InputError, match=f"Line {line} has"):
        load(content)


def test_two_stray_quotes_swallow_no_rows(load):
    with pytest.raises(InputError, match="stray quote"):
        load(CLEAN.replace("Bø,2", '"Bø,2').replace("Ås,0", '"Ås,0'))


def test_a_long_file_is_cut_between_rows_and_loses_only_its_footer(load):
    rows = "".join(f'{n % 7},"two\nlines {"." * 150}{n % 3}",{n}.5\n' for n in range(30_000))
    data = load("x,note,y\n" + rows + "Total,,1\n")
    assert data.y == [n + 0.5 for n in range(30_000)]


@pytest.mark.parametrize(("last", "kept"), [("Alle,12000,8002000", 0), ("c,900,50000", 1)])
def test_the_sums_under_a_long_file_need_no_label(load, last, kept):
    rows = "".join(f"{'ab'[n % 2] * 300},{n % 5 + 1},{n + 1}\n" for n in range(4000))
    assert len(load(f"kind,x,y\n{rows}{last}\n").y) == 4000 + kept


@pytest.mark.parametrize("first", ["<0.1,<0.1,<1", "0.5 p,:,2.5 e"])
def test_a_first_row_of_qualified_numbers_is_data(load, first):
    rows = "".join(f"{n}.5,{n % 4},{n * n}\n" for n in range(20))
    data = load(f"a,b,y\n{first}\n{rows}")
    assert (data.names, data.record.rows_read) == (["a", "b"], 21)


def test_a_label_that_is_no_sum_marks_no_subtotal(load):
    kinds = ["Biopsy", "Partial", "Subtotal", "Gross total"] * 5
    rows = "".join(f"{kind},{n % 2},{n * 7 % 11}\n" for n, kind in enumerate(kinds))
    assert load("extent,sex,y\n" + rows)["extent"] == kinds


def test_rows_may_leave_out_their_last_empty_fields(load):
    data = load("y,a,b\n" + "1,2\n4,1,7\n9,3,5\n" * 16)
    assert (data["a"], data["b"]) == ([2, 1, 3] * 16, [None, 7, 5] * 16)
    assert "empty" in data.reading["Short rows"]


def test_a_few_short_rows_are_padded_only_where_nothing_can_have_shifted(load):
    assert load("y,a,note\n" + "1,2\n4,1,ok\n9,3,bad\n" * 3)["a"] == [2, 1, 3] * 3
    with pytest.raises(InputError, match="has 2 fields"):
        load("y,a,b\n" + "1,2\n4,1,7\n9,3,1\n" * 3)


@pytest.mark.parametrize("rows", ["1,2\n2,8\n3,3\n", "1,a\n2,5\n3,a\n6,b,\n"])
def test_short_rows_that_may_have_shifted_are_refused(load, rows):
    with pytest.raises(InputError, match="has 2 fields"):
        load("y,kind,b\n" + "4,a,7\n9,b,5\n" * 5 + rows + "5,a,1\n")


HOMES = "y,rooms,area,town,street\n" + "".join(
    f"{n},{n % 5 + 1},{60 + 7 * n},{['Ås', 'Bø'][n % 2]},{['High', 'Low'][n % 2]}\n"
    for n in range(30)
)


@pytest.mark.parametrize("block_rows", ["", "8"])
def test_single_rows_may_stop_early(load, save, monkeypatch, block_rows):
    monkeypatch.setenv("REPORTGEN_BLOCK_ROWS", block_rows)
    table = HOMES.replace("\n9,", "\n50,3\n9,") + "51,2,75,Ås\n52,4,90\n"
    data = load(table, test_file=save(table, "parts/test.csv").parent)
    rows = set(zip(data.y, data["rooms"], data["area"], data["town"], strict=True))
    assert {(50, 3, None, "(missing)"), (51, 2, 75, "Ås"), (52, 4, 90, "(missing)")} < rows
    assert data.reading["Short rows"][:6] == data.reading["Test file: short rows"][:6] == "3 rows"


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        *[(row + "\n", "shifted") for row in ("50,75", "50,2,75,Low", "50,2,Ås", "50,2,75,Oslo")],
        ("50,2,7", "cut off"),
        ("50,2,75,Ås\n" * 16 + "50,2,7", "cut off"),
    ],
)
def test_a_row_that_lost_a_field_or_its_end_is_refused(load, rows, cause):
    with pytest.raises(InputError, match=cause):
        load(HOMES + rows)


def test_a_refusal_names_the_encoding_that_was_assumed(load):
    content = "x,цена\n1.5,2\n2.5,3\n4,9\n".encode("koi8-r")
    with pytest.raises(InputError, match="--encoding"):
        load(content, target="цена")
    assert load(content, target="цена", encoding="koi8-r").y == [2, 3, 9]


@pytest.mark.parametrize("names", ["a,b", "a,b,c", "a,b,c,d"])
def test_a_header_with_too_few_names_is_refused(load, names):
    rows = "".join(f"{n}.25,{n % 3},{n % 4},{n % 5},{n * n}\n" for n in range(9))
    with pytest.raises(InputError, match=r"header has . names"):
        load(f"{names}\n{rows}")


def test_a_name_from_either_header_row_finds_its_column(load):
    data = load(HEADER + "Which town?,How large?,What cost?\n" + ROWS, target="how large?")
    assert data.record.target == "size"


def test_years_with_marks_are_still_names(load):
    data = load("2019,2020,2021*\n1.5,2.5,3.5\n2.5,1.25,4.5\n7.5,3.5,1.5\n")
    assert data.record.target == "2021*"


def test_mustard_where_a_tar_archive_has_its_mark(load):
    rows = "dish,x,y\n" + "tea,1,2\nrye,2,5\n" * 15
    assert load(rows.ljust(256, "\n") + "mustard,3,4\n").y[-1] == 4


@pytest.mark.parametrize("word", ["total loss", "total"])
@pytest.mark.parametrize("place", [0, 7, 19])
def test_a_word_among_numbers_marks_no_subtotal(load, save, word, place):
    damage = [word if n == place else n * 3 for n in range(20)]
    table = "age,damage,y\n" + "".join(f"{n % 7},{d},{n + 40.5}\n" for n, d in enumerate(damage))
    data = load(table, test_file=save(table, "test.csv"))
    assert data["damage"] == [None if each == word else each for each in damage] * 2


@pytest.mark.parametrize("summary", [sum, fmean, lambda values: sum(values) + 1])
def test_subtotals_are_told_from_like_words_in_their_column(load, save, summary):
    table, paid = "year,x,y\n", []
    for year in (2021, 2022, 2023):
        paid += [year % 9 * 50 + each for each in (310, 420, 260, 380)]
        marks = [year, "total loss", year, year]
        table += "".join(f"{mark},{y % 7},{y}\n" for mark, y in zip(marks, paid[-4:], strict=True))
        table += f"{year} Total,,{summary(paid[-4:])}\n"
    assert load(table, features="year,x", test_file=save(table, "test.csv")).y == paid * 2


@pytest.mark.parametrize("block_rows", ["", "4"])
@pytest.mark.parametrize(("sep", "quote"), [(",", '\\"'), (" ", '\\"'), (",", '""')])
def test_quotes_within_cells(load, monkeypatch, sep, quote, block_rows):
    monkeypatch.setenv("REPORTGEN_BLOCK_ROWS", block_rows)
    labels = ['5", wide', 'the "best"', '7"\nlong' if sep == "," else '7"', "C:\\data\\"] * 5
    cells = ['"' + label.replace('"', quote) + '"' for label in labels]
    rows = "".join(f"{cell}{sep}{n % 3}{sep}{n}.5\n" for n, cell in enumerate(cells))
    data = load(f"pipe{sep}x{sep}y\n{rows}")
    assert data["pipe"] == [label.replace("\n", " ") for label in labels]
    assert data.reading.get("Escaped quotes", "")[:8] == ("" if quote == '""' else "15 cells")


@pytest.mark.parametrize(
    ("form", "mark"), [("2024-01-{}", "Total January"), ("19{}", "Total"), ("19{}", "Subtotal")]
)
def test_a_subtotal_among_dates_or_years_need_not_add_up(load, form, mark):
    rows = [f"{form.format(n)},{n % 5},{n}\n" for n in range(10, 30)]
    rows.insert(12, f"{mark},2.1,15.8\n")
    assert load("when,x,y\n" + "".join(rows)).y == list(range(10, 30))


@pytest.mark.parametrize("after", ['", x"', '5"'])
def test_a_folder_ends_at_its_quote(load, after):
    folders = ["C:\\data\\", "D:\\"] * 4
    rows = "".join(f'"{folder}",{after},{n}.5\n' for n, folder in enumerate(folders))
    assert load("folder,other,y\n" + rows)["folder"] == folders


def test_a_note_with_quotes_and_commas_is_no_quoted_row(load):
    assert load(CLEAN + '"Source: ""Yearbook"", table 3, 2020"\n').y == load(CLEAN).y
