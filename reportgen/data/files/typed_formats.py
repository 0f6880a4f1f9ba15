"""Formats that say themselves what their columns hold. A library reads each of them whole."""

import io
import re
import warnings
from collections import Counter
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import pandas as pd

from reportgen.data.files.json_tables import read_json
from reportgen.data.files.table import RawTable, table_of_frame
from reportgen.data.files.text_piece import decode
from reportgen.errors import InputError
from reportgen.settings import Settings
from reportgen.text import listed

_ATTRIBUTE = re.compile(r"""(?im)^\s*@attribute\s+('.*?'|".*?"|[^\s{]+)\s*(\{|\w+)""")
_NO_ANSWER = re.compile(
    r"(?i)\b(refus|(do ?n.?t|not) know|no (answer|response)|not (appl|asked|answered|stated)"
    r"|inapplicable|missing|unknown|declined|prefer not|keine angabe)|^\W*(dk|n/?a|niu|iap)\W*$"
)


def library(name: str, what: str) -> Any:
    try:
        return import_module(name)
    except ImportError:
        raise InputError(f"Reading {what} needs {name}. Run: pip install {name}") from None


def _stata(content: bytes, _: Settings) -> RawTable:
    with warnings.catch_warnings(), pd.read_stata(io.BytesIO(content), iterator=True) as reader:
        warnings.simplefilter("ignore", UnicodeWarning)  # old labels in a newer file are Latin-1
        frame, sets = reader.read(convert_categoricals=False), reader.value_labels()
    # pandas does not tell which set of labels a variable has. As Latin-1, any bytes can be read.
    read = import_module("pyreadstat").read_dta
    about = read(io.BytesIO(content), metadataonly=True, encoding="latin1")[1]
    sets |= {name.encode().decode("latin1"): each for name, each in sets.items()}
    labels = (sets.get(about.variable_to_label.get(name), {}) for name in about.column_names)
    return _labelled(frame, "Stata", dict(zip(frame, labels, strict=True)), {})


def _readstat(function: str, name: str, content: bytes, _: Settings) -> RawTable:
    read = getattr(import_module("pyreadstat"), function)
    frame, about = read(io.BytesIO(content), dates_as_pandas_datetime=True)
    return _labelled(frame, name, about.variable_value_labels, about.variable_measure)


def _labelled(
    frame: pd.DataFrame, name: str, labels: dict[str, dict[Any, str]], measures: dict[str, str]
) -> RawTable:
    """Values stay numbers. Only a fully labelled variable that may be nominal is a category."""
    by_place = {at: _distinct(labels[own]) for at, own in enumerate(frame) if labels.get(own)}
    table = table_of_frame(frame, name, by_place)
    for at, own in by_place.items():
        present = set(frame.iloc[:, at].dropna().unique().tolist()) - {""}
        measure = measures.get(frame.columns[at])
        if present <= set(own) and measure not in ("scale", "ordinal"):
            table.labelled[at] = measure == "nominal"
        codes = [v for v, label in own.items() if _NO_ANSWER.search(label) and type(v) is not str]
        table.codes[at] = tuple(map(float, codes))
        if met := sorted(present.intersection(codes)):
            said = f"{table.header[at]} {', '.join(f'{code:.10g}' for code in met)}"
            table.reading.append(("Labelled as no answer", said))
    return table


def _distinct(labels: dict[Any, str]) -> dict[Any, str]:
    copies = Counter(labels.values())
    return {
        value: label if copies[label] == 1 else f"{label} ({str(value).removesuffix('.0')})"
        for value, label in labels.items()
    }


def _arff(content: bytes, settings: Settings) -> RawTable:
    """Its rows are CSV, for pandas. SciPy's reader fails on quoted labels, strings and accents."""
    head, rows = re.split(
        r"(?im)^\s*@data\b.*", decode(content, settings.encoding or "utf-8-sig"), maxsplit=1
    )
    kinds = {name.strip("'\""): kind.lower() for name, kind in _ATTRIBUTE.findall(head)}
    rows = re.sub(r"(?m)^\s*%.*", "", rows)
    if re.search(r"(?m)^\s*\{", rows):
        raise InputError("This ARFF file is sparse. Save it in dense form, or as CSV.")
    quote = re.search(r"""(?m)(?:^|,) *(['"])""", rows)
    types = {
        at: object
        for at, kind in enumerate(kinds.values())
        if kind not in ("numeric", "real", "integer")
    }
    frame = pd.read_csv(
        io.StringIO(re.sub(r"(?m)[ \t\r]+$", "", rows)),
        header=None,
        dtype=types,
        quotechar=quote[1] if quote else "'",
        escapechar="\\",
        skipinitialspace=True,
        na_values=["?"],
        keep_default_na=False,
    ).set_axis(list(kinds), axis="columns")
    if [*kinds.values()][-1] != "string" and frame.iloc[:, -1].eq("").any():  # pandas pads with ""
        raise InputError("A row has fewer values than there are attributes. Write ? for a gap.")
    nominal = [name for name, kind in kinds.items() if kind == "{"]
    return table_of_frame(frame.astype(dict.fromkeys(nominal, "category")), "ARFF")


def _r(content: bytes, settings: Settings) -> RawTable:
    rdata = library("rdata", "R's files")
    classes = dict(rdata.conversion.DEFAULT_CLASS_MAP)
    classes["Date"] = lambda days, _: pd.to_datetime(days, unit="D")
    classes["POSIXct"] = lambda seconds, _: pd.to_datetime(seconds, unit="s")
    # It warns that a tibble is read as the data frame that it is.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        parsed = rdata.parser.parse_data(
            content, extension=".rda" if content[:2] == b"RD" else ".rds"
        )
        held = rdata.conversion.convert(parsed, classes)
    named = held if isinstance(held, dict) else {"": held}
    frames = {str(name): each for name, each in named.items() if isinstance(each, pd.DataFrame)}
    name = next(iter(frames)) if len(frames) == 1 else settings.sheet or ""
    if name not in frames:
        raise InputError(
            f"Choose one of its data frames with --sheet: {listed(map(repr, frames), 12, 'or')}."
            if frames
            else "It holds no data frame. Save one with saveRDS(as.data.frame(x), file)."
        )
    frame = frames[name].where(frames[name].notna())  # NumPy warns of the NaN that is R's NA
    return table_of_frame(frame, "R")


# The first bytes, the name and the reader of each.
TYPED_FORMATS: list[tuple[bytes, str, Callable[[bytes, Settings], RawTable]]] = [
    (rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01", "Stata", _stata),
    (rb"\$FL[23]@", "SPSS", partial(_readstat, "read_sav", "SPSS")),
    (rb"HEADER RECORD\*{7}LIB", "SAS", partial(_readstat, "read_xport", "SAS")),
    (rb"\x00{12}\xc2\xea\x81\x60", "SAS", partial(_readstat, "read_sas7bdat", "SAS")),
    (rb"RD[XA]\d\r?\n|X\n\x00\x00\x00[\x02\x03]|A\n[23]\n\d{6}\n", "an R file", _r),
    (rb"(?i)(?:\s|%[^\n]*\n)*+@relation\s", "ARFF", _arff),
    (
        rb'(?:\s|(?:```|//)[^\n]*)*+(\[\s*(\{|\[\s*(["\d-]|null|true|false))|\{\s*")',
        "JSON",
        read_json,
    ),
]
