"""Harbor's process. It is handed a socket for each request, and ends when its standard input does."""

import asyncio
import contextlib
import json
import signal
import socket
from typing import Any

from harbor.models.trial.config import TrialConfig
from harbor.trial.trial import Trial

from coevolve.benchmarks.terminal.adapters import catalog
from coevolve.benchmarks.terminal.adapters.control import add_control
from coevolve.benchmarks.terminal.adapters.relay import Channel, Relay
from coevolve.errors import CoevolveError, InputError

_LONGEST_MESSAGE = 16 << 20
_LAST_TASKS_SECONDS = 60


async def run_trial(config: dict[str, Any], channel: Channel) -> dict[str, Any]:
    try:
        trial = await Trial.create(TrialConfig.model_validate(config))
    except (ValueError, FileNotFoundError, ImportError) as error:
        raise InputError(f"Harbor cannot run {config['task']['path']}: {error}") from error
    assert isinstance(trial.agent, Relay)
    trial.agent.channel = channel
    add_control(trial)
    result = await trial.run()
    failure = result.exception_info
    return {
        "result": {
            "rewards": result.verifier_result.rewards if result.verifier_result else None,
            "error": failure.exception_type if failure else "",
            "message": failure.exception_message if failure else "",
            "folder": str(trial.paths.trial_dir),
        }
    }


async def answer(channel: Channel) -> None:
    [(kind, request)] = (await channel.receive()).items()
    try:
        reply = await (run_trial(request, channel) if kind == "trial" else getattr(catalog, kind)(**request))
    except CoevolveError as error:
        reply = {"error": str(error), "input": isinstance(error, InputError)}
    except Exception as error:
        reply = {"error": f"Harbor failed: {type(error).__name__}: {error}", "input": False}
    channel.send(reply)


async def serve(connection: socket.socket, stopping: asyncio.Event) -> None:
    reader, writer = await asyncio.open_unix_connection(sock=connection, limit=_LONGEST_MESSAGE)
    channel = Channel(writer)

    async def listen() -> None:
        with contextlib.suppress(OSError):
            while (line := await reader.readline()).endswith(b"\n"):
                channel.inbox.put_nowait(json.loads(line))

    tasks = [asyncio.create_task(work) for work in (answer(channel), listen(), stopping.wait())]
    await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    # Cancelled once and then waited for, a trial stops its environment.
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks)
    writer.close()
    with contextlib.suppress(OSError):
        await writer.wait_closed()


async def accept(control: socket.socket) -> None:
    loop, stopping = asyncio.get_running_loop(), asyncio.Event()

    def take() -> None:
        _, descriptors, _, _ = socket.recv_fds(control, 1, 1)
        if descriptors:
            connection = socket.socket(fileno=descriptors[0])
            connection.set_inheritable(False)
            requests.create_task(serve(connection, stopping))
        else:
            stopping.set()
            loop.remove_reader(control)

    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        loop.add_signal_handler(number, stopping.set)
    async with asyncio.TaskGroup() as requests:
        loop.add_reader(control, take)
        await stopping.wait()
        loop.remove_reader(control)
    # Harbor shields the stopping of an environment from cancellation, so it may still be going on.
    if others := asyncio.all_tasks() - {asyncio.current_task()}:
        await asyncio.wait(others, timeout=_LAST_TASKS_SECONDS)


def main() -> None:
    asyncio.run(accept(socket.socket(fileno=0)))
