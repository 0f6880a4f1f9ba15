"""95% intervals for estimates from held-out rows, where the rows of one unit err together."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri, stdtrit

from reportgen.arrays import Flags, Floats, Integers
from reportgen.records.scores import Estimated, Interval

Z = float(ndtri(0.975))
_FEWEST_UNITS = 5


@dataclass(frozen=True)
class Clustered:
    weights: Floats
    units: Integers  # codes from 0

    @cached_property
    def count(self) -> int:
        return int(self.units.max()) + 1

    @cached_property
    def shares(self) -> Floats:
        return self.weights / self.weights.sum()

    def variance(self, influence: Floats) -> float:
        """Of an estimate, from each row's part in its error."""
        sums = np.bincount(self.units, influence)
        return float(sums @ sums) * self.count / max(1, self.count - 1)

    def interval(self, estimate: float, influence: Floats) -> Interval | None:
        if self.count < _FEWEST_UNITS:
            return None
        reach = float(stdtrit(self.count - 1, 0.975)) * self.variance(influence) ** 0.5
        return estimate - reach, estimate + reach

    def mean(self, values: Floats) -> Estimated:
        value = float(self.shares @ values)
        return Estimated(value=value, interval=self.interval(value, self.shares * (values - value)))

    def independent(self, among: Flags) -> float:
        """How many equal and independent rows these are worth, if a unit's rows were all alike."""
        sizes = np.bincount(self.units, self.weights * among)
        return float(sizes.sum() ** 2 / (sizes @ sizes))

    def share(self, flags: Flags, among: Flags | None = None) -> Estimated:
        """With Wilson's interval, for as many trials as its variance suggests."""
        among = np.ones(len(flags), bool) if among is None else among
        shares = self.weights * among / (self.weights @ among)
        value, trials = min(1.0, float(shares @ flags)), self.independent(among)
        if flags[among].all() or not flags[among].any():
            value = float(round(value))
        elif 2 * _FEWEST_UNITS <= self.count < len(flags) and (
            variance := self.variance(shares * (flags - value))
        ):
            trials = np.clip(value * (1 - value) / variance, trials, 1 / (shares @ shares))
        shrinkage = Z**2 / trials
        reach = float(np.sqrt(shrinkage * (value * (1 - value) + shrinkage / 4)))
        middle = value + shrinkage / 2
        low, high = (float((middle + side) / (1 + shrinkage)) for side in (-reach, reach))
        return Estimated(value=value, interval=(min(max(low, 0), value), max(min(high, 1), value)))
