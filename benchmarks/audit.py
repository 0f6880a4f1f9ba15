"""Runs every public regression set as a user would, and lists each broken promise.

python benchmarks/audit.py --data DIR --sets DIR [--seeds N] [NAME ...]

DIR/expected.json gives each file's options, and DIR/sets.json each one's target and task.
"""

import argparse
import contextlib
import io
import runpy
import shlex
import sys
import tempfile
from collections import Counter
from pathlib import Path

from click.testing import CliRunner
from public import public_files
from tables import print_table

import reportgen
from reportgen.cli import cli
from reportgen.data.load import load_dataset

PROMISES = {
    "runs": "The study runs",
    "flagged": "A test RMSE above twice the mean model's is a serious finding",
    "interval": "No RMSE interval passes the target's range",
    "reproduce": "`reproduce.py` matches",
    "remedy": "A printed remedy runs, and loses no row",
}


def run(words, out):
    done = CliRunner().invoke(cli, [*words, "--format", "json", "-q", "-o", str(out)])
    return (reportgen.load(out) if done.exit_code == 0 else None), done.output or repr(
        done.exception
    )


def reproduced(out, path):
    sys.argv = [str(out / "reproduce.py"), str(path)]
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        runpy.run_path(sys.argv[0], run_name="__main__")
    return printed.getvalue()


def checks(path, words, scratch, with_remedies):
    """Yields each promise with whether it held, and the evidence."""
    study, message = run(["run", path.name, *words], scratch / "report")
    if not study and "above 0" in message:
        return
    yield "runs", study is not None, message
    if not study:
        return
    results, y = study.results, load_dataset(path, study.settings).y
    ratio = results.chosen.test.rmse / results.models["mean"].test.rmse
    if ratio > 2:
        yield "flagged", any(f.code == "worse_than_baseline" for f in results.findings), ratio
    ends = [model.test.rmse_interval for model in results.models.values()]
    yield "interval", all(high <= y.max() - y.min() for _, high in filter(None, ends)), ends
    printed = reproduced(scratch / "report", path)
    yield "reproduce", "This matches" in printed, printed
    for finding in results.findings:
        if finding.command and with_remedies:
            remedied, message = run(shlex.split(finding.command)[1:], scratch / "remedy")
            # A code for missing that is named in the target's column takes its rows by right.
            in_target = finding.code == "doubtful_code" and results.data.target in finding.columns
            whole = remedied and (in_target or remedied.results.data.rows_used >= len(y))
            yield "remedy", bool(whole), f"{finding.command}: {message}"


def main(options):
    tried, broken = Counter(), Counter()
    for path, words in public_files(options.data, options.sets, ["regression"]):
        if options.names and not any(name in path.name for name in options.names):
            continue
        for seed in range(options.first_seed, options.first_seed + options.seeds):
            for scale in ([], ["--log-target"]):
                given = [*words, "--seed", str(seed), *scale]
                with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(path.parent):
                    first = seed == options.first_seed
                    for promise, held, evidence in checks(path, given, Path(scratch), first):
                        tried[promise] += 1
                        if not held:
                            broken[promise] += 1
                            print(
                                f"{promise}: {path.name} {shlex.join(given)}: {evidence}",
                                flush=True,
                            )
    rows = [[words, tried[promise], broken[promise]] for promise, words in PROMISES.items()]
    print_table(["Promise", "Tried", "Broken"], rows)
    return 1 if broken else 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--data", type=Path)
    parser.add_argument("--sets", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=0)
    sys.exit(main(parser.parse_args()))
