"""The instructions that a proposer is given: `brief.md`, and what is particular to this search."""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from string import Template

from coevolve.benchmarks import Benchmark
from coevolve.proposers.process.attempt import Attempt
from coevolve.proposers.process.settings import ProcessSettings
from coevolve.proposers.protocol import Round
from coevolve.text import clip


def write_brief(attempt: Attempt, settings: ProcessSettings, benchmark: Benchmark, try_command: Path) -> None:
    round = attempt.round
    several = f"{round.count} new candidates, each its own idea"
    text = Template(files(__package__).joinpath("brief.md").read_text("utf-8")).substitute(
        iteration=round.iteration,
        wanted="one new candidate" if round.count == 1 else several,
        history=round.history,
        out=round.out,
        project=benchmark.context.folder,
        work=attempt.work,
    )
    sections = {
        "This benchmark": benchmark.guide.strip(),
        "Trying a draft": _drafts(try_command) if benchmark.tasks("train") else "",
        "The user's goals": _bullets(settings.goals),
        "Constraints": _bullets([*settings.constraints, *_constraints(round)]),
        "Your last attempt at this iteration gave nothing": clip(round.retry_reason, 2000),
    }
    text += "".join(f"\n## {title}\n\n{body}\n" for title, body in sections.items() if body)
    attempt.brief.write_text(text, encoding="utf-8", errors="replace")


def _bullets(lines: Sequence[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def _drafts(command: Path) -> str:
    return (
        f'    {command} "$COEVOLVE_OUT/NAME" 5\n\n'
        "runs a draft on five training examples and prints scores and traces. It costs money, may take "
        "minutes and has a small allowance. Use it to catch bugs; a few examples cannot rank two designs."
    )


def _constraints(round: Round) -> list[str]:
    lines = [
        f"A candidate whose mean `{metric}` for a trial is above {most:g} cannot win."
        for metric, most in round.limits.items()
    ]
    if round.editable:
        patterns = ", ".join(f"`{pattern}`" for pattern in round.editable)
        lines.append(f"Add, change or delete only files that match {patterns}. Keep all others as they are.")
    lines.append("Do not run the evaluation yourself, or look for the test tasks.")
    limits = [f"{round.max_seconds / 60:.3g} minutes"] if round.max_seconds else []
    if round.max_cost is not None:
        limits.append(f"${round.max_cost:,.2f} of your own tokens")
    if limits:
        lines.append(
            f"Finish within {' and '.join(limits)}. Past that you are stopped and your work is lost."
        )
    return lines
