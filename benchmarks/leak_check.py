"""How the leak check grows, on a candidate that honestly embeds training examples, so that every rule runs.

Usage: python benchmarks/leak_check.py

A task is a shared instruction and 60 words, in phrases that recur across tasks as real text's do. Each figure is the
least CPU time of five checks by a new detector, so reading the tasks is included.
"""

import json
import random
import time

from coevolve.benchmarks import Task
from coevolve.candidates import File, LeakDetector

TARGET = 10
INSTRUCTION = "Read the following report from a customer, and name the team that should take it: "


def seconds(embedded, tasks):
    rng = random.Random(0)
    words = ["".join(rng.choices("etaoinshrdlu", k=rng.randint(2, 8))) for _ in range(5000)]
    phrases = [" ".join(rng.choices(words, k=6)) for _ in range(5000)]
    made = [
        Task(
            f"t{n}",
            input=INSTRUCTION + " ".join(rng.choices(phrases, k=10)),
            expected=f"team {rng.randrange(20)}",
        )
        for n in range(2 * tasks)
    ]
    validation, train = made[:tasks], made[tasks:]
    files = {
        "examples.json": File(json.dumps({task.input: task.expected for task in train[:embedded]}).encode())
    }
    times = []
    for _ in range(5):
        began = time.process_time()
        assert LeakDetector(validation, train).find(files) is None
        times.append(time.process_time() - began)
    return min(times)


def main():
    sizes = {"examples": ((100, 3000), (1000, 3000)), "examples_and_tasks": ((100, 300), (1000, 3000))}
    figures = {}
    for name, pair in sizes.items():
        small, large = (seconds(*size) for size in pair)
        figures[name] = round(large / small, 1)
        print(f"{name}: {pair}: {1000 * small:.0f} -> {1000 * large:.0f} ms (target: at most {TARGET} times)")
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
