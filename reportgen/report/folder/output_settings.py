"""The output settings that a report was last drawn with, kept for the next time it is drawn."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec

from reportgen.errors import InputError
from reportgen.report.folder.destination import OUTPUT_SETTINGS
from reportgen.settings import OPTIONS, Settings, parse_values

_OF_ONE_CALL = ("out", "format", "open", "strict", "quiet")
_KEPT = [n for n, option in OPTIONS.items() if option.group == "Output" and n not in _OF_ONE_CALL]


def encode_output_settings(settings: Settings, out: Path) -> bytes:
    def relative(path: Path) -> str:
        with suppress(ValueError):  # on another drive
            path = Path(os.path.relpath(path.resolve(), out.resolve()))
        return path.as_posix()

    return msgspec.json.encode({name: getattr(settings, name) for name in _KEPT}, enc_hook=relative)


def with_output_settings(settings: Settings, folder: Path) -> Settings:
    """These settings, with those that the folder keeps."""
    file = folder / OUTPUT_SETTINGS
    if not file.exists():
        return settings
    try:
        stored = msgspec.json.decode(file.read_bytes(), type=dict)
        values = parse_values({name: stored.get(name) for name in _KEPT})
    except (OSError, ValueError) as error:
        raise InputError(f"{file} is damaged ({error}). Delete it, and try again.") from None
    values |= {n: (folder / v).resolve() for n, v in values.items() if isinstance(v, Path)}
    return replace(settings, **values)
