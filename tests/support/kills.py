"""Kill a search's processes at seeded random moments, and check the record after each kill."""

import contextlib
import random
import subprocess
import time
from collections import Counter

import psutil

from coevolve.store import Reader
from tests.support.toy import Toy

SCRIPT = [{f"c{i}": 0.35 + i / 10} for i in range(5)]
COST, WORKERS = 0.01, 3


def kill_at_random(folder, kills, seed):
    """Runs whole searches until so many kills have landed. Returns their number by victim."""
    rng, landed, searches = random.Random(seed), Counter(), 0
    while landed.total() < kills:
        searches += 1
        cap = rng.choice([{"max_trials": 90}, {"max_cost": 90 * COST}])
        selection = {"policy": rng.choice(["race", "coevolve", "full"]), "fraction": 0.5}
        search = {"workers": WORKERS, "seed": searches, "trial_cost": COST, **cap}
        toy = Toy(folder / str(searches), SCRIPT, 12, 4, COST, search=search, selection=selection)
        toy.switch("sleep", 0.03)
        toy.switch("proposer-sleep", 0.1)
        before = landed["worker"]
        _one_search(toy, rng, landed, limit=min(kills, landed.total() + 8))
        # A trial that is killed by itself has reported no dollars.
        free = landed["worker"] - before if "max_cost" in cap else 0
        assert len(toy.log()) - free <= 90, "a cap was passed"
    return landed


def _one_search(toy, rng, landed, limit):
    kept, finished_before = [], {}
    while True:
        running = subprocess.Popen(
            toy.argv("run", "--yes"), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        )
        while landed.total() < limit and running.poll() is None:
            _kill_one(toy, running, rng, landed)
        errors = running.communicate(timeout=300)[1]
        outcomes = toy.outcomes()
        assert {outcome.id for outcome in kept} <= {outcome.id for outcome in outcomes}, "an outcome was lost"
        cells = [(_skill(toy, outcome.candidate), outcome.task) for outcome in outcomes]
        assert len(cells) == len(set(cells)), "a trial was recorded twice"
        assert not [outcome for outcome in outcomes if outcome.crash], "a kill was recorded as a crash"
        calls = toy.calls()
        assert all(calls[cell] == count for cell, count in finished_before.items()), (
            "a finished trial ran again"
        )
        kept, finished_before = outcomes, {cell: calls[cell] for cell in cells}
        if running.returncode == 0:
            return
        assert running.returncode == -9, errors


def _kill_one(toy, running, rng, landed):
    # All is drawn first, so that the later draws do not depend on what is running.
    victim, place = rng.choice(["coordinator", "worker", "proposer"]), rng.random()
    pause = rng.uniform(0, 0.1 if victim == "coordinator" else 0.02)
    log = "proposals" if victim == "proposer" else "trials"
    due = len(toy.log(log)) + (1 if victim == "proposer" else rng.randint(1, 8))
    while len(toy.log(log)) < due:
        if running.poll() is not None:
            return
        time.sleep(0.005)
    time.sleep(pause)
    if victim == "coordinator":
        running.kill()
        landed[victim] += running.wait() == -9
        return
    script = "propose.py" if victim == "proposer" else "evaluate.py"
    with contextlib.suppress(psutil.Error, IndexError):
        family = psutil.Process(running.pid).children(recursive=True)
        targets = [child for child in family if script in child.cmdline()]
        target = targets[int(place * len(targets))]
        # Killing a proposer's retry too fails its iteration, and may rightly stop the run.
        if not target.environ().get("COEVOLVE_RETRY_REASON"):
            target.kill()
            landed[victim] += 1


def _skill(toy, candidate):
    with Reader.of(toy.folder) as run:
        return run.files(candidate)["skill"].data.decode()
