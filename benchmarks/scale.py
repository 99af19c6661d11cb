"""What coevolve itself costs: overhead a trial, busy workers, resuming a large run, and starting up."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from simulated import write_project

import coevolve
from coevolve.store import Reader

COMMAND = [str(Path(sys.executable).with_name("coevolve"))]
ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(__file__).parent)}


def timed(*argv):
    """Wall seconds and peak megabytes of one process."""
    began = time.perf_counter()
    process = subprocess.Popen(argv, env=ENVIRONMENT, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"{argv} ended with status {process.returncode}")
    return time.perf_counter() - began, usage.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024)


def overhead(folder, trials=2000):
    """Milliseconds from one trial's end to the next one's: sandboxed warm worker, scoring, store and all."""
    (folder / "data").mkdir()
    for split, count in (("train", 10), ("val", trials)):
        rows = (json.dumps({"text": f"{split} {i}", "label": "ab"[i % 2]}) for i in range(count))
        (folder / "data" / f"{split}.jsonl").write_text("\n".join(rows))
    (folder / "instant").mkdir()
    (folder / "instant" / "harness.py").write_text(
        "class Harness:\n    def __init__(self, model, setting): ...\n    def answer(self, query): return 'a'\n"
    )
    timed(*COMMAND, "init", "classification", folder, "--data", folder / "data")
    coevolve.run(folder, search={"baselines": ["instant"], "iterations": 0, "workers": 1})
    with Reader.of(folder) as run:
        outcomes = run.visible()
    return {"overhead_ms": 1000 * (outcomes[-1].at - outcomes[0].at) / (len(outcomes) - 1)}


def busy(folder, rounds, workers=64):
    """The share of the whole run that workers spend in a sandboxed command's one second of sleep.

    `bare_busy` is what this machine allows: the same commands from a thread pool, with no sandbox or record.
    """
    (folder / "tasks.jsonl").write_text(
        "\n".join(json.dumps({"id": str(i)}) for i in range(workers * rounds // 2))
    )
    command = ["sh", "-c", """sleep 1; echo '{"score": 1}' > "$COEVOLVE_RESULT" """]
    search = {"iterations": 0, "workers": workers}
    write_project(folder, {"tasks": "tasks.jsonl", "command": command}, search, {}, "command")
    result = coevolve.run(folder)
    trials, began = result.trials["baseline"], time.perf_counter()
    with ThreadPoolExecutor(workers) as pool:
        for _ in range(trials):
            pool.submit(subprocess.run, command, env=os.environ | {"COEVOLVE_RESULT": os.devnull})
    bare = time.perf_counter() - began
    return {"busy": trials / workers / (result.hours * 3600), "bare_busy": trials / workers / bare}


def resume(folder, trials):
    """A search of so many trials is run again as it is, and planned with one more iteration to go."""
    search = {"iterations": 9, "candidates": 10, "workers": 8}
    write_project(folder, {"tasks": trials // 92 + 1}, search, {"policy": "full"})
    first = timed(*COMMAND, "run", folder)
    again = timed(*COMMAND, "run", folder)
    going_on = timed(*COMMAND, "run", folder, "--dry-run", "--iterations", "10")
    status = timed(*COMMAND, "status", folder)
    return {
        "run_s": first[0],
        "resume_s": max(again[0], going_on[0]),
        "status_s": status[0],
        "coordinator_mb": max(first[1], again[1], going_on[1]),
    }


def start_up(runs=21):
    """Whole processes, taken in turn, so the interpreter's own start is in each."""
    commands = {
        "import_ms": [sys.executable, "-c", "import coevolve"],
        "help_ms": [*COMMAND, "--help"],
        "import_gepa_ms": [sys.executable, "-c", "import gepa"],
    }
    rounds = [{name: timed(*argv)[0] for name, argv in commands.items()} for _ in range(runs)]
    return {name: 1000 * median(each[name] for each in rounds) for name in commands}


def main():
    parts = ("overhead", "busy", "resume", "start-up")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, action="append")
    parser.add_argument("--trials", type=int, default=100_000, help="in the run that is resumed")
    parser.add_argument("--rounds", type=int, default=60, help="sleeps for each of the 64 workers")
    args = parser.parse_args()
    targets = {
        "overhead": (overhead, "under 5 ms"),
        "busy": (lambda folder: busy(folder, args.rounds), "at least 0.9"),
        "resume": (lambda folder: resume(folder, args.trials), "under 3 s and 500 MB for 100,000 trials"),
        "start-up": (lambda _: start_up(), "import in half of gepa's time, and --help within it"),
    }
    figures = {}
    for part in args.only or parts:
        with tempfile.TemporaryDirectory() as folder:
            measured = {name: round(value, 3) for name, value in targets[part][0](Path(folder)).items()}
        print(f"{part}: {measured} (target: {targets[part][1]})", flush=True)
        figures |= measured
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
