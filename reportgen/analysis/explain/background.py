"""What a study says of the training rows, whichever model it chooses."""

from dataclasses import dataclass

from reportgen.analysis.explain.baseline import geometry, on_inputs
from reportgen.analysis.explain.describe import Associations
from reportgen.analysis.explain.estimates import estimates
from reportgen.analysis.validate.training import Training
from reportgen.data.dataset import Dataset
from reportgen.engine.samples import Rows
from reportgen.records.effects import Estimates
from reportgen.records.results import Baseline, Scaling


@dataclass(frozen=True)
class Background:
    sample: Rows  # with the target in its own units, and rates weighted by their exposure
    associations: Associations
    scaling: Scaling
    baseline: Baseline
    estimates: Estimates | str  # or why there are none


def background(dataset: Dataset, training: Training, degree: int) -> Background:
    """`degree` is the lowest that was fitted."""
    task, index = training.task, training.sample.index
    observed = task.observed(index)
    exposure = None if dataset.exposure is None else dataset.exposure[index]
    rows = Rows(training.sample.x, dataset.y[index] if task.outputs else observed[:, 0], exposure)
    return Background(
        sample=rows,
        associations=Associations.of(rows, observed, dataset.features),
        scaling=task.scaling(on_inputs(training, degree), training.sample.x),
        baseline=geometry(training, degree),
        estimates=estimates(training),
    )
