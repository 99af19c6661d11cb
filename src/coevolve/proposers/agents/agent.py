"""What the presets share: settings, metering, and telling a wrong set-up from a failed attempt."""

import os
import re
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from math import inf
from pathlib import Path
from typing import Any, ClassVar

from pydantic import Field

from coevolve.benchmarks import Benchmark, Context
from coevolve.errors import InputError
from coevolve.execution import Finished
from coevolve.execution.installations import for_command
from coevolve.models import ModelSettings
from coevolve.proposers.agents.login import Login
from coevolve.proposers.agents.programs import find_program
from coevolve.proposers.agents.usage import Usage, listed_cost
from coevolve.proposers.process import Attempt, ProcessProposer, ProcessSettings
from coevolve.proposers.protocol import Effort
from coevolve.text import one_line

TOOL_SECONDS = 900
"""For one shell command of an agent. Their own defaults are too short for trying a draft."""
EVENTS = "events.jsonl"
"""Its standard output: in a file, so that spending can be read while it runs, and after it is killed."""
_CALLS = 40
"""A guess at one attempt, for the plan."""
_MALFORMED = (LookupError, TypeError, ValueError, AttributeError)
_WRONG_SET_UP = re.compile(
    r"\b40[134]\b|unauthori[sz]ed|authenticat|api.key|log ?in|not.?found|does not exist|not supported",
    re.IGNORECASE,
)
_OUTAGE = re.compile(r"status:? (429|5\d\d)\b|rate.?limit", re.IGNORECASE)


class AgentSettings(ProcessSettings):
    model: str | None = Field(default=None, min_length=1)
    base_url: str | None = None
    """This and the next four mean what they do in `[model]`."""
    key_env: str | None = None
    input_price: float | None = None
    output_price: float | None = None
    cached_input_price: float | None = None
    args: list[str] = Field(default_factory=list)
    """More arguments for the agent's program."""


class Agent(ProcessProposer):
    """It runs in an empty folder, with a new home. A preset is the four abstract methods."""

    Settings: ClassVar[type[AgentSettings]] = AgentSettings
    settings: AgentSettings
    stdin: ClassVar[str] = "$COEVOLVE_BRIEF"
    expected_cost = 2.0
    expected_seconds = 600.0

    def __init__(self, settings: Any, benchmark: Benchmark, context: Context) -> None:
        super().__init__(settings, benchmark, context)
        self.program = find_program(self.kind)
        shared = settings.model_dump(include=set(ModelSettings.model_fields) - {"timeout"}, exclude_none=True)
        self.host = ModelSettings.parse("proposer", shared | {"name": settings.model or "default"})
        self.key = os.environ.get(settings.key_env or "", "").strip()
        if settings.key_env and not self.key:
            raise InputError(f"[proposer] key_env names {settings.key_env}, which is not set")
        self.login: Login | None = None
        self.model: str | None = settings.model
        self.connect()
        if self.model and settings.expected_cost is None:
            each = self.cost(Usage(model=self.model, input=60_000, cache_read=54_000, output=800))
            if each is not None:
                self.expected_cost = min(_CALLS * each, settings.max_cost or inf)

    @abstractmethod
    def connect(self) -> None:
        """Settle `model`, and how the agent is let in: variables in `env`, or a `login` to lend."""

    @abstractmethod
    def arguments(self, attempt: Attempt) -> list[str]:
        """For its program. Also point it to `attempt.state`, and write its settings there."""

    @abstractmethod
    def usage(self, state: Path) -> Iterator[Usage]: ...

    @abstractmethod
    def story(self, state: Path) -> Iterator[tuple[str, str]]:
        """What happened, as pairs of "agent", "tool", "result" or "error" (a fatal one) and a text."""

    def inherit(self, *names: str) -> None:
        self.env |= {name: os.environ[name] for name in names if os.environ.get(name)}

    def cost(self, usage: Usage) -> float | None:
        """At the user's price, else as the agent makes it, else by the price table."""
        if self.host.input_price is not None:
            return self.host.price(usage.input, usage.output, usage.cache_read)
        if self.host.base_url and not (self.host.paid or self.settings.env) and listed_cost(usage) is None:
            return 0.0  # The user's own model, on this machine.
        return usage.cost or listed_cost(usage)

    def own_budget(self, attempt: Attempt) -> float | None:
        """For the agent's own limit. That goes by its own prices, which may not be those that count."""
        return None if self.host.input_price is not None or self.host.base_url else attempt.round.max_cost

    def require_price(self, usage: Usage | None = None) -> None:
        """Of a call, or else of its model if that is known beforehand."""
        call = usage or self._one_token()
        if (usage or self.model) and self.cost(call) is None:
            raise InputError(
                f"max_cost needs the price of the proposer's model {one_line(call.model)}, which is unknown; "
                "set input_price and output_price in [proposer], in dollars for a million tokens (0 if it is free)"
            )

    def prepare(self, attempt: Attempt) -> None:
        if attempt.round.max_cost is not None:
            self.require_price()
        attempt.secrets.add([self.key, *(self.login.sync(attempt.state) if self.login is not None else ())])
        attempt.readable = for_command(str(self.program), self.env.get("PATH", ""), attempt.work)
        redirect = ["/bin/sh", "-c", f'exec "$@" <"{self.stdin}" >"$0"', str(attempt.state / EVENTS)]
        attempt.argv = [*redirect, str(self.program), *self.arguments(attempt), *self.settings.args]

    def meter(self, attempt: Attempt) -> None:
        if self.login is not None:
            attempt.secrets.add(self.login.sync(attempt.state))
        calls: list[Usage] = []
        with suppress(*_MALFORMED):
            calls.extend(self.usage(attempt.state))
        tokens = sum(call.input for call in calls), sum(call.output for call in calls)
        # Fewer tokens than before mean that a log is being rewritten.
        if sum(tokens) >= attempt.spent.input_tokens + attempt.spent.output_tokens:
            attempt.spent = Effort(sum(self.cost(call) or 0.0 for call in calls), *tokens)
        if attempt.round.max_cost is not None:
            for call in {call.model: call for call in calls if call.input}.values():
                self.require_price(call)

    def account(self, attempt: Attempt, finished: Finished) -> tuple[str, str]:
        story: list[tuple[str, str]] = []
        with suppress(*_MALFORMED):
            story.extend(self.story(attempt.state))
        printed, failure = super().account(attempt, finished)
        error = next((text for who, text in reversed(story) if who == "error"), "")
        error = one_line(attempt.secrets.redact(error), 600)
        if not attempt.spent.input_tokens:
            if _WRONG_SET_UP.search(error) and not _OUTAGE.search(error):
                raise self.refusal(error)
            if (
                not (failure or error)
                and attempt.round.max_cost is not None
                and self.cost(self._one_token()) != 0
            ):
                raise InputError(f"the {self.kind} proposer reported no tokens, so max_cost cannot be kept")
        transcript = "".join(f"[{who}] {text}\n\n" for who, text in story) + printed
        return transcript, "; ".join(filter(None, [finished.stopped, error])) or failure

    def refusal(self, error: str) -> InputError:
        return InputError(f"the {self.kind} proposer's key, login or model was refused: {error}")

    def _one_token(self) -> Usage:
        return Usage(model=self.model or "", input=1, output=1)


def home(variable: str, usual: str) -> Path:
    """An agent's folder in the user's real home."""
    return Path(os.environ.get(variable) or Path.home() / usual)
