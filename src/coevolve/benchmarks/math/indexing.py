"""Write the folder that `kit.math.Corpus` maps."""

import json
from collections import defaultdict
from collections.abc import Iterable
from itertools import count
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from coevolve.benchmarks.math.copies import Copies
from coevolve.benchmarks.math.problems import Solved
from coevolve.errors import InputError
from coevolve.kit.math.corpus import term_keys
from coevolve.kit.math.tokenizer import latex_tokens

FORMAT = 1
"""Raise it with any change to the files or to the tokenizer, so that old indexes are built again."""


def build_index(corpus: Iterable[Solved], copies: Copies, folder: Path) -> int:
    """Index all but the copies, and return how many those were."""
    import bm25s

    vocabulary: dict[str, int] = defaultdict(count().__next__)
    documents, kept, offsets, removed = [], [], [0], 0
    with (folder / "problems.jsonl").open("wb") as texts:
        for solved in corpus:
            terms = latex_tokens(solved.problem)
            if copies.holds(terms):
                removed += 1
                continue
            documents.append([vocabulary[term] for term in terms])
            kept.append(solved)
            line = json.dumps([solved.problem, solved.solution, solved.source]) + "\n"
            offsets.append(offsets[-1] + texts.write(line.encode()))
    if not vocabulary:
        raise InputError("nothing is left of the corpus without its copies of validation and test problems")

    bm25 = bm25s.BM25(csc_backend="scipy")
    bm25.index((documents, dict(vocabulary)), create_empty_token=False, show_progress=False)
    keys, difficulty = term_keys(vocabulary), _difficulty(kept)
    arrays = {
        "keys": np.sort(keys),
        "terms": np.argsort(keys),
        "weights": bm25.scores["data"],
        "rows": bm25.scores["indices"],
        "starts": bm25.scores["indptr"],
        "offsets": np.array(offsets),
        "difficulty": difficulty,
        "hard": difficulty >= np.quantile(difficulty, 0.75),
    }
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array, allow_pickle=False)
    return removed


def _difficulty(corpus: list[Solved]) -> NDArray[np.float32]:
    """Ranks from 0 to 1, whatever the user's scale. The length of a solution stands in for a missing one."""
    from scipy.stats import rankdata

    given = np.array([solved.difficulty for solved in corpus], dtype=float)
    known = ~np.isnan(given)
    ranks = (rankdata([len(solved.solution) for solved in corpus]) - 0.5) / len(corpus)
    ranks[known] = (rankdata(given[known]) - 0.5) / known.sum()
    return np.asarray(ranks, dtype=np.float32)
