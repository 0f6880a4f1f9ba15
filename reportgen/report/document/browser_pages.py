"""The report's pages from a browser, for systems on which WeasyPrint cannot load.

A browser cannot refer to a page. So it prints twice: the first PDF shows where each section fell,
and the second has that in its contents and running heads.
"""

import base64
import hashlib
import io
import re
from html import unescape
from pathlib import Path

import pikepdf

from reportgen.report.document.browsers import Browser, print_page
from reportgen.report.document.typography import css_string
from reportgen.report.document.weasyprint_pages import font_faces

# The page runs no script of its own, and loads nothing but what it holds.
_POLICY = "default-src 'none'; style-src 'unsafe-inline' data:; img-src data:; font-src data:"
# Given a chain of breaks to avoid, a browser may give up and part a figure from its caption.
# It does keep one box whole, so each figure or short table gets one, with its lead and its note.
_KEEP_TOGETHER = """
for (const last of document.querySelectorAll("section > :is(figure, .short)")) {
  const parts = [last], before = () => parts[0].previousElementSibling;
  if (before()?.matches("p:not(.note)")) parts.unshift(before());
  while (before()?.matches(".part, h2, h3, .formula:not(.equation)")) parts.unshift(before());
  if (last.nextElementSibling?.matches(".note")) parts.push(last.nextElementSibling);
  const box = Object.assign(document.createElement("div"), {style: "break-inside: avoid"});
  parts[0].before(box);
  box.append(...parts);
}"""
# Ligatures would come out of the PDF as letters that a search does not find.
_STYLE = """html { print-color-adjust: exact; font-variant-ligatures: none }
@page { font-variant-ligatures: none }"""
_HEADING = re.compile(r'<section id="([^"]+)".*?<h2[^>]*>(.*?)</h2>', re.DOTALL)
_META = re.compile(r'<meta name="(generator|author|dcterms\.created)" content="([^"]*)">')


def browser_pages(browser: Browser, html: str) -> bytes:
    def inline(font: Path) -> str:
        return f"data:font/ttf;base64,{base64.b64encode(font.read_bytes()).decode()}"

    # No policy stops a template's <meta http-equiv="refresh">, so that word is made mere text.
    inert = re.sub(r"(?i)(?<=http)-(?=equiv)", "&#45;", html)
    ours = base64.b64encode(hashlib.sha256(_KEEP_TOGETHER.encode()).digest()).decode()
    policy = f"{_POLICY}; script-src 'sha256-{ours}'"
    page = (
        f'<!DOCTYPE html><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
        f"{inert}<style>{font_faces(inline)}{_STYLE}</style><script>{_KEEP_TOGETHER}</script>"
    )
    with pikepdf.open(io.BytesIO(print_page(browser, page))) as draft:
        styles = _page_references(draft, html) + _colophon(browser, len(draft.pages))
    with pikepdf.open(io.BytesIO(print_page(browser, f"{page}<style>{styles}</style>"))) as pdf:
        _describe(pdf, browser, html)
        with pdf.open_outline() as outline:
            _mend(outline.root)
        pdf.save(finished := io.BytesIO())
    return finished.getvalue()


def _page_references(draft: pikepdf.Pdf, html: str) -> str:
    targets = draft.Root.get("/Dests", pikepdf.Dictionary())
    starts = {
        name[1:]: draft.pages.index(pikepdf.Page(place[0])) + 1 for name, place in targets.items()
    }
    headings = [
        (starts[id], unescape(re.sub("<[^>]*>", "", heading)))
        for id, heading in _HEADING.findall(html)
        if id in starts
    ]
    heads = []
    for page in range(1, len(draft.pages) + 1):
        here = [heading for start, heading in headings if start == page]
        earlier = ["", *(heading for start, heading in headings if start < page)]
        heads.append(here[0] if here else earlier[-1])
    return _by_page("top-right", ["", *heads[1:]]) + "".join(
        f'.contents a[href={css_string("#" + id)}]::after {{ content: "{page}" }}'
        for id, page in starts.items()
    )


def _colophon(browser: Browser, pages: int) -> str:
    return _by_page("bottom-right", [""] * (pages - 1) + [f"Printed by {browser.name}"])


def _by_page(box: str, texts: list[str]) -> str:
    """Each page's own text in a margin: its number, in a style whose numerals are those texts."""
    numerals = " ".join(css_string(text or " ") for text in texts)
    return (
        f"@counter-style {box} {{ system: cyclic; symbols: {numerals} }}"
        f"@page {{ @{box} {{ content: counter(page, {box}) }} }}"
    )


def _mend(bookmarks: list[pikepdf.OutlineItem]) -> None:
    """A browser says a heading twice in its bookmark, if it had to move it to the next page."""
    for bookmark in bookmarks:
        bookmark.title = re.sub(r"^(.{4,}?)\s*\1$", r"\1", bookmark.title)
        _mend(bookmark.children)


def _describe(pdf: pikepdf.Pdf, browser: Browser, html: str) -> None:
    """The properties that WeasyPrint takes from the page's head, in place of the browser's."""
    meta = {name: unescape(content) for name, content in _META.findall(html)}
    day = meta.get("dcterms.created", "").replace("-", "")
    properties = {
        "/Creator": meta.get("generator"),
        "/Author": meta.get("author"),
        "/Producer": f"{browser.name}, {pdf.docinfo.get('/Producer')}",
        "/CreationDate": day and f"D:{day}",
        "/Title": pdf.docinfo.get("/Title"),
    }
    given = {key: value for key, value in properties.items() if value}
    pdf.docinfo = pdf.make_indirect(pikepdf.Dictionary(given))
