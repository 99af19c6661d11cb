"""Time every command that needs no real model, and its Python function, at the usual size and at ten times that.

A command is timed as a whole process, with the processes that it waits for. A function is timed in this one,
after its imports. All inputs are generated. Run it from the top of the checkout: python -m benchmarks.commands
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import coevolve
from benchmarks.generated import Inputs

SCALES = (1, 10)
# A process inherits its parent's peak memory, so a bare interpreter starts each command.
METER = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss, file=sys.stderr)
sys.exit(status != 0)
"""
ROWS = {}


def row(name, size):
    """The function sets up its inputs, and gives the command's words and the same work as a call, or None."""

    def register(function):
        ROWS[name] = size, function
        return function

    return register


@row("init-classification", "2,000 rows")
def init_classification(given):
    return ["init", "classification", given.new_path(), "--data", given.tickets(2000)], None


@row("init-math", "200 problems, 1,000 solved")
def init_math(given):
    data = ["--data", given.problems(200), "--corpus", given.problems(1000)]
    return ["init", "math", given.new_path(), *data], None


@row("run", "130 + 130 tasks; 12 candidates at both sizes")
def run(given):
    folder = given.project()
    return ["run", folder], lambda: coevolve.run(folder)


@row("run-candidates", "12 candidates; 50 tasks at both sizes")
def run_candidates(given):
    folder = given.project(tasks=50, iterations=4 * given.scale, candidates=3)
    return ["run", folder], lambda: coevolve.run(folder)


@row("run-iterations", "15 iterations of 2 candidates; 50 tasks at both sizes")
def run_iterations(given):
    folder = given.project(tasks=50, iterations=15 * given.scale)
    return ["run", folder], lambda: coevolve.run(folder)


@row("run-classification", "200 examples, 10 + 10 tasks; scripted model, recipe")
def run_classification(given):
    folder = given.classification(train=200, held_out=10)
    return ["run", folder], lambda: coevolve.run(folder)


@row("dry-run", "that of `run`")
def dry_run(given):
    return ["run", given.searched, "--dry-run", "--iterations", 7], None


@row("resume", "that of `run`, for one more iteration")
def resume(given):
    folder = given.copy_of_searched()
    return ["run", folder, "--iterations", 7], lambda: coevolve.run(folder, search={"iterations": 7})


@row("evaluate", "30 tasks of a sandboxed shell command")
def evaluate(given):
    folder = given.shell_project(30)
    return ["evaluate", folder, "strong"], lambda: coevolve.evaluate(folder, "strong")


@row("status", "that of `run`")
def status(given):
    return ["status", given.searched], None


@row("show", "that of `run`; a baseline")
def show(given):
    return ["show", given.searched, "strong"], None


@row("report", "that of `run`")
def report(given):
    folder = given.searched
    return ["report", folder], lambda: coevolve.write_report(folder)


@row("export", "that of `run`")
def export(given):
    folder, out = given.searched, given.new_path()
    return ["export", folder, out], lambda: coevolve.export(folder, out)


@row("audit", "that of `run`")
def audit(given):
    folder = given.copy_of_searched()
    return ["audit", folder], lambda: coevolve.audit(folder)


@row("study", "10 tasks; 6 policies, 2 seeds, 4 candidates at both sizes")
def study(given):
    return ["study", given.project(tasks=10 * given.scale, iterations=2, candidates=2), "--seeds", 2], None


@row("replay", "50 tasks; 30 candidates, 2 episodes at both sizes")
def replay(given):
    path = given.matrix(candidates=30, tasks=50)
    return ["replay", path, "--episodes", 2], lambda: coevolve.replay(path, episodes=2)


@row("compare", "100 tasks, 300 trials; 6 entrants at both sizes")
def compare(given):
    folder, trials = given.project(tasks=100 * given.scale), 300 * given.scale
    abilities, tasks = [number / 20 for number in range(6)], range(100 * given.scale)
    words = ["compare", folder, *map(given.harness, abilities), "--trials", trials]
    return words, lambda: coevolve.compare(abilities, tasks, given.score, max_trials=trials)


@row("import", "500 Harbor trials")
def import_(given):
    from coevolve.integrations.harbor_jobs import read_harbor

    jobs = given.harbor_jobs(500)
    return ["import", "harbor", jobs, "-o", given.new_path(".csv")], lambda: read_harbor([jobs])


@row("harnesses", "has no size")
def harnesses(given):
    return ["harnesses"], None


def time_command(words):
    """CPU seconds, and the peak megabytes of the largest process."""
    argv = [sys.executable, "-S", "-c", METER, sys.executable, "-m", "coevolve", *map(str, words)]
    done = subprocess.run(argv, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    if done.returncode:
        raise SystemExit(f"coevolve {words[0]} failed:\n{done.stderr}")
    seconds, peak = map(float, done.stderr.splitlines()[-1].split())
    return seconds, peak / (1024**2 if sys.platform == "darwin" else 1024)


def time_call(call):
    before = sum(os.times()[:4])
    call()
    return sum(os.times()[:4]) - before


def measure(prepare, inputs, functions):
    """Each figure at each scale."""
    figures = {"command_s": [], "command_mb": [], "function_s": []}
    for given in inputs:
        words, call = prepare(given)
        seconds, megabytes = time_command(words)
        figures["command_s"].append(round(seconds, 2))
        figures["command_mb"].append(round(megabytes))
        if call and functions:
            figures["function_s"].append(round(time_call(prepare(given)[1]), 2))
    return figures


def cell(values):
    if not values:
        return ""
    usual, large = values
    return f"{usual:g} → {large:g}" + (f" (×{large / usual:.1f})" if usual else "")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--only", nargs="+", choices=ROWS, default=list(ROWS), metavar="ROW", help=" ".join(ROWS)
    )
    parser.add_argument("--no-functions", action="store_true", help="time the commands alone")
    args = parser.parse_args()
    for module in ("matplotlib.figure", "matplotlib.backends.backend_svg", "scipy.special"):
        import_module(module)
    for name in ("run", "evaluate", "export", "write_report", "audit", "compare", "replay"):
        getattr(coevolve, name)
    print("Usual size → ten times that. Target: nothing grows by more than ×10.\n")
    print("| row | usual size | command, CPU s | command, peak MB | function, CPU s |\n|---|---|---|---|---|")
    figures = {}
    with tempfile.TemporaryDirectory() as scratch:
        inputs = [Inputs(Path(scratch, str(scale)), scale) for scale in SCALES]
        for name in args.only:
            size, prepare = ROWS[name]
            figures[name] = measure(prepare, inputs, not args.no_functions)
            print(f"| {name} | {size} | {' | '.join(map(cell, figures[name].values()))} |", flush=True)
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
