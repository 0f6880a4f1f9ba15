"""The penalized families. Each one's grid and path are in analysis/search/families/KEY.py."""

from typing import NamedTuple


class Family(NamedTuple):
    label: str
    phrase: str  # its name inside a sentence
    colour: str
    marker: str
    estimator: str = ""  # scikit-learn's class, if it has one
    drops_terms: bool = True
    on_request: bool = False  # with --also


# Mostly Okabe and Ito's colours, which stay apart under colour blindness, as markers do in grey.
FAMILIES = {
    "ridge": Family("Ridge", "ridge", "#0072B2", "s", "Ridge", drops_terms=False),
    "lasso": Family("Lasso", "the lasso", "#D55E00", "^", "Lasso"),
    "elastic_net": Family("Elastic net", "the elastic net", "#009E73", "D", "ElasticNet"),
    "pcr": Family("PCR", "PCR", "#E69F00", "p", drops_terms=False, on_request=True),
    "pls": Family("PLS", "PLS", "#56B4E9", "h", drops_terms=False, on_request=True),
    "relaxed_lasso": Family("Relaxed lasso", "the relaxed lasso", "#7B4FA3", "X", on_request=True),
}
