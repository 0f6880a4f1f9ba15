"""The Jinja environment: our templates, the user's overrides, and the filters that both use."""

import math
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import jinja2
from jinja2.runtime import Macro
from jinja2.sandbox import SandboxedEnvironment
from markupsafe import Markup

from reportgen.errors import InputError
from reportgen.report import names, numbers
from reportgen.report.document import compiled_templates, table_columns, typography
from reportgen.report.natural_order import natural_order
from reportgen.text import counted, printable, upper_first

_PACKAGE = Path(__file__).parents[2]
# A wheel holds the templates inside the package; a checkout holds them beside it.
BUILT_IN = (_PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent) / "templates"


class _Sandbox(SandboxedEnvironment):
    """A report folder names its templates, and may come from anyone, so they must not run code."""

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        reaches_files = isinstance(obj, Path) and callable(value)
        return not reaches_files and super().is_safe_attribute(obj, attr, value)


_COMPILED_FOR_SANDBOX = compiled_templates.InMemory()


def _typeset(format: Callable[..., str]) -> Callable[..., Markup]:
    return lambda *args: typography.typeset(format(*args))


@jinja2.pass_context
def _name(context: jinja2.runtime.Context, text: str) -> Markup:
    return typography.name(context.get("short_names", {}).get(text, text))


def _field(records: Iterable[Any], name: str) -> list[Any]:
    """One field of each record or dict, or None where there is no record."""
    return [
        record.get(name) if isinstance(record, dict) else record and getattr(record, name)
        for record in records
    ]


def _sort_by_level(pairs: list[tuple[str, Any]]) -> list[tuple[str, Any]]:
    """Labels that form no scale stay as they are."""
    order = natural_order([label for label, _ in pairs])
    return [pairs[at] for at in order] if order else pairs


def _layered(own: object, ours: object) -> SimpleNamespace:
    """A user's macros over ours, which still serve a call with options that theirs do not take."""

    def either(theirs: Macro, builtin: Macro) -> Callable[..., str]:
        def call(*args: Any, **options: Any) -> str:
            fits = theirs.catch_kwargs or set(options) <= {"caller", *theirs.arguments}
            return (theirs if fits else builtin)(*args, **options)

        return call

    both = {
        name: either(theirs, vars(ours)[name])
        for name, theirs in vars(own).items()
        if isinstance(theirs, Macro) and isinstance(vars(ours).get(name), Macro)
    }
    return SimpleNamespace(**vars(ours) | vars(own) | both)


_FILTERS: dict[str, Callable[..., Any]] = {
    "number": _typeset(numbers.written),
    "rough": _typeset(numbers.rough),
    "fixed": _typeset(numbers.fixed),
    "percent": _typeset(numbers.percent),
    "r2": _typeset(numbers.r_squared),
    "correlation": _typeset(numbers.correlation),
    "factor": _typeset(numbers.factor),
    "per_hundred": numbers.per_hundred,
    "three_digits": _typeset(lambda value: numbers.number(value, 3)),
    "moment": numbers.moment,
    "hundredths": _typeset(numbers.hundredths),
    "signed": _typeset(lambda value: numbers.fixed(value, 2)),
    "exp": numbers.exponential,
    "literal": numbers.literal,
    "literal_ratio": numbers.literal_ratio,
    "ratio": _typeset(lambda share: numbers.literal_ratio(share).replace("e-0", "e-")),
    "thousands": numbers.count,
    "counted": counted,
    "listed": typography.listed_html,
    "message": typography.message,
    "name": _name,
    "opening": typography.opening,
    "full_stop": typography.full_stop,
    "top": typography.top,
    "css_string": typography.css_string,
    "printable": printable,
    "product": typography.product,
    "upper_first": upper_first,
    "clip": lambda text, ems: names.shorten([text], ems)[0],
    "filled": lambda layout, *parts: layout.format(*parts),
    "sqrt": math.sqrt,
    "rounded_as": numbers.rounded_as,
    # For building a table's columns.
    "field": _field,
    "from": lambda key, mapping: mapping.get(key),
    "from_start": lambda index, length: index % length,
    "only_rows": table_columns.TableColumn.only,
    "through": lambda value, macro: macro(value),
    "sort_by_size": lambda pairs: sorted(pairs, key=lambda pair: -abs(pair[1])),
    "sort_by_level": _sort_by_level,
}
_GLOBALS: dict[str, Any] = {
    "zip": zip,
    "in_halves": table_columns.in_halves,
    "layered": _layered,
    "text_column": table_columns.text_column,
    "name_column": table_columns.name_column,
    "number_column": table_columns.number_column,
    "range_column": table_columns.range_column,
    "column_widths": table_columns.column_widths,
    "table_rows": table_columns.table_rows,
    "rows_to_print": table_columns.rows_to_print,
    "digits_to_tell_apart": numbers.digits_to_tell_apart,
}


def environment(overrides: Path | None = None) -> jinja2.Environment:
    """Templates come from `overrides` first. Ours are always there as "builtin/NAME"."""
    return _new_environment(overrides) if overrides else _BUILT_IN_ENVIRONMENT


def _new_environment(overrides: Path | None) -> jinja2.Environment:
    ours = jinja2.FileSystemLoader(BUILT_IN)
    theirs = [jinja2.FileSystemLoader(overrides, encoding="utf-8-sig")] if overrides else []
    made = (_Sandbox if overrides else jinja2.Environment)(
        loader=jinja2.ChoiceLoader([*theirs, ours, jinja2.PrefixLoader({"builtin": ours})]),
        autoescape=True,
        optimized=False,  # folding constants costs more than a few renderings gain from it
        extensions=["jinja2.ext.do"],
        undefined=jinja2.StrictUndefined,
        bytecode_cache=_COMPILED_FOR_SANDBOX
        if overrides
        else compiled_templates.BesideModule(__file__),
    )
    made.filters |= _FILTERS
    made.globals.update(_GLOBALS)
    return made


_BUILT_IN_ENVIRONMENT = _new_environment(None)  # it keeps what it has compiled


def check_templates(folder: Path) -> None:
    """Refuse a folder that is missing, overrides nothing, or has a template that cannot be read."""
    if not folder.is_dir():
        raise InputError(
            f"There is no folder {folder} of templates. Give its path with --templates, or to "
            "`reportgen render` give --no-templates."
        )
    built_in = environment().list_templates(extensions=["html", "css", "js"])
    if not (found := [name for name in built_in if (folder / name).is_file()]):
        raise InputError(
            f"No file in {folder} has the name of one of the report's templates, such as "
            f"custom.css or sections/summary.html. Copy one from {BUILT_IN} and change it."
        )
    for name in found:
        try:
            with template_errors(folder):
                environment(folder).get_template(name)
        except (OSError, UnicodeDecodeError) as error:
            raise InputError(
                f"Cannot read the template {folder / name}: {error}. Save it as UTF-8 text."
            ) from None


@contextmanager
def template_errors(overrides: Path | None) -> Iterator[None]:
    """Turn a failure that a user's template caused into an InputError with its file and line."""
    try:
        yield
    except Exception as error:
        stack = traceback.extract_tb(error.__traceback__)
        frames = [frame for frame in stack if not frame.filename.endswith(".py")]
        if overrides is None or not frames:
            raise
        folder = overrides.resolve()
        theirs = [each for each in frames if Path(each.filename).resolve().is_relative_to(folder)]
        frame = (theirs or frames)[-1]
        problem = error.message if isinstance(error, jinja2.TemplateError) else None
        if isinstance(error, jinja2.TemplateNotFound):
            problem = f"there is no template {error.name!r}"
        raise InputError(
            f"The template {frame.filename} failed at line {frame.lineno}: "
            f"{(problem or repr(error)).rstrip('.')}. Correct it, or leave out --templates."
        ) from None
