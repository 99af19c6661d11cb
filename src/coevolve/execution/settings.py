"""The `[sandbox]` and `[execution]` sections."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from coevolve.settings import Settings

Argv = Annotated[list[str], Field(min_length=1)]
"""A command of the user's, in any section."""


class SandboxSettings(Settings):
    enabled: bool = True
    """Off, untrusted code has all your rights. The limits below still hold."""
    writable: list[str] = Field(default_factory=list)
    """Folders that commands may write, besides their scratch space."""
    readable: list[str] = Field(default_factory=list)
    """More that they may read."""
    hidden: list[str] = Field(default_factory=list)
    """What the proposer may not read, such as expected outputs."""
    memory_mb: int = Field(default=8192, ge=16)
    """For one trial or proposer, with all its children."""
    processes: int = Field(default=256, ge=1)
    """The same."""


class ExecutionSettings(Settings):
    executor: Literal["local", "ray"] = "local"
    address: str | None = None
    """A Ray cluster's `host:port`; without it, a Ray on this machine is started."""

    @model_validator(mode="after")
    def _address_needs_ray(self) -> Self:
        if self.address is not None and self.executor != "ray":
            raise ValueError('an address needs executor = "ray"')
        return self
