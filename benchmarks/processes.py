"""Time and memory of a whole command."""

import compileall
import subprocess
import sys
import time
from contextlib import suppress

import psutil

import reportgen

REPORTGEN = [sys.executable, "-m", "reportgen"]
# As installing does, and as Python does not under PYTHONDONTWRITEBYTECODE.
compileall.compile_dir(reportgen.__path__[0], quiet=1)


def timed(command):
    """Seconds, and the peak resident bytes of the process and its children together."""
    started, peak = time.perf_counter(), 0
    with psutil.Popen([str(word) for word in command], stdout=subprocess.DEVNULL) as process:
        while True:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            with suppress(psutil.TimeoutExpired):
                status = process.wait(0.03)
                break
    if status:
        sys.exit(f"This failed with status {status}: {command}")
    return time.perf_counter() - started, peak
