"""The specificity of each of several classes, which the stored rates imply."""

from reportgen.records.results import Results


def specificities(results: Results) -> list[float | None]:
    """Weighted, as its parts are. None for a class that the scored rows lack, or hold alone."""
    assert results.classification and results.classes
    odds = {each.label: each.share / (1 - each.share) for each in results.classification.curves}
    alarms = results.classification.confusion.false_alarms  # for each row of the class
    return [
        None if wrong is None or label not in odds else max(0, round(1 - wrong * odds[label], 12))
        for label, wrong in zip(results.classes, alarms, strict=True)
    ]
