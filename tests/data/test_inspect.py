from click.testing import CliRunner

from reportgen.cli import cli
from reportgen.cli.inspect import print_inspection


def test_inspection_shows_rows_and_columns_without_control_characters(load, capsys):
    data = load("id;si\x9bze;y\n1;1,5;2\n2;-999;3\n3;2,5;\n4;4,5;9\n")
    print_inspection(data.record, {})
    shown = capsys.readouterr().out
    lines = [" ".join(line.split()) for line in shown.splitlines()]
    assert {"Separator: semicolon", "Rows: 4 read, 3 used"} <= set(lines)
    assert "Left out: 1: the target is missing" in lines
    assert "id numeric dropped 0 3 it is an identifier" in lines
    assert "-999 read as missing in 1 cell" in shown
    assert "\x9b" not in shown


def test_standard_input_is_shown_before_there_is_a_target():
    done = CliRunner().invoke(cli, ["inspect", "-"], input="x,kind\n" + "1,a\n2,b\n4,c\n" * 3)
    assert done.exit_code == 0
    assert "9 read, 9 used" in done.stdout and "--target" in done.stdout
