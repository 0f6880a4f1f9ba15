"""From each public file to HTML and PDF, against the first of them.

python benchmarks/public.py --data DIR --sets DIR
"""

import argparse
import json
import tempfile
from pathlib import Path

from processes import REPORTGEN, timed
from tables import print_table


def public_files(data, sets, tasks=("regression", "classes", "counts")):
    """data/expected.json gives each file's options, and sets/sets.json its target and task."""
    for entry in json.loads((data / "expected.json").read_bytes()) if data else ():
        yield data.resolve() / entry["file"], entry["options"]
    for entry in json.loads((sets / "sets.json").read_bytes()) if sets else ():
        if entry["task"] in tasks:
            counts = ["--task", "counts"] * (entry["task"] == "counts")
            yield sets.resolve() / entry["file"], ["--target", entry["target"], *counts]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--sets", type=Path)
    files = [*public_files(**vars(parser.parse_args()))]
    with tempfile.TemporaryDirectory() as out:

        def seconds(path, options):
            return timed([*REPORTGEN, "run", path, *options, "-o", out])[0]

        first = min(seconds(*files[0]) for _ in range(3))
        times = sorted(((seconds(*each), each[0].name) for each in files), reverse=True)
    rows = [(name, f"{own:.1f} s", f"{own / first:.1f}") for own, name in times]
    print_table(["File", "Time", f"Over that of {files[0][0].name}, {first:.1f} s"], rows)
