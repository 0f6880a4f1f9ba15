"""The report's tables as LaTeX, rounded as the documents have them."""

import re
import unicodedata
from collections.abc import Sequence
from html import unescape

from markupsafe import escape

from reportgen.report.document.table_columns import TableColumn, rows_to_print
from reportgen.text import printable

_SYMBOLS = {
    **{letter: f"\\{letter}" for letter in "#$%&_{}"},
    **{letter: f"{{{letter}}}" for letter in "[*"},  # which the end of a row would take for its own
    "\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}",
    '"': r'\texttt{"}', "−": "$-$", "×": r"$\times$", "±": r"$\pm$", "·": r"$\cdot$",
    "≤": r"$\leq$", "≥": r"$\geq$", "≈": r"$\approx$", "∞": r"$\infty$", "′": "$'$",
    "²": r"\textsuperscript{2}", "³": r"\textsuperscript{3}", "–": "--", "—": "---",
    "…": r"\dots{}", "’": "'", "\u00a0": "~", "\u00ad": "", "\u2002": " ", "\u2009": r"\,",
    "\u202f": r"\,", "λ": r"$\lambda$", "Δ": r"$\Delta$", "ο": "o", "ς": r"$\varsigma$",
}  # fmt: skip
_TAGS = {"sup": "textsuperscript", "sub": "textsubscript", "i": "textit", "b": "textbf",
         "code": "texttt"}  # fmt: skip
_PAGE_ROWS = 40
_LONG_TEXT = 40  # letters, beyond which a column wraps


class LatexTables(dict[str, str]):
    """Takes down a document's tables, each with as many rows as fit on a page."""

    def add(
        self,
        name: str,
        columns: Sequence[TableColumn],
        caption: str,
        marked: int | None,
        summary: Sequence[int],
    ) -> None:
        total = columns[0].size
        rows = rows_to_print(total, _PAGE_ROWS, [marked, *summary])
        if len(rows) < total:
            caption += f" Shown: {len(rows)} of {total:,} rows."
        shown = [column.only(rows) for column in columns]
        bold = None if marked is None else rows[marked]
        self[name] = tabular(shown, caption, bold, [rows[row] for row in summary])


def tabular(
    columns: Sequence[TableColumn], caption: str, marked: int | None, summary: Sequence[int]
) -> str:
    """A booktabs `tabular`, for the user's own `table`. The marked row's first cell is bold."""
    rows = []
    for index, cells in enumerate(zip(*(column.cells for column in columns), strict=True)):
        texts = [_latex(cell.whole or cell.html) for cell in cells]
        if index == marked:
            texts[0] = rf"\textbf{{{texts[0]}}}"
        if index and (index in summary) != (index - 1 in summary):
            rows.append(r"\midrule")
        rows.append(" & ".join(texts) + r" \\")
    about = " ".join(printable(escape(caption).striptags()).split())
    lines = [
        f"% {about.replace('shaded', 'in bold')}",
        r"% From reportgen. Needs \usepackage{booktabs}.",
        rf"\begin{{tabular}}{{{''.join(map(_alignment, columns))}}}",
        r"\toprule",
        " & ".join(_latex(column.head) for column in columns) + r" \\",
        r"\midrule",
        *rows,
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "".join(f"{line}\n" for line in lines)


def _alignment(column: TableColumn) -> str:
    long = any(len(escape(cell.html).striptags()) > _LONG_TEXT for cell in column.cells)
    return "r" if column.numeric else r"p{0.35\linewidth}" if long else "l"


def _latex(content: str) -> str:
    """From plain text, or from markup of our own."""
    parts = []
    for closing, tag, text in re.findall(r"<(/?)(\w+)[^>]*>|([^<]+)", str(escape(content))):
        if tag in _TAGS:
            parts.append("}" if closing else f"\\{_TAGS[tag]}{{")
        letters = unicodedata.normalize("NFC", printable(unescape(text)))
        parts += map(_letter, re.sub(r"-(?=-)", "-\0", letters))
    return " ".join("".join(parts).split())


def _letter(letter: str) -> str:
    if letter == "\0":  # between two hyphens, which would make a dash
        return "{}"
    if letter not in _SYMBOLS and "α" <= letter <= "ω":
        return f"$\\{unicodedata.name(letter).split()[-1].lower()}$"
    return _SYMBOLS.get(letter, letter)
