"""What a user should know before trusting a search, from its store alone."""

from collections.abc import Iterator

from coevolve.search.summary.wording import money
from coevolve.store import OUTSIDE_THE_SEARCH, Ranked, Reader
from coevolve.text import one_line

ALIKE = 20
"""So many equal scores, and no unequal ones, suggest that the candidates' files are not what runs."""


def early_warnings(run: Reader, with_test: bool = False) -> dict[str, str]:
    """Signs of a wrong set-up, by kind. They are worth saying while there is still money to save."""
    warnings = {}
    if cause := run.commonest_crash():
        warnings["crash"] = f"Some trials crashed and scored 0, most often because: {one_line(cause, 300)}"
    if run.all_alike(with_test) >= ALIKE:
        warnings["alike"] = (
            "Every harness has scored exactly like the others on each task that they shared. "
            "Check that the evaluation runs the candidate's own files, and that the score responds to them."
        )
    return warnings


def caveats(run: Reader, winner: Ranked) -> Iterator[str]:
    yield from run.fact("about")["caveats"]
    if winner.excluded:
        yield f"No candidate met the limits, so this is the best of all: its {winner.excluded}."
    if winner.crashes:
        yield f"The winner crashed in {winner.crashes} of its {winner.trials} trials, which scored 0."
    baselines, iterations = run.baselines(), run.iterations()
    if earlier := sum(o.cost for o in run.outcomes((OUTSIDE_THE_SEARCH,)) if o.candidate in baselines):
        yield f"The bill leaves out {money(earlier)} for the baselines' trials that `evaluate` ran."
    if failures := [failure for failure in iterations if failure]:
        cause = one_line(failures[-1], 300)
        yield f"The proposer failed in {len(failures)} of {len(iterations)} iterations, last because: {cause}"
    if faults := run.faults():
        yield f"{faults} attempts ended in an infrastructure fault. None of them counts as a score."
    yield from early_warnings(run, with_test=True).values()
