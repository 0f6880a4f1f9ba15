"""The PDF: WeasyPrint lays out the pages around blank images, which the figures then replace.

So pages and figures can be made at the same time, and the figures stay matplotlib's own vector
drawings. WeasyPrint would draw an SVG's text letter by letter, which takes longer than the pages.
"""

import base64
import io
import platform
import re
import sys
import threading
from contextlib import redirect_stderr, redirect_stdout, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pikepdf
from PIL import Image

from reportgen.errors import OutputError
from reportgen.records.results import Results
from reportgen.report.document.html import document
from reportgen.report.figures.plan import WIDTH, figure_heights
from reportgen.settings import Settings

_FACES = {"STIXGeneral": "", "STIXGeneralBol": "font-weight: bold",
          "STIXGeneralItalic": "font-style: italic",
          "STIXGeneralBolIta": "font-weight: bold; font-style: italic"}  # fmt: skip
_INSTALL_LINES = {
    "debian": "sudo apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0",
    "fedora": "sudo dnf install pango",
    "arch": "sudo pacman -S pango",
    "alpine": "apk add pango harfbuzz-subset",
    "suse": "sudo zypper install libpango-1_0-0 libharfbuzz-subset0",
    "darwin": "brew install pango && export DYLD_FALLBACK_LIBRARY_PATH=$(brew --prefix)/lib",
    "win32": "pacman -S mingw-w64-ucrt-x86_64-pango (in a shell of MSYS2, from msys2.org), "
    r"and set WEASYPRINT_DLL_DIRECTORIES to C:\msys64\ucrt64\bin",
}
_BLANK_PIXELS_PER_INCH = 10
_BLANK_MARK = b"reportgen figure "
# Such a space after a full last line makes WeasyPrint leave one word on a line of its own.
_TRAILING_SPACE = re.compile(r"(?<![ \n])[ \n]+(?=</(?:p|figcaption)>)")

_lock = threading.Lock()  # WeasyPrint lays out one document at a time


def install_line() -> str:
    """The command that installs Pango on this system."""
    systems: list[str] = [sys.platform]
    with suppress(OSError):
        release = platform.freedesktop_os_release()
        systems += [release.get("ID", ""), *release.get("ID_LIKE", "").split()]
    known = (_INSTALL_LINES[system] for system in systems if system in _INSTALL_LINES)
    return next(known, "your package manager's command for the package pango")


def import_weasyprint() -> Any:
    try:
        # Without Pango the import prints a banner, and then fails.
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            import weasyprint
    except (OSError, ImportError):
        raise OutputError(
            "The PDF needs the Pango library, which WeasyPrint could not load. Install it with:\n"
            f"    {install_line()}\n"
            "Then add the PDF by running `reportgen render` on the report folder."
        ) from None
    return weasyprint


def _render(weasyprint: Any, html: str) -> bytes:
    """With matplotlib's copy of STIX among the fonts, so that pages break alike on every system."""
    package = find_spec("matplotlib")
    folder = Path((package and package.origin) or "").resolve().parent / "mpl-data/fonts/ttf"
    rules = "".join(
        f'@font-face {{font-family: "Report Serif"; src: url("{(folder / file).as_uri()}.ttf"); '
        f"{style}}}"
        for file, style in _FACES.items()
    )
    fonts = weasyprint.text.fonts.FontConfiguration()
    files, inline = (weasyprint.URLFetcher(allowed_protocols=[each]) for each in ("file", "data"))
    faces = weasyprint.CSS(string=rules, font_config=fonts, url_fetcher=files)
    # It is compressed once, when the figures are placed.
    return weasyprint.HTML(string=html, url_fetcher=inline).write_pdf(
        font_config=fonts, stylesheets=[faces], pdf_tags=True, uncompressed_pdf=True
    )


def lay_out(results: Results, settings: Settings) -> bytes:
    """The pages, in which each figure is a blank image whose pixels spell out its number."""
    html = document(results, settings, "print")
    for number, (name, height) in enumerate(figure_heights(results).items()):
        size = round(WIDTH * _BLANK_PIXELS_PER_INCH), round(height * _BLANK_PIXELS_PER_INCH)
        png = io.BytesIO()
        pixels = (b"%s%d" % (_BLANK_MARK, number)).ljust(size[0] * size[1])
        Image.frombytes("L", size, pixels).save(png, "PNG")
        source = f'src="data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"'
        html = html.replace(f'src="figure:{name}"', source)
    with _lock:
        weasyprint = import_weasyprint()
        try:
            return _render(weasyprint, _TRAILING_SPACE.sub("", html))
        except Exception as error:
            raise OutputError(f"WeasyPrint could not lay out the PDF ({error!r}).") from error


def place_figures(laid_out: bytes, pages: bytes) -> bytes:
    """Put each page of `pages` in the place of its blank, inside the same tag and alt text."""
    with pikepdf.open(io.BytesIO(laid_out)) as report, pikepdf.open(io.BytesIO(pages)) as figures:
        # A style such as opacity moves an image from its page into a group, so all are searched.
        for image in list(report.objects):
            if isinstance(image, pikepdf.Stream) and (number := _blank_number(image)) is not None:
                form = report.copy_foreign(figures.pages[number].as_form_xobject())
                box = pikepdf.Rectangle(pikepdf.Array(form.BBox))
                image.write(form.read_bytes())
                for key in set(image.keys()) - {"/Length", "/Type"}:
                    del image[key]
                image.Subtype, image.BBox, image.Resources = form.Subtype, form.BBox, form.Resources
                image.Matrix = [1 / box.width, 0, 0, 1 / box.height, 0, 0]  # as an image: 1 by 1
        finished = io.BytesIO()
        packed = pikepdf.ObjectStreamMode.generate
        report.save(finished, deterministic_id=True, object_stream_mode=packed)
    return finished.getvalue()


def _blank_number(image: pikepdf.Stream) -> int | None:
    if image.get("/Subtype") != pikepdf.Name.Image or image.Filter != pikepdf.Name.FlateDecode:
        return None
    pixels = image.read_bytes()
    return int(pixels.removeprefix(_BLANK_MARK)) if pixels.startswith(_BLANK_MARK) else None
