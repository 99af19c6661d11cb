"""The hosts that a model's name may start with, as in `anthropic:claude-haiku-4-5`."""

from typing import Any, Literal, NamedTuple


class Provider(NamedTuple):
    wire: Literal["openai", "anthropic", "gemini"]
    """The API that it speaks."""
    url: str
    url_variable: str
    """The variable with which its own clients are pointed at a gateway."""
    key_variables: tuple[str, ...]
    price_list: str
    """Its name in the table that genai-prices ships, which is never updated over the network."""

    def look_up(self, model: str, **tokens: int) -> Any:
        """The price table's entry for one call, whose `tokens` are as in `genai_prices.Usage`; or None."""
        from genai_prices import Usage, calc_price

        try:
            return calc_price(Usage(**tokens), model, provider_id=self.price_list)
        except LookupError:
            return None


PROVIDERS = {
    "openai": Provider(
        "openai", "https://api.openai.com/v1", "OPENAI_BASE_URL", ("OPENAI_API_KEY",), "openai"
    ),
    "anthropic": Provider(
        "anthropic", "https://api.anthropic.com", "ANTHROPIC_BASE_URL", ("ANTHROPIC_API_KEY",), "anthropic"
    ),
    "gemini": Provider(
        "gemini",
        "https://generativelanguage.googleapis.com",
        "GOOGLE_GEMINI_BASE_URL",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        "google",
    ),
    "openrouter": Provider(
        "openai", "https://openrouter.ai/api/v1", "OPENROUTER_BASE_URL", ("OPENROUTER_API_KEY",), "openrouter"
    ),
}
