"""Say plainly what a result means. The terminal and the report use the same sentences."""

from coevolve.search.summary.result import Result, Tested
from coevolve.search.summary.wording import duration, money, percent, span
from coevolve.store import CAPS


def headline(result: Result) -> str:
    name = result.best.candidate
    if result.stopped is None:
        return f"Leader so far: {name}"
    if result.best_is_baseline:
        return f"No candidate beat the baseline{f' {name}' * (name != 'baseline')}."
    return f"Winner: {name}"


def validation(result: Result) -> str:
    best = result.best
    measured = percent(best.mean)
    if best.high - best.low > 5e-4:
        measured = f"an estimated {measured} ({span(best.low, best.high)}), from {result.best_trials:,} trial"
        measured += "s" * (result.best_trials != 1)
    return (
        f"{'By validation alone, expect' if result.test else 'Expect'} {span(*best.fresh)} on new tasks "
        f"(90% interval). On the validation tasks it scores {measured}."
    )


def strength(test: Tested) -> str:
    if test.gain.low > 0:
        return "more than noise"
    return "worse, so keep the baseline" if test.gain.high < 0 else "within noise, so not shown to be better"


def on_test(result: Result, test: Tested) -> list[str]:
    others = ", ".join(f"{name} {percent(score)}" for name, score in test.baselines.items())
    lines = [
        f"On {test.tasks:,} test tasks: {percent(test.best)} ({span(*test.interval)}). Baselines: {others}."
    ]
    mean, low, high = (f"{100 * value:+.1f}" for value in test.gain)
    gain = f"The gain over {test.rival} is {mean} points ({low} to {high})"
    if test.rival == result.best.candidate:
        lines.append("The winner is a baseline, so the search gained nothing.")
    else:
        lines.append(f"{gain}: {strength(test)}.")
    if test.crashes:
        crashed = ", ".join(f"{name} {count:,}" for name, count in test.crashes.items())
        lines.append(
            f"Test trials that crashed and scored 0: {crashed}. `run --retry-failed` runs them again."
        )
    if test.missing:
        lines.append(
            f"{test.missing:,} test tasks are left out, since faults or a cap kept them from finishing."
        )
    if test.looks > 1:
        lines.append(
            f"The test split has been looked at {test.looks} times; choosing among looks flatters it."
        )
    return lines


def bill(result: Result) -> list[str]:
    trials = " + ".join(f"{count:,} {phase}" for phase, count in result.trials.items() if count)
    lost = f" and {result.other_trials:,} lost to faults or stops" if result.other_trials else ""
    proposer = f" ({money(result.proposer_cost)} on the proposer)" if result.proposer_cost else ""
    lines = [
        f"Spent: {trials} trials{lost}, {money(result.cost)}{proposer}, {duration(result.hours * 3600)}."
    ]
    if result.stopped and (alone := result.saving(False)) and (in_all := result.saving(True)):
        calls = f"With {result.learning_calls:,} model calls for learning and checks added to both, that"
        lines.append(
            f"It took {result.trials['search']:,} search trials, where every new candidate on every task takes "
            f"{result.full_trials:,}. {calls if result.learning_calls else 'That'} is {alone:.1f} times fewer, "
            f"or {in_all:.1f} with the baselines' trials added to both."
        )
    if result.stopped in CAPS:
        lines.append(
            f"It stopped at {result.stopped}, after {result.iterations} iterations; raise that to go on."
        )
    if result.stopped == "exhausted":
        lines.append(
            f"The proposer had nothing left to try after {result.iterations} iterations; "
            "choose another [proposer] kind to go on."
        )
    return lines


def sentences(result: Result) -> list[str]:
    test = on_test(result, result.test) if result.test else []
    if result.stopped and not result.test and not result.best_is_baseline:
        test = ["No test has confirmed a gain over the baselines."]
    return [headline(result), validation(result), *test, *bill(result), *result.caveats]
