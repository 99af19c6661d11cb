"""A study of six policies on Symptom2Disease, with the local model and the recipe proposer.

It sets up DIR, with a few test examples of each label to keep it short on a CPU, and runs `coevolve study`
there with any further arguments. Run it again to resume.
"""

import argparse
import json
import tempfile
from collections import Counter
from pathlib import Path

import tomlkit

from coevolve.cli.main import main as coevolve


def set_up(folder, data, per_label, iterations):
    seen, kept = Counter(), []
    for line in (data / "test.jsonl").read_text(encoding="utf-8").splitlines():
        seen[label := json.loads(line)["answer"]] += 1
        if seen[label] <= per_label:
            kept.append(line)
    with tempfile.TemporaryDirectory() as scratch:
        (copy := Path(scratch, data.name)).mkdir()
        for split in ("train.jsonl", "val.jsonl"):
            (copy / split).write_bytes((data / split).read_bytes())
        (copy / "test.jsonl").write_text("\n".join(kept), encoding="utf-8")
        if status := coevolve(["init", "classification", str(folder), "--data", str(copy)]):
            raise SystemExit(status)
    config = tomlkit.parse((folder / "coevolve.toml").read_text(encoding="utf-8"))
    config["benchmark"]["sealed"] = [str((data / "test.jsonl").resolve())]
    config["search"] |= {"iterations": iterations, "workers": 1}  # one worker makes each race repeatable
    (folder / "coevolve.toml").write_text(tomlkit.dumps(config), encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", metavar="DIR", type=Path)
    parser.add_argument("--data", type=Path, default=Path("../shared/data/classification/symptom2disease"))
    parser.add_argument("--test-per-label", type=int, default=3)
    parser.add_argument("--iterations", type=int, default=3)
    args, rest = parser.parse_known_args()
    if not (args.folder / "coevolve.toml").exists():
        set_up(args.folder, args.data, args.test_per_label, args.iterations)
    raise SystemExit(coevolve(["study", str(args.folder), "--seeds", "5", *rest]))
