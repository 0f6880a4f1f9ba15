"""Puts files into a folder so that nothing is lost: no file or edit of the user's, no old report.

The folder's hidden `.reportgen` holds a lock, and a manifest of our files with their hashes.
"""

import shutil
import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import msgspec
from filelock import FileLock
lazy import pikepdf

from reportgen.errors import InputError, OutputError
from reportgen.report.export.tables import TABLES
from reportgen.report.figures.plan import FIGURES
from reportgen.report.folder.files import sha256_of
from reportgen.report.folder.transaction import Transaction
from reportgen.settings import FIGURE_FORMATS, OPTIONS

STATE = ".reportgen"
OUTPUT_SETTINGS = f"{STATE}/output.json"  # what the report was last drawn with, for the next time
NOTES_COPY = f"{STATE}/notes.md"  # for when the user's own file is gone
_REMEMBERED = (OUTPUT_SETTINGS, NOTES_COPY)
_OF_ONE_CALL = ("out", "format", "open", "strict", "quiet")
LASTING = [n for n, option in OPTIONS.items() if option.group == "Output" and n not in _OF_ONE_CALL]
DOCUMENTS = ("report.html", "report.pdf")
FIGURE_FILES = tuple(f"figures/{name}.{kind}" for name in FIGURES for kind in FIGURE_FORMATS)
LATEX_FILES = tuple(f"tables/{name}.tex" for name in dict.fromkeys(("test", "classes", *TABLES)))
NUMBER_FILES = ("reproduce.py", *(f"tables/{t}.csv" for t in TABLES), "model.json", "results.json")
# A folder may hold both sets. In each, the last file names its maker, and is the last to move.
REPORT_FILES = (*_REMEMBERED, *DOCUMENTS, *FIGURE_FILES, *LATEX_FILES, *NUMBER_FILES)
BATCH_FILES = ("index.html", "summary.json")

_MANIFEST = f"{STATE}/files"
_ELSEWHERE = "Choose another folder with -o."
# Without a manifest, such a file is ours only if it says so.
_SIGNED = (*DOCUMENTS, *BATCH_FILES, ".tex", ".png", ".pdf")
_SIGNATURES = {
    "report.html": b'<meta name="generator" content="reportgen',
    ".tex": b"% From reportgen.",
    ".png": b"Software\0reportgen",
    "index.html": b"<!-- reportgen batch -->",
    "summary.json": b'"generator": "reportgen batch"',
}


@dataclass(frozen=True)
class Written:
    folder: Path
    files: tuple[str, ...]
    replaced: bool  # an earlier report was there
    notices: tuple[str, ...]  # of missing fonts, and of where an edited file's copy is
    pdf_error: str | None = None  # why there is no PDF, and what to do; all else was written
    browser: str | None = None  # the one that printed the PDF, if WeasyPrint could not

    @property
    def documents(self) -> tuple[Path, ...]:
        return tuple(self.folder / name for name in DOCUMENTS if name in self.files)


def check_folder(out: Path, names: Collection[str], protect: Iterable[Path] = ()) -> None:
    """Refuse a folder that cannot be written, or where these files would displace the user's."""
    try:
        nearest = next(folder for folder in (out, *out.absolute().parents) if _taken(folder))
        if not nearest.is_dir():
            raise InputError(f"{nearest} is a file, so it cannot hold a report. {_ELSEWHERE}")
        # Where Windows denies access, tempfile would try other names almost for ever.
        probe = nearest / f"{STATE}-{uuid.uuid4().hex}"
        probe.touch()
        probe.unlink()
        with _transaction(out) if (out / STATE).is_dir() else nullcontext():
            _refuse_clashes(out, names, protect)
    except OSError as error:
        raise InputError(f"Cannot write to {out}: {error.strerror}. {_ELSEWHERE}") from None


def publish(
    out: Path,
    files: Mapping[str, Iterable[bytes]],
    protect: Iterable[Path] = (),
    keep: bool = False,
) -> Written:
    """Make these files the folder's report. The earlier one's other files go, unless `keep`."""
    made = [folder for folder in (out / STATE, out, *out.parents) if not folder.exists()]
    try:
        (out / STATE).mkdir(parents=True, exist_ok=True)
        with _transaction(out) as transaction:
            _refuse_clashes(out, files, protect)
            return _replace(out, files, transaction, keep)
    except BaseException as error:
        if made and not (out / _MANIFEST).exists():
            with suppress(OSError):
                (out / STATE / "lock").unlink(missing_ok=True)
                for folder in made:
                    folder.rmdir()
        if not isinstance(error, OSError):
            raise
        raise OutputError(
            f"Cannot write {error.filename2 or error.filename or out}: {error.strerror}. Check "
            "that the disk has room and that no other program has the report open, or choose "
            "another folder with -o."
        ) from None


def finish_interrupted(out: Path) -> None:
    """Make the folder one report again, if a writer was killed while moving its files in."""
    if (out / STATE / "staging").is_dir():
        with suppress(OSError), _transaction(out):
            pass


@contextmanager
def _transaction(out: Path) -> Iterator[Transaction]:
    transaction = Transaction(
        out, out / STATE / "staging", (_MANIFEST, *REPORT_FILES, *BATCH_FILES)
    )
    with FileLock(out / STATE / "lock"), closing(transaction):
        transaction.close()  # that of a writer that was killed
        yield transaction


def _replace(
    out: Path, files: Mapping[str, Iterable[bytes]], transaction: Transaction, keep: bool
) -> Written:
    group, manifest = _group_of(files), _manifest(out)
    earlier = [name for name in group if name in manifest and (out / name).is_file()]
    outdated = _REMEMBERED if OUTPUT_SETTINGS in files else ()
    kept = set(earlier) - set(outdated) if keep else set()
    changing = [name for name in group if name in files or (name in earlier and name not in kept)]
    transaction.stage(files)
    hashes = {name: sha256_of(transaction.new / name) for name in files}
    edited = [
        name
        for name in earlier
        if name in changing and _is_edited(out, name, manifest[name], hashes.get(name))
    ]
    listed = {name: manifest[name] for name in manifest if name not in changing} | hashes
    transaction.stage({_MANIFEST: [f"{n}\t{listed[n]}\n".encode() for n in sorted(listed)]})
    with transaction.applied([_MANIFEST, *changing]):
        notices = tuple(_keep_copy(transaction.old / name, out / name) for name in edited)
    shown = tuple(name for name in files if name not in _REMEMBERED)
    return Written(out, shown, group[-1] in earlier, notices)


def _is_edited(out: Path, name: str, written: str, coming: str | None) -> bool:
    if name in _REMEMBERED or sha256_of(out / name) in (written, coming):
        return False
    # With no hash on record, times must tell. Copying resets them, and the script is most at risk.
    last = out / _group_of([name])[-1]
    later = not last.exists() or (out / name).stat().st_mtime > last.stat().st_mtime + 2
    return bool(written) or later or name == "reproduce.py"


def _keep_copy(backup: Path, path: Path) -> str:
    copies = (path.with_stem(f"{path.stem}.edited-{number}") for number in count(1))
    copy = next(each for each in copies if not _taken(each))
    copy.parent.mkdir(exist_ok=True)
    shutil.copy2(backup, copy)
    return f"{path} may have been edited, so its earlier contents are kept as {copy.name}."


def _taken(path: Path) -> bool:
    return path.exists() or path.is_symlink()


def _group_of(names: Collection[str]) -> tuple[str, ...]:
    return BATCH_FILES if set(names) <= set(BATCH_FILES) else REPORT_FILES


def _refuse_clashes(out: Path, names: Collection[str], protect: Iterable[Path]) -> None:
    ours = _manifest(out)
    inputs = [path for path in protect if path.exists()]
    for name in _group_of(names):
        path = out / name
        if not _taken(path) or not (name in names or name in ours):
            continue
        if path.exists() and any(map(path.samefile, inputs)):
            raise InputError(f"The report would replace {path}, which is an input. {_ELSEWHERE}")
        if name not in (*ours, *_REMEMBERED) or path.is_dir():
            raise InputError(
                f"{path} is in the way, and reportgen did not write it. "
                "Move it, or choose another folder with -o."
            )
    for folder in {(out / name).parent for name in names} | {out / STATE}:
        if _taken(folder) and not folder.is_dir():
            raise InputError(f"{folder} is a file where the report needs a folder. {_ELSEWHERE}")


def _manifest(out: Path) -> dict[str, str]:
    """Our files, each with the hash that it was written with, or "" if that is not known."""
    lines = []
    with suppress(FileNotFoundError, NotADirectoryError):
        lines = (out / _MANIFEST).read_text("utf-8", errors="replace").splitlines()
    ours = {name: sha256 for name, _, sha256 in (line.partition("\t") for line in lines)}
    # A folder that was copied without its manifest is known by its contents.
    for group in (REPORT_FILES, BATCH_FILES):
        if group[-1] not in ours and _is_signed(out / group[-1]):
            for name in (name for name in group if (out / name).is_file()):
                if not name.endswith(_SIGNED) or _is_signed(out / name):
                    ours[name] = ""
    return {name: ours[name] for name in (*REPORT_FILES, *BATCH_FILES) if name in ours}


def _is_signed(path: Path) -> bool:
    """Whether the file names reportgen as its maker."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        if signature := _SIGNATURES.get(path.name) or _SIGNATURES.get(path.suffix):
            return signature in path.read_bytes()
        if path.suffix == ".json":
            return "reportgen" in msgspec.json.decode(path.read_bytes())["provenance"]["versions"]

        with suppress(pikepdf.PdfError, pikepdf.PasswordError), pikepdf.open(path) as pdf:
            return str(pdf.docinfo.get("/Creator")).startswith("reportgen")
    return False
