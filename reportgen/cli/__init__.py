"""The command line. Commands import their work when they run, so that --help is instant."""

import gc
import io
import os
import sys
import warnings
from typing import Any

import click

from reportgen.cli import batch, predict, run
from reportgen.cli.terminal import warn
from reportgen.errors import ReportgenError
from reportgen.version import __version__

_INTERRUPTED = 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ReportgenError as error:
            warn(*f"Error: {error.in_full()}".split("\n"))
            ctx.exit(error.exit_status)
        except MemoryError:
            warn("Error: there is not enough memory. Use fewer columns, or --degrees 1.")
            ctx.exit(1)
        except KeyboardInterrupt:
            warn("Interrupted.")
            ctx.exit(_INTERRUPTED)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="reportgen")
def cli() -> None:
    """Run a ridge, lasso and elastic-net study, and write it up as HTML and PDF.

    Start with: reportgen run data.csv
    """


for _command in (run.run, run.inspect, predict.predict, run.render, batch.batch, batch.compare):
    cli.add_command(_command)


def main() -> None:
    # Folds run on our own threads, so BLAS need not start a pool of its own.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # pyarrow, which pandas loads, would reserve a gigabyte of addresses, too much for `ulimit -v`.
    os.environ.setdefault("MIMALLOC_ARENA_RESERVE", "64M")
    # For the processes that loky starts: no module of the current folder, and no idle warnings.
    os.environ.setdefault("PYTHONSAFEPATH", "1")
    os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")
    warnings.filterwarnings("ignore", module="loky")
    # Imports make millions of lasting objects, which frequent collections would only re-examine.
    gc.set_threshold(1_000_000, 30, 30)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        # Click would take the * of a column's name for a pattern. `batch` expands its own.
        cli(prog_name="reportgen", windows_expand_args=False)
    finally:
        gc.freeze()  # spares the last collection, at exit
