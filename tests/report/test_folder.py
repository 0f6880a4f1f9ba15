"""Nothing is lost: not the user's files, not the inputs, not the earlier report."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from report.studies import listing

from reportgen.errors import InputError, OutputError
from reportgen.report.folder.destination import finish_interrupted, publish
from reportgen.report.folder.write import check_destination, write_folder
from reportgen.settings import Settings

NUMBERS_ONLY = Settings(format=("json",))
NAMES = ["report.pdf", "report.html", "tables/split.csv", "model.json", "results.json"]


def version(text, names=NAMES):
    return {name: [text.encode() * 1000] for name in names}


def visible(folder):
    return {name: data for name, data in listing(folder).items() if not name.startswith(".")}


def child(code, *args):
    command = [sys.executable, "-c", code, *map(str, args)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def test_a_rerun_removes_our_stale_files_and_keeps_the_users(outcome, report, tmp_path):
    out = shutil.copytree(report, tmp_path / "out")
    mine = {"notes.txt": b"1", "tables/mine.csv": b"2", "figures/mine.svg": b"3"}
    for name, data in mine.items():
        (out / name).write_bytes(data)
    written = write_folder(outcome, out, NUMBERS_ONLY)
    fresh = write_folder(outcome, tmp_path / "fresh", NUMBERS_ONLY)
    assert (written.replaced, fresh.replaced, written.documents) == (True, False, ())
    assert listing(out) == listing(fresh.folder) | mine


def test_a_report_copied_without_its_hidden_folder_is_still_ours(outcome, report, tmp_path):
    out = shutil.copytree(report, tmp_path / "out", ignore=shutil.ignore_patterns(".*"))
    assert write_folder(outcome, out, NUMBERS_ONLY).replaced
    assert not (out / "report.pdf").exists()


@pytest.mark.parametrize("name", ["report.html", "results.json", "tables/models.csv", "figures"])
def test_a_users_file_in_the_way_is_refused(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="another folder with -o"):
        check_destination(tmp_path, Settings())
    assert listing(tmp_path) == {name: b"mine"}


def test_writing_to_the_current_folder_harms_nothing(outcome, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("data.csv", "report.html"):
        Path(name).write_text("mine")
    for _ in range(2):
        write_folder(outcome, Path(), NUMBERS_ONLY, protect=(Path("data.csv"),))
    assert Path("data.csv").read_text() == Path("report.html").read_text() == "mine"


def test_an_input_is_not_replaced_even_if_we_wrote_it(report):
    with pytest.raises(InputError, match="which is an input"):
        check_destination(report, Settings(), (report / "tables" / ".." / "tables/folds.csv",))


def test_a_damaged_list_of_files_reaches_nothing_else(tmp_path):
    publish(tmp_path / "out", version("old"), ())
    (tmp_path / "outside").write_text("mine")
    with (tmp_path / "out/.reportgen/files").open("a") as listed:
        listed.write("\n../outside")
    publish(tmp_path / "out", version("new"), ())
    assert (tmp_path / "outside").read_text() == "mine"


def test_a_file_cannot_hold_a_report(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="is a file"):
        check_destination(tmp_path / "file" / "out", Settings())


def test_a_read_only_folder_is_refused(tmp_path, monkeypatch):
    def denied(path):
        raise PermissionError(13, "Permission denied", str(path))

    tmp_path.chmod(0o500)
    if os.access(tmp_path, os.W_OK):  # as root can
        monkeypatch.setattr(Path, "touch", denied)
    with pytest.raises(InputError, match="Cannot write to"):
        check_destination(tmp_path / "out", Settings())


# Stops for good at a point while writing (0) or before the nth move, and says so.
STALLING = """
import os, pathlib, sys
from reportgen.report.folder.destination import finish_interrupted, publish
def stall():
    print("stalled", flush=True)
    sys.stdin.read()
def rows():
    yield b"new" * 500
    if sys.argv[2] == "0":
        stall()
    yield b"new" * 500
moves = []
def count_moves(event, args):
    if event == "os.rename":
        moves.append(args)
        if len(moves) == int(sys.argv[2]):
            stall()
sys.addaudithook(count_moves)
files = {name: [b"new" * 1000] for name in sys.argv[3:]} | {"tables/split.csv": rows()}
publish(pathlib.Path(sys.argv[1]), files, ())
"""


@pytest.mark.parametrize("moment", [0, 2, 4, 6])
def test_a_kill_leaves_whole_files_and_the_next_run_clears_up(tmp_path, moment):
    out = tmp_path / "out"
    publish(out, version("old"), ())
    with child(STALLING, out, moment, *NAMES) as process:
        assert process.stdout.readline() == "stalled\n"
        process.kill()
    left = visible(out)
    assert sorted(left) == sorted(NAMES)
    assert set(left.values()) <= {b"old" * 1000, b"new" * 1000}
    assert (set(left.values()) == {b"old" * 1000}) == (moment <= 2)
    if left["results.json"].startswith(b"new"):
        assert left["report.pdf"].startswith(b"new")
    finish_interrupted(out)
    assert visible(out) == dict.fromkeys(NAMES, b"old" * 1000)
    for folder in (out, tmp_path / "clean"):
        publish(folder, version("next", NAMES[1:]), ())
    assert listing(out) == listing(tmp_path / "clean")


def test_ctrl_c_among_the_moves_still_leaves_one_report(tmp_path, monkeypatch):
    publish(tmp_path, version("old"), ())
    move = Path.replace

    def interrupted(source, destination):
        move(source, destination)
        if source.name == "report.html":
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        publish(tmp_path, version("new"), ())
    assert visible(tmp_path) == dict.fromkeys(NAMES, b"old" * 1000)


FULL_DISK = """
import pathlib, resource, sys
from reportgen.errors import OutputError
from reportgen.report.folder.destination import finish_interrupted, publish
resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
for out in sys.argv[1:]:
    try:
        publish(pathlib.Path(out), {"report.pdf": [b"new"], "results.json": [b"new" * 9999]}, ())
    except OutputError as error:
        print(error)
"""


def test_a_write_that_runs_out_of_room_changes_nothing(tmp_path):
    pytest.importorskip("resource")
    publish(tmp_path / "old", version("old"), ())
    before = listing(tmp_path)
    with child(FULL_DISK, tmp_path / "old", tmp_path / "new" / "deep") as process:
        assert process.stdout.read().count("Check that the disk has room") == 2
    assert listing(tmp_path) == before and not (tmp_path / "new").exists()


@pytest.mark.parametrize("locked", [*NAMES, "figures/lasso.svg"])
def test_a_file_that_another_program_holds_open_changes_nothing(tmp_path, monkeypatch, locked):
    publish(tmp_path, version("old", [*NAMES, "figures/lasso.svg"]), ())
    before = listing(tmp_path)

    def refusing(action):
        def act(*paths, **options):
            if tmp_path / locked in paths:
                raise PermissionError(13, "Permission denied", str(tmp_path / locked))
            return action(*paths, **options)

        return act

    for action in ("replace", "unlink"):
        monkeypatch.setattr(Path, action, refusing(getattr(Path, action)))
    with pytest.raises(OutputError, match=f"{Path(locked).name}: .* has the report open"):
        publish(tmp_path, version("new", [*NAMES, "tables/nested.csv"]), ())
    assert listing(tmp_path) == before


@pytest.mark.parametrize("name", ["reproduce.py", "tables/split.csv", "figures/lasso.svg"])
def test_an_edited_file_is_kept_and_named_whether_replaced_or_removed(tmp_path, name):
    for number, edit in enumerate(["first", "second"], 1):
        assert publish(tmp_path, version("old", [*NAMES, name])).notices == ()
        (tmp_path / name).write_text(edit)
        [notice] = publish(tmp_path, version("new", [*NAMES, "reproduce.py"])).notices
        assert f".edited-{number}." in notice
    assert [path.read_text() for path in sorted(tmp_path.rglob("*.edited-*"))] == [
        "first",
        "second",
    ]


def test_edits_are_kept_in_a_folder_without_hashes(outcome, report, tmp_path):
    out = shutil.copytree(report, tmp_path / "out", ignore=shutil.ignore_patterns(".*"))
    for name in ("reproduce.py", "tables/models.csv"):
        (out / name).write_text("mine")
    os.utime(out / "tables/models.csv", ((out / "results.json").stat().st_mtime + 60,) * 2)
    write_folder(outcome, out, NUMBERS_ONLY)
    assert [path.read_text() for path in out.rglob("*.edited-*")] == ["mine", "mine"]


def test_overlapping_writers_leave_one_whole_report(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        replaced = list(pool.map(lambda n: publish(tmp_path / "out", version(n)).replaced, "abcd"))
    assert sorted(replaced) == [False, True, True, True]
    assert len(set(visible(tmp_path / "out").values())) == 1
