"""An evaluator for frameworks that score each program file on its own: OpenEvolve, ShinkaEvolve."""

import argparse
import hashlib
import json
import logging
import traceback
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from coevolve.atomic import replace_file
from coevolve.errors import InputError
from coevolve.integrations.journal import Journal
from coevolve.integrations.rejoin import rejoin
from coevolve.search.dispatch.scoring import Scored, by_name, checked
from coevolve.selection import Estimate, Selector


class Winner(NamedTuple):
    program: Path
    estimate: Estimate


class Evaluator:
    """Races programs across processes. Any number may run at once on one machine, and any may be killed.

    The first program runs on every task. A later evaluation screens its own program, and may then
    run earlier ones further, from copies. A program joins the race only when its own evaluation ends
    well, so one that crashes or hangs there does not harm another's.

    Args:
        folder: Keeps the outcomes and the copies. One folder is one search.
        score: `score(program_path, task)` gives a number from 0 to 1, or that and the dollars it cost.
        tasks: A list, or a mapping by name.
        fraction: Each program adds this share of the tasks to the budget.
    """

    def __init__(
        self,
        folder: Path | str,
        score: Callable[[Path, Any], Scored],
        tasks: Mapping[str, Any] | Iterable[Any],
        *,
        fraction: float = 0.2,
        seed: int = 0,
    ) -> None:
        self._folder, self._score, self._tasks = Path(folder).resolve(), score, by_name(tasks, "tasks")
        self._fraction, self._seed = fraction, seed

    def evaluate(self, program_path: Path | str) -> dict[str, float]:
        """OpenEvolve's `evaluate`: the program's estimated score on all tasks, with its 90% interval."""
        name = self._copy(Path(program_path))
        with closing(Journal(self._folder / "race.db")) as journal:
            journal.enter(name)
            estimate = self._race(journal, name).estimates()[name]
            journal.admit(name)
        return {"combined_score": estimate.mean, "low": estimate.low, "high": estimate.high}

    def main(self) -> None:
        """ShinkaEvolve's evaluation script: read its arguments, and write the two files that it expects."""
        parser = argparse.ArgumentParser()
        parser.add_argument("--program_path", required=True)
        parser.add_argument("--results_dir", required=True, type=Path)
        args, _ = parser.parse_known_args()
        metrics: dict[str, Any] = {"combined_score": 0.0}
        error = None
        try:
            public = self.evaluate(args.program_path)
            metrics = {"combined_score": public.pop("combined_score"), "public": public}
        except Exception as failure:
            traceback.print_exc()
            error = repr(failure)
        args.results_dir.mkdir(parents=True, exist_ok=True)
        (args.results_dir / "metrics.json").write_text(json.dumps(metrics))
        (args.results_dir / "correct.json").write_text(json.dumps({"correct": error is None, "error": error}))

    def finish(self) -> Winner:
        """Spend what was saved on the leaders. The framework's own best knows only first estimates."""
        if (self._folder / "race.db").exists():
            with closing(Journal(self._folder / "race.db")) as journal:
                if journal.admitted():
                    best = self._race(journal, None).best()
                    return Winner(self._path(best.candidate), best)
        raise InputError(f"no program has been evaluated in {self._folder}")

    def _race(self, journal: Journal, own: str | None) -> Selector:
        names = list(dict.fromkeys(journal.admitted() + ([own] if own else [])))
        selector = Selector(self._tasks, self._fraction, self._seed)
        # Trials that a running or failed evaluation paid for came from an allowance that is not counted here.
        payers = {*names, ""}
        results = journal.results()
        unpaid = {result for result, payer in results if payer not in payers}
        rejoin(selector, self._tasks, names, [result for result, _ in results], names[0], unpaid)
        if own is None:
            selector.finish()
        while trials := selector.ask(1):
            trial = trials[0]
            programs, claimed = journal.size()
            # Evaluators that run at once each see the same unspent trials.
            if trial.candidate != own and claimed >= len(self._tasks) + (programs - 1) * selector.allowance:
                break
            if not journal.claim(trial, own or ""):
                selector.abandon(trial, retry=False)
                continue
            try:
                result = checked(trial, self._score(self._path(trial.candidate), self._tasks[trial.task]))
            except Exception:
                if own in (trial.candidate, None):
                    raise
                logging.getLogger(__name__).exception("an earlier program failed; its trial has no score")
                break
            journal.record(result, own or "")
            selector.tell(trial, result.score, result.cost)
        return selector

    def _copy(self, program: Path) -> str:
        """Frameworks delete a program's file after scoring it. Equal programs are one candidate."""
        source = program.read_bytes()
        name = hashlib.sha256(source).hexdigest()[:16] + program.suffix
        replace_file(self._path(name), source)
        return name

    def _path(self, name: str) -> Path:
        return self._folder / "programs" / name
