"""The `[model]` section, and all that can be known of a model without loading or calling it."""

import hashlib
import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, model_validator

from coevolve.errors import InputError
from coevolve.models.protocol import Request, RequestRefused
from coevolve.models.providers import PROVIDERS, Provider
from coevolve.settings import Settings

_ADDRESS = re.compile(r"https?://([\w.-]+|\[[\da-fA-F:.]+\])(:\d{1,5})?(/[^\s?#]*)?")
_ADDRESS_RULE = "must be an http:// or https:// address with no password or query"


class ModelSettings(Settings):
    name: str = Field("HuggingFaceTB/SmolLM2-135M-Instruct", min_length=1)
    """A Hugging Face name, a folder, `provider:model`, a name at `base_url`, or `module:Class`."""
    base_url: str | None = None
    key_env: str | None = None
    """The environment variable that holds the key."""
    input_price: float | None = Field(None, ge=0)
    """Dollars for a million tokens, as are the next two. They override the price table."""
    output_price: float | None = Field(None, ge=0)
    cached_input_price: float | None = Field(None, ge=0)
    window: int | None = Field(None, gt=0)
    max_tokens: int = Field(512, gt=0)
    """The length of an answer, where a harness asks for none."""
    temperature: float | None = Field(None, ge=0, le=2)
    """Where a harness asks for none. Unset, a local model is greedy and a hosted one has its default."""
    reasoning_tokens: int | None = Field(None, ge=0)
    """Room for hidden reasoning, on top of the answer's length."""
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = None
    concurrency: int = Field(8, gt=0, le=1024)
    timeout: float = Field(600, gt=0)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.input_price is None) != (self.output_price is None):
            raise ValueError("give both input_price and output_price, or neither")
        if self.cached_input_price is not None and self.input_price is None:
            raise ValueError("cached_input_price needs input_price and output_price")
        # These two messages leave the value out, because it may be a key.
        if self.key_env is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", self.key_env):
            raise ValueError("key_env is the name of an environment variable, in capitals, and not the key")
        if self.base_url is not None and not _ADDRESS.fullmatch(self.base_url):
            raise ValueError(f"base_url {_ADDRESS_RULE}; name the key's variable with key_env")
        if self.base_url and "name" not in self.model_fields_set:
            raise ValueError("base_url needs the name of the model that is served there")
        if not self.served_name:
            raise ValueError(f"name needs a model after {self.name!r}")
        return self

    @property
    def kind(self) -> Literal["local", "hosted", "own"]:
        if self.base_url or self.provider:
            return "hosted"
        return "own" if re.fullmatch(r"[\w.]+:[^/\\].*", self.name) else "local"

    @property
    def provider(self) -> Provider | None:
        prefix, colon, _ = self.name.partition(":")
        return PROVIDERS.get(prefix.lower()) if colon else None

    @property
    def served_name(self) -> str:
        """The name without its provider."""
        return self.name.partition(":")[2] if self.provider else self.name

    @property
    def address(self) -> str:
        """Where requests go; empty for a model that is not hosted."""
        if self.base_url or not self.provider:
            return self.base_url or ""
        gateway = os.environ.get(self.provider.url_variable, "")
        if gateway and not _ADDRESS.fullmatch(gateway):
            raise InputError(f"{self.provider.url_variable} {_ADDRESS_RULE}")
        return gateway.rstrip("/") or self.provider.url

    @property
    def key_variables(self) -> tuple[str, ...]:
        """Where the key is looked for. A provider's usual key is not sent to a `base_url` unless named."""
        if self.key_env:
            return (self.key_env,)
        return self.provider.key_variables if self.provider and not self.base_url else ()

    def key(self) -> str | None:
        """None for a server that needs none."""
        for variable in self.key_variables:
            if key := os.environ.get(variable, "").strip():
                if not (key.isascii() and key.isprintable()):
                    raise InputError(f"{variable} holds characters that no key has")
                return key
        if self.key_variables:
            raise InputError(f"the model {self.name} needs a key; set {' or '.join(self.key_variables)}")
        return None

    @property
    def paid(self) -> bool:
        """Whether calls may cost money. A server on this machine that needs no key is taken to be free."""
        if self.input_price is not None:
            return bool(self.input_price or self.output_price)
        on_this_machine = urlsplit(self.base_url or "").hostname in ("localhost", "127.0.0.1", "::1")
        return self.kind == "hosted" and bool(self.provider or self.key_env or not on_this_machine)

    def price(self, input_tokens: int, output_tokens: int, cached: int = 0, stored: int = 0) -> float | None:
        """Dollars for one call; None where unknown.

        Input includes tokens read from the host's cache or `stored` in it. Output includes reasoning.
        """
        input_tokens = max(input_tokens, cached + stored)
        if self.input_price is not None and self.output_price is not None:
            cached_price = self.input_price if self.cached_input_price is None else self.cached_input_price
            read = (input_tokens - cached) * self.input_price + cached * cached_price
            return (read + output_tokens * self.output_price) / 1e6
        if not self.provider:
            return None if self.kind == "hosted" else 0.0
        listing = self.provider.look_up(
            self.served_name,
            input_tokens=input_tokens,
            output_tokens=output_tokens,
            cache_read_tokens=cached,
            cache_write_tokens=stored,
        )
        return float(listing.total_price) if listing else None

    def require_price(self) -> None:
        if self.price(1, 1) is None:
            raise InputError(
                f"max_cost needs the price of {self.name}, which is unknown; set input_price and "
                "output_price in [model], in dollars for a million tokens (0 if it is free)"
            )

    def files(self, folder: Path | None) -> Path | None:
        """The local model's folder, where the name is one. It may be relative to `folder`."""
        path = (folder or Path()) / Path(self.name).expanduser()
        return path.resolve() if self.kind == "local" and path.is_dir() else None

    def identity(self, folder: Path | None = None) -> dict[str, Any]:
        """What decides the replies, as JSON. Keys, prices and pace may change in the middle of a run."""
        deciding = {"name", "window", "max_tokens", "temperature", "reasoning_tokens", "reasoning_effort"}
        found = self.model_dump(include=deciding, exclude_none=True)
        if self.address:
            found["address"] = self.address
        if files := self.files(folder):
            found["files"] = _sample(files)
        return found

    def secrets(self) -> list[str]:
        """The values of the keys, to be scrubbed from whatever is stored."""
        usual = [variable for provider in PROVIDERS.values() for variable in provider.key_variables]
        values = {os.environ.get(variable, "").strip() for variable in (*self.key_variables, *usual)}
        # A placeholder such as "EMPTY" or "x" is no secret, and scrubbing it would garble traces.
        return sorted(value for value in values if len(value) >= 8)

    def scrub(self, text: str) -> str:
        for secret in self.secrets():
            text = text.replace(secret, "[key]")
        return text

    def filled(self, request: Request) -> Request:
        """The request with this section's values for what it left open."""
        if not request.messages:
            raise RequestRefused("a request needs at least one message")
        if request.max_tokens is not None and request.max_tokens < 1:
            raise RequestRefused(f"max_tokens is {request.max_tokens}; it must be at least 1")
        if not 0 <= (request.temperature or 0) <= 2:
            raise RequestRefused(f"temperature is {request.temperature}; it must be from 0 to 2")
        return replace(
            request,
            max_tokens=request.max_tokens or self.max_tokens,
            temperature=self.temperature if request.temperature is None else request.temperature,
        )


def _sample(folder: Path) -> str:
    """A digest that notices new weights under an old name, from 64 pieces of each file."""
    digest = hashlib.sha256()
    for path in sorted(filter(Path.is_file, folder.glob("[!.]*"))):
        size, piece = path.stat().st_size, 2**16
        digest.update(f"{path.name} {size}".encode())
        with path.open("rb") as file:
            for start in range(0, size, max(size // 64, piece)):
                file.seek(start)
                digest.update(file.read(piece))
    return digest.hexdigest()[:16]
