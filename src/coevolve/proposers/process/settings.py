"""The keys of `[proposer]` that every program takes."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from coevolve.settings import Settings

_Lines = Annotated[list[str], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)]


class ProcessSettings(Settings):
    env: list[str] = Field(default_factory=list)
    """Names of the variables that it may see."""
    timeout: float = Field(default=3600, gt=0)
    """Seconds for one attempt."""
    max_cost: float | None = Field(default=None, gt=0)
    """Dollars for one attempt."""
    expected_cost: float | None = Field(default=None, ge=0)
    """The user's guess at one attempt, for the plan."""
    goals: _Lines = Field(default_factory=list)
    constraints: _Lines = Field(default_factory=list)
