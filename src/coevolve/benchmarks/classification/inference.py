"""Guess from a data set's labels how it writes its answers. `init` writes the guesses down for the user."""

import argparse
import re
from collections.abc import Sequence

from coevolve.benchmarks.classification.form import Form
from coevolve.kit.labels import split_members

# Writers of a list use these for one another.
_LIST_PUNCTUATION = ";；,，、"
_PREFIX = re.compile(r"[^\W\d][\w ]{0,30}[:：](?![/\\:])\s*")
_TAG = re.compile(r"\[[^\[\]\s]{1,30}\]|<[^<>\s]{1,30}>")
_NUMBER = re.compile(r"\D{0,3}(\d+[.,]\d+|\d{1,3}([.,]\d{3})+([.,]\d+)?)\D{0,3}")
_SMILES = re.compile(r"(\[[^\[\]\s]+\]|Br|Cl|[BCNOSPFIbcnosp\d%()=#/\\:.*-])+")


def infer_form(labels: Sequence[str], instruction: str, joined_by: str, args: argparse.Namespace) -> Form:
    """From the flags, or else from the labels. `joined_by` stands between members that were given as lists."""
    form = Form(prefix=infer_prefix(labels) if args.prefix is None else args.prefix)
    bare, separators = list(map(form.bare, labels)), joined_by or args.separators
    form = Form(
        prefix=form.prefix,
        markers=list(args.markers or infer_markers(instruction, bare)),
        separators=infer_separator(bare) if separators is None else separators,
        case_sensitive=_are_smiles(bare) if args.case_sensitive is None else args.case_sensitive,
    )
    return loosened(form, labels) if args.separators is None else form


def infer_prefix(labels: Sequence[str]) -> str:
    """A name and a colon that start every label."""
    found = _PREFIX.match(labels[0])
    shared = found and all(label.startswith(found[0]) and label != found[0] for label in labels)
    return found[0] if found and shared else ""


def infer_markers(instruction: str, labels: Sequence[str]) -> tuple[str, ...]:
    """The two tags that an instruction names, such as <answer> and </answer>, unless they are labels."""
    known = {label.casefold() for label in labels}
    tags = tuple(dict.fromkeys(_TAG.findall(instruction)))
    are_labels = any(known & {tag.casefold(), tag[1:-1].casefold()} for tag in tags)
    return tags if len(tags) == 2 and not are_labels else ()


def infer_separator(labels: Sequence[str]) -> str:
    """The character that joins things which are labels in their own right. `labels` have no prefix."""
    distinct = set(labels)
    if _are_smiles(labels):
        return "."  # between molecules
    shares = {mark: _share_recombined(distinct, mark) for mark in _LIST_PUNCTUATION + "|"}
    best = max(shares, key=shares.__getitem__)
    return best if shares[best] >= 1 / 3 else ""


def _share_recombined(labels: set[str], mark: str) -> float:
    """Of the labels that hold `mark`, the share whose every part can both start and end a label.

    Members of a set can: they stand alone, or in any order. The halves of "Billing, refunds" cannot.
    A label that repeats a part, such as 0;1;0, is no set.
    """
    lists = [
        parts for label in labels if not _NUMBER.fullmatch(label) and (parts := split_members(label, mark))
    ]
    free = {parts[0] for parts in lists} & {parts[-1] for parts in lists}
    joined = [parts for parts in lists if len(parts) > 1]
    sets = [parts for parts in joined if free.issuperset(parts) and len(set(parts)) == len(parts)]
    return len(sets) / len(joined) if joined else 0.0


def _are_smiles(labels: Sequence[str]) -> bool:
    """Whether the labels are molecules in SMILES notation, where case tells aromatic atoms from others."""
    structured = any(re.search(r"[CNOcn]\d?[(=#]", label) for label in labels)
    return structured and all(_SMILES.fullmatch(label) for label in labels)


def confused(form: Form, looser: Form, labels: Sequence[str]) -> tuple[str, str] | None:
    """Two labels that `form` tells apart and `looser` does not."""
    seen: dict[frozenset[str], str] = {}
    for label in dict.fromkeys(labels):
        other = seen.setdefault(looser.key(label), label)
        if other != label and form.key(other) != form.key(label):
            return other, label
    return None


def loosened(form: Form, labels: Sequence[str]) -> Form:
    """Accept the other list punctuation too, where answers are lists and that confuses no two labels."""
    others = "".join(mark for mark in _LIST_PUNCTUATION if mark not in form.separators)
    looser = form.model_copy(update={"loose_separators": others})
    return form if others == _LIST_PUNCTUATION or confused(form, looser, labels) else looser


def are_open(form: Form, labels: Sequence[str]) -> bool:
    """Whether answers so rarely recur that a list of those seen in training would only mislead."""
    members = [member for label in labels for member in form.members(label)]
    return len(set(members)) > 0.75 * len(members)
