"""The report's pages from WeasyPrint."""

import io
import re
import threading
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from reportgen.errors import OutputError

_FACES = {"STIXGeneral.ttf": "", "STIXGeneralBol.ttf": "font-weight: bold",
          "STIXGeneralItalic.ttf": "font-style: italic",
          "STIXGeneralBolIta.ttf": "font-weight: bold; font-style: italic"}  # fmt: skip
# Such a space after a full last line makes WeasyPrint leave one word on a line of its own.
_TRAILING_SPACE = re.compile(r"(?<![ \n])[ \n]+(?=</(?:p|figcaption)>)")

_lock = threading.Lock()  # WeasyPrint lays out one document at a time


@cache
def weasyprint_loads() -> bool:
    try:
        # Without Pango the import prints a banner, and then fails.
        with _lock, redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            import weasyprint  # noqa: F401
    except OSError, ImportError:
        return False
    return True


def font_faces(address: Callable[[Path], str]) -> str:
    """Matplotlib's copy of STIX as the report's typeface, so that pages break alike everywhere."""
    package = find_spec("matplotlib")
    folder = Path((package and package.origin) or "").resolve().parent / "mpl-data/fonts/ttf"
    return "".join(
        f'@font-face {{font-family: "Report Serif"; src: url("{address(folder / file)}"); {style}}}'
        for file, style in _FACES.items()
    )


def weasyprint_pages(html: str) -> bytes:
    import weasyprint

    try:
        with _lock:
            fonts = weasyprint.text.fonts.FontConfiguration()
            files, inline = (weasyprint.URLFetcher(allowed_protocols=[p]) for p in ("file", "data"))
            rules = font_faces(Path.as_uri)
            faces = weasyprint.CSS(string=rules, font_config=fonts, url_fetcher=files)
            page = weasyprint.HTML(string=_TRAILING_SPACE.sub("", html), url_fetcher=inline)
            # It is compressed once, when the figures are placed.
            return page.write_pdf(
                font_config=fonts, stylesheets=[faces], pdf_tags=True, uncompressed_pdf=True
            )
    except Exception as error:
        raise OutputError(f"WeasyPrint could not lay out the PDF ({error!r}).") from error
