"""Writing to the terminal. Users' text passes through `printable`, so it never acts on it."""

import shutil
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import click

from reportgen.progress import Progress
from reportgen.text import printable

_QUIET_SECONDS = 1.5
_LOG_SECONDS = 30.0


def say(*lines: str, err: bool = False) -> None:
    for line in lines:
        click.echo(printable(line, spell=True), err=err)


def warn(*lines: str) -> None:
    say(*lines, err=True)


def can_ask() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())


class _Status:
    """The latest stage, and when it began."""

    def __init__(self) -> None:
        self.started = time.monotonic()
        self._latest = "Starting", self.started, 0.0

    def __call__(self, stage: str, share: float = 0.0) -> None:
        earlier, since, _ = self._latest
        self._latest = stage, since if stage == earlier else time.monotonic(), share

    def __str__(self) -> str:
        (stage, since, share), now = self._latest, time.monotonic()
        left = (now - since) * (1 - share) / share if share else 0
        rest = f", about {left:.0f} s more for this step" if left >= 2 else ""
        return f"{printable(stage)} ({now - self.started:.0f} s{rest})"


@contextmanager
def status_line(wanted: bool) -> Iterator[Progress]:
    """Once the work has gone on for a while: one line at a terminal, and now and then in a log."""
    status, done = _Status(), threading.Event()

    def overwrite() -> None:
        width = 0
        while not done.wait(0.2 if width else _QUIET_SECONDS):
            line = str(status)[: shutil.get_terminal_size().columns - 1]
            click.echo(f"\r{line:{width}}", err=True, nl=False)
            width = max(width, len(line))
        if width:
            click.echo(f"\r{'':{width}}\r", err=True, nl=False)

    def log() -> None:
        while not done.wait(_LOG_SECONDS):
            warn(str(status))

    with ThreadPoolExecutor(1) as ticker:
        if wanted:
            ticker.submit(overwrite if sys.stderr.isatty() else log)
        try:
            yield status
        finally:
            done.set()
