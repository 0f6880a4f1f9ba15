"""Checks on what the reader made of the cells."""

import numpy as np

from reportgen.analysis.checks.case import Case, Concern, Outcome, counted, listed

_CODES = np.array([-9, -99, -999, -9999, -99999, 99, 999, 9999, 99999, 999999, 9999999, 99999999])


def sentinel_value(case: Case) -> Outcome:
    coded = [c for c in case.results.data.columns if c.coded and c.role != "dropped"]
    if not coded:
        return None
    codes = [f"{code:g}" for code in sorted({code for column in coded for code in column.codes})]
    names = [column.name for column in coded]
    return Concern(
        "warning",
        f"{counted(sum(c.coded for c in coded), 'cell')} in {listed(names)} held {listed(codes)}, "
        "far from every other value. That was read as a code for missing.",
        "If it is a real measurement, keep it.",
        names,
        case.rerun(keep_codes=True),
    )


def doubtful_code(case: Case) -> Outcome:
    sample, numeric = case.design.sample, case.associations.numeric
    ends = np.array([np.fmin.reduce(sample.x, axis=0), np.fmax.reduce(sample.x, axis=0)])
    suspects = numeric[np.isin(ends[:, numeric], _CODES).any(axis=0)]
    found: dict[str, float] = {}
    for name, values in [
        (case.target, sample.y),
        *((case.feature(k), sample.x[:, k]) for k in suspects),
    ]:
        distinct = np.unique(values[~np.isnan(values)])
        for code, rest in ((distinct[0], distinct[1:]), (distinct[-1], distinct[:-1])):
            if code in _CODES and len(rest) > 1:
                gap = np.abs(rest - code).min()
                if gap > np.ptp(rest) * (0.3 if (values == code).sum() > 2 else 1):
                    found[name] = code
    if not found:
        return "No column has a lone extreme such as 999 or -9999."
    codes = sorted({f"{code:.0f}" for code in found.values()})
    return Concern(
        "warning",
        f"{listed([f'{code:.0f} in {name}' for name, code in found.items()])} stands apart from "
        "the other values and looks like a code for missing. It was used as a number.",
        "If it means missing, say so.",
        list(found),
        case.rerun(na=(*case.design.settings.na, *codes)),
    )


def stray_words(case: Case) -> Outcome:
    wordy = [c for c in case.results.data.columns if c.stray and c.role != "dropped"]
    if not wordy:
        return None
    names = [column.name for column in wordy]
    return Concern(
        "info",
        f"{counted(sum(c.stray for c in wordy), 'cell')} in {listed(names)} held text among "
        "numbers, which was read as missing.",
        "Correct those cells in the file if they stand for values.",
        names,
    )
