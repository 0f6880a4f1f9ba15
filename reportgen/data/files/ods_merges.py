"""The merged cells of an OpenDocument sheet, which the workbook reader cannot list."""

import io
import re
import zipfile
from xml.etree.ElementTree import Element, iterparse

type CellRange = tuple[tuple[int, int], tuple[int, int]]  # the first and last row and column

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def merged_ranges(content: bytes, sheet: str) -> list[CellRange]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        xml = archive.read("content.xml")
    if b"-spanned=" not in xml:
        return []
    ranges, top = list[CellRange](), 0
    latest: dict[int, int] = {}  # the last range to begin in each column
    for _, node in iterparse(io.BytesIO(xml)):
        if node.tag == f"{_TABLE}table-row":
            left = 0
            for cell in node:  # those that a range covers are listed too
                down, across = _count(cell, "rows-spanned"), _count(cell, "columns-spanned")
                if len(cell) and cell.tag == f"{_TABLE}table-cell" and left in latest:
                    # pandas states spans that are too long, so a visible value ends a range.
                    first, (bottom, right) = ranges[at := latest.pop(left)]
                    ranges[at] = first, (min(bottom, top - 1), right)
                if down * across > 1:
                    latest[left] = len(ranges)
                    ranges.append(((top, left), (top + down - 1, left + across - 1)))
                left += _count(cell, "columns-repeated")
            top += _count(node, "rows-repeated")
            node.clear()
        elif node.tag == f"{_TABLE}table":
            if node.get(f"{_TABLE}name") == sheet:
                break
            ranges, top, latest = [], 0, {}
    return ranges


def _count(node: Element, of: str) -> int:
    stated = node.get(f"{_TABLE}number-{of}", "")
    return int(stated) if re.fullmatch("[1-9][0-9]{0,8}", stated) else 1
