"""Split one table into training, validation and test rows."""

import argparse
import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path

from coevolve.benchmarks.protocol import SPLITS, Split
from coevolve.errors import InputError

Pair = tuple[str, str]
"""An input and its answer."""
FEW_TASKS = 20


def completed(
    given: Mapping[Split, list[Pair]],
    files: Mapping[Split, Path],
    args: argparse.Namespace,
    *,
    share: float,
    most: Mapping[Split, int],
    learned: bool = True,
) -> dict[Split, list[Pair]]:
    """The given splits, and those that are missing taken out of the training rows.

    Unless the user chose a size, each takes `share` of them, up to `most`: every row is paid for in trials.
    A user who gave both train and val, and no test, gets no test unasked. Where harnesses
    will have `learned` the training rows, there must be some, and the answers are kept in proportion.
    """
    rows = given.get("train", [])
    wanted: dict[Split, int] = {}
    for split, limit in most.items():
        size = getattr(args, f"{split}_size")
        if size is not None and (split in given or not rows):
            raise InputError(f"--{split}-size is for splitting a table, and the data is split already")
        if size is None and split not in given and "val" not in given:
            size = max(1, min(round(len(rows) * share), limit))
        if size is not None and (size or split == "val"):
            wanted[split] = size
    splits = dict(given)
    if wanted:
        sizes: dict[Split, int] = {"train": len(rows) - sum(wanted.values()), **wanted}
        if not learned and sizes["train"] == 0:
            del sizes["train"], splits["train"]
        carved = split_rows(rows, sizes, args.split_seed, learned) if min(sizes.values()) > 0 else {}
        if not carved or not all(carved.values()):
            parts = " and ".join(f"{size:,} {split}" for split, size in wanted.items())
            distinct = len({text_identity(text) for text, _ in rows})
            raise InputError(
                f"{files['train']}: {distinct:,} different inputs cannot give {parts} rows and leave some"
            )
        splits |= carved
    return {split: splits[split] for split in SPLITS if split in splits}


def split_rows(
    rows: Sequence[Pair], sizes: Mapping[Split, int], seed: int, stratify: bool
) -> dict[Split, list[Pair]]:
    """Deal rows to the splits named in `sizes`, each answer in proportion.

    Copies of an input stay together, so a size can be missed by a few rows. The first split gets
    one row of every answer while it has room: a label that was never learned cannot be answered.
    """
    twins: dict[str, list[Pair]] = defaultdict(list)
    for row in rows:
        twins[text_identity(row[0])].append(row)
    strata: dict[str, list[list[Pair]]] = defaultdict(list)
    rng = random.Random(seed)
    for bundle in rng.sample(list(twins.values()), len(twins)):
        strata[bundle[0][1] if stratify else ""].append(bundle)

    dealt: dict[Split, list[Pair]] = {name: [] for name in sizes}
    first = next(iter(sizes))
    # Where strata are mostly single rows they are no classes, and the rule would bend the sizes.
    if stratify and len(strata) <= min(sizes[first], len(twins) / 2):
        for bundles in strata.values():
            dealt[first] += bundles.pop()
    room = {name: size - len(dealt[name]) for name, size in sizes.items() if size > len(dealt[name])}
    taken = dict.fromkeys(room, 0)
    # Walking stratum after stratum, and always serving the split that lags most, stratifies.
    for bundle in (bundle for bundles in strata.values() for bundle in bundles):
        name = min(room, key=lambda name: (taken[name] + 0.5) / room[name])
        dealt[name] += bundle
        taken[name] += len(bundle)
    return {name: rng.sample(part, len(part)) for name, part in dealt.items()}


def text_identity(text: str) -> str:
    """Equal for copies that differ in spacing or letter case."""
    return " ".join(text.casefold().split())


def split_notes(splits: Mapping[Split, Sequence[Pair]]) -> list[str]:
    """What `init` says of splits that will not give a result to trust."""
    notes = shared_inputs(splits)
    if copies := sum(len(rows) - len({text_identity(text) for text, _ in rows}) for rows in splits.values()):
        notes.append(f"Rows that repeat an input of their split, and were kept: {copies:,}.")
    if (count := len(splits["val"])) < FEW_TASKS:
        notes.append(
            f"Too few validation rows ({count}) to tell harnesses apart; bring {FEW_TASKS} at least."
        )
    if "test" not in splits:
        notes.append("There is no test split, so the winner's score will not be checked on new rows.")
    return notes


def shared_inputs(splits: Mapping[Split, Sequence[Pair]]) -> list[str]:
    """A sentence for each two splits that have inputs in common."""
    identities = {split: [text_identity(text) for text, _ in rows] for split, rows in splits.items()}
    sentences = []
    for earlier, later in combinations(identities, 2):
        seen = set(identities[earlier])
        if count := sum(text in seen for text in identities[later]):
            share = f"{count:,} of the {len(identities[later]):,} {later} inputs"
            sentences.append(
                f"{share} also occur in the {earlier} split, which may flatter the {later} score."
            )
    return sentences
