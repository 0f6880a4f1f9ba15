"""Finds an installed Edge, Chrome or Chromium, and has it print a page."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from reportgen.errors import OutputError

VARIABLE = "REPORTGEN_BROWSER"
TIME_LIMIT = 60  # seconds
_TIDYING = 1.5  # seconds in which it may clear its own temporary files and leave

_WINDOWS = {
    "Edge": "Microsoft/Edge/Application/msedge.exe",
    "Chrome": "Google/Chrome/Application/chrome.exe",
    "Chromium": "Chromium/Application/chrome.exe",
}
_MACOS = {"Edge": "Microsoft Edge", "Chrome": "Google Chrome", "Chromium": "Chromium"}
_LINUX = {
    "Edge": ("microsoft-edge", "microsoft-edge-stable", "/opt/microsoft/msedge/microsoft-edge"),
    "Chrome": ("google-chrome", "google-chrome-stable", "/opt/google/chrome/google-chrome"),
    "Chromium": ("chromium", "chromium-browser", "/snap/bin/chromium"),
}
_FLAGS = (
    "--headless", "--disable-gpu", "--no-first-run", "--disable-extensions",
    "--no-pdf-header-footer", "--generate-pdf-document-outline", "--font-render-hinting=none",
    # No address resolves, and the browser leaves its own errands undone.
    "--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server", "--disable-quic",
    "--disable-background-networking", "--disable-component-update", "--disable-sync",
    "--disable-breakpad",
    # It must not ask for the keychain, nor hand its work to another process.
    "--use-mock-keychain", "--password-store=basic",
    "--do-not-de-elevate", "--edge-skip-compat-layer-relaunch",
)  # fmt: skip


class Browser(NamedTuple):
    name: str
    program: Path


def installed_browsers(system: str = sys.platform) -> list[Browser]:
    """The one that the environment names, or else each that is in its usual place."""
    if named := os.environ.get(VARIABLE):
        return [Browser(Path(named).stem, Path(named))]
    places = [each for each in _usual_places(system) if each.program.is_file()]
    found = {each.program.resolve(): each for each in places}
    return list(found.values())


def _usual_places(system: str) -> list[Browser]:
    if system == "win32":
        variables = ("PROGRAMFILES(X86)", "PROGRAMFILES", "PROGRAMW6432", "LOCALAPPDATA")
        roots = [Path(root) for root in map(os.environ.get, variables) if root]
        return [Browser(name, root / path) for name, path in _WINDOWS.items() for root in roots]
    if system == "darwin":
        return [
            Browser(name, root / f"Applications/{app}.app/Contents/MacOS/{app}")
            for name, app in _MACOS.items()
            for root in (Path("/"), Path.home())
        ]
    return [
        Browser(name, Path(path))
        for name, commands in _LINUX.items()
        for path in map(shutil.which, commands)
        if path
    ]


def print_page(browser: Browser, html: str) -> bytes:
    """The page as a PDF, from a browser with a profile of its own that is then deleted."""
    try:
        with tempfile.TemporaryDirectory(
            prefix="reportgen-", dir=_readable_by(browser), ignore_cleanup_errors=True
        ) as scratch:
            page, pdf = Path(scratch, "report.html"), Path(scratch, "report.pdf")
            page.write_text(html, "utf-8", errors="replace")
            command = [str(browser.program), *_FLAGS, f"--user-data-dir={Path(scratch, 'profile')}"]
            if hasattr(os, "geteuid") and os.geteuid() == 0:
                command.append("--no-sandbox")  # without which it refuses to run as root
            return _run(browser, [*command, f"--print-to-pdf={pdf}", page.as_uri()], pdf)
    except OSError as error:
        raise OutputError(f"{browser.program} could not be run: {error.strerror}.") from None


def _readable_by(browser: Browser) -> Path | None:
    """A snap has a /tmp of its own, and cannot see ours."""
    if browser.program.parent != Path("/snap/bin"):
        return None
    folder = Path.home() / "snap" / browser.program.name / "common"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _run(browser: Browser, command: list[str], pdf: Path) -> bytes:
    """Waits for the file and not for the browser, which may linger after it has printed."""
    null = subprocess.DEVNULL
    deadline = time.monotonic() + TIME_LIMIT
    with subprocess.Popen(command, stdin=null, stdout=null, stderr=null) as process:
        try:
            while time.monotonic() < deadline:
                status = process.poll()
                with suppress(FileNotFoundError, PermissionError):
                    if (content := pdf.read_bytes()).rstrip().endswith(b"%%EOF"):
                        with suppress(subprocess.TimeoutExpired):
                            process.wait(_TIDYING)
                        return content
                if status is not None:
                    raise OutputError(f"{browser.name} ended with status {status} and no PDF.")
                time.sleep(0.02)
            raise OutputError(f"{browser.name} printed nothing in {TIME_LIMIT} seconds.")
        finally:
            _end(process)


def _end(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        with suppress(psutil.Error):
            for child in psutil.Process(process.pid).children(recursive=True):
                with suppress(psutil.Error):
                    child.kill()
        process.kill()
