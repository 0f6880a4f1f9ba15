"""The penalized families. Each one's grid and path are in analysis/search/families/KEY.py."""

from typing import NamedTuple


class Family(NamedTuple):
    label: str
    phrase: str  # its name inside a sentence
    colour: str
    marker: str
    estimator: str = ""  # scikit-learn's class, if it has one
    drops_terms: bool = True


# Okabe and Ito's colours, which stay apart under colour blindness; markers do so in greyscale.
FAMILIES = {
    "ridge": Family("Ridge", "ridge", "#0072B2", "s", "Ridge", drops_terms=False),
    "lasso": Family("Lasso", "the lasso", "#D55E00", "^", "Lasso"),
    "elastic_net": Family("Elastic net", "the elastic net", "#009E73", "D", "ElasticNet"),
}
