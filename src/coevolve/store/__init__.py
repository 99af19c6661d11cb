"""The record of a run, and the history folder made from it."""

from coevolve.store.reader import DATABASE, RECORD, Reader
from coevolve.store.records import (
    CAPS,
    OUTSIDE_THE_SEARCH,
    SEARCH_PHASES,
    Candidate,
    Charge,
    Leader,
    Look,
    Ranked,
    Recorded,
    Rejection,
    Role,
    Spending,
)
from coevolve.store.store import Store

__all__ = [
    "CAPS",
    "DATABASE",
    "OUTSIDE_THE_SEARCH",
    "RECORD",
    "SEARCH_PHASES",
    "Candidate",
    "Charge",
    "Leader",
    "Look",
    "Ranked",
    "Reader",
    "Recorded",
    "Rejection",
    "Role",
    "Spending",
    "Store",
]
