"""What differs from one program to the next."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

from coevolve.execution import Finished
from coevolve.proposers.process.secrets import Secrets
from coevolve.proposers.protocol import Effort


class Session(ABC):
    """One run of the program: how to start it, and how to read what it did."""

    argv: Sequence[str]
    readable: Sequence[Path] = ()
    files: Sequence[Path] = ()
    """The user's files that it is made of: readable wherever they lie, unless they are hidden."""
    stdin = b""

    def __init__(self, cwd: Path) -> None:
        self.cwd = cwd
        self.env: dict[str, str] = {}
        self.secrets = Secrets()

    @abstractmethod
    def spent(self) -> Effort:
        """Dollars and tokens so far. Called again and again while it runs, and once more at the end."""

    def check(self) -> None:  # noqa: B027
        """Raises InputError where what `spent` last read shows a wrong set-up."""

    def account(self, finished: Finished) -> tuple[str, str]:
        """Its transcript, and why it failed if it did."""
        # Uncut, since a key that was cut in two could no longer be redacted.
        return finished.output, finished.explained(3, 100_000, "write candidates to $COEVOLVE_OUT/NAME, or ")
