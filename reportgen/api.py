"""The Python interface: run a study, look at it, save it, load it, predict with it."""

import os
import warnings
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec
lazy import numpy as np
lazy import pandas as pd
lazy from matplotlib.figure import Figure
lazy from numpy.typing import NDArray

from reportgen.errors import InputError, OutputError
from reportgen.pipeline import input_paths, run_pipeline
from reportgen.records.data import ColumnRule
from reportgen.records.outcome import Outcome
from reportgen.records.results import Results
from reportgen.report.folder.files import default_folder
from reportgen.report.folder.write import write_folder
from reportgen.settings import OPTIONS, Settings, parse_values, with_config
lazy from reportgen.data.load import load_dataset
lazy from reportgen.data.notation.numbers import numbers_if_all
lazy from reportgen.report.document.html import summary_html
lazy from reportgen.report.export.predictions import predict_rows
lazy from reportgen.report.export.summary import summary_lines
lazy from reportgen.report.export.tables import tables
lazy from reportgen.report.figures import drawing
lazy from reportgen.report.folder.stored import read_outcome, report_folder, with_output_settings

PathLike = str | os.PathLike[str]


def study(data: Any, y: Any = None, **settings: Any) -> Study:
    """Run the whole study. Nothing is written or printed.

    `data` is a path, a DataFrame, or an array of features with the target as `y`. The keywords are
    the options of `reportgen run`, with underscores for hyphens. Raises `InputError` on bad input.
    """
    parsed = with_config(settings)
    source = _as_source(data)
    if y is not None:
        source, target = _with_target(source, y, parsed.target)
        parsed = replace(parsed, target=target)
    outcome = run_pipeline(source, parsed, out=None).outcome
    return Study(outcome, parsed, input_paths(source, parsed))


def read(data: Any, **settings: Any) -> pd.DataFrame:
    """The rows and columns that a study with these settings would use, as typed values."""
    return load_dataset(_as_source(data), with_config(settings)).to_frame()


def load(folder: PathLike) -> Study:
    """Open a report folder."""
    outcome = read_outcome(Path(folder))
    settings = with_output_settings(stored_settings(outcome.results), report_folder(Path(folder)))
    return Study(outcome, settings)


def stored_settings(results: Results) -> Settings:
    return Settings(**parse_values(results.provenance.settings))


@dataclass(frozen=True, repr=False, eq=False)
class Study:
    """A finished study. Make one with `reportgen.study` or `reportgen.load`."""

    outcome: Outcome
    settings: Settings
    _inputs: tuple[Path, ...] = field(default=())

    @property
    def results(self) -> Results:
        """Every number, as typed attributes: `study.results.chosen.test.rmse`."""
        return self.outcome.results

    def to_dict(self) -> dict[str, Any]:
        """What results.json holds."""
        return msgspec.json.decode(msgspec.json.encode(self.results.stored()))

    def predict(self, data: Any, **reading: Any) -> NDArray[Any]:
        """A number or a label for each row of a DataFrame, a file, or an array of the features."""
        if self.outcome.model.task != "classes":
            return self._predicted(data, reading)["prediction"].to_numpy(copy=True)
        probabilities = self._predicted(data, reading)
        return probabilities.columns.to_numpy()[probabilities.to_numpy().argmax(axis=1)]

    def predict_proba(self, data: Any, **reading: Any) -> pd.DataFrame:
        """Each row's probabilities, with a column for each class. Of two, the event is last."""
        if (task := self.outcome.model.task) != "classes":
            raise InputError(f"A study of {task} has no classes. Use predict or predict_interval.")
        return self._predicted(data, reading)

    def predict_interval(self, data: Any, **reading: Any) -> pd.DataFrame:
        """The columns prediction, lower and upper: a 90% prediction interval for each row."""
        if self.outcome.model.task == "classes":
            raise InputError("A class has no prediction interval. Use predict_proba.")
        return self._predicted(data, reading)

    def _predicted(self, data: Any, reading: dict[str, Any]) -> pd.DataFrame:
        model = self.outcome.model
        source = _as_source(data, [rule.name for rule in model.features], self._array_columns())
        predictions = predict_rows(model, source, settings_of("Reading", reading))
        if notice := predictions.exposure_notice:
            warnings.warn(notice, stacklevel=3)
        made = predictions.made
        if made.probabilities is None:
            frame = pd.DataFrame(predictions.columns())
        else:
            frame = pd.DataFrame(made.probabilities, columns=_typed_classes(model.target))
        if isinstance(source, pd.DataFrame):
            frame.index = source.index
        frame.attrs["far_outside_training"] = frame.index[made.far_rows].tolist()
        frame.attrs["bounded"] = frame.index[made.bounded].tolist()
        return frame

    def _array_columns(self) -> list[str]:
        return [column.name for column in self.results.data.columns if column.role != "target"]

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table in full, by the name of its CSV file."""
        return {
            name: pd.DataFrame(list(table.rows), columns=list(table.header))
            for name, table in tables(self.outcome).items()
        }

    @property
    def figures(self) -> dict[str, Figure]:
        """Every figure, newly drawn, by the name of its file."""
        return drawing.figures(self.results)

    def save(self, out: PathLike | None = None, **output: Any) -> Path:
        """Write the report folder. The keywords are the output options, such as `format`.

        If only the PDF cannot be made, all else is written and `OutputError` is raised.
        """
        settings = settings_of("Output", output | {"out": out}, self.settings)
        folder = settings.out or default_folder(self.results.data.name)
        written = write_folder(self.outcome, folder, settings, protect=self._inputs, redraw=True)
        for notice in written.notices:
            warnings.warn(notice, stacklevel=2)
        if written.pdf_error:
            raise OutputError(written.pdf_error)
        return written.folder

    def __repr__(self) -> str:
        return "\n".join(summary_lines(self.results))

    def _repr_html_(self) -> str:
        return summary_html(self.results)


def settings_of(group: str, given: dict[str, Any], base: Settings | None = None) -> Settings:
    """`base` with these settings, all of which must belong to one group."""
    values = parse_values(given)
    if others := [name for name in values if OPTIONS[name].group != group]:
        raise InputError(
            f"{others[0]!r} is not among the {group.lower()} options. Pass it to `reportgen.study`."
        )
    return replace(base or Settings(), **values)


def _typed_classes(target: ColumnRule) -> list[Any]:
    """The labels as the study's DataFrame held them, or as pandas reads them from a file."""
    labels = list(target.levels)
    if target.strings:
        return labels
    if sorted(map(str.lower, labels)) == ["false", "true"]:
        return [label.lower() == "true" for label in labels]
    return numbers_if_all(labels)


def _as_source(data: Any, *namings: list[str]) -> Any:
    """A path or a DataFrame. An array's columns take the first naming of the right length."""
    if isinstance(data, str | os.PathLike):
        return data if isinstance(data, str) else Path(data)
    if isinstance(data, pd.DataFrame):
        return data
    try:
        frame = pd.DataFrame(data.toarray() if hasattr(data, "toarray") else data, copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"Pass a path, a DataFrame or a 2-D array, not this {type(data).__name__}: {error}."
        ) from None
    if not np.array_equal(frame.columns, np.arange(frame.shape[1])):
        return frame
    names = [f"column_{number + 1}" for number in range(frame.shape[1])]
    if namings:
        fitting = [naming for naming in namings if len(naming) == frame.shape[1]]
        if not fitting:
            raise InputError(
                f"The array has {frame.shape[1]} columns and the model has {len(namings[0])} "
                "features. Pass one row for each prediction, or a DataFrame with named columns."
            )
        names = fitting[0]
    return frame.set_axis(names, axis="columns")


def _with_target(features: Any, y: Any, name: str | None) -> tuple[pd.DataFrame, str]:
    if not isinstance(features, pd.DataFrame) or isinstance(y, str):
        raise InputError("Name a column with target=..., or pass features and y as two arrays.")
    values = np.asarray(y)
    if values.size != len(features) or len(values) != len(features):
        raise InputError(
            f"y has shape {values.shape} for {len(features):,} rows. Pass one value for each row."
        )
    own_name = getattr(y, "name", None)
    name = name or (own_name if isinstance(own_name, str) else "y")
    if name in features.columns:
        raise InputError(
            f"X already has a column {name!r}. Drop it, or name y otherwise with target=..."
        )
    is_typed = isinstance(getattr(y, "dtype", None), pd.CategoricalDtype)
    column = pd.Categorical(y) if is_typed else values.ravel()
    return pd.concat([features, pd.Series(column, features.index, name=name)], axis="columns"), name
