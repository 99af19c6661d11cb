"""A proposer's surroundings, built by hand: a project, a history with one candidate, and a round."""

from dataclasses import replace

from coevolve.benchmarks import Benchmark, Outcome, Task
from coevolve.candidates import File, write
from coevolve.plugins import resolve
from coevolve.proposers import PROPOSERS, Round
from tests.support.context import make_context

FILES = {
    "project/coevolve.toml": "configuration",
    "project/evaluate.py": "evaluator",
    "project/test.jsonl": "sealed",
    "project/.env": "KEY=1",
    "project/config/secrets.toml": "key = 1",
    "project/.aws/credentials": "key = 1",
    "project/.git/objects/pack": "sealed",
    "project/answers/1.txt": "answer",
    "project/.coevolve/run.db": "record",
    "project/.coevolve/candidates/base/agent.py": "accepted",
    "project/.coevolve/history/leaderboard.tsv": "candidate\tmean\nbase\t0.5\n",
    "project/.coevolve/history/candidates/base/source/agent.py": "accepted",
    "data/original.csv": "sealed",
}


class Sealing(Benchmark):
    guide = "A candidate holds agent.py."

    def tasks(self, split):
        return [Task("t1", split, input="2 + 2", expected="4")]

    def run(self, harness, task, repeat):
        raise NotImplementedError

    def sealed(self):
        return [self.context.folder / "test.jsonl", self.context.folder.parent / "data" / "original.csv"]


def try_draft(folder, count):
    text = (folder / "agent.py").read_text()
    return [(Task("t1", "train", input="2 + 2"), Outcome(1.0, output=text, trace="the whole trace"))] * count


def make_proposer(root, kind, sandbox=None, **settings):
    write({name: File(text.encode()) for name, text in FILES.items()}, root)
    context = make_context(root / "project", sandbox=sandbox)
    context.executor.close()  # A proposer has an executor of its own.
    factory = resolve("proposer", kind, PROPOSERS)
    return factory(factory.Settings.parse("proposer", settings), Sealing(None, context), context)


def make_round(root, **changes):
    record = root / "project" / ".coevolve"
    (record / "out").mkdir(exist_ok=True)
    return replace(Round(record / "history", record / "out", 3, 1, 7, [], try_draft), **changes)
