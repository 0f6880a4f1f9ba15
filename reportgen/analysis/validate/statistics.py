"""Means, standard errors and paired tests of cross-validation losses."""

import math
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import stdtrit

from reportgen.analysis.validate.partitions import Partition, SamplingUnits
from reportgen.arrays import Floats, Integers
from reportgen.records.results import Comparison

# Rows times the share of the variance that the best model explains. In simulated noise, from 20 x 3
# to 50 x 80, this and the paired test together pass fewer than 5% of studies.
_BEYOND_NOISE = 13


@dataclass(frozen=True)
class CvStatistics:
    """Reads arrays whose first axis runs over scores: folds, or a holdout's batches of rows."""

    method: Literal["folds", "rows"]
    shares: Floats  # each score's share of the mean
    per_repeat: int
    overlap: float  # Nadeau and Bengio's term for training sets that share rows
    floor: float  # losses below this are rounding, and count as equal
    independent: float = 0  # the effective number of independent validation rows, where known
    least_dispersion: float = 0  # a noise term lowers the summed loss by at least this

    @classmethod
    def of(
        cls,
        partitions: list[Partition],
        units: SamplingUnits,
        weights: Floats | None,
        floor: float,
        least_dispersion: float,
        loo: bool,
    ) -> Self:
        first = partitions[0]
        used = first.cells >= 0
        valid = [cell for fold_cells in first.folds for cell in fold_cells.valid]
        shares: NDArray[Any] = np.ones(len(valid) * len(partitions))
        if first.batched or loo:
            shares = np.bincount(first.cells[used], None if weights is None else weights[used])[
                valid
            ]
        # The log of one or two rows' losses says little about their mean.
        by_rows = first.batched or loo or used.sum() < 2 * len(valid)
        overlap = 0.0 if first.batched else 1 / (len(valid) - 1)
        method: Literal["folds", "rows"] = "rows" if by_rows else "folds"
        validated = first.cells >= first.batched
        sizes = np.bincount(
            units.of_row[validated], None if weights is None else weights[validated]
        )
        independent = float(sizes.sum() ** 2 / (sizes @ sizes))
        if units.kind == "times":  # never independent, so the gain must be over half of the loss
            independent = min(2 * _BEYOND_NOISE, int(validated.sum()))
        return cls(
            method, shares / shares.sum(), len(valid), overlap, floor, independent, least_dispersion
        )

    def among(self, scores: Integers) -> Self:
        """For some of the scores alone."""
        return replace(self, shares=self.shares[scores] / self.shares[scores].sum())

    def mean(self, scores: Floats) -> Floats:
        return self.shares @ scores

    def _sd(self, scores: Floats) -> Floats:
        count = len(scores)
        spread = self.shares**2 @ (scores - self.mean(scores)) ** 2
        return count * np.sqrt(spread / max(1, count - 1))

    def standard_error(self, scores: Floats) -> Floats:
        """The customary one, as for the one-standard-error rule. Repeats do not shrink it."""
        return self._sd(scores) / math.sqrt(self.per_repeat)

    def corrected_error(self, differences: Floats) -> float:
        return float(self._sd(differences)) * math.sqrt(1 / len(differences) + self.overlap)

    def gain(self, model: Floats, reference: Floats) -> tuple[float, float]:
        """How far the model's loss lies below the reference's, and the corrected standard error."""
        differences = np.maximum(reference, self.floor) - np.maximum(model, self.floor)
        return float(self.mean(differences)), self.corrected_error(differences)

    def compare(
        self, names: tuple[str, str], model: Floats, reference: Floats, pooled: bool = False
    ) -> Comparison:
        """A one-sided t test on the log scale, where a fit that explodes cannot swamp it."""
        model, reference = np.maximum(model, self.floor), np.maximum(reference, self.floor)
        if self.method == "folds":
            differences = np.log(model / reference)
            estimate = float(self.mean(differences))
        else:  # the log of the ratio of means, with its standard error by the delta method
            differences = model / self.mean(model) - reference / self.mean(reference)
            estimate = math.log(self.mean(model) / self.mean(reference))
        reach = 100.0
        if len(model) > 1:
            reach = min(reach, stdtrit(len(model) - 1, 0.95) * self.corrected_error(differences))
        # Fits that differ only by the solver's tolerance must not pass for a steady gain.
        reach = max(reach, 1e-4)
        return Comparison(
            model=names[0],
            reference=names[1],
            ratio=math.exp(estimate),
            ratio_interval=(math.exp(estimate - reach), math.exp(estimate + reach)),
            better=pooled or bool(estimate + reach < 0),
            wins=int((model < reference).sum()),
            of=len(model),
            pooled=pooled,
        )

    def against_the_mean(self, name: str, model: Floats, mean: Floats) -> Comparison:
        """Small folds can differ so widely that they hide even a strong signal from the t test."""
        found = self.compare((name, "mean"), model, mean)
        explained = 1 - self.mean(model) / max(float(self.mean(mean)), self.floor)
        gain = min(float(explained), -math.log(found.ratio))
        # Rare events have a small loss, which noise lowers by no less.
        gain *= (
            min(1, float(self.mean(mean)) / self.least_dispersion) if self.least_dispersion else 1
        )
        if found.better or self.independent * gain <= _BEYOND_NOISE:
            return found
        return self.compare((name, "mean"), model, mean, pooled=True)


def sums_by(codes: Integers, rows: Floats, count: int) -> Floats:
    """A row of totals for each code from 0 to below `count`."""
    places = codes, np.arange(len(codes))
    return sparse.csr_array((np.ones(len(codes)), places), (count, len(codes))) @ rows
