"""A text file's encoding."""

import codecs
import io
import re
from itertools import filterfalse
from pathlib import Path
from typing import BinaryIO

lazy import chardet

from reportgen.data import limits
from reportgen.data.files.text_piece import decode, open_bytes
from reportgen.errors import InputError

_CHUNK_BYTES = 1_000_000
_ENCODINGS = [
    *["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "cp1250"],
    *["cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp932", "cp949", "gb18030", "big5hkscs"],
]
_CONTROL_BYTES = bytes([*range(9), *range(14, 27)])
_WORD = re.compile(rb"[0-9@-~\x80-\xff]+")
# ASCII with Windows-1252's signs (€ ’ ¥ ° ½, £5, µg, m²), which other code pages use for letters.
_TELLS_NOTHING = re.compile(rb"(m[\xb2\xb3]|\xb5[A-z]|\xa3(?![a-z])|[0-~\x80\x92\xa5\xb0\xbd])++")
_PRIOR = b"name and value of the"  # English, so that Windows-1252 wins where letters leave doubt


def with_encoding(content: Path | bytes, named: str | None) -> tuple[Path | bytes, str, str]:
    """Content in which a line feed is one byte, the file's encoding, and the content's."""
    with open_bytes(content) as file:
        opening = file.read(4096)
        wide = opening.count(0) > len(opening) / 4 or opening[:2] in (b"\xff\xfe", b"\xfe\xff")
        file.seek(0)
        if named:
            encoding = _named(named)
        else:
            sample = opening if wide else _telling_words(file)
            encoding = _detected(sample) if sample else "utf-8"
        if encoding.startswith(("utf-16", "utf-32")):
            limits.check_unpacked(file.seek(0, io.SEEK_END))
            file.seek(0)
            return decode(file.read(), encoding).encode(), encoding, "utf-8"
    if len(opening.translate(None, _CONTROL_BYTES + b"\0")) < 0.95 * len(opening):
        raise InputError("This is binary data, not a table. Save it as CSV, Excel or Parquet.")
    return content, encoding, encoding.removesuffix("-sig")


def _telling_words(file: BinaryIO) -> bytes:
    """Each word of the lines that are not ASCII, once: digits and repeats mislead the detector."""
    lines: list[bytes] = []
    while len(lines) < 300 and (chunk := file.read(_CHUNK_BYTES)):
        if not chunk.isascii():
            chunk += file.readline(_CHUNK_BYTES)  # the rest of a character that was cut
            lines += filterfalse(bytes.isascii, chunk.splitlines())
    words = dict.fromkeys(_WORD.findall(b" ".join(lines[:300])))
    return b" ".join([*filterfalse(_TELLS_NOTHING.fullmatch, words), _PRIOR]) if lines else b""


def _detected(sample: bytes) -> str:
    found = chardet.detect(sample, include_encodings=_ENCODINGS, compat_names=False)
    return codecs.lookup(found["encoding"] or "utf-8").name


def _named(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError, ValueError:
        raise InputError(
            f"--encoding {name!r} is not a known encoding. Try utf-8, cp1252 or utf-16."
        ) from None
    return codecs.lookup(name).name
