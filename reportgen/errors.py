"""The errors that users see. Each message names the cause and the next step."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Self


class ReportgenError(Exception):
    """Anything that the command line prints without a traceback."""

    exit_status = 1

    def noting(self, note: str) -> Self:
        """Add what only the terminal may show, such as a cell. A batch stores the message."""
        if note:
            self.add_note(note)
        return self

    def in_full(self) -> str:
        return " ".join([str(self), *getattr(self, "__notes__", ())])


class InputError(ReportgenError, ValueError):
    """The call or the input was refused, and nothing was written."""

    exit_status = 2


class OutputError(ReportgenError):
    """Something that was asked for could not be made."""


def suggest(wrong: str, known: Iterable[str]) -> str:
    """A sentence, led by a space, that offers near matches; empty when there are none."""
    by_folded = {name.casefold(): name for name in known}
    near = get_close_matches(wrong.casefold(), by_folded, n=3)
    return f" Did you mean {' or '.join(repr(by_folded[name]) for name in near)}?" if near else ""
