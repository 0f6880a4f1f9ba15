"""From a TOML plan or a list of files to the studies of a batch, all checked before any runs."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from reportgen.batch import inputs, naming
from reportgen.errors import InputError, suggest
from reportgen.report.document.templating import check_templates
from reportgen.report.folder.files import stem_of
from reportgen.settings import OPTIONS, Settings, parse_table, read_toml

HISTORY = 20

_PLAN_KEYS = ("out", "jobs", "timeout", "history", "defaults", "study")
_STUDY_KEYS = ("name", "data", "latest", "target", "targets")
_LIMITS = {"jobs": (1, 1024), "history": (0, 10_000), "timeout": (0.001, 1_000_000)}


@dataclass(frozen=True)
class Member:
    """One study of a batch. Its paths are absolute, so that any worker can follow them."""

    name: str
    data: Path  # a pattern, if that matched nothing
    settings: Settings
    other_targets: tuple[str, ...] = ()  # of the same entry; they are no features of this study


@dataclass(frozen=True)
class BatchPlan:
    out: Path
    members: tuple[Member, ...]
    defaults: Settings
    jobs: int | None = None
    timeout: float | None = None
    history: int = HISTORY


@dataclass(frozen=True)
class Job:
    """What a worker is sent for one study."""

    member: Member
    folder: Path
    key: str | None
    threads: int
    timeout: float | None


@dataclass(frozen=True)
class JobResult:
    cause: str | None = None  # of its failure
    report_written: bool = False  # even if it failed, for want of the PDF
    notices: tuple[str, ...] = ()


def read_plan(arguments: Sequence[str], given: Mapping[str, Any], **limits: Any) -> BatchPlan:
    """`given` (parsed settings) and `limits` come from the command line, and win over a plan's."""
    given = parse_table(given, Path.cwd()) | {"out": given.get("out")}
    limits = _limits(limits, "--")
    plans = [Path(each) for each in arguments if each.lower().endswith(".toml")]
    if not plans:
        return _plan({"study": [{"data": list(arguments)}]}, None, given, limits)
    if len(arguments) > 1:
        raise InputError(f"Give either one plan, such as {plans[0]}, or data files, not both.")
    table = read_toml(plans[0])
    with _within(str(plans[0])):
        return _plan(table, plans[0], given, limits)


@contextmanager
def _within(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}" if place else str(error)) from None


def _plan(
    table: dict[str, Any], file: Path | None, given: dict[str, Any], limits: dict[str, Any]
) -> BatchPlan:
    for key in (key for key in table if key not in _PLAN_KEYS):
        hint = " Put it under [defaults]." if key.replace("-", "_") in OPTIONS else ""
        hint = hint or suggest(key, _PLAN_KEYS) or f" The keys are {', '.join(_PLAN_KEYS)}."
        raise InputError(f"A plan has no key {key!r}.{hint}")
    entries, shared = table.get("study"), table.get("defaults", {})
    if not isinstance(entries, list) or {type(each) for each in entries} != {dict}:
        raise InputError('There is no study. Add a line [[study]], and under it data = "FILE".')
    if not isinstance(shared, dict):
        raise InputError("defaults must be a table. Start it with a line [defaults].")
    limits, folder = _limits(table, "") | limits, file.parent if file else Path()
    out = given.pop("out") or parse_table({"out": table.get("out", "reports")}, folder)["out"]
    folder = folder.absolute()
    with _within("[defaults]"):
        defaults = _over(given, _settings(shared, folder))
    found: list[tuple[Member, list[str]]] = []
    for number, entry in enumerate(entries, 1):
        label = f" ({entry['name']})" if "name" in entry else ""
        with _within(f"study {number}{label}" if file else ""):
            found += _members(entry, defaults, folder, out)
    names = naming.distinct_names([(each.name, choices) for each, choices in found])
    members = [replace(each, name=name) for (each, _), name in zip(found, names, strict=True)]
    plan = BatchPlan(out, tuple(members), Settings.parse(defaults), **limits)
    _check_places(plan)
    return plan


def _limits(table: Mapping[str, Any], prefix: str) -> dict[str, Any]:
    found = {name: table[name] for name in _LIMITS if table.get(name) is not None}
    for name, value in found.items():
        low, high = _LIMITS[name]
        if type(value) not in (int, type(low)) or not low <= value <= high:
            kind = "a number of seconds" if name == "timeout" else "a whole number"
            raise InputError(
                f"{prefix}{name} must be {kind} from {low} to {high:,}, not {value!r}."
            )
    return found


def _settings(table: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    for key in (key for key in table if key.replace("-", "_") not in OPTIONS):
        if key in _STUDY_KEYS or key in _LIMITS:
            home = "under [[study]]" if key in _STUDY_KEYS else "at the top of the plan"
            raise InputError(f"{key!r} belongs {home}. Move it there.")
        if hint := suggest(key, [*OPTIONS, *_STUDY_KEYS]):
            raise InputError(f"There is no setting {key!r}.{hint}")
    if "out" in table:
        raise InputError("'out' belongs at the top of the plan. A study's folder is its name.")
    return parse_table(table, folder)


def _over(own: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    """A default that conflicts with one's own settings gives way, as `folds` does to `cv loo`."""
    Settings.parse(own)
    Settings.parse(defaults)
    merged = dict(own)
    for name, value in defaults.items():
        with suppress(InputError):
            Settings.parse({name: value} | merged)
            merged.setdefault(name, value)
    return merged


def _texts(value: Any, key: str) -> list[str]:
    values = value if isinstance(value, list) else [value]
    if not values or not all(
        isinstance(each, str) and each and "\0" not in each for each in values
    ):
        raise InputError(f"{key} must be text in quotes or a list of such texts, not {value!r}.")
    return list(dict.fromkeys(values))


def _members(
    entry: dict[str, Any], defaults: dict[str, Any], folder: Path, out: Path
) -> Iterator[tuple[Member, list[str]]]:
    """Each study of an entry, under the entry's name if any, with the names that it could have."""
    own = {key: value for key, value in entry.items() if key not in _STUDY_KEYS}
    settings = Settings.parse(_over(_settings(own, folder), defaults))
    name = naming.check_name(entry["name"]) if "name" in entry else None
    if "target" in entry and "targets" in entry:
        raise InputError("Give either target or targets, not both.")
    named = entry.get("targets", entry.get("target"))
    targets = [] if named is None else _texts(str(named) if type(named) is int else named, "target")
    for path, stems in _files(entry, name, folder, out):
        for target in targets or (settings.target,):
            others = tuple(each for each in targets if each != target)
            member = Member(name or "", path, replace(settings, target=target), others)
            with_target = [f"{stem}-{target}" for stem in stems] if target else []
            yield member, with_target if others else [*stems, *with_target]


def _files(
    entry: dict[str, Any], name: str | None, folder: Path, out: Path
) -> Iterator[tuple[Path, list[str]]]:
    """Each file of an entry, with the names that its study could have."""
    if "data" not in entry:
        raise InputError('It names no data. Add data = "FILE", or a pattern such as "data/*.csv".')
    texts, latest = _texts(entry["data"], "data"), entry.get("latest", False)
    if not isinstance(latest, bool):
        raise InputError(f"latest must be true or false, not {latest!r}.")
    if "-" in texts:
        raise InputError("A batch cannot read standard input. Save the data as a file.")
    patterns = [text for text in texts if inputs.is_pattern(text, folder)]
    paths: dict[Path, None] = {}
    for text in texts:
        found = inputs.matches(text, folder, out) if text in patterns else []
        paths |= dict.fromkeys(map(_absolute, found or [folder / Path(text).expanduser()]))
    if latest:
        # The name must outlast each export, so it comes from what the pattern fixes.
        pattern = _absolute(folder / texts[0])
        stem = inputs.WILDCARD.sub("", stem_of(pattern)).strip("-_. ") or pattern.parent.name
        choices = [name] if name else naming.longer_names(pattern.with_name(stem + pattern.suffix))
        yield inputs.newest([*filter(os.path.exists, paths)] or [*paths]), choices
    elif name and len(texts) == 1 and not patterns:
        yield next(iter(paths)), [name]
    else:
        for path in paths:
            yield path, [f"{name}-{each}" if name else each for each in naming.longer_names(path)]


def _absolute(path: Path) -> Path:
    """A link keeps its own name: `current.csv` is one study, wherever it points."""
    return path.resolve() if path.name == ".." else Path(os.path.realpath(path.parent), path.name)


def _check_places(plan: BatchPlan) -> None:
    for templates in {member.settings.templates for member in plan.members}:
        if templates:
            check_templates(templates)
    for member in plan.members:
        if (plan.out / member.name).resolve() == member.data.resolve():
            raise InputError(
                f"The report on {member.data} would take that very place. "
                "Choose another output folder with -o."
            )
