import os
from pathlib import Path

import pytest

from reportgen.batch.naming import casefolded
from reportgen.batch.plan import read_plan


@pytest.fixture
def plan(tmp_path):
    def read(text, *files, **given):
        for name in files:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).touch()
        (tmp_path / "plan.toml").write_text(text, "utf-8")
        return read_plan([str(tmp_path / "plan.toml")], given)

    return read


def names(plan):
    return [member.name for member in plan.members]


def test_a_study_wins_over_the_command_line_which_wins_over_defaults(plan, tmp_path):
    made = plan(
        """out = "site"
        defaults = {folds = 5, seed = 1, rule = "1se"}
        study = [{data = "a.csv", seed = 3, test-file = "t.csv"}, {data = "b.csv", cv = "loo"}]""",
        seed=2,
    )
    first, second = (member.settings for member in made.members)
    assert (first.folds, first.seed, first.rule) == (5, 3, "1se")
    assert (second.cv, second.seed) == ("loo", 2)
    assert (made.out, first.test_file) == (tmp_path / "site", tmp_path / "t.csv")


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["a/x.csv", "b/x.csv", "b/y.csv"], ["a-x", "b-x", "y"]),
        (["a/x.csv", "a/x.csv.gz", "a/x.xlsx"], ["x-csv", "x-csv-gz", "x-xlsx"]),
        (["a/X.csv", "b/x.csv"], ["a-X", "b-x"]),
        (["a/con.csv", "a/index.html.csv"], ["study-con", "study-index.html"]),
        (["a/x.csv", "a/~$x.csv", "a/.x.csv"], ["x"]),
    ],
)
def test_names_come_from_stems_and_grow_until_they_differ(plan, files, expected):
    assert names(plan('[[study]]\ndata = "*/*"', *files)) == expected


def test_no_two_studies_share_a_folder(plan):
    made = plan(
        """study = [{data = "x.csv"}, {data = "x.csv", seed = 1}, {data = "y.csv", name = "X"},
        {data = "x-csv.csv"}, {data = "x-2.csv"}, {data = "a/é.csv"}, {data = "a/e\u0301.csv"}]"""
    )
    assert len(set(map(casefolded, names(made)))) == 7
    assert names(made)[2:5] == ["X", "x-csv", "x-2"]


def test_each_target_is_a_study_whose_name_stays_inside_the_folder(plan):
    made = plan('study = [{name = "s", data = "a.csv", target = ["cost", "../../km/h"]}]')
    assert names(made) == ["s-cost", "s-..-..-km-h"]
    assert [member.other_targets for member in made.members] == [("../../km/h",), ("cost",)]


def test_a_pattern_passes_over_earlier_reports_and_a_real_name_is_no_pattern(plan):
    files = ["a.csv", "b [1].tsv", "reports/a/.reportgen/files", "reports/a/tables/split.csv"]
    assert names(plan('study = [{data = ["**/*.csv", "b [1].tsv"]}]', *files)) == ["a", "b [1]"]


@pytest.mark.parametrize(
    ("files", "newest"),
    [
        (["sales-2026-11-02.csv", "sales-2026-10-30.csv"], 0),  # by date, whatever the file times
        (["sales-2027Q1.csv", "sales-2026Q4.csv"], 0),
        (["sales-2026-W10.csv", "sales-2026-W09.csv"], 0),
        (["sales-30-10-2026.csv", "sales-02-11-2026.csv"], 1),
    ],
)
def test_latest_takes_the_newest_file_under_a_lasting_name(plan, tmp_path, files, newest):
    for at, name in enumerate(files):
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (1e9 + at, 1e9 + at))
    for data in ('"sales-*.csv"', '["sales-*.csv", "none-*.csv"]'):
        [member] = plan(f"study = [{{data = {data}, latest = true}}]").members
        assert (member.name, member.data.name) == ("sales", files[newest])


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ('data = "a.csv"\nfold = 5', "study 2: There is no setting 'fold'. Did you mean 'folds'"),
        ('data = "a.csv"\nfolds = 1', "--folds must be a whole number"),
        ('data = "a.csv"\ncv = "loo"\nfolds = 3', "cannot be combined"),
        ('data = "a.csv"\ntemplates = "none"', "There is no folder"),
        ('data = "a.csv"\nlatest = "yes"', "latest must be true or false"),
        ('data = "a.csv"\nlatests = true', "Did you mean 'latest'"),
        ('data = "a.csv"\ntarget = []', "target must be text"),
        ('data = "a.csv"\nout = "x"', "belongs at the top"),
        ('data = "a.csv"\nname = "FIRST"', "Two studies are named"),
        *[
            (f"data = 'a.csv'\nname = '{name}'", "cannot be a folder")
            for name in ("../up", "/abs", "..", "", r"a\b", "C:x", ".reportgen", "Index.html")
        ],
        ("data = 3", "data must be text"),
        ('data = "-"', "standard input"),
        ('name = "x"', "names no data"),
        ('data = "a.csv"\n[default]', "Did you mean 'defaults'"),
        ("data = ", "not valid TOML"),
    ],
)
def test_a_fault_anywhere_in_the_plan_is_refused_before_any_work(reportgen, out, second, message):
    Path("a.csv").write_text("x,y\n1,2\n")
    Path("plan.toml").write_text(f'[[study]]\nname = "first"\ndata = "a.csv"\n[[study]]\n{second}')
    assert message in reportgen("batch", "plan.toml", status=2).stderr
    assert not out.exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["none.csv"], "There is no file"),
        (["*.tsv"], "No file matches"),
        (["a.csv", "p.toml"], "not both"),
        (["a.csv", "--jobs", "0"], "--jobs must be"),
        (["a.csv", "--timeout", "nan"], "--timeout must be"),
        (["a.csv", "-o", "a.csv/x"], "a.csv is a file"),
    ],
)
def test_a_bad_call_is_refused(reportgen, out, arguments, message):
    Path("a.csv").write_text("x,y\n1,2\n")
    assert message in reportgen("batch", *arguments, status=2).stderr
    assert not out.exists()


def test_the_example_plan_names_files_that_exist():
    made = read_plan([str(Path(__file__).parents[2] / "examples/batch/plan.toml")], {})
    assert len(made.members) == 5
    assert all(member.data.is_file() for member in made.members)
