"""Regularization studies, written up as HTML and PDF."""

from reportgen.errors import InputError, OutputError, ReportgenError
from reportgen.version import __version__
lazy from reportgen.analysis.estimator import (
    RegularizedLogisticCV,
    RegularizedPoissonCV,
    RegularizedRegressionCV,
)
lazy from reportgen.api import Study, load, read, study

__all__ = [
    "InputError",
    "OutputError",
    "RegularizedLogisticCV",
    "RegularizedPoissonCV",
    "RegularizedRegressionCV",
    "ReportgenError",
    "Study",
    "__version__",
    "load",
    "read",
    "study",
]
