"""Checks on what the reader made of the cells."""

import numpy as np

from reportgen.analysis.checks.case import Case, CheckResult, Concern
from reportgen.records.data import ColumnRecord
from reportgen.text import counted, listed

_CODES = np.array([-9, -99, -999, -9999, -99999, 99, 999, 9999, 99999, 999999, 9999999, 99999999])


def unread_column(case: Case) -> CheckResult:
    columns = case.results.data.columns
    doubted = [c for c in columns if c.doubt]
    partly = [c for c in columns if c.unread and c.role != "dropped"]
    if not doubted and not partly:
        return None
    sentences = [
        f"{listed([c.name for c in alike])} could not be read and "
        f"{'was' if len(alike) == 1 else 'were'} {fate}."
        for role, fate in [("dropped", "left out"), ("feature", "used as labels")]
        if (alike := [c for c in doubted if c.role == role])
    ]
    if partly:
        cells = listed([f"{counted(c.unread, 'cell')} in {c.name}" for c in partly])
        sentences.append(f"{cells} seemed to hold a value, but could not be read.")
        sentences.append(_what_gaps_cost(partly))
    remedies = [f"In {c.name}, {c.doubt}." for c in doubted[:3]]
    remedies += ["Correct those cells in the file."] * bool(partly)
    return Concern(
        "warning",
        " ".join(sentences),
        " ".join([*remedies, "The inspect command shows such a cell."]),
        list(dict.fromkeys(c.name for c in (*doubted, *partly))),
    )


def _what_gaps_cost(columns: list[ColumnRecord]) -> str:
    costly = [column.name for column in columns if column.role != "feature"]
    lost = f", and rows without {listed(costly)} are left out" if costly else ""
    return f"Such cells count as missing{lost}."


def censored_values(case: Case) -> CheckResult:
    bounded = [c for c in case.results.data.columns if c.censored and c.role != "dropped"]
    if not bounded:
        return None
    cells = listed([f"{counted(c.censored, 'cell')} in {c.name}" for c in bounded])
    return Concern(
        "warning",
        f"{cells} gave only a bound, such as a detection limit or a top code. Each bound was used "
        "as the value, so the true values are more extreme and effects may be misjudged.",
        "Use the exact values if they exist. Do not delete these rows: they are the extremes.",
        [column.name for column in bounded],
    )


def _for_na(name: str, code: float) -> str:
    return f"{name}={np.format_float_positional(code, trim='-')}"


def sentinel_value(case: Case) -> CheckResult:
    coded = [c for c in case.results.data.columns if c.coded and c.role != "dropped"]
    if not coded:
        return None
    codes = [f"{code:.10g}" for code in sorted({code for c in coded for code in c.codes})]
    names = [column.name for column in coded]
    # --keep-codes holds for every column, so the others' codes have to be named again.
    others = [_for_na(c.name, code) for c in coded[1:] for code in c.codes]
    has_logs = coded[0].role != "target" or min(coded[0].codes) > 0
    settings = case.settings
    return Concern(
        "warning",
        f"{counted(sum(c.coded for c in coded), 'cell')} in {listed(names)} held {listed(codes)}, "
        "far from every other value. That was read as a code for missing.",
        f"If it is a real measurement in {names[0]}, keep it.",
        names,
        case.rerun(
            keep_codes=True, na=(*settings.na, *others), log_target=settings.log_target and has_logs
        ),
    )


def doubtful_code(case: Case) -> CheckResult:
    sample, numeric = case.sample, case.associations.numeric
    ends = np.array([np.fmin.reduce(sample.x, axis=0), np.fmax.reduce(sample.x, axis=0)])
    suspects = numeric[np.isin(ends[:, numeric], _CODES).any(axis=0)]
    bounded = {column.name for column in case.results.data.columns if column.censored}
    found: dict[str, float] = {}
    for name, values in [
        (case.target, sample.y),
        *((case.feature(k), sample.x[:, k]) for k in suspects),
    ]:
        distinct = np.unique(values[~np.isnan(values)])
        for code, rest in ((distinct[0], distinct[1:]), (distinct[-1], distinct[:-1])):
            if code in _CODES and len(rest) > 1 and not (code > 0 and name in bounded):
                gap = np.abs(rest - code).min()
                if gap > np.ptp(rest) * (0.3 if (values == code).sum() > 2 else 1):
                    found[name] = code
    if not found:
        return "No column has a lone extreme such as 999 or -9999."
    codes = [_for_na(name, code) for name, code in found.items()]
    return Concern(
        "warning",
        f"{listed([f'{code:.0f} in {name}' for name, code in found.items()])} stands apart from "
        "the other values and looks like a code for missing. It was used as a number.",
        f"If it means missing in {listed(list(found))}, say so.",
        list(found),
        case.rerun(na=(*case.settings.na, *codes)),
    )


def stray_words(case: Case) -> CheckResult:
    wordy = [c for c in case.results.data.columns if c.stray > c.unread and c.role != "dropped"]
    if not wordy:
        return None
    names = [column.name for column in wordy]
    cells = counted(sum(c.stray - c.unread for c in wordy), "cell")
    return Concern(
        "info",
        f"{cells} in {listed(names)} held text among numbers. {_what_gaps_cost(wordy)}",
        f"Correct those cells of {listed(names)} in the file if they stand for values.",
        names,
    )
