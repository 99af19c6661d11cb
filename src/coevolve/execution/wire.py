"""Messages between our processes: one JSON object a line."""

import json
import socket
from typing import Any

MESSAGE_LIMIT = 64 * 2**20
"""Bytes of one message from untrusted code, or of one file that it hands back."""


def encode(message: dict[str, Any]) -> bytes:
    return json.dumps(message).encode() + b"\n"


def decode(data: bytes | bytearray) -> dict[str, Any] | None:
    """What untrusted code wrote, if it is a JSON object."""
    try:
        found = json.loads(data)
    except (ValueError, RecursionError):
        return None
    return found if isinstance(found, dict) else None


def receive(channel: socket.socket) -> Any:
    """Wait for the next message. The other side sends no second one before it has an answer."""
    chunks = [b""]
    while not chunks[-1].endswith(b"\n"):
        chunks.append(channel.recv(2**16))
        if not chunks[-1]:
            raise EOFError("the other side has gone")
    return json.loads(b"".join(chunks))
