"""Puts a line at the head of every page of a finished PDF, and takes it off again."""

import io
import zlib

lazy import pikepdf
lazy from pikepdf import Dictionary, Name, Rectangle

from reportgen.errors import OutputError

# A key of the stamp's streams. Their dictionaries are never compressed, so bytes can be searched.
_KEY = "/ReportgenStamp"
_HEIGHT, _INDENT, _BASELINE, _SIZE = 22, 36, 16, 8.5  # points; clear of the running heads


def stamped(content: bytes, line: str) -> bytes:
    """With this ASCII line in place of any earlier one, or with none if it is empty."""
    mark = f"{_KEY} /{_digest(line)}" if line else _KEY
    if (mark.encode() in content) == bool(line):
        return content

    try:
        with pikepdf.open(io.BytesIO(content)) as pdf:
            for page in pdf.pages:
                _remove(page)
                if line:
                    _add(pdf, page, line)
            packed = pikepdf.ObjectStreamMode.generate
            pdf.save(changed := io.BytesIO(), deterministic_id=True, object_stream_mode=packed)
    except pikepdf.PdfError, pikepdf.PasswordError:
        raise OutputError("It is damaged, or needs a password.") from None
    return changed.getvalue()


def _digest(line: str) -> str:
    return f"{zlib.crc32(line.encode()):08x}"


def _remove(page: pikepdf.Page) -> None:
    if isinstance(streams := page.obj.get("/Contents"), pikepdf.Array):
        page.obj.Contents = pikepdf.Array([each for each in streams.as_list() if _KEY not in each])


def _add(pdf: pikepdf.Pdf, page: pikepdf.Page, line: str) -> None:
    # Every reader has this font, so nothing need be embedded.
    font = Dictionary(Type=Name.Font, Subtype=Name.Type1, BaseFont=Name("/Helvetica-Bold"))
    page.add_resource(font, Name.Font, Name(_KEY))
    box, text = Rectangle(page.mediabox), line.encode().hex()
    band = f"0.984 0.937 0.933 rg {box.llx} {box.ury - _HEIGHT} {box.width} {_HEIGHT} re f"
    place = f"{box.llx + _INDENT} {box.ury - _BASELINE} Td"
    words = f"0.49 0.09 0.07 rg BT {_KEY} {_SIZE} Tf {place} <{text}> Tj ET"
    # The page's own drawing is bracketed, since it may leave the coordinates changed.
    for drawing, first in (("q\n", True), (f"\nQ q /Artifact BMC {band} {words} EMC Q", False)):
        stream = pdf.make_stream(drawing.encode())
        stream[_KEY] = Name(f"/{_digest(line)}")
        page.contents_add(stream, prepend=first)
