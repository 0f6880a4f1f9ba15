"""Every setting, defined once for the command line, TOML files and Python keywords."""

import math
import os
import tomllib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from reportgen.errors import InputError, suggest
from reportgen.families import FAMILIES

if TYPE_CHECKING:
    from reportgen.records.keys import TaskName

Parser = Callable[[Any], Any]

FIGURE_FORMATS = ("svg", "png", "pdf")


def _text(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ValueError("text")
    return str(value)


def _label(value: Any) -> str:
    if isinstance(value, Iterable) and not isinstance(value, str):
        raise ValueError("one label")
    return str(value)


def _path(value: Any) -> Path:
    if not isinstance(value, str | os.PathLike) or not str(value):
        raise ValueError("a path")
    return Path(value).expanduser()


def _flag(value: Any) -> bool:
    if value not in (True, False):
        raise ValueError("true or false")
    return bool(value)


def _number(wanted: str, accepts: Callable[[float], bool], kind: type = float) -> Parser:
    def parse(value: Any) -> Any:
        try:
            number = math.nan if isinstance(value, bool) else float(value)
        except TypeError, ValueError, OverflowError:
            number = math.nan
        if not (math.isfinite(number) and accepts(number) and kind(number) == number):
            raise ValueError(wanted)
        return kind(number)

    return parse


def _whole(low: int, high: int) -> Parser:
    return _number(f"a whole number from {low} to {high:,}", lambda n: low <= n <= high, int)


def _choice(*choices: str) -> Parser:
    def parse(value: Any) -> str:
        word = str(value).strip().lower().replace("-", "_")
        if word not in choices:
            raise ValueError(f"one of {', '.join(choices)}")
        return word

    return parse


def _list(item: Parser, *, as_set: bool = False) -> Parser:
    def parse(value: Any) -> tuple[Any, ...]:
        if isinstance(value, str):
            value = value.split(",")
        items = [item(each) for each in (value if isinstance(value, Iterable) else [value])]
        if as_set and not 1 <= len(items) <= 1000:
            raise ValueError("a list of 1 to 1,000 values")
        return tuple(sorted(set(items)) if as_set else items)

    return parse


def _family(value: Any) -> str:
    word = _choice("ols", "unpenalized", *FAMILIES)(value)
    return "ols" if word == "unpenalized" else word


def _condition(value: Any) -> str:
    if "=" not in _text(value)[1:]:
        raise ValueError("COLUMN=VALUE")
    return str(value)


_ON_REQUEST = [key for key, family in FAMILIES.items() if family.on_request]
_names = _list(_text)
_alphas = _list(_number("a list of numbers, each 0 or more", lambda n: n >= 0), as_set=True)
_ratios = _list(_number("a list of numbers from 0 to 1", lambda n: 0 <= n <= 1), as_set=True)
_fraction = _number("a fraction from 0 to below 1, such as 0.2", lambda n: 0 <= n < 1)


@dataclass(frozen=True)
class Option:
    """How one setting is parsed and described. A flag has no `metavar`."""

    group: str
    metavar: str
    parse: Parser
    help: str
    short: str = ""


def _group(title: str) -> Callable[..., Any]:
    def setting(metavar: str, parse: Parser, help: str, default: Any = ..., short: str = "") -> Any:
        option = Option(title, metavar, parse, help, short)
        return field(
            default=default if default is not ... else None if metavar else False,
            metadata={"option": option},
        )

    return setting


_columns, _reading, _splitting, _models, _output = map(
    _group, ["Columns", "Reading", "Splitting", "Models", "Output"]
)


@dataclass(frozen=True)
class Settings:
    """The options of a study. Build one with `Settings.parse`, which checks the values."""

    target: str | None = _columns("COLUMN", _text, "The column to predict.", short="-t")
    task: TaskName | None = _columns(
        "regression|classes|counts",
        _choice("regression", "classes", "counts"),
        "By default classes for labels or two values, and otherwise regression.",
    )
    positive: str | None = _columns("LABEL", _label, "The event, with two classes.")
    exposure: str | None = _columns("COLUMN", _text, "The time or size at risk. Implies counts.")
    features: tuple[str, ...] = _columns("COLUMNS", _names, "Use only these columns.", ())
    drop: tuple[str, ...] = _columns("COLUMNS", _names, "Leave these columns out.", ())
    categorical: tuple[str, ...] = _columns("COLUMNS", _names, "Treat these as categories.", ())
    numeric: tuple[str, ...] = _columns("COLUMNS", _names, "Treat these as numbers, not codes.", ())
    keep: tuple[str, ...] = _columns("COLUMNS", _names, "Never penalize these columns.", ())
    weights: str | None = _columns("COLUMN", _text, "Weight each row by this column.")
    log_target: bool = _columns("", _flag, "Fit and choose on the log of the target.")

    sheet: str | None = _reading("NAME", _text, "The sheet of a workbook, by name or number.")
    sep: str | None = _reading("CHAR", _text, "The field separator; also 'tab' or 'space'.")
    decimal: str | None = _reading("CHAR", _choice(".", ","), "The decimal mark: '.' or ','.")
    encoding: str | None = _reading("NAME", _text, "The text encoding, such as cp1252.")
    header_row: int | None = _reading(
        "N", _whole(1, 10_000), "The line that holds the column names, counted from 1."
    )
    no_header: bool = _reading("", _flag, "The file has no column names.")
    na: tuple[str, ...] = _reading(
        "VALUES", _names, "Further values that mean missing: VALUE, or COLUMN=VALUE.", ()
    )
    keep_codes: bool = _reading("", _flag, "Keep codes such as -999 as numbers.")
    date_order: str | None = _reading(
        "dmy|mdy|ymd", _choice("dmy", "mdy", "ymd"), "The order of day, month and year in dates."
    )

    test_size: float | None = _splitting(
        "FRACTION", _fraction, "Share of rows for the final test (0.2); 0 for none."
    )
    test_where: str | None = _splitting("COLUMN=VALUE", _condition, "Test on the matching rows.")
    test_file: Path | None = _splitting("FILE", _path, "Test on the rows of this file.")
    cv: str = _splitting(
        "kfold|stratified|loo|holdout",
        _choice("kfold", "stratified", "loo", "holdout"),
        "The cross-validation design.",
        "kfold",
    )
    folds: int = _splitting("N", _whole(2, 1000), "The number of folds.", 10)
    repeats: int = _splitting("N", _whole(1, 100), "Repeat with reshuffled folds.", 1)
    group: str | None = _splitting("COLUMN", _text, "Keep rows that share this value together.")
    time: str | None = _splitting("COLUMN", _text, "Always validate and test on later rows.")
    nested: bool = _splitting(
        "", _flag, "Score the whole selection in outer folds, not a test set."
    )
    split_copies: bool = _splitting("", _flag, "Let copies of a row fall on both sides.")
    seed: int = _splitting("N", _whole(0, 2**32 - 1), "The seed of every random step.", 42)

    degrees: tuple[int, ...] | None = _models(
        "LIST", _list(_whole(1, 15), as_set=True), "Polynomial degrees to try (1,2,3)."
    )
    splines: bool | None = _models(
        "", _flag, "Try splines too; on unless degrees are named.", default=None
    )
    calendar: bool | None = _models(
        "",
        _flag,
        "Weekday, season and time of day from dates; on but for --textbook.",
        default=None,
    )
    refit: bool | None = _models(
        "", _flag, "After the test, fit the saved model on all rows; on under --time.", default=None
    )
    pca: int | None = _models("N", _whole(1, 10_000), "Fit on N principal components.")
    ridge_alphas: tuple[float, ...] | None = _models("LIST", _alphas, "Exactly these for ridge.")
    lasso_alphas: tuple[float, ...] | None = _models("LIST", _alphas, "Exactly these for lasso.")
    enet_alphas: tuple[float, ...] | None = _models(
        "LIST", _alphas, "Exactly these for elastic net."
    )
    l1_ratios: tuple[float, ...] | None = _models(
        "LIST", _ratios, "Exactly these for elastic net, as scikit-learn takes them."
    )
    rule: str = _models(
        "min|1se",
        _choice("min", "1se"),
        "Take the lowest CV error, or the strongest penalty within one standard error of it.",
        "min",
    )
    family: str | None = _models(
        "|".join(["ols", "unpenalized", *FAMILIES]),
        _family,
        "Fix the family of the final model.",
    )
    also: tuple[str, ...] = _models(
        "LIST",
        _list(_choice(*_ON_REQUEST)),
        f"Further families: {', '.join(_ON_REQUEST)}.",
        (),
    )
    textbook: bool = _models("", _flag, "Scale, then expand, as a course notebook does.")

    out: Path | None = _output("DIR", _path, "The report folder (<data stem>-report).", short="-o")
    format: tuple[str, ...] = _output(
        "LIST",
        _list(_choice("html", "pdf", "json"), as_set=True),
        "The documents to write; json for numbers only.",
        ("html", "pdf"),
    )
    figure_format: tuple[str, ...] | None = _output(
        "LIST",
        _list(_choice(*FIGURE_FORMATS), as_set=True),
        "The files in figures/: svg (the default), png, pdf.",
    )
    title: str | None = _output("TEXT", _text, "The report's title.")
    subtitle: str | None = _output("TEXT", _text, "The line under the title.")
    author: str | None = _output("TEXT", _text, "The name under the title.")
    paper: str = _output("a4|letter", _choice("a4", "letter"), "The paper size.", "a4")
    brief: bool = _output("", _flag, "Write only a two-page version.")
    notes: Path | None = _output("FILE", _path, "Your own text, in Markdown, for the report.")
    explain: bool | None = _output(
        "", _flag, 'Keep the "How to read this" notes in the PDF.', default=None
    )
    templates: Path | None = _output("DIR", _path, "A folder of templates that override ours.")
    open: bool = _output("", _flag, "Open the report when it is ready.")
    strict: bool = _output("", _flag, "Exit with 3 on a serious finding, or a worse batch run.")
    quiet: bool = _output("", _flag, "Print only errors.", short="-q")

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        """Check names, values and combinations. A value of None leaves the default."""
        settings = cls(**parse_values(given))
        settings._refuse_conflicts()
        return settings

    @property
    def families(self) -> list[str]:
        asked = (*self.also, self.family)
        return [key for key, family in FAMILIES.items() if key in asked or not family.on_request]

    @property
    def uses_calendar(self) -> bool:
        return not self.textbook if self.calendar is None else self.calendar

    def changed(self) -> dict[str, Any]:
        """The settings that differ from their defaults."""
        defaults = vars(Settings())
        return {name: value for name, value in vars(self).items() if value != defaults[name]}

    def _refuse_conflicts(self) -> None:
        given = {name for name, value in self.changed().items() if value is not False}
        given |= {f"cv {self.cv}", f"task {self.task}"}
        for first, others, reason in _CONFLICTS:
            for other in others:
                if first in given and other in given:
                    raise InputError(
                        f"{flag(first)} cannot be combined with {flag(other)}: {reason}. "
                        "Leave one of them out."
                    )


OPTIONS: dict[str, Option] = {each.name: each.metadata["option"] for each in fields(Settings)}

_CONFLICTS = [
    (
        "header_row",
        ["no_header"],
        "one says that there is a header and the other that there is none",
    ),
    (
        "log_target",
        ["task classes", "task counts", "exposure", "positive"],
        "only regression takes the log of its target",
    ),
    ("exposure", ["task regression", "task classes", "positive"], "only counts have an exposure"),
    ("positive", ["task counts"], "only two classes have an event"),
    ("test_where", ["test_file", "test_size"], "both choose the test rows"),
    ("test_file", ["test_size"], "both choose the test rows"),
    ("group", ["time"], "a group that spans time cannot stay whole and also come later"),
    ("time", ["cv stratified", "cv loo", "repeats"], "folds in time order cannot be reshuffled"),
    ("cv loo", ["folds", "repeats"], "leave-one-out has one fixed fold for each row"),
    ("cv holdout", ["folds", "repeats"], "a holdout is one validation set"),
    ("splines", ["pca"], "splines bend single columns, which components mix"),
    ("pca", ["keep"], "components mix all columns, so none can be kept apart"),
]


def flag(name: str) -> str:
    """A setting's spelling on the command line."""
    return "--" + name.replace("_", "-")


def parse_values(given: Mapping[str, Any]) -> dict[str, Any]:
    """Each given setting under its Python name, checked on its own."""
    values = {}
    for key, value in given.items():
        name = key.replace("-", "_")
        if name not in OPTIONS:
            hint = suggest(name, OPTIONS) or " See `reportgen run --help` for the settings."
            raise InputError(f"There is no setting {key!r}.{hint}")
        if value is not None:
            try:
                values[name] = OPTIONS[name].parse(value)
            except ValueError as wanted:
                raise InputError(f"{flag(name)} must be {wanted}, not {value!r}.") from None
    return values


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML in UTF-8: {error}. Correct it.") from None


def parse_table(table: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """The settings of a TOML table, whose paths are relative to the file's folder."""
    return {
        name: folder / value if isinstance(value, Path) else value
        for name, value in parse_values(table).items()
    }


def with_config(given: Mapping[str, Any]) -> Settings:
    """The given settings, over those of the TOML file that their key `config` may name."""
    given = dict(given)
    config = given.pop("config", None)
    stored = parse_table(read_toml(Path(config)), Path(config).parent) if config else {}
    return Settings.parse(stored | parse_values(given))
