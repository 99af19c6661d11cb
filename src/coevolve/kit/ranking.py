"""The examples of a memory, scored for one query, and the ways to pick from them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from coevolve.kit.index import Index, Scores
from coevolve.kit.labels import members, named_in
from coevolve.kit.learned import Learned
from coevolve.kit.protocol import Example

DEPTH = 1000
"""Fusion and balancing look no further down a ranking than this."""
OPEN_ANSWERS = 12
"""How many answers `per_label` covers where they are open, and nearly every example has its own."""


@dataclass(frozen=True, eq=False)
class Ranking:
    """Every pick comes best first, and of equals the example that was learned first."""

    memory: Learned
    index: Index
    scores: Scores
    """By example; minus infinity for one that is left out."""

    def top(self, count: int) -> list[Example]:
        return self._examples(self._best(count))

    def label(self) -> str:
        """The label of the best example; empty where there is none."""
        return "".join(example.label for example in self.top(1))

    def balanced(self, count: int, growth: float = 0.25) -> list[Example]:
        """Pick greedily, dividing a score by 1 + growth × the number of examples taken with its label."""
        pool = self._best(max(count, DEPTH))
        seen: dict[tuple[str, ...], int] = {}
        labels = np.array([seen.setdefault(self._label(number), len(seen)) for number in pool])
        scores, taken, picked = self.scores[pool], np.zeros(len(pool)), []
        for _ in range(min(count, len(pool))):
            place = int(np.argmax(scores / (1 + growth * taken)))
            picked.append(pool[place])
            scores[place] = -np.inf
            taken += labels == labels[place]
        return self._examples(picked)

    def per_label(self) -> list[Example]:
        """For each label, its best example. One that is the best for several labels comes once."""
        found = self.per_group(*self.memory.labelling())
        return found if self.memory.setting.labels else found[:OPEN_ANSWERS]

    def per_group(self, examples: NDArray[np.intc], groups: NDArray[np.intc]) -> list[Example]:
        """The best example of each group, where `examples[i]` is in `groups[i]`."""
        scores, highest = self.scores[examples], np.full(groups.max(initial=0) + 1, -np.inf)
        np.maximum.at(highest, groups, scores)
        leading = scores == highest[groups]
        _, first = np.unique(groups[leading], return_index=True)
        return self._only(examples[leading][first]).top(len(first))

    def pairs(self, count: int, *, by_relevance: bool = False) -> list[tuple[Example, Example]]:
        """Pairs from the query's neighbourhood that are most alike but have different labels.

        With `by_relevance`, a pair's likeness is multiplied by the scores of both its examples.
        """
        pool = self._best(4 * count + 4)
        if pool:  # one label may fill the neighbourhood, so its nearest rivals always belong to it
            _, rivals = self.split(self.memory.examples[pool[0]].label)
            pool += [number for number in rivals._best(count) if number not in pool]
        likeness = self.index.similarities([example.input for example in self._examples(pool)])
        if by_relevance:
            likeness *= np.outer(self.scores[pool], self.scores[pool])
        labels = [self._label(number) for number in pool]
        used: set[int] = set()
        pairs: list[tuple[Example, Example]] = []
        for one, other in sorted(combinations(range(len(pool)), 2), key=lambda pair: -likeness[pair]):
            if len(pairs) < count and labels[one] != labels[other] and not used & {one, other}:
                used |= {one, other}
                pairs.append((self.memory.examples[pool[one]], self.memory.examples[pool[other]]))
        return pairs

    def split(self, reply: str) -> tuple[Ranking, Ranking]:
        """The examples that have a label named in `reply`, and all the others."""
        known, (examples, labels) = self.memory.label_numbers, self.memory.labelling()
        wanted = [known[label] for label in named_in(reply, self.memory.setting) if label in known]
        agreeing = examples[np.isin(labels, wanted)]
        return self._only(agreeing), self._without(agreeing)

    def without(self, picked: Iterable[Example]) -> Ranking:
        """All but what `top` or `balanced` picked, so that a second section repeats nothing."""
        shown = set(picked)
        numbers = [n for n in self._best(max(len(shown), DEPTH)) if self.memory.examples[n] in shown]
        return self._without(np.array(numbers, dtype=np.intc))

    def rerank(self, count: int, by: Ranking) -> Ranking:
        """The best `count`, in the order of another ranking."""
        return by._only(np.array(self._best(count), dtype=np.intc))

    def _best(self, count: int) -> list[int]:
        """The places in the memory of the best `count` examples."""
        count = min(count, len(self.scores))
        if count <= 0:
            return []
        # Negated, since numpy is slow to select from the far side of many equal values.
        losses = -self.scores
        cut = np.partition(losses, count - 1)[count - 1]
        kept = np.concatenate([np.flatnonzero(losses < cut), np.flatnonzero(losses == cut)[:count]])[:count]
        kept = kept[np.isfinite(losses[kept])]
        return list(map(int, kept[np.argsort(losses[kept], kind="stable")]))

    def _only(self, examples: NDArray[np.intc]) -> Ranking:
        scores = np.full(len(self.scores), -np.inf)
        scores[examples] = self.scores[examples]
        return replace(self, scores=scores)

    def _without(self, examples: NDArray[np.intc]) -> Ranking:
        scores = self.scores.copy()
        scores[examples] = -np.inf
        return replace(self, scores=scores)

    def _examples(self, numbers: Iterable[int]) -> list[Example]:
        return [self.memory.examples[number] for number in numbers]

    def _label(self, number: int) -> tuple[str, ...]:
        return tuple(members(self.memory.examples[number].label, self.memory.setting))


def fuse(*rankings: Ranking, k: int = 10) -> Ranking:
    """Reciprocal rank fusion: an example scores the sum of 1 / (k + rank), with ranks from 1.

    The usual k of 60 suits lists of hundreds; it would hardly tell apart the few that a prompt takes.
    """
    total = np.zeros(len(rankings[0].scores))
    for ranking in rankings:
        # No rank for an example that shares no term, or the order of arrival would count as evidence.
        best = np.array(ranking._best(DEPTH), dtype=np.intc)
        matching = best[ranking.scores[best] > 0]
        total[matching] += 1 / (k + 1 + np.arange(len(matching)))
    return replace(rankings[0], scores=total)
