import random

from coevolve.benchmarks.math.copies import Copies


def runs(terms):
    return {tuple(terms[start : start + 3]) for start in range(len(terms) - 2)}


def test_looking_up_rare_runs_finds_what_comparing_every_pair_does():
    rng = random.Random(0)
    tasks = [rng.choices("abcdefgh", k=rng.randint(5, 40)) for _ in range(30)]
    copies, found = Copies(map(" ".join, tasks)), []
    for task in tasks * 20:
        terms = [term if rng.random() > 0.05 else "z" for term in task[: rng.randint(3, len(task))]]
        own = runs(terms)
        expected = any(
            len(own & other) >= 0.6 * len(other) or (len(own) >= 10 and len(own & other) >= 0.8 * len(own))
            for other in map(runs, tasks)
        )
        assert copies.holds(terms) == expected
        found.append(expected)
    assert 100 < sum(found) < 500
