"""The docs' commands are run as they stand, so that they cannot go stale."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner
from oracle import EXAMPLES, ROOT

from reportgen.cli import cli
from reportgen.settings import OPTIONS, flag

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [
        shlex.split(line, comments=True)
        for line in lines
        if line.startswith(("reportgen ", "python d"))
    ]


@pytest.fixture
def clone(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.docs
@pytest.mark.parametrize(
    "page", [page for page in PAGES if commands(page)], ids=lambda page: page.name
)
def test_commands_run(page, clone):
    for program, *words in commands(page):
        if program == "python":
            assert subprocess.run([sys.executable, *words], capture_output=True).returncode == 0
        else:
            done = CliRunner().invoke(cli, words, catch_exceptions=False)
            assert done.exit_code == 0, (words, done.output)


@pytest.mark.docs
def test_the_example_notebook_runs(tmp_path):
    command = [sys.executable, "-c", "from nbclient.cli import main; main()", "notebook.ipynb"]
    for name in ("notebook.ipynb", "diabetes.csv"):
        shutil.copy(EXAMPLES / name, tmp_path)
    done = subprocess.run([*command, "--inplace"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "image/png" in (tmp_path / "notebook.ipynb").read_text(encoding="utf-8")


@pytest.mark.docs
def test_the_python_page_runs(clone):
    names = {}
    exec("".join(blocks(ROOT / "docs" / "python.md", "python")), names)
    assert names["model"].score(names["X"], names["y"]) > 0.5


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_option_is_documented():
    manual = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
    assert [name for name in OPTIONS if f"`{flag(name)}" not in manual] == []
