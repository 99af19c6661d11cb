"""One run of a proposer's program."""

from collections.abc import Sequence
from pathlib import Path

from coevolve.proposers.process.secrets import Secrets
from coevolve.proposers.protocol import Effort, Round


class Attempt:
    """The program reads `root`, which is temporary, and writes only the folders directly in it.

    It cannot replace those with links, so a file directly in one is safe to open without following links.
    """

    argv: Sequence[str]
    readable: Sequence[Path] = ()
    files: Sequence[Path] = ()
    """The user's files that it is made of: readable wherever they lie, unless they are hidden."""

    def __init__(self, root: Path, round: Round, kind: str) -> None:
        """`round` carries the limits of this attempt."""
        self.root, self.round, self.brief = root, round, root / "brief.md"
        self.writable: list[Path] = []
        self.cwd = self.work = self.folder("work")
        self.state = self.folder(kind)
        """For the program's settings and logs, and what it says that it spent."""
        self.env: dict[str, str] = {}
        self.secrets, self.spent = Secrets(), Effort()

    def folder(self, name: str) -> Path:
        """Make another folder that the program may write."""
        (path := self.root / name).mkdir()
        self.writable.append(path)
        return path
