"""What the rest of a search will take. The plan, the caps' reserve and the progress display all ask here."""

from collections import Counter

from coevolve.search.setup.project import Project
from coevolve.search.spending.prices import Amount, Prices
from coevolve.search.tracking.standings import Standings
from coevolve.store import Charge, Ranked


class Forecast:
    def __init__(self, project: Project, prices: Prices, standings: Standings) -> None:
        self._project, self._prices, self._standings = project, prices, standings
        self._test_size = len(project.tasks("test")) * project.config.selection.repeats
        # How many trials were run is all that the search reads of the test.
        self._tested = Counter(outcome.candidate for outcome in project.store.scored("test"))
        self._out_of_reach: set[str] = set()
        self.measure_proposals()

    def measure_proposals(self) -> None:
        """Learn from the proposals so far what one attempt takes, and what checking its candidates does."""
        project, config = self._project, self._project.config
        self.attempt = Amount()
        if config.search.iterations:  # building the proposer also shows a wrong set-up before any spending
            guess = Charge(project.proposer.expected_cost, project.proposer.expected_seconds)
            attempt = project.store.mean_charge("proposer", config.proposer.kind) or guess
            self.attempt = Amount(0, attempt.cost, attempt.seconds)
        check = project.store.mean_charge("check") or Charge()
        self.checks = Amount(0, check.cost, check.seconds) * config.search.candidates

    def note_leaders(self, leaderboard: list[Ranked]) -> None:
        """Keep no reserve for testing a costly candidate that cannot win."""
        self._out_of_reach = {line.candidate for line in leaderboard[1:] if line.high < leaderboard[0].low}

    def owed(self) -> Amount:
        """The trials that the candidates so far can still get, with the final race."""
        return self._prices.of(self._standings.selector.remaining())

    def newcomers(self) -> Amount:
        """One iteration's checks and trials."""
        trials = self._standings.selector.allowance * self._project.config.search.candidates
        return self.checks + self._prices.of(trials)

    def rest(self, iterations: int, testing: bool) -> Amount:
        """What is owed, so many more iterations, and the test."""
        test = self.test(safe=False) if testing else Amount()
        return self.owed() + (self.attempt + self.newcomers()) * iterations + test

    def test(self, safe: bool = True) -> Amount:
        """The baselines' test, and that of the costliest candidate that may still win."""
        if not self._test_size:
            return Amount()
        baselines, total = self._standings.baselines, Amount()
        for name in baselines:
            total += self._prices.of(max(0, self._test_size - self._tested[name]), name, safe)
        if not self._project.config.search.iterations:
            return total
        rivals = self._standings.candidates.keys() - self._out_of_reach - set(baselines)
        winners = [self._prices.of(self._test_size, name, safe) for name in (None, *rivals)]
        return total + Amount(self._test_size, max(w.cost for w in winners), max(w.seconds for w in winners))
