"""`coevolve init`: write the configuration of a new search."""

from dataclasses import replace
from pathlib import Path

from coevolve.benchmarks.scaffolding import Scaffold, toml_value
from coevolve.models import ModelSettings
from coevolve.search.setup.config import CONFIG

TEMPLATE = """\
{benchmark}

[search]
baselines = {baselines}
iterations = {iterations}
candidates = 2  # in each iteration
workers = 4
seed = 0
# max_cost = 20.0  # a hard cap in dollars on all that the run spends; also max_trials and max_hours

[selection]
policy = "race"  # or the published "coevolve"; "full" runs every task
fraction = 0.2  # each candidate adds this share of the tasks to the budget

{proposer}
"""
MODEL = """
[model]
name = {name}  # a Hugging Face name or a folder runs here; "openai:gpt-5.4-mini" and the like are hosted
"""
AGENT = """\
[proposer]
kind = {kind}  # a coding agent, which costs money: set max_cost above
"""


def with_agent(scaffold: Scaffold, kind: str, model: str | None) -> Scaffold:
    """A paid proposer in place of the benchmark's free one. Only the user may choose that."""
    section = AGENT.format(kind=toml_value(kind)) + (f"model = {toml_value(model)}" if model else "")
    return replace(scaffold, proposer=section)


def write_config(
    folder: Path, scaffold: Scaffold, uses_model: bool, model: str | None, iterations: int
) -> None:
    text = TEMPLATE.format(
        benchmark=scaffold.benchmark.strip(),
        baselines=toml_value(scaffold.baselines),
        iterations=iterations,
        proposer=scaffold.proposer.strip(),
    )
    if uses_model:
        text += MODEL.format(name=toml_value(model or ModelSettings.model_fields["name"].default))
    (folder / CONFIG).write_text(text, encoding="utf-8")
