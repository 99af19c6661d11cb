"""This process's one connection to Ray, shared by all its executors."""

import os
import secrets
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from urllib.parse import urlsplit

from coevolve.errors import InfrastructureError, InputError
from coevolve.execution import installations
from coevolve.plugins import extra
from coevolve.text import one_line

_lock, _open, _users = threading.Lock(), ExitStack(), list[object]()


@contextmanager
def connected(address: str | None, sandboxed: bool) -> Iterator[None]:
    """Without an address, a private Ray is started. A connection that the program already has is used."""
    with _lock:
        if not _users:
            with ExitStack() as stack:
                _connect(address, stack)
                _open.push(stack.pop_all())
        _users.append(address)
    try:
        if sandboxed:
            _require_token()
        yield
    finally:
        with _lock:
            _users.pop()
            if not _users:
                _open.close()


@contextmanager
def private_ray() -> Iterator[str]:
    """Start a Ray on loopback, and give its address. Ray reads these variables once, when it is imported."""
    # Evaluators and proposers keep the network. Without the token they could start tasks outside the sandbox.
    os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))
    os.environ.update(
        RAY_AUTH_MODE="token", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0", RAY_USAGE_STATS_ENABLED="0"
    )
    os.environ.setdefault("RAY_worker_niceness", "0")  # trials are timed, so they must not yield
    _import_ray()
    argv = installations.python_running("coevolve.execution.ray.head_process")
    with (
        tempfile.TemporaryFile("w+") as errors,
        subprocess.Popen(
            argv,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
            start_new_session=True,
        ) as head,
    ):
        assert head.stdout is not None
        if not (address := head.stdout.readline().strip()):
            errors.seek(0)
            raise InfrastructureError(f"Ray did not start: {one_line(errors.read()[-200:])}")
        yield address


def _require_token() -> None:
    """A client with a token cannot join a cluster that asks for none, so the client's own mode tells."""
    if not _import_ray()._private.authentication.authentication_utils.is_token_auth_enabled():
        raise InputError(
            "Ray's token authentication is off, so a candidate could start work outside the sandbox; set "
            "RAY_AUTH_MODE=token here and on every node, or do without a sandbox: [sandbox] enabled = false"
        )


def _import_ray() -> Any:
    with extra("ray"):
        import ray
    # Under `uv run`, Ray would upload the working directory to the cluster, test split and keys included.
    os.environ["RAY_ENABLE_UV_RUN_RUNTIME_ENV"] = "0"
    ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV = False
    # Whatever its settings, Ray tells of a lost node on standard output, which `--json` needs for itself.
    ray._private.worker.print_to_stdstream = lambda *_, **__: None
    return ray


def _connect(address: str | None, stack: ExitStack) -> None:
    if "ray" in sys.modules and sys.modules["ray"].is_initialized():
        return
    if address is None:
        address = stack.enter_context(private_ray())
    else:
        _require_listener(address)
    ray = _import_ray()
    try:
        ray.init(address=address, logging_level="error", log_to_driver=False)
    except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        raise InputError(f"cannot join the Ray cluster at {address}: {one_line(str(error))}") from None
    stack.callback(ray.shutdown)


def _require_listener(address: str) -> None:
    """Ray itself keeps trying a wrong address for many minutes."""
    if address == "auto":
        return
    try:
        parts = urlsplit(f"//{address}")
        if not parts.hostname or not parts.port:
            raise ValueError("it must be host:port")
        socket.create_connection((parts.hostname, parts.port), timeout=10).close()
    except (OSError, ValueError) as error:
        raise InputError(
            f"[execution] address = {address!r}: no Ray cluster answers there: {error}"
        ) from None
