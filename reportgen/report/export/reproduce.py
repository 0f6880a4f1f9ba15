"""reproduce.py: the chosen model in plain pandas and scikit-learn, with only the steps it used.

Users' text reaches the script through `repr` alone, and never its comments.
"""

import math
from bisect import bisect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby

import jinja2
from msgspec import structs

from reportgen.analysis.prepare.polynomial import list_terms
from reportgen.data import spelling
from reportgen.data.clock import CLOCK
from reportgen.data.dialect import ALIGNED
from reportgen.data.numbers import DIGITS
from reportgen.data.subtotals import SUBTOTAL
from reportgen.records.data import MISSING_LEVEL, ColumnRule, FileLayout
from reportgen.records.model import SavedModel
from reportgen.records.results import Results
from reportgen.report.document.templating import BUILT_IN

_MOST_NAMED = 120  # past this, plain numeric columns go by their place, in ranges
_STEPS = ("number", "written", "clock", "date", "label")
_UNPACKERS = {"gzip": "gzip", "bz2": "bz2", "xz": "lzma", "zip": "zipfile"}


@dataclass(frozen=True)
class Reader:
    """The source of a function that reads one file into the study's columns."""

    opens: list[str]  # statements that leave the file's cells in `cells`
    columns: list[str]  # entries of a dict of the columns


def reproduce_script(results: Results, model: SavedModel) -> str:
    data, settings, preparation = results.data, results.provenance.settings, model.preparation
    rules = sorted({*model.features, model.target, *filter(None, [data.weights])}, key=_position)
    names = {rule.name for rule in rules}
    kept = list(data.kept)
    special = {model.target.name, *kept, *([data.weights.name] if data.weights else [])}
    categories = {at: rule for at, rule in enumerate(model.features) if rule.kind == "category"}
    # Labels are compared as typed where nothing more is needed.
    as_typed = not data.test_files and all(each.format == "text" for each in data.files)
    as_typed &= not any(rule.variants or rule.missing for rule in categories.values())

    readers = {"read": _reader(data.files, rules, special if not data.test_files else names)}
    if data.test_files:
        own = [rule for rule in data.test_rules if rule.name in names]
        order = {rule.name: rule.position for rule in rules}
        own.sort(key=lambda rule: order[rule.name])
        readers["read_test"] = _reader(data.test_files, own, names)
    code = "\n".join(line for each in readers.values() for line in each.opens + each.columns)
    layouts, all_rules = (*data.files, *data.test_files), (*rules, *data.test_rules)
    split, factors = results.split, len(preparation.components or preparation.inputs)
    degree = len(preparation.terms[-1])
    template = _environment().get_template("reproduce.py.j2")
    return template.render(
        readers=readers,
        modules=sorted({_UNPACKERS[each.compression] for each in layouts if each.compression}),
        formats=sorted({each.format for each in layouts}),
        folder=any(each.part for each in layouts),
        uses={step for step in _STEPS if f" {step}(cells[" in code},
        clock=CLOCK.pattern,
        quarters=any("%q" in each for rule in all_rules for each in rule.date_formats),
        marks={mark: DIGITS[mark].pattern for mark in _marks(all_rules)},
        as_typed=as_typed,
        invisible=spelling.INVISIBLE,
        padding=spelling.PADDING,
        gaps=sorted(spelling.GAPS.union(*(map(spelling.fold, r.missing) for r in all_rules))),
        missing=model.target.missing,
        missing_level=MISSING_LEVEL,
        target=model.target.name,
        weights=data.weights.name if data.weights else None,
        weights_are_feature=data.weights in model.features,
        levels={
            rule.name: [_level(rule.levels[k], as_typed) for k in preparation.levels[at]]
            for at, rule in categories.items()
        },
        pooled=[model.features[at].name for at in preparation.pooled],
        min_level_rows=preparation.min_level_rows,
        split=_kind_of_split(results),
        tested=bool(split.test_rows),
        test_size=settings.get("test_size") or 0.2,
        seed=results.provenance.seed,
        components=sum(map(any, preparation.components)) if preparation.components else None,
        degree=degree,
        repeats=_repeats(model),
        clip_terms=bool(preparation.term_bounds),
        all_terms=len(preparation.terms) == math.comb(factors + degree, factors) - 1,
        clip=preparation.bounds is not None,
        rescale=preparation.rescale and (model.degree > 1 or bool(preparation.components)),
        family=_family(model),
        alpha=model.alpha,
        l1_ratio=model.l1_ratio,
        alpha_per_row=model.l1_ratio == 0,
        tall=split.train_rows > len(preparation.terms),
        kept=kept if model.alpha else [],
        log_target=model.smearing is not None,
        log_bounds=model.log_bounds,
        reported=results.chosen.test.mse if results.chosen.test else results.chosen.refit_mse,
    )


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(BUILT_IN),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"repr": repr, "wrapped": _wrapped}
    return environment


def _position(rule: ColumnRule) -> int:
    return rule.position


def _kind_of_split(results: Results) -> str:
    """ "stored" wherever a line or two of code would not pick the same rows."""
    split, settings = results.split, results.provenance.settings
    subtotals = any(each.reason == SUBTOTAL for each in results.data.rows_left_out)
    if subtotals or settings.get("group") or settings.get("time"):
        return "stored"
    if not split.test_rows:
        return "none"
    ordinary = split.test_design == "random" and split.cv_design != "holdout"
    return "random" if ordinary and not split.copies_together else "stored"


def _family(model: SavedModel) -> str:
    if model.family == "mean":
        return "mean"
    return "ols" if not model.alpha else "ridge" if model.l1_ratio == 0 else model.family


def _repeats(model: SavedModel) -> list[tuple[int, ...]]:
    """The terms that the model lacks, but for those that an indicator's nature rules out."""
    inputs, terms = model.preparation.inputs, model.preparation.terms
    if not model.preparation.term_bounds:
        return []
    columns = [each.column for each in inputs]
    follow = [
        at
        if inputs[at].level is None or model.preparation.components
        else bisect(columns, columns[at])
        for at in range(sum(len(term) == 1 for term in terms))
    ]
    return sorted(set(list_terms(tuple(follow), len(terms[-1]))) - set(terms))


def _level(level: str, as_typed: bool) -> str:
    return level if as_typed else spelling.fold(level).removesuffix(" 00:00:00")


def _marks(rules: Iterable[ColumnRule]) -> list[str]:
    used = {".," if rule.both_marks else rule.decimal for rule in rules if _is_written(rule)}
    return [mark for mark in ".," if any(mark in each for each in used)]


def _is_written(rule: ColumnRule) -> bool:
    return rule.kind == "numeric" and (rule.formatted or rule.decimal == ",")


def _wrapped(items: Sequence[object], indent: int = 0) -> str:
    """A list literal, on several lines if it is long."""
    if len(text := repr(list(items))) < 70:
        return text
    lines = [""]
    for item in items:
        if lines[-1] and len(lines[-1]) + len(repr(item)) > 88 - indent:
            lines.append("")
        lines[-1] += f"{item!r}, "
    margin = " " * indent
    return "[\n" + "".join(f"{margin}    {line.rstrip()}\n" for line in lines) + f"{margin}]"


def _reader(files: Sequence[FileLayout], rules: list[ColumnRule], special: set[str]) -> Reader:
    width = max(rule.position for rule in rules) + 1
    columns = []
    for step, alike in groupby(
        rules, lambda r: r.name if r.name in special or r.kind == "category" else _step(r, "at")
    ):
        run = list(alike)
        if len(rules) > _MOST_NAMED and len(run) > 3:
            first, last = run[0].position, run[-1].position
            places = [rule.position for rule in run]
            whole = len(run) == last - first + 1
            listed = f"range({first}, {last + 1})" if whole else _wrapped(places, 8)
            columns.append(f"**{{at: {step} for at in {listed}}},")
        else:
            columns += [f"{rule.name!r}: {_step(rule, str(rule.position))}," for rule in run]
    return Reader(_opens(files, width), columns)


def _step(rule: ColumnRule, place: str) -> str:
    cells = f"cells[{place}]"
    if rule.kind == "category":
        return f"label({cells})"
    if rule.kind == "date":
        return f"date({cells}, {list(rule.date_formats)!r})"
    if rule.clock:
        step = f"clock({cells}, {rule.clock!r})"
    elif _is_written(rule):
        marks = rule.decimal + ".,".replace(rule.decimal, "") * rule.both_marks
        unit = f", unit={rule.unit!r}" if rule.unit else ""
        step = f"written({cells}, decimal={marks!r}{unit})"
    else:
        step = f"number({cells})"
    return step + (f".replace({list(rule.codes)!r}, np.nan)" if rule.codes else "")


def _opens(files: Sequence[FileLayout], width: int) -> list[str]:
    if not files[0].part:
        return [f"cells = {_read_call(files[0], 'path', width)}"]
    lines = ["parts = []"]
    for layout, alike in groupby(files, lambda each: structs.replace(each, part="")):
        lines.append(f"for name in {_wrapped([each.part for each in alike], 4)}:")
        lines.append(
            f"    part = {_read_call(layout, 'Path(path, name)', None)}".replace("\n", "\n    ")
        )
        if layout.order:
            lines.append(f"    part = part.iloc[:, {_wrapped(layout.order, 8)}]")
        lines.append("    part.columns = range(part.shape[1])")
        lines += [f"    part[part.shape[1]] = {value!r}" for value in layout.partition]
        lines.append("    parts.append(part)")
    return [*lines, "cells = pd.concat(parts, ignore_index=True)"]


def _read_call(layout: FileLayout, path: str, width: int | None) -> str:
    if layout.member:
        path = f"zipfile.ZipFile({path}).open({layout.member!r})"
    elif layout.compression:
        path = f"{_UNPACKERS[layout.compression]}.open({path})"
    rows = f"header=None, skiprows={layout.skip}" + (
        f", nrows={layout.rows}" if layout.rows else ""
    )
    as_typed = "dtype=str, keep_default_na=False"
    if layout.format == "sheet":
        options = [f"{path}, sheet_name={layout.sheet!r}, engine='calamine'", rows, as_typed]
        return _call("pd.read_excel", options)
    if layout.format == "text":
        sep = f"sep={layout.sep!r}, skipinitialspace=True"
        if layout.sep == ALIGNED:
            sep = r"sep=r'\s{2,}|\t', engine='python'"
        if layout.padded_to:
            rows += f", names=range({layout.padded_to}), index_col=False"
        elif width:
            rows += f", usecols=range({width})"
        compression = "" if layout.compression else ", compression=None"
        options = [f"{path}, encoding={layout.encoding!r}, {sep}", rows, as_typed + compression]
        return _call("pd.read_csv", options)
    content = f"{path}.read()" if layout.compression else f"Path({path}).read_bytes()"
    return {
        "frame": f"pd.read_csv({path}, {as_typed}).iloc[:, -{layout.columns} :]",
        "parquet": f"ParquetFile({path}).read().to_pandas(ignore_metadata=True)",
        "jsonl": f"pd.DataFrame(map(json.loads, filter(bytes.strip, {content}.splitlines())))",
        "json": f"pd.DataFrame(json.loads({content}))",
        "stata": f"pd.read_stata({path})",
        "spss": f"pd.read_spss({path})",
    }[layout.format]


def _call(function: str, lines: list[str]) -> str:
    return f"{function}(\n" + "".join(f"        {line},\n" for line in lines) + "    )"
