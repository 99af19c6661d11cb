"""How untrusted code is run: one command to its end, or one call of a warm worker."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from coevolve.text import one_line

_DENIED = re.compile("read-only file system|permission denied", re.IGNORECASE)

Handlers = Mapping[str, Callable[[Any], Any]]
"""What a worker may ask of the coordinator, by name: JSON in, JSON out. The JSON is untrusted.

Handlers run one at a time on the thread that called the executor, and the worker's clock stops meanwhile.
A Refusal or RequestRefused is raised in the worker as a Refusal, which the candidate may catch.
A CandidateError ends the call as a crash with that reason. Any other error ends the call as that error.
"""


class Refusal(Exception):
    """A handler turned a request down."""


@dataclass(frozen=True)
class Access:
    """What may be touched besides the system's programs, this Python and a private scratch space.

    The most specific path wins. Where one path is listed twice, hidden beats writable beats readable.
    """

    readable: tuple[Path, ...] = ()
    writable: tuple[Path, ...] = ()
    hidden: tuple[Path, ...] = ()
    network: bool = False


@dataclass(frozen=True)
class Command:
    """Files reach a command as variables that hold their paths, so that it can run on another machine."""

    argv: Sequence[str]
    timeout: float
    access: Access = Access()
    cwd: Path | None = None
    """None is the scratch space."""
    env: Mapping[str, str] = field(default_factory=dict)
    """The whole environment. HOME and TMPDIR are in the scratch space, unless they are set here."""
    shared: Mapping[str, Path] = field(default_factory=dict)
    """Frozen files or folders to read, by variable, even inside a hidden folder."""
    inputs: Mapping[str, bytes] = field(default_factory=dict)
    """Contents of files to put in the scratch space, by variable."""
    outputs: Sequence[str] = ()
    """Variables that name files for the command to write."""


@dataclass(frozen=True)
class Finished:
    status: int
    """The exit status, or minus the signal."""
    output: str
    """Standard output and standard error together. Of a flood, only the start and the end are kept."""
    seconds: float
    stopped: str = ""
    """Which limit ended it (time, memory, processes), such as "timed out after 5 s"."""
    files: Mapping[str, bytes] = field(default_factory=dict)
    """Those of `Command.outputs` that it wrote, as plain files within the size limit."""

    @property
    def failure(self) -> str:
        """Why it did not succeed, in a few words; empty if it did."""
        if self.stopped or self.status == 0:
            return self.stopped
        return f"exited with status {self.status}" if self.status > 0 else f"died of signal {-self.status}"

    def explained(self, lines: int, limit: int, if_denied: str = "") -> str:
        """`failure` with its last lines, and the cure where those show a file that it was denied."""
        last = "\n".join(self.output.rstrip().splitlines()[-lines:])
        if not (self.failure and last):
            return self.failure
        cure = f" (it runs in a sandbox: {if_denied}see `writable` and `readable` under [sandbox])"
        return f"{self.failure}: {one_line(last, limit)}{cure if _DENIED.search(last) else ''}"


@dataclass(frozen=True)
class Program:
    """A warm worker. `target` is built once as `Class(setup, link)`, with no network and no variables.

    Each call is `instance(request)` in a fork of that process, whose working directory is a new scratch
    space. Threads do not survive a fork, so start them in the call.
    """

    key: str
    """Programs with one key are interchangeable."""
    target: str
    """`module:Class`, importable by this Python."""
    setup: Any = None
    """JSON, which is only serialised when a worker starts. A Ray node puts a function here that fetches it."""
    folders: Mapping[str, Path] = field(default_factory=dict)
    """Frozen files or folders to read; find them under the same names in `link.folders`."""
    handlers: Handlers = field(default_factory=dict)
    """For the set-up, which runs again whenever a worker has been dropped or lost."""
    timeout: float = 600.0
    """Seconds for the set-up."""
    hidden: tuple[Path, ...] = ()
    """Kept out of reach even where they lie inside an installation, such as the project and its data."""


@dataclass(frozen=True)
class Returned:
    value: Any = None
    crash: str = ""
    """Why there is no value, in one line: an exception or a limit, in the call or in the set-up."""
    output: str = ""
    """What it printed, with the traceback of a crash."""
    seconds: float = 0.0
    """Handlers included, the worker's start not."""


class Link(Protocol):
    """A worker's way out. The one object serves the set-up and every call, from any thread."""

    folders: Mapping[str, Path]

    def call(self, handler: str, payload: Any) -> Any:
        """The handler's answer. Raises Refusal."""


class Executor(Protocol):
    """Safe to call from many threads. A process killed from outside or a lost node is InfrastructureError."""

    def run(self, command: Command) -> Finished:
        """Raises InputError where the program or a sandbox is missing. No child outlives the command."""

    def call(self, program: Program, request: Any, handlers: Handlers, timeout: float) -> Returned: ...

    def close(self) -> None:
        """Kill everything, from any thread. Work in flight, and any later, raises InfrastructureError."""
