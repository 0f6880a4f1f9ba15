"""The settings as Click options, grouped in --help. Values are checked by `Settings` alone."""

from collections.abc import Callable
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

import click
from click.shell_completion import CompletionItem

from reportgen.settings import OPTIONS, Settings, flag

Decorated = TypeVar("Decorated", bound=Callable[..., Any])

PATH = click.Path(readable=False, path_type=Path)
SOURCE = click.Path(readable=False)  # as typed, since it may be "-" or a pattern


class GroupedOption(click.Option):
    def __init__(self, *names: Any, group: str, **details: Any) -> None:
        super().__init__(*names, **details)
        self.group = group

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        metavar = self.metavar or ""
        if "|" in metavar:
            return [
                CompletionItem(word) for word in metavar.split("|") if word.startswith(incomplete)
            ]
        kind = {"FILE": "file", "FILE.toml": "file", "DIR": "dir"}.get(metavar)
        return [CompletionItem(incomplete, type=kind)] if kind else []


class GroupedCommand(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [each for each in self.get_params(ctx) if isinstance(each, click.Option)]
        for title, own in groupby(options, lambda each: getattr(each, "group", "Options")):
            with formatter.section(title):
                formatter.write_dl(
                    [record for each in own if (record := each.get_help_record(ctx))]
                )


def setting_options(
    *wanted: str, without: tuple[str, ...] = ()
) -> Callable[[Decorated], Decorated]:
    """Options for the settings of these groups or names. One that is not given arrives as None."""

    def decorate(command: Decorated) -> Decorated:
        for name, option in reversed(OPTIONS.items()):
            if (name in wanted or option.group in wanted) and name not in without:
                default = getattr(Settings, name)
                shown = ",".join(map(str, default)) if isinstance(default, tuple) else default
                several = option.metavar in ("COLUMNS", "VALUES")
                either_way = not option.metavar and default is None
                command = click.option(
                    *filter(
                        None,
                        [option.short, flag(name) + f"/{flag(f'no_{name}')}" * either_way, name],
                    ),
                    cls=GroupedOption,
                    group=option.group,
                    metavar=option.metavar or None,
                    is_flag=not option.metavar,
                    default=None,
                    multiple=several,
                    callback=_joined if several else None,
                    help=f"{option.help[:-1]} ({shown})." if shown else option.help,
                )(command)
        return command

    return decorate


def _joined(
    _context: click.Context, _option: click.Parameter, values: tuple[str, ...]
) -> str | None:
    """--drop a --drop b means --drop a,b."""
    return ",".join(values) if values else None


config_option = click.option(
    "--config",
    cls=GroupedOption,
    group="Output",
    metavar="FILE.toml",
    help="Read settings from this file; the command line wins.",
)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Send the work to the Dask cluster at this address."
)
