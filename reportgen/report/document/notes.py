"""The user's own notes: Markdown, which is never a template and whose HTML stays text."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from markupsafe import Markup, escape
lazy from markdown_it import MarkdownIt
lazy from markdown_it.token import Token

from reportgen.errors import InputError
from reportgen.text import printable

OWN_SECTION = "notes"

Section = tuple[str, str]  # its id and its heading


def read_notes(path: Path) -> str:
    if not path.is_file():
        raise InputError(
            f"There is no file {path} of notes. Give its path with --notes, or to "
            "`reportgen render` give --no-notes."
        )
    try:
        content = path.read_bytes()
        text = content.decode(
            "utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
        )
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text. Save the notes as plain text, in UTF-8.")
    return "\n".join(printable(line.expandtabs(4)) for line in text.splitlines())


def _markdown() -> MarkdownIt:
    """The class is made here, so that a report without notes does not load the library."""

    class Markdown(MarkdownIt):
        def validateLink(self, url: str) -> bool:
            """A link to a file would lead nowhere for the reader, so it stays as it was typed."""
            return url.lower().startswith(("https://", "http://", "mailto:", "#"))

    markdown = Markdown("commonmark", {"html": False}).enable(["table", "strikethrough"])
    markdown.add_render_rule("image", _image_as_typed)
    return markdown


def _image_as_typed(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    return str(escape(f"![{tokens[index].content}]({tokens[index].attrs['src']})"))


class Notes:
    """Text under a heading that names a section goes at its end. The rest is a section itself."""

    def __init__(self, text: str) -> None:
        self._markdown = _markdown() if text else None
        self._tokens = self._markdown.parse(text) if self._markdown else []
        self._parts: defaultdict[str, list[Token]] = defaultdict(list)
        self.unplaced = bool(self._tokens)

    def among(self, sections: Sequence[Section], before: Sequence[str] = ()) -> list[Section]:
        """These sections, with the notes' own before the first of those named."""
        self.unplaced = False
        listed = [("summary", "Summary"), *sections]
        has_place = OWN_SECTION in dict(sections)  # in the user's own outline
        ids = {_key(name): section[0] for section in listed for name in section}
        for id, block in _blocks(self._tokens, ids):
            self._parts[id] += block
        rest = self._parts[OWN_SECTION]
        heading, levels = "Notes", [token.tag for token in rest if _is_heading(token)]
        if (
            rest
            and not has_place
            and _is_heading(rest[0])
            and all(level > levels[0] for level in levels[1:])
        ):
            heading = _words(rest[1]) or heading
            del rest[:3]
        if has_place or not rest:
            return list(sections)
        place = next((i for i, (id, _) in enumerate(sections) if id in before), len(sections))
        return [*sections[:place], (OWN_SECTION, heading), *sections[place:]]

    def __call__(self, id: str) -> Markup:
        """The notes on one section, with their headings below the section's own."""
        if not (self._markdown and (tokens := self._parts[id])):
            return Markup()
        headings = [token for token in tokens if token.type.startswith("heading_")]
        levels = sorted({token.tag for token in headings})
        for token in headings:
            token.tag = f"h{min(6, 3 + levels.index(token.tag))}"
        html = self._markdown.renderer.render(tokens, self._markdown.options, {})
        return Markup(f'<div class="own">{html}</div>')


def _blocks(tokens: list[Token], ids: dict[str, str]) -> Iterator[tuple[str, list[Token]]]:
    """The text from each heading to the next, with the id of the section that it goes in."""
    starts = sorted({0, *(index for index, token in enumerate(tokens) if _is_heading(token))})
    above: list[tuple[str, str]] = []  # the level and section of each heading over this text
    for start, end in zip(starts, [*starts[1:], len(tokens)], strict=True):
        block = tokens[start:end]
        if block and _is_heading(block[0]):
            above = [each for each in above if each[0] < block[0].tag]
            if id := ids.get(_key(_words(block[1]))):
                above.append((block[0].tag, id))
                block = block[3:]
        yield above[-1][1] if above else OWN_SECTION, block


def _is_heading(token: Token) -> bool:
    return token.type == "heading_open" and token.level == 0


def _words(inline: Token) -> str:
    return "".join(child.content for child in inline.children or ())


def _key(heading: str) -> str:
    """A heading without its number, its article, its case and its punctuation."""
    return re.sub(r"^[\d\W]*(the\s)?|[\W_]", "", heading.casefold())
