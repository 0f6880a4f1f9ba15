"""A study's runs, kept in numbered folders under history/ in its report folder.

A run's folder appears by one rename, complete with its run.json, so no list of runs can fall out
of step with the files. A folder without a run.json of ours is the user's, and is left alone.
"""

import shutil
from contextlib import suppress
from itertools import count
from pathlib import Path

import msgspec
from msgspec import structs

from reportgen.records.batch import Run
from reportgen.records.migrations import run_from_format_1
from reportgen.records.snapshot import Snapshot
from reportgen.report.folder.destination import STATE
from reportgen.report.folder.files import sha256_of

# Only the runs that a later one may be tested against keep these.
ROWS = "rows.bin"  # a hash of each row
_SNAPSHOT = "snapshot.json"
_RUN = "run.json"
_COPIED = ("results.json", "model.json")


def run_folder(report: Path, number: int) -> Path:
    return report / "history" / f"{number:04}"


def read_run(folder: Path) -> Run | None:
    try:
        stored = msgspec.json.decode((folder / _RUN).read_bytes(), type=dict)
        return msgspec.convert(stored if "format" in stored else run_from_format_1(stored), Run)
    except OSError, ValueError, KeyError, TypeError:
        return None


def read_snapshot(folder: Path) -> Snapshot | None:
    try:
        return msgspec.json.decode((folder / _SNAPSHOT).read_bytes(), type=Snapshot)
    except OSError, ValueError:
        return None


def read_runs(report: Path) -> list[Run]:
    """The oldest first."""
    runs = []
    with suppress(OSError):
        for folder in (report / "history").iterdir():
            if (run := read_run(folder)) and folder == run_folder(report, run.number):
                runs.append(run)
    times = {run.results_sha256: run.time for run in runs}
    return [  # format 1 did not store the time of the run before
        structs.replace(
            run, previous_time=run.previous_time or times.get(run.previous_sha256 or "")
        )
        for run in sorted(runs, key=lambda run: run.number)
    ]


def is_current(report: Path, key: str | None) -> bool:
    """Whether the last run had these inputs, and the folder is still, and wholly, what it wrote."""
    with suppress(OSError, IndexError):
        last = read_runs(report)[-1]
        whole = key and last.key == key and all((report / name).is_file() for name in last.files)
        return bool(whole) and sha256_of(report / "results.json") == last.results_sha256
    return False


def next_number(report: Path, runs: list[Run]) -> int:
    numbers = count(runs[-1].number + 1 if runs else 1)
    return next(number for number in numbers if not run_folder(report, number).exists())


def add_run(report: Path, run: Run, rows: bytes, snapshot: Snapshot) -> None:
    """Keep the report's numbers as this run. A run with the same number is brought up to date."""
    staging, folder = report / STATE / "run", run_folder(report, run.number)
    shutil.rmtree(staging, ignore_errors=True)  # what a killed run left
    staging.mkdir()
    for name in _COPIED:
        shutil.copyfile(report / name, staging / name)
    (staging / ROWS).write_bytes(rows)
    (staging / _SNAPSHOT).write_bytes(msgspec.json.encode(snapshot))
    (staging / _RUN).write_bytes(msgspec.json.format(msgspec.json.encode(run), indent=1))
    if folder.exists():
        for name in (*_COPIED, ROWS, _SNAPSHOT, _RUN):
            (staging / name).replace(folder / name)
        staging.rmdir()
    else:
        folder.parent.mkdir(exist_ok=True)
        staging.rename(folder)


def awaiting_rows(runs: list[Run]) -> Run | None:
    """The oldest of these runs since which too few rows have come to judge its model."""
    if not runs or runs[-1].awaits_rows_since is None:
        return None
    return next((run for run in runs[:-1] if run.number >= runs[-1].awaits_rows_since), None)


def prune(report: Path, earlier: int) -> list[Run]:
    """Keep the latest run and this many before it, and return those."""
    runs = read_runs(report)
    kept = runs[-earlier - 1 :]
    for run in runs[:-1]:
        folder = run_folder(report, run.number)
        with suppress(OSError):
            if run.number < (awaiting_rows(kept) or runs[-1]).number:
                for name in (ROWS, _SNAPSHOT):
                    (folder / name).unlink(missing_ok=True)
            if run.number < kept[0].number:
                for name in (*_COPIED, _RUN):
                    (folder / name).unlink(missing_ok=True)
                folder.rmdir()  # only if it is empty
    return kept
