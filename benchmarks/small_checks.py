"""Two checks of the plumbing with the real local model, which is too weak to solve their tasks.

Usage: python benchmarks/small_checks.py DATA [classification|math]

DATA holds classification/lawbench, classification/uspto, math/olympiadbench.jsonl and math/math500.jsonl.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from coevolve.harnesses import shipped

EXAMPLES = {"lawbench": 6, "uspto": 7}


def coevolve(*arguments):
    return subprocess.check_output([sys.executable, "-m", "coevolve", *map(str, arguments)], text=True)


def classification(data, scratch):
    """Every shipped harness learns the shortest training examples and answers the shortest validation task."""
    figures = {}
    for name, examples in EXAMPLES.items():
        coevolve("init", "classification", scratch / name, "--data", data / "classification" / name)
        for split, count in ("train", examples), ("val", 1):
            file = scratch / name / "splits" / name / f"{split}.jsonl"
            file.write_bytes(b"\n".join(sorted(file.read_bytes().splitlines(), key=len)[:count]))
        commands = (("evaluate", scratch / name, each.name, "--json") for each in shipped("classification"))
        rows = [json.loads(coevolve(*command, "--split", "val")) for command in commands]
        figures[name] = {key: sum(row[key] for row in rows) for key in ("trials", "crashes", "score")}
    return figures


def math(data, scratch):
    """A whole search of 2 iterations of 2 candidates, with solutions cut at 48 tokens."""
    tables = "--data", data / "math/olympiadbench.jsonl", "--corpus", data / "math/math500.jsonl"
    coevolve("init", "math", scratch / "math", *tables, "--val-size", 4, "--test-size", 2)
    config = scratch / "math/coevolve.toml"
    text = config.read_text(encoding="utf-8").replace('policy = "race"', 'policy = "coevolve"')
    config.write_text(
        text.replace("fraction = 0.2", "fraction = 0.5") + "max_tokens = 48\n", encoding="utf-8"
    )
    return json.loads(coevolve("run", scratch / "math", "--iterations", 2, "--json"))


def main(data, *names):
    with tempfile.TemporaryDirectory() as scratch:
        checks = [check for check in (classification, math) if not names or check.__name__ in names]
        print(json.dumps({check.__name__: check(Path(data).resolve(), Path(scratch)) for check in checks}))


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
