"""Reads a report folder back."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from reportgen.errors import InputError
from reportgen.records import model, results
from reportgen.records.consistency import fits_together
from reportgen.records.keys import KEYS, rename_losses
from reportgen.records.migrations import model_from_format_1, results_from_format_1
from reportgen.records.model import SavedModel
from reportgen.records.outcome import NEVER_VALIDATED, TEST, Assignment, Outcome
from reportgen.records.results import Results
from reportgen.report.folder.destination import (
    LASTING,
    NOTES_COPY,
    OUTPUT_SETTINGS,
    finish_interrupted,
)
from reportgen.settings import Settings, parse_values

_RERUN = "Restore it from a copy, or run the study again."


class _Header(msgspec.Struct):
    format: int


def report_folder(path: Path) -> Path:
    """The folder, given itself or one of its files."""
    return path.parent if path.is_file() and path.suffix in (".json", ".html", ".pdf") else path


def read_results(path: Path) -> Results:
    return _read(
        report_folder(path) / "results.json", Results, results.FORMAT, results_from_format_1
    )


def read_model(path: Path) -> SavedModel:
    """From a report folder, or from a model file under any name."""
    named = path.is_file() and path.suffix == ".json" and path.name != "results.json"
    file = path if named else report_folder(path) / "model.json"
    saved = _read(file, SavedModel, model.FORMAT, model_from_format_1)
    if not fits_together(saved):
        raise InputError(f"{file} is damaged: its parts do not fit together. {_RERUN}")
    return saved


def read_outcome(path: Path) -> Outcome:
    folder = report_folder(path)
    return Outcome(
        read_results(folder), read_model(folder), _read_split(folder / "tables" / "split.csv")
    )


def with_output_settings(settings: Settings, folder: Path) -> Settings:
    """These settings, with those that the folder keeps."""
    file = folder / OUTPUT_SETTINGS
    if not file.exists():
        return settings
    try:
        stored = msgspec.json.decode(file.read_bytes(), type=dict)
        values = parse_values({name: stored.get(name) for name in LASTING})
    except (OSError, ValueError) as error:
        raise InputError(f"{file} is damaged ({error}). Delete it, and try again.") from None
    values |= {n: (folder / v).resolve() for n, v in values.items() if isinstance(v, Path)}
    # A folder may come from anyone, so it must not draw files of any other kind into a report.
    if (notes := values.get("notes")) and not (notes.suffix.lower() == ".md" and notes.is_file()):
        copy = folder.resolve() / NOTES_COPY
        values["notes"] = copy if copy.is_file() else notes.with_suffix(".md")
    return replace(settings, **values)


def _read[Stored](
    file: Path, kind: type[Stored], newest: int, migrate: Callable[[Any], Any]
) -> Stored:
    finish_interrupted(file.parent)
    try:
        content = file.read_bytes()
        found = msgspec.json.decode(content, type=_Header).format
        if found > newest:
            raise InputError(
                f"{file} has format {found}, and this version of reportgen reads up to format "
                f"{newest}. Upgrade reportgen."
            )
        stored = msgspec.json.decode(content)
        stored = migrate(stored) if found == 1 else stored
        if kind is Results:
            rename_losses(stored, KEYS[stored.get("task", "regression")].loss, "loss")
        return msgspec.convert(stored, kind, str_keys=True)
    except InputError:
        raise
    except OSError as error:
        raise InputError(
            f"Cannot read {file}: {error.strerror}. Give a folder that `reportgen run` wrote."
        ) from None
    except (ValueError, RecursionError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{file} is damaged: {error}. {_RERUN}") from None


def _read_split(file: Path) -> Assignment:
    codes: Any = {2: lambda fold: int(fold or NEVER_VALIDATED), 1: lambda side: side == "test"}
    try:
        table = np.loadtxt(file, np.int64, delimiter=",", skiprows=1, converters=codes, ndmin=2)
        rows, is_test, folds = table.T
    except (OSError, ValueError) as error:
        raise InputError(f"{file} is damaged: {error}. {_RERUN}") from None
    return Assignment(rows, np.where(is_test, TEST, folds))
