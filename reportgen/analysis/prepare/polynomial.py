"""Polynomial terms: which exist, their values and names, and their plain-power form.

A term is the rising tuple of its factors. `follow[i]` is the first factor that may come after
factor i: i itself where its powers are new terms, and past the end of its column for an indicator
or a two-valued column, whose powers and mutual products would only repeat lower terms.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby

import numpy as np

from reportgen.arrays import Floats, Integers

Term = tuple[int, ...]


def count_terms(follow: Sequence[int], degree: int) -> int:
    starting_at = np.ones(len(follow))
    total = float(len(follow))
    for _ in range(degree - 1):
        from_here_on = np.append(np.cumsum(starting_at[::-1])[::-1], 0)
        starting_at = from_here_on[np.asarray(follow)]
        total += starting_at.sum()
    return int(total)


@lru_cache(maxsize=16)
def list_terms(follow: tuple[int, ...], degree: int) -> tuple[Term, ...]:
    """In the order of scikit-learn's PolynomialFeatures."""
    newest: list[Term] = [(factor,) for factor in range(len(follow))]
    terms = list(newest)
    for _ in range(degree - 1):
        newest = [(*term, k) for term in newest for k in range(follow[term[-1]], len(follow))]
        terms += newest
    return tuple(terms)


def higher_orders(terms: Sequence[Term], factors: int) -> list[Integers]:
    """The terms past the first `factors`, as one array for each order from 2."""
    return [np.array(list(same)) for _, same in groupby(terms[factors:], key=len)]


def expand(factors: Floats, orders: list[Integers], bounds: Floats | None) -> Floats:
    """Rows by terms. Only the higher-order terms see the bounds."""
    if not orders:
        return factors
    done = factors.shape[1]
    terms = np.empty((done + sum(map(len, orders)), len(factors)))
    terms[:done] = factors.T
    clipped = terms[:done] if bounds is None else terms[:done].clip(bounds[:, :1], bounds[:, 1:])
    for order in orders:
        block = terms[done : done + len(order)]
        np.multiply(clipped[order[:, 0]], clipped[order[:, 1]], out=block)
        for position in range(2, order.shape[1]):
            block *= clipped[order[:, position]]
        done += len(order)
    return terms.T


def name_terms(
    terms: Sequence[Term], factor_names: Sequence[str], further: Sequence[str] = ()
) -> list[str]:
    """Distinct names, also where a column is itself called something like "x^2"."""
    wrapped = [f"({name})" if "^" in name or "*" in name else name for name in factor_names]

    def name_of(term: Term) -> str:
        powers = Counter(term).items()
        product = (wrapped[k] + (f"^{power}" if power > 1 else "") for k, power in powers)
        return "*".join(product) if len(term) > 1 else factor_names[term[0]]

    names: dict[str, None] = {}
    for name in (*map(name_of, terms), *further):
        while name in names:
            name = f"({name})"
        names[name] = None
    return list(names)


def plain_powers(
    terms: Sequence[Term], coefficients: Floats, center: Floats, scale: Floats
) -> tuple[float, Floats]:
    """Multiply out a polynomial in (x - center) / scale: its constant, and each term's share."""
    factors = len(center)
    plain = np.zeros(len(terms))
    plain[:factors] = coefficients[:factors] / scale
    constant = -float(plain[:factors] @ center)
    position = {term: at for at, term in enumerate(terms)} if len(terms) > factors else {}
    centers, scales = center.tolist(), scale.tolist()
    for at in (np.flatnonzero(coefficients[factors:]) + factors).tolist():
        product: dict[Term, float] = {(): float(coefficients[at])}
        for k in terms[at]:
            grown: dict[Term, float] = defaultdict(float)
            for term, value in product.items():
                grown[(*term, k)] += value / scales[k]
                grown[term] -= value * centers[k] / scales[k]
            product = grown
        constant += product.pop(())
        for term, value in product.items():
            plain[position[term]] += value
    return constant, plain
