"""The list of tasks, and which one a study has."""

from reportgen.analysis.tasks.classes.task import Classes
from reportgen.analysis.tasks.counts.task import Counts
from reportgen.analysis.tasks.log_target import LogTarget
from reportgen.analysis.tasks.regression.task import Regression
from reportgen.analysis.tasks.task import Task
from reportgen.data.dataset import Dataset
from reportgen.settings import Settings


def task_for(dataset: Dataset, settings: Settings) -> Task:
    if dataset.task == "classes":
        return Classes(dataset, settings)
    if dataset.task == "counts":
        return Counts(dataset, settings)
    if settings.log_target:
        return LogTarget(dataset, settings)
    return Regression(dataset, settings)
