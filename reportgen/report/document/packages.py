"""The commands that install what a PDF needs from the system."""

import platform
import sys
import unicodedata
from contextlib import suppress

_PANGO = {
    "debian": "sudo apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0",
    "fedora": "sudo dnf install pango",
    "arch": "sudo pacman -S pango",
    "alpine": "apk add pango harfbuzz-subset",
    "suse": "sudo zypper install libpango-1_0-0 libharfbuzz-subset0",
    "darwin": "brew install pango && export DYLD_FALLBACK_LIBRARY_PATH=$(brew --prefix)/lib",
    "win32": "pacman -S mingw-w64-ucrt-x86_64-pango (in a shell of MSYS2, from msys2.org), "
    r"and set WEASYPRINT_DLL_DIRECTORIES to C:\msys64\ucrt64\bin",
}
# The command, and the packages for East Asian scripts, for emoji and for other scripts.
_FONTS = {
    "debian": ("sudo apt install", "fonts-noto-cjk", "fonts-symbola", "fonts-noto-core"),
    "fedora": ("sudo dnf install", "google-noto-sans-cjk-fonts", "google-noto-emoji-fonts",
               "google-noto-fonts-all"),
    "arch": ("sudo pacman -S", "noto-fonts-cjk", "noto-fonts-emoji", "noto-fonts"),
    "alpine": ("apk add", "font-noto-cjk", "font-noto-emoji", "font-noto-all"),
    "suse": ("sudo zypper install", "noto-sans-cjk-fonts", "noto-emoji-fonts", "noto-fonts"),
}  # fmt: skip


def pango_line() -> str:
    known = (_PANGO[system] for system in _systems() if system in _PANGO)
    return next(known, "your package manager's command for the package pango")


def font_line(letters: str) -> str:
    """What installs fonts with these letters."""
    for system in filter(_FONTS.__contains__, _systems()):
        command, *packages = _FONTS[system]
        return " ".join([command, *sorted({packages[_script(letter)] for letter in letters})])
    return "a Noto font for that script, from https://fonts.google.com/noto"


def _script(letter: str) -> int:
    if unicodedata.category(letter) == "So":
        return 1
    return 0 if unicodedata.east_asian_width(letter) in "WFH" else 2


def _systems() -> list[str]:
    systems: list[str] = [sys.platform]
    with suppress(OSError):
        release = platform.freedesktop_os_release()
        systems += [release.get("ID", ""), *release.get("ID_LIKE", "").split()]
    return systems
