"""How long work says what it is doing."""

from typing import Protocol


class Progress(Protocol):
    def __call__(self, stage: str, share: float = 0.0) -> None:
        """`share` is how much of the stage is done, where that is known."""


def silent(stage: str, share: float = 0.0) -> None:
    pass
