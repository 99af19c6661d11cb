"""A sandbox that stays up between commands: bubblewrap makes its namespaces, and nsenter joins them."""

import asyncio
import contextlib
import os
import signal
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any, Self

PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
PROGRAMS = ("bwrap", "nsenter", "setpriv", "prlimit", "tmux", "tar")
_NOBODY = 65534
# As process 1 it ignores signals from inside, reaps orphans, and takes all the others with it when it ends.
_HOLD = ("--as-pid-1", "bash", "-c", "echo ready; while read -r _; do :; done")
_POWERLESS = ("setpriv", "--no-new-privs", "--bounding-set=-all", "--inh-caps=-all")


async def _spawn(argv: Sequence[str], **streams: Any) -> asyncio.subprocess.Process:
    # The real root would own the devices and kernel settings that it sees, even without capabilities.
    user = {"user": _NOBODY, "group": _NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
    options: dict[str, Any] = {**user, **streams}
    return await asyncio.create_subprocess_exec(
        *argv, cwd="/", env={"PATH": PATH}, start_new_session=True, **options
    )


def _last_descendant(pid: int) -> int:
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return _last_descendant(int(children[0])) if children else pid


class Sandbox:
    def __init__(self, holder: asyncio.subprocess.Process, network: bool) -> None:
        self._holder, self._network = holder, network
        self._enter = [
            *("nsenter", f"--target={_last_descendant(holder.pid)}", "--preserve-credentials"),
            *("--user", "--mount", "--pid", "--ipc", "--uts", *([] if network else ["--net"])),
        ]

    @classmethod
    async def start(cls, mounts: Sequence[str], network: bool) -> Self:
        """With `network`, it shares this machine's; otherwise it has a loopback of its own."""
        own = ["--unshare-all", *(["--share-net"] if network else []), "--hostname", "sandbox"]
        return await cls._hold(
            ["bwrap", *own, "--unshare-user", "--uid", "0", "--gid", "0", *mounts], network
        )

    async def nest(self, mounts: Sequence[str]) -> Self:
        """A sandbox inside this one. It shares the files and the network, but sees no process outside."""
        own = ["--unshare-pid", "--dev-bind", "/", "/", "--proc", "/proc"]
        return await self._hold([*self._enter, "bwrap", *own, *mounts], self._network)

    @classmethod
    async def _hold(cls, bwrap: Sequence[str], network: bool) -> Self:
        pipe = asyncio.subprocess.PIPE
        holder = await _spawn(
            [*bwrap, "--cap-drop", "ALL", "--die-with-parent", *_HOLD],
            stdin=pipe,
            stdout=pipe,
            stderr=asyncio.subprocess.STDOUT,
        )
        assert holder.stdout
        said = await holder.stdout.readline()
        if said != b"ready\n":
            await holder.communicate(b"")
            raise RuntimeError(f"bubblewrap did not start: {said.decode(errors='replace').strip()}")
        return cls(holder, network)

    async def run(self, argv: Sequence[str], stdin: IO[bytes] | None, out: IO[bytes], err: IO[bytes]) -> int:
        """The exit status. Cancelling this kills the command."""
        if self._holder.returncode is not None:  # its process number may be someone else's by now
            err.write(b"the sandbox has ended\n")
            return 255
        process = await _spawn(
            [*self._enter, *_POWERLESS, *argv],
            stdin=stdin or asyncio.subprocess.DEVNULL,
            stdout=out,
            stderr=err,
        )
        try:
            return await process.wait()
        finally:
            await _kill(process)

    async def stop(self) -> None:
        await _kill(self._holder)
        await self._holder.communicate(b"")  # closes its pipes, also where it had ended by itself


async def _kill(process: asyncio.subprocess.Process) -> None:
    if process.returncode is None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        await process.wait()
