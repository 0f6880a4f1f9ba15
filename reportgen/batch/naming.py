"""Folder names for studies: safe on every file system, and never shared."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from reportgen.errors import InputError
from reportgen.report.folder.files import stem_of

INDEX, SUMMARY = "index.html", "summary.json"

_UNSAFE = re.compile('[<>:"/\\\\|?*\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]+')
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)  # on Windows
_MOST_BYTES = 150


def casefolded(name: str) -> str:
    """Equal for names that some file system takes as the same."""
    return unicodedata.normalize("NFKC", name).casefold()


def safe_name(text: str) -> str:
    name = _UNSAFE.sub("-", text).encode()[:_MOST_BYTES].decode(errors="ignore").strip(". ")
    taken = _DEVICE.match(name) or casefolded(name) in (INDEX, SUMMARY)
    return f"study-{name}" if taken else name or "study"


def check_name(name: object) -> str:
    if not isinstance(name, str):
        raise InputError(f"name must be text, not {name!r}. Put it in quotes.")
    if name != safe_name(name):
        raise InputError(
            f"The name {name!r} cannot be a folder inside the output folder. "
            f"Use a plain name, such as {safe_name(name).strip('-. ') or 'study'!r}."
        )
    return name


def longer_names(path: Path) -> list[str]:
    """The stem, and then ever more of what may tell the file from another with that stem."""
    stem, folders = stem_of(path), path.parts[1:-1]
    kind = path.name.removeprefix(stem).replace(".", "-")
    within = ["-".join([*folders[-depth:], stem]) for depth in range(1, len(folders) + 1)]
    return [stem, stem + kind, *within, *(name + kind for name in within)]


def distinct_names(studies: Sequence[tuple[str, list[str]]]) -> list[str]:
    """A name for each study, from the user's name for it and its choices. The user's is kept."""
    options = [[safe_name(name) for name in choices] for _, choices in studies]
    names = [each[0] for each in options]
    uses = Counter(map(casefolded, names))
    rivals: dict[str, list[int]] = {}
    taken: set[str] = set()
    for at, (name, (given, choices)) in enumerate(zip(names, studies, strict=True)):
        if uses[casefolded(name)] > 1 and choices[0] != given:
            rivals.setdefault(casefolded(name), []).append(at)
        elif casefolded(name) in taken:
            raise InputError(f"Two studies are named {name!r}, whatever the case. Rename one.")
        else:
            taken.add(casefolded(name))
    for group in rivals.values():
        for at, name in zip(group, _told_apart([options[at] for at in group], taken), strict=True):
            unique, number = name, 1
            while casefolded(unique) in taken:
                unique = f"{name}-{(number := number + 1)}"
            names[at] = unique
            taken.add(casefolded(unique))
    return names


def _told_apart(options: list[list[str]], taken: set[str]) -> list[str]:
    """The shortest choices that tell the most of these studies apart."""
    steps = [
        [each[min(step, len(each) - 1)] for each in options]
        for step in range(max(map(len, options)))
    ]
    return max(steps, key=lambda names: len(set(map(casefolded, names)) - taken))
