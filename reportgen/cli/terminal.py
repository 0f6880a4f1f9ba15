"""Writing to the terminal. Users' text passes through `printable`, so it never acts on it."""

import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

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


@contextmanager
def status_line(wanted: bool) -> Iterator[Callable[[str], None]]:
    """Shows the latest stage, at a terminal, once the work has gone on for a while."""
    stages, done = ["Starting"], threading.Event()

    def tick() -> None:
        started, width = time.monotonic(), 0
        while not done.wait(0.2 if width else _QUIET_SECONDS):
            line = f"{printable(stages[-1])} ({time.monotonic() - started:.0f} s)"
            line = line[: shutil.get_terminal_size().columns - 1]
            click.echo(f"\r{line:{width}}", err=True, nl=False)
            width = max(width, len(line))
        if width:
            click.echo(f"\r{'':{width}}\r", err=True, nl=False)

    with ThreadPoolExecutor(1) as ticker:
        if wanted and sys.stderr.isatty():
            ticker.submit(tick)
        try:
            yield stages.append
        finally:
            done.set()
