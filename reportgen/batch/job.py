"""What a worker is sent for one study, and what it sends back."""

from dataclasses import dataclass
from pathlib import Path

from reportgen.batch.plan import Member


@dataclass(frozen=True)
class Job:
    member: Member
    folder: Path
    key: str | None
    threads: int
    timeout: float | None


@dataclass(frozen=True)
class JobResult:
    cause: str | None = None  # of its failure
    report_written: bool = False  # even if it failed, for want of the PDF
    notices: tuple[str, ...] = ()
