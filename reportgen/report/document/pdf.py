"""The PDF: its pages are laid out around blank images, which the figures then replace.

So pages and figures can be made at the same time, and the figures stay matplotlib's own vector
drawings. WeasyPrint would draw an SVG's text letter by letter, which takes longer than the pages.
"""

import base64
import io
from collections.abc import Mapping
from contextlib import ExitStack
from typing import NamedTuple

import pikepdf
from PIL import Image

from reportgen.errors import OutputError
from reportgen.records.results import Results
from reportgen.report.document.browser_pages import browser_pages
from reportgen.report.document.browsers import VARIABLE, installed_browsers
from reportgen.report.document.html import document
from reportgen.report.document.packages import pango_line
from reportgen.report.document.weasyprint_pages import weasyprint_loads, weasyprint_pages
from reportgen.report.figures.plan import WIDTH, figure_heights
from reportgen.settings import Settings

_BLANK_PIXELS_PER_INCH = 10
_BLANK_MARK = b"reportgen figure "


class Pages(NamedTuple):
    pdf: bytes
    html: str  # what was laid out
    figures: frozenset[str]  # those that it shows
    browser: str | None = None  # the one that did it, if WeasyPrint could not


def lay_out(results: Results, settings: Settings) -> Pages:
    """The pages, in which each figure is a blank image whose pixels spell out its name."""
    html, heights = document(results, settings, "print"), figure_heights(results)
    shown = frozenset(name for name in heights if f'src="figure:{name}"' in html)
    for name in shown:
        height = heights[name]
        size = round(WIDTH * _BLANK_PIXELS_PER_INCH), round(height * _BLANK_PIXELS_PER_INCH)
        png = io.BytesIO()
        pixels = (_BLANK_MARK + name.encode()).ljust(size[0] * size[1])
        Image.frombytes("L", size, pixels).save(png, "PNG")
        source = f'src="data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"'
        html = html.replace(f'src="figure:{name}"', source)
    if weasyprint_loads():
        return Pages(weasyprint_pages(html), html, shown)
    failures = []
    for browser in installed_browsers():
        try:
            return Pages(browser_pages(browser, html), html, shown, browser.name)
        except OutputError as failure:
            failures.append(str(failure))
    raise OutputError(
        "The PDF needs either a browser or the Pango library, which WeasyPrint could not load. "
        f"{' '.join(failures) or 'No browser was found.'} Install Edge, Chrome or Chromium, or set "
        f"{VARIABLE} to the path of one, or install Pango with:\n    {pango_line()}\n"
        "Then add the PDF by running `reportgen render` on the report folder."
    )


def place_figures(laid_out: bytes, drawn: Mapping[tuple[str, ...], bytes]) -> bytes:
    """Put each figure in the place of its blank, inside the same tag and alt text.

    `drawn` holds PDFs, each under the names of the figures that are its pages.
    """
    with pikepdf.open(io.BytesIO(laid_out)) as report, ExitStack() as opened:
        figures: dict[str, pikepdf.Page] = {}
        for names, pdf in drawn.items():
            pages = opened.enter_context(pikepdf.open(io.BytesIO(pdf))).pages
            figures.update(zip(names, pages, strict=True))
        # A style such as opacity moves an image from its page into a group, so all are searched.
        for image in list(report.objects):
            if isinstance(image, pikepdf.Stream) and (name := _blank_name(image)):
                form = report.copy_foreign(figures[name].as_form_xobject())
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


def _blank_name(image: pikepdf.Stream) -> str | None:
    if image.get("/Subtype") != pikepdf.Name.Image or image.Filter != pikepdf.Name.FlateDecode:
        return None
    pixels = image.read_bytes()
    for grey in (pixels, pixels[::3]):  # a browser may store grey as three colours
        if grey.startswith(_BLANK_MARK):
            return grey.removeprefix(_BLANK_MARK).decode().strip()
    return None
