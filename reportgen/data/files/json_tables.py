"""Finding the table in JSON: records, columns or rows, at the top or under a key."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from reportgen.data.files.shapes import shape
from reportgen.data.files.table import RawTable, table_of_frame
from reportgen.errors import InputError
from reportgen.settings import Settings
from reportgen.text import listed

_MAX_DEPTH = 4
_ASIDE = re.compile(rb"(?m)^(?:\xef\xbb\xbf)?[ \t]*(?:```|//).*")  # a code fence or a comment


class _Found(NamedTuple):
    frame: pd.DataFrame
    keys: int = 0  # how many of its first columns are a stored index
    headerless: bool = False


def read_json(content: bytes, settings: Settings) -> RawTable:
    if _ASIDE.search(content, 0, 1000):
        content = _ASIDE.sub(b"", content)
    try:
        document = json.loads(content)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise
        lines = [json.loads(line) for line in content.splitlines() if line.strip()]
        return _table(_from_list(lines), "JSON Lines")
    if not (tables := dict(_tables(document))):
        return _table(_one_record(document), "JSON")
    key = max(tables, key=lambda each: tables[each].frame.size)
    if settings.sheet and len(tables) > 1 and (key := settings.sheet) not in tables:
        raise InputError(f"Choose a table with --sheet: {listed(map(repr, tables), 12, 'or')}.")
    table = _table(tables.pop(key), "JSON")
    if key:
        table.reading.append(("Table", f"under the key {key!r}"))
    if tables:
        table.reading.append(("Not read", f"{listed(map(repr, tables))}; choose with --sheet"))
    return table


def _table(found: _Found | None, format_name: str) -> RawTable:
    if found is None:
        raise InputError(
            "It holds no table. Write a list of records, or rows or columns of one length, "
            "with null for each missing value."
        )
    table = table_of_frame(found.frame, format_name)
    table.keys = frozenset(range(found.keys))
    if found.headerless:
        table.header, table.headerless = [""] * len(table.header), True
    return table


def _one_record(document: Any) -> _Found | None:
    values = document.values() if isinstance(document, dict) else ()
    is_record = 2 * sum(map(_is_cell, values)) > len(values)
    return _Found(pd.DataFrame([document])) if is_record else None


def _tables(node: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, _Found]]:
    """Each table, with the keys that lead to it."""
    if isinstance(node, list):
        found = _from_list(node)
    elif isinstance(node, dict):
        found = _from_described(node) or _from_columns(node) or _from_nested(node)
    else:
        return
    if found:
        yield ".".join(path), found
    elif len(path) < _MAX_DEPTH:
        # The World Bank and others send a list of two: the metadata, and then the records.
        children = node.items() if isinstance(node, dict) else enumerate(node[:3])
        for key, child in children:
            yield from _tables(child, (*path, str(key)))


def _is_cell(value: Any) -> bool:
    return not isinstance(value, list | dict)


def _from_list(rows: list[Any], names: list[Any] | None = None) -> _Found | None:
    kinds = set(map(type, rows))
    if kinds == {dict}:
        return _Found(pd.DataFrame(rows))
    if kinds != {list}:
        return None
    if names is None and _starts_with_names(rows):
        names, *rows = rows
    width = len(rows[0] if names is None else names)
    if any(len(row) != width for row in rows):
        return None
    return _Found(pd.DataFrame(rows, columns=names), headerless=names is None)


def _starts_with_names(rows: list[list[Any]]) -> bool:
    """Some services send numbers as text, so a first row of text may yet be data."""
    texts = [row for row in rows[:2] if all(isinstance(cell, str) for cell in row)]
    if len(texts) < 2:
        return texts == rows[:1]
    first, second = (list(map(shape, row)) for row in texts)
    return first != second or set(first) <= {"word", ""}


def _from_described(node: dict[str, Any]) -> _Found | None:
    """Rows beside a description of their columns: pandas' `split` and `table`."""
    rows = next((node[key] for key in ("data", "rows", "values") if key in node), None)
    names = next((node[key] for key in ("columns", "header", "headers") if key in node), None)
    schema = node.get("schema")
    if not isinstance(rows, list):
        return None
    if isinstance(names, list):
        names = [each.get("name") if isinstance(each, dict) else each for each in names]
        found = _from_list(rows, [tuple(n) if isinstance(n, list) else n for n in names])
        return _with_index(found.frame, node.get("index", [])) if found else None
    if not (isinstance(schema, dict) and "fields" in schema and (found := _from_list(rows))):
        return None
    listing = [each["name"] for each in schema["fields"] if "enum" in each.get("constraints", ())]
    frame = found.frame.astype({name: "category" for name in listing if name in found.frame})
    index = schema.get("primaryKey", []) if "pandas_version" in schema else []
    if index == ["index"]:
        return _with_index(frame.drop(columns="index"), frame["index"].tolist())
    return _Found(frame, len(index))


def _from_columns(node: dict[str, Any]) -> _Found | None:
    lists = {key: each for key, each in node.items() if isinstance(each, list) and each}
    # Beside as many single values, a list is a cell of one record, such as its tags.
    if 2 * sum(_is_cell(each[0]) for each in lists.values()) <= len(node):
        return None
    if len(lengths := set(map(len, lists.values()))) > 1:
        return None
    count = lengths.pop()
    return _Found(pd.DataFrame({key: lists.get(key) or [node[key]] * count for key in node}))


def _from_nested(node: dict[str, Any]) -> _Found | None:
    """Objects within an object: pandas' columns by row label, or its rows by column name."""
    if set(map(type, node.values())) != {dict}:
        return None
    inner = {key for each in node.values() for key in each}
    cells = sum(_is_cell(cell) for each in node.values() for cell in each.values())
    if 2 * cells <= len(node) * len(inner):
        return None
    frame = pd.DataFrame(list(node.values()), index=list(node), dtype=object)
    numbered = [all(map(str.isdecimal, keys)) for keys in (node, inner)]
    mixed = [_mixes_types(each) for each in (frame, frame.T)]
    # Rows are numbered, a column holds one type, and most tables are taller than wide.
    if (numbered[1], mixed[0], len(inner)) >= (numbered[0], mixed[1], len(node)):
        frame = frame.T
    return _with_index(frame.infer_objects(), frame.index.tolist())


def _mixes_types(frame: pd.DataFrame) -> bool:
    """Whether any of its first columns holds both text and numbers."""
    texts = frame.iloc[:50, :50].map(lambda cell: isinstance(cell, str), na_action="ignore")
    return bool((texts.nunique() > 1).any())


def _with_index(frame: pd.DataFrame, index: list[Any]) -> _Found:
    """Row labels other than 0, 1, 2 are a column, as they are in Parquet."""
    frame = frame.reset_index(drop=True)
    if list(map(str, index)) == list(map(str, range(len(index)))):
        return _Found(frame)
    frame.insert(0, "index", index, allow_duplicates=True)
    return _Found(frame, keys=1)
