"""Tokens and dollars of an agent's calls."""

from functools import lru_cache
from typing import Annotated

from pydantic import BaseModel, Field

Count = Annotated[int, Field(ge=0, lt=2**40)]


class Usage(BaseModel, frozen=True, allow_inf_nan=False, defer_build=True):
    """One call to a model, or all calls to it where only the total is known."""

    model: str
    input: Count
    """Cached tokens included."""
    output: Count
    """Reasoning included."""
    cache_read: Count = 0
    cache_write: Count = 0
    cost: float | None = Field(default=None, ge=0)
    """What the agent makes it."""


@lru_cache(maxsize=4096)  # a log is priced again at each look
def listed_cost(usage: Usage) -> float | None:
    import genai_prices

    tokens = genai_prices.Usage(
        input_tokens=usage.input,
        output_tokens=usage.output,
        cache_read_tokens=usage.cache_read,
        cache_write_tokens=usage.cache_write,
    )
    try:
        return float(genai_prices.calc_price(tokens, usage.model.rpartition("/")[2]).total_price)
    except (LookupError, ValueError):
        return None
