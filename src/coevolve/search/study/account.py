"""What the searches of a study have spent, and what that leaves of the caps."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from coevolve.search.setup.config import Config
from coevolve.search.spending.plan import Plan
from coevolve.search.spending.prices import Amount
from coevolve.store import CAPS, OUTSIDE_THE_SEARCH, Reader, Spending


class Bill(NamedTuple):
    search: Amount = Amount()
    audit: Amount = Amount()
    proposer: float = 0.0
    """Its part of the search's dollars."""
    iterations: int = 0


def bill_of(run: Reader, workers: int) -> Bill:
    spending = run.spending()
    audit = spending.pop(OUTSIDE_THE_SEARCH, Spending())
    search = sum((Amount(spent.trials, spent.cost) for spent in spending.values()), Amount())
    # The search's clock does not run for its audit.
    return Bill(
        search + Amount(seconds=run.fact("seconds", 0.0)),
        Amount(*audit[:2], audit.seconds / workers),
        spending.get("proposer", Spending()).cost,
        len(run.iterations()),
    )


def total(bills: Iterable[Bill]) -> Amount:
    return sum((bill.search + bill.audit for bill in bills), Amount())


def priced(plan: Plan, bills: Sequence[Bill]) -> Plan:
    """At what a trial and an iteration have cost so far. Policies differ in their trials for each iteration."""
    proposer, iterations = sum(bill.proposer for bill in bills), sum(bill.iterations for bill in bills)
    if plan.cost is None and iterations:
        plan = replace(plan, proposer_cost=max(plan.proposer_cost, plan.iterations * proposer / iterations))
    return plan.at_the_rate_of(total(bills), proposer)


def capped(config: Config, spent: Amount | None) -> Config:
    """With what is left of the caps; without `spent`, with none."""
    left: dict[str, float | None] = dict.fromkeys(CAPS)
    if spent is not None:
        for name, used in zip(CAPS, (spent.trials, spent.cost, spent.seconds / 3600), strict=True):
            if (cap := getattr(config.search, name)) is not None:
                left[name] = max(0, cap - used)
    return replace(config, search=config.search.model_copy(update=left))
