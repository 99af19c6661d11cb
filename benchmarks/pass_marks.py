"""Turn a matrix of fractional scores into pass/fail ones, one for each pass mark.

    python benchmarks/pass_marks.py MATRIX FOLDER MARK [MARK ...]

The one recorded lineage has fractional scores. This lets it test what the race does for pass/fail families.
"""

import argparse
import csv
from pathlib import Path


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("matrix", type=Path, help="a CSV file with a row for each trial and a `score` column")
    parser.add_argument("folder", type=Path)
    parser.add_argument("marks", nargs="+", type=float, help="a score above the mark passes")
    args = parser.parse_args()
    with args.matrix.open(newline="") as file:
        trials = list(csv.DictReader(file))
    args.folder.mkdir(parents=True, exist_ok=True)
    for mark in args.marks:
        with (args.folder / f"{args.matrix.stem}-{mark}.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, trials[0])
            writer.writeheader()
            writer.writerows(trial | {"score": int(float(trial["score"]) > mark)} for trial in trials)


if __name__ == "__main__":
    main()
