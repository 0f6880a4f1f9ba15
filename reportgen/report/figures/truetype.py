"""Makes the fonts of a figure's PDF what they claim to be.

Matplotlib embeds every font as TrueType, even one with PostScript outlines, such as Noto's for
Chinese, Japanese and Korean. Strict readers then refuse it.
"""

import io

import pikepdf
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.cu2quPen import Cu2QuPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib import TTFont

POSTSCRIPT_OUTLINES = b"OTTO"  # how such a font begins


def with_truetype_fonts(pdf: bytes) -> bytes:
    with pikepdf.open(io.BytesIO(pdf)) as document:
        for entry in document.objects:
            if isinstance(entry, pikepdf.Dictionary) and "/FontFile2" in entry:
                stream = entry.FontFile2
                if (font := stream.read_bytes()).startswith(POSTSCRIPT_OUTLINES):
                    stream.write(font := _as_truetype(font))
                    stream.Length1 = len(font)
        document.save(finished := io.BytesIO(), deterministic_id=True)
    return finished.getvalue()


def _as_truetype(content: bytes) -> bytes:
    """The same glyphs in the same order, with quadratic curves."""
    font = TTFont(io.BytesIO(content), recalcTimestamp=False)
    outlines, glyphs = font.getGlyphSet(), {}
    for name in font.getGlyphOrder():
        pen = TTGlyphPen(None)
        outlines[name].draw(Cu2QuPen(pen, max_err=1, reverse_direction=True))
        glyphs[name] = pen.glyph()
    for table in {"CFF ", "CFF2", "VORG"} & set(font.keys()):
        del font[table]
    font.sfntVersion = "\0\1\0\0"
    builder = FontBuilder(font=font)
    builder.isTTF = True
    builder.setupGlyf(glyphs)
    builder.setupMaxp()
    builder.save(converted := io.BytesIO())
    return converted.getvalue()
