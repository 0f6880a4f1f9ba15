"""Redraws the README's pictures in docs/images from the examples. Needs poppler's pdftoppm."""

import io
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image, ImageOps

import reportgen
from reportgen.report.figures.drawing import figures

EXAMPLES = Path(__file__).parent.parent / "examples"
IMAGES = Path(__file__).parent / "images"


def save_small(png: bytes, name: str, border: int = 0) -> None:
    image = ImageOps.expand(Image.open(io.BytesIO(png)).convert("RGB"), border, "#c9ced4")
    image.quantize(128, Image.Quantize.MAXCOVERAGE).save(IMAGES / name, optimize=True)


def page_one(study: reportgen.Study) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        study.save(folder)
        command = ["pdftoppm", "-png", "-r", "110", "-singlefile", Path(folder, "report.pdf")]
        return subprocess.run(command, check=True, capture_output=True).stdout


def figure(study: reportgen.Study, name: str) -> bytes:
    png = io.BytesIO()
    figures(study.outcome.results)[name].savefig(png, format="png", dpi=160)
    return png.getvalue()


def main() -> None:
    if not shutil.which("pdftoppm"):
        sys.exit("This needs pdftoppm. Install poppler-utils (Debian) or poppler (Homebrew).")
    IMAGES.mkdir(exist_ok=True)
    correlated = reportgen.study(EXAMPLES / "correlated.csv")
    save_small(page_one(correlated), "page-one.png", border=1)
    save_small(figure(correlated, "lasso"), "lasso.png")
    save_small(figure(reportgen.study(EXAMPLES / "cubic.csv"), "degrees"), "degrees.png")


if __name__ == "__main__":
    main()
