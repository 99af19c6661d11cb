"""The recipe proposer, in searches whose scores are simulated."""

import json
import random
from dataclasses import replace

import pytest

from coevolve.benchmarks import Benchmark
from coevolve.candidates import check_name, read_proposal
from coevolve.errors import InputError
from coevolve.harnesses import shipped
from coevolve.proposers import Round, Standing
from coevolve.proposers.recipe import RecipeProposer
from coevolve.proposers.recipe.breeding import differences
from coevolve.proposers.recipe.space import Block, Choice
from tests.support.answering import init, opened, write_jsonl
from tests.support.prompting import FOLDERS, text_of, topics, trained

EXAMPLES = topics(80)


@pytest.fixture(scope="module")
def benchmark(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    table = write_jsonl(
        folder / "data.jsonl", [{"text": text, "label": label} for text, label in topics(160)]
    )
    with opened(folder, init("classification", folder, "--data", table)) as benchmark:
        yield benchmark


@pytest.fixture
def proposer(benchmark):
    return RecipeProposer(None, benchmark, benchmark.context)


def recipe_of(proposer, folder):
    return proposer.space.complete(proposer.space.read((folder / "harness.py").read_text()))


def standing(folder, mean, **metrics):
    return Standing(folder.name, folder, (), mean, mean - 0.03, mean + 0.03, 50, metrics)


def propose(proposer, out, standings, **keys):
    out.mkdir(parents=True)
    round = replace(Round(out.parent, out, 1, 2, 0, standings, None), **keys)
    assert not proposer.propose(round).failure
    return sorted(out.iterdir())


def search(proposer, folder, truth, iterations, starts=("zero-shot", "few-shot"), measure=None, **keys):
    """Every candidate's standing, in order of arrival."""
    standings, new = [], [FOLDERS.get(name, name) for name in starts]
    for iteration in range(1, iterations + 2):
        for child in new:
            standings.append(
                standing(child, truth(recipe_of(proposer, child)), **(measure(child) if measure else {}))
            )
        if iteration <= iterations:
            ranked = sorted(standings, key=lambda each: -each.mean)
            new = propose(proposer, folder / str(iteration), ranked, iteration=iteration, **keys)
    return standings


def retrieval_pays(recipe):
    return 0.1 + 0.5 * (recipe["examples"] == "nearest")


def test_children_name_their_parents_and_never_repeat(proposer, tmp_path):
    standings = search(proposer, tmp_path, retrieval_pays, 10, count=3)
    recipes = {each.name: recipe_of(proposer, each.folder) for each in standings}
    assert len({json.dumps(recipe) for recipe in recipes.values()}) == len(standings) == 32
    crosses = 0
    for place, each in enumerate(standings[2:], 2):
        check_name(each.name)
        proposal, own = read_proposal(each.folder), recipes[each.name]
        assert set(proposal.parents) <= {earlier.name for earlier in standings[:place]}
        assert f"Expected against {proposal.parents[0]}" in proposal.hypothesis
        assert len((each.folder / "harness.py").read_text().splitlines()) < 50
        if len(proposal.parents) == 2:
            crosses += 1
            one, other = (recipes[name] for name in proposal.parents)
            assert differences(own, one) and not differences(differences(own, one), other)
    assert crosses


@pytest.mark.parametrize("seed", range(8))
def test_retrieval_is_tried_at_once(proposer, tmp_path, seed):
    assert max(each.mean for each in search(proposer, tmp_path, retrieval_pays, 1, seed=seed)) == 0.6


@pytest.mark.parametrize("helpful", ["tfidf", "bm25"])
def test_scores_decide_which_choices_are_kept(proposer, tmp_path, helpful):
    def truth(recipe):
        return retrieval_pays(recipe) + 0.25 * (recipe.get("weighting") == helpful)

    starts = ["few-shot", *both_weightings(proposer, tmp_path)]
    children = search(proposer, tmp_path, truth, 5, starts)[3:]
    assert sum(child.mean == 0.85 for child in children) >= 9


def both_weightings(proposer, folder):
    for weighting in ("tfidf", "bm25"):
        (folder / weighting).mkdir()
        source = proposer.space.write(proposer.space.complete({"weighting": weighting}))
        (folder / weighting / "harness.py").write_text(source)
        yield folder / weighting


def test_scores_overrule_the_priors(proposer, tmp_path):
    standings = search(proposer, tmp_path, lambda recipe: 0.8 - retrieval_pays(recipe), 5)
    assert standings[2].mean < 0.3
    assert all(each.mean > 0.6 for each in standings[-4:])


def test_children_keep_a_limit_on_context(proposer, tmp_path):
    def measure(folder):
        harness, model = trained(folder, EXAMPLES)
        model.prompts.clear()
        harness.answer("")
        return {"context": sum(len(text_of(prompt)) for prompt in model.prompts)}

    free = search(proposer, tmp_path / "free", retrieval_pays, 4, measure=measure)[2:]
    held = search(proposer, tmp_path / "held", retrieval_pays, 4, measure=measure, limits={"context": 330})[
        2:
    ]
    assert max(each.metrics["context"] for each in free) > 450
    assert max(each.metrics["context"] for each in held) < 330 * 1.1
    assert max(each.mean for each in held if each.metrics["context"] <= 330) == 0.6


def test_the_seed_and_the_standings_alone_decide(proposer, benchmark, tmp_path):
    def written(proposer, name, seed):
        folders = propose(proposer, tmp_path / name, [standing(FOLDERS["rank-fusion"], 0.5)], seed=seed)
        return {(folder.name, file.name): file.read_text() for folder in folders for file in folder.iterdir()}

    first, other = written(proposer, "a", 1), written(proposer, "b", -2)
    assert first == written(RecipeProposer(None, benchmark, benchmark.context), "c", 1) != other


def test_a_rejected_child_is_not_proposed_again(proposer, tmp_path):
    standings = [standing(FOLDERS["few-shot"], 0.1)]
    first = {folder.name for folder in propose(proposer, tmp_path / "a", standings)}
    (tmp_path / "rejected.md").write_text("".join(f"## {name} (iteration 1)\n" for name in first))
    assert not first & {folder.name for folder in propose(proposer, tmp_path / "b", standings)}


@pytest.mark.parametrize("source", [b"raise SystemExit('never run')", b"def (", b"\xff\xfe\x00", None])
def test_a_harness_of_unknown_make_is_no_parent(proposer, tmp_path, source):
    if source:
        (tmp_path / "harness.py").write_bytes(source)
    children = propose(proposer, tmp_path / "out", [standing(tmp_path, 0.9)])
    assert [read_proposal(child).parents for child in children] == [(), ()]


def test_a_spent_space_is_reported(proposer, tmp_path):
    proposer.space.blocks = [
        Block("examples", Choice("none", "none", "none"), Choice("fixed", "fixed", "fixed"))
    ]
    standings = [standing(FOLDERS[name], 0.1) for name in ("zero-shot", "few-shot")]
    assert proposer.propose(Round(tmp_path, tmp_path, 1, 2, 0, standings, None)).exhausted


def test_a_benchmark_without_a_space_is_bad_input():
    class Own(Benchmark):
        tasks = run = None

    with pytest.raises(InputError, match="one of command, claude, codex"):
        RecipeProposer(None, Own(None, None), None)


@pytest.fixture(params=["classification", "math", "terminal"])
def kind_and_space(request, benchmark):
    module = pytest.importorskip(f"coevolve.proposers.recipe.spaces.{request.param}")
    return request.param, module.SPACE(benchmark)


def random_recipes(space, count):
    rng = random.Random(0)
    for _ in range(count):
        yield space.complete({block.name: rng.choice(block.choices).value for block in space.blocks})


def test_what_is_written_reads_back(kind_and_space):
    _, space = kind_and_space
    for recipe in random_recipes(space, 300):
        assert space.complete(space.read(space.write(recipe))) == recipe
        assert space.size(recipe) > 0


def test_each_shipped_harness_reads_as_a_recipe_of_its_own(kind_and_space):
    kind, space = kind_and_space
    read = [space.complete(space.read((each.folder / "harness.py").read_text())) for each in shipped(kind)]
    assert len({json.dumps(recipe) for recipe in read}) == len(read) > 2


def sent(folder):
    harness, model = trained(folder, EXAMPLES)
    harness.answer(EXAMPLES[3][0][:-8])
    return model.prompts


@pytest.mark.parametrize("name", sorted(FOLDERS))
def test_a_shipped_harness_rewritten_from_its_recipe_sends_the_same_prompts(proposer, tmp_path, name):
    (tmp_path / "harness.py").write_text(proposer.space.write(recipe_of(proposer, FOLDERS[name])))
    assert sent(tmp_path) == sent(FOLDERS[name])


def test_any_recipe_runs_with_a_full_or_an_empty_memory(proposer, tmp_path):
    for number, recipe in enumerate(random_recipes(proposer.space, 120)):
        (folder := tmp_path / str(number)).mkdir()
        (folder / "harness.py").write_text(proposer.space.write(recipe))
        for examples in (EXAMPLES[:30], []):
            harness, model = trained(folder, examples)
            assert harness.answer("aaa1 word2") == "topic0"
            assert "aaa1 word2" in text_of(model.prompts[-1])
