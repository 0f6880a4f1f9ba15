"""Writing to the terminal. Users' text passes through `printable`, so it never acts on it."""

import shutil
import sys
import threading
import time
from typing import Self

import click

from reportgen.text import printable

_QUIET_SECONDS = 1.5


def say(*lines: str, err: bool = False) -> None:
    for line in lines:
        click.echo(printable(line, spell=True), err=err)


def warn(*lines: str) -> None:
    say(*lines, err=True)


def can_ask() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())


class StatusLine:
    """Shows what is going on, at a terminal, once the work has gone on for a while."""

    def __init__(self, wanted: bool = True) -> None:
        self._text, self._width = "Starting", 0
        self._done = threading.Event()
        self._ticker = (
            threading.Thread(target=self._tick) if wanted and sys.stderr.isatty() else None
        )

    def __call__(self, text: str) -> None:
        self._text = text

    def __enter__(self) -> Self:
        if self._ticker:
            self._ticker.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        if self._ticker:
            self._ticker.join()
        if self._width:
            click.echo(f"\r{'':{self._width}}\r", err=True, nl=False)

    def _tick(self) -> None:
        started, wait = time.monotonic(), _QUIET_SECONDS
        while not self._done.wait(wait):
            line = f"{printable(self._text)} ({time.monotonic() - started:.0f} s)"
            line = line[: shutil.get_terminal_size().columns - 1]
            click.echo(f"\r{line:{self._width}}", err=True, nl=False)
            self._width, wait = max(self._width, len(line)), 0.2
