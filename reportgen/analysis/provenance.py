"""What it takes to run a study again, with nothing that names the machine that ran it."""

import platform
import shlex
from functools import cache
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any

from reportgen.records.results import Provenance
from reportgen.settings import OPTIONS, Settings, flag
from reportgen.version import __version__

_NOT_ABOUT_THE_STUDY = {
    "out", "templates", "format", "open", "strict", "quiet",
    "subtitle", "notes", "explain", "figure_format",
}  # fmt: skip
_NUMERICAL = {"scikit-learn": "sklearn"} | {
    name: name for name in ("numpy", "scipy", "pandas", "numba")
}


def _portable(values: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value.name
        if isinstance(value, Path)
        else list(value)
        if isinstance(value, tuple)
        else value
        for name, value in values.items()
        if name not in _NOT_ABOUT_THE_STUDY
    }


def command(data_name: str, settings: Settings) -> str:
    changed = _portable(settings.changed())
    if data_name == "DataFrame":
        return (
            f"reportgen.study({', '.join(['data', *(f'{k}={v!r}' for k, v in changed.items())])})"
        )
    source = {"stdin": "-"}.get(data_name, "./" * data_name.startswith("-") + data_name)
    words = ["reportgen", "run", source]
    for name, value in changed.items():
        words.append(flag(f"no_{name}" if value is False else name))
        if OPTIONS[name].metavar:
            words.append(",".join(map(str, value)) if isinstance(value, list) else str(value))
    return shlex.join(words)


@cache
def _versions() -> dict[str, str]:
    # Package metadata is slow to parse, so it serves only for what the analysis has not loaded.
    loaded = {name: import_module(module).__version__ for name, module in _NUMERICAL.items()}
    others = {name: version(name) for name in ("matplotlib", "weasyprint")}
    return {"reportgen": __version__, "python": platform.python_version()} | loaded | others


def provenance(data_name: str, settings: Settings) -> Provenance:
    return Provenance(
        command=command(data_name, settings),
        seed=settings.seed,
        settings=_portable(vars(settings)),
        versions=dict(_versions()),
    )
