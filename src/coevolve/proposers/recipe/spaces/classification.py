"""Classification harnesses as recipes: which examples a prompt shows, and how."""

from statistics import fmean
from typing import cast

from coevolve.benchmarks import Benchmark
from coevolve.benchmarks.classification import Classification
from coevolve.proposers.recipe.classifier_source import read_classifier, write_classifier
from coevolve.proposers.recipe.space import Block, Choice, Recipe, Space


def _retrieves(recipe: Recipe) -> bool:
    return recipe["examples"] == "nearest"


def _counts_shots(recipe: Recipe) -> bool:
    return _retrieves(recipe) and recipe["coverage"] != "labels"


_BLOCKS = [
    Block(
        "examples",
        Choice("nearest", "nearest", "retrieve examples for each query", 0.3),
        Choice("fixed", "fixed", "show the same examples for every query", 0.05),
        Choice("none", "no-examples", "show no examples"),
        spread=0.08,
    ),
    Block(
        "sample",
        *[Choice(n, f"fixed{n}", f"show {n} fixed examples") for n in (16, 4, 48)],
        active=lambda recipe: recipe["examples"] == "fixed",
    ),
    Block(
        "coverage",
        Choice("none", "no-coverage", "show only examples near the query"),
        Choice("labels", "each-label", "show the closest example of each label"),
        Choice("clusters", "clusters", "add the closest example of each cluster", -0.01),
        active=_retrieves,
    ),
    Block(
        "shots",
        *[
            Choice(n, f"top{n}", f"show the {n} nearest examples", prior)
            for n, prior in ((5, 0.0), (2, -0.03), (3, -0.01), (8, 0.005), (16, 0.01))
        ],
        active=_counts_shots,
        spread=0.03,
    ),
    Block(
        "balanced",
        Choice(False, "unbalanced", "take the nearest examples whatever their labels"),
        Choice(True, "balanced", "hold back examples whose label is already shown"),
        active=_counts_shots,
    ),
    Block(
        "pairs",
        Choice("none", "no-pairs", "show no contrasting pairs"),
        Choice("alike", "pairs", "add pairs that look alike but differ in label"),
        Choice("relevant", "relevant-pairs", "add the contrasting pairs most relevant to the query"),
        active=_retrieves,
    ),
    Block(
        "lessons",
        Choice("none", "no-lessons", "make no calls while learning"),
        Choice("Mistakes", "mistakes", "recall the model's earlier mistakes", -0.02),
        Choice("Rationales", "rationales", "replay the model's earlier reasoning", -0.02),
        active=_retrieves,
    ),
    Block(
        "retriever",
        Choice("words", "words", "match examples by their words"),
        Choice("bigrams", "bigrams", "match examples by word bigrams"),
        Choice("characters", "characters", "match examples by character n-grams", 0.02),
        Choice("fusion", "fusion", "fuse a word-bigram and a character ranking", 0.02),
        Choice("cascade", "cascade", "shortlist by words, then rerank by characters", 0.01),
        active=_retrieves,
    ),
    Block(
        "weighting",
        Choice("tfidf", "tfidf", "rank by TF-IDF"),
        Choice("bm25", "bm25", "rank by BM25"),
        active=_retrieves,
        spread=0.03,
    ),
    Block(
        "best_last",
        Choice(True, "best-last", "put the best example last"),
        Choice(False, "best-first", "put the best example first", -0.02),
        active=_retrieves,
    ),
    Block(
        "layout",
        Choice("chat", "chat", "write the prompt as a chat"),
        Choice("plain", "plain", "write the prompt as one message", -0.08),
        spread=0.06,
    ),
    Block(
        "verify",
        Choice(False, "one-call", "answer in one call"),
        Choice(True, "verify", "check a draft against examples for and against it"),
        active=_retrieves,
    ),
]
_LABELS = [
    Block(
        "list_labels",
        Choice(True, "label-list", "list the valid labels"),
        Choice(False, "no-label-list", "leave out the list of labels", -0.02),
        active=lambda recipe: recipe["examples"] != "none",
    ),
    Block(
        "repair",
        Choice(False, "as-replied", "return the reply as it is"),
        Choice(True, "repair", "turn the reply into a valid label", 0.04),
    ),
]


class ClassificationSpace(Space):
    write = staticmethod(write_classifier)
    read = staticmethod(read_classifier)

    def __init__(self, benchmark: Benchmark) -> None:
        super().__init__(benchmark)
        self._courses = list(cast(Classification, benchmark).courses.values())
        closed = any(course.labels for course in self._courses)
        self.blocks = _BLOCKS + _LABELS if closed else _BLOCKS
        self._examples = [fmean(len(x) + len(y) for x, y in course.examples) for course in self._courses]
        self._lists = [len(", ".join(course.labels)) for course in self._courses]

    def size(self, recipe: Recipe) -> float:
        """About the characters of context."""
        shown = int(recipe.get("shots", recipe.get("sample", 0)))
        shown += 4 * (recipe.get("pairs", "none") != "none") + 4 * (recipe.get("coverage") == "clusters")
        shown += 2 * (recipe.get("lessons", "none") != "none") + 10 * bool(recipe.get("verify"))
        sizes = []
        for course, example, labels in zip(self._courses, self._examples, self._lists, strict=True):
            head = 50 + len(course.instruction) + labels * bool(recipe.get("list_labels", True))
            covering = (len(course.labels) or 12) * (recipe.get("coverage") == "labels")
            sizes.append(head * (2 if recipe.get("verify") else 1) + example * (shown + covering))
        return fmean(sizes)


SPACE = ClassificationSpace
