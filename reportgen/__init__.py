"""Regularization studies, written up as HTML and PDF."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from reportgen.errors import InputError, OutputError, ReportgenError
from reportgen.version import __version__

if TYPE_CHECKING:
    from reportgen.analysis.estimator import (
        RegularizedLogisticCV,
        RegularizedPoissonCV,
        RegularizedRegressionCV,
    )
    from reportgen.api import Study, load, read, study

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


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `reportgen --help` loads no numerical library.
    if name not in __all__:
        raise AttributeError(f"module 'reportgen' has no attribute {name!r}")
    home = "analysis.estimator" if name.startswith("Regularized") else "api"
    return getattr(import_module(f"reportgen.{home}"), name)


def __dir__() -> list[str]:
    return __all__
