"""What it takes to run a study again, with nothing that names the machine that ran it."""

import json
import platform
import shlex
from functools import cache
from importlib.metadata import version
from typing import Any

from reportgen.records.results import Provenance
from reportgen.settings import OPTIONS, Settings, flag
from reportgen.version import __version__

_NOT_ABOUT_THE_STUDY = {
    "out", "templates", "format", "open", "strict", "quiet",
    "subtitle", "notes", "explain", "figure_format",
}  # fmt: skip
_LIBRARIES = "scikit-learn", "numpy", "scipy", "pandas", "numba", "matplotlib", "weasyprint"


def _portable(values: dict[str, Any]) -> dict[str, Any]:
    """As JSON holds them, with only the name of a path."""
    own = {name: value for name, value in values.items() if name not in _NOT_ABOUT_THE_STUDY}
    return json.loads(json.dumps(own, default=lambda path: path.name))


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
    return {name: version(name) for name in _LIBRARIES}


def provenance(data_name: str, settings: Settings) -> Provenance:
    ours = {"reportgen": __version__, "python": platform.python_version()}
    return Provenance(
        command=command(data_name, settings),
        seed=settings.seed,
        settings=_portable(vars(settings)),
        versions=ours | _versions(),
    )
