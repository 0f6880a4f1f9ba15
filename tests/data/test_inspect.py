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
