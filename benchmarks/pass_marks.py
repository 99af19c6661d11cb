"""Turn a matrix of fractional scores into pass/fail ones, one for each pass mark.

    python benchmarks/pass_marks.py MATRIX FOLDER MARK [MARK ...]

The one recorded lineage has fractional scores. This lets it test what the race does for pass/fail families.
"""

import argparse
from dataclasses import replace
from pathlib import Path

from coevolve.tables.matrix import read_matrix, write_matrix


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("matrix", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("marks", nargs="+", type=float, help="a score above the mark passes")
    args = parser.parse_args()
    matrix = read_matrix(args.matrix)
    args.folder.mkdir(parents=True, exist_ok=True)
    for mark in args.marks:
        results = [result._replace(score=float(result.score > mark)) for result in matrix.results]
        write_matrix(args.folder / f"{args.matrix.stem}-{mark}.csv", replace(matrix, results=results))


if __name__ == "__main__":
    main()
