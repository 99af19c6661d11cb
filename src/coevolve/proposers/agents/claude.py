"""Claude Code."""

import json
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from coevolve.errors import InputError
from coevolve.proposers.agents.agent import EVENTS, TOOL_SECONDS, Agent, home
from coevolve.proposers.agents.login import Login
from coevolve.proposers.agents.logs import read_events, read_object
from coevolve.proposers.agents.usage import Usage
from coevolve.proposers.process import Attempt

_KEYS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN")
_CLOUDS = tuple(
    f"CLAUDE_CODE_USE_{cloud}"
    for cloud in ("BEDROCK", "MANTLE", "VERTEX", "FOUNDRY", "ANTHROPIC_AWS", "ANTHROPIC_GOOGLE_CLOUD")
)
_TOOLS = "Bash,Read,Edit,Write,Glob,Grep"


class Claude(Agent):
    kind = "claude"

    def connect(self) -> None:
        folder = home("CLAUDE_CONFIG_DIR", ".claude")
        own = read_object((folder / "settings.json").resolve())
        self.model = self.model or os.environ.get("ANTHROPIC_MODEL") or own.get("model")
        if self.host.base_url:
            # Claude Code adds /v1 itself, and does not start without a key.
            self.env["ANTHROPIC_BASE_URL"] = self.host.base_url.rstrip("/").removesuffix("/v1")
            self.env["ANTHROPIC_API_KEY"] = self.key or self.env.get("ANTHROPIC_API_KEY", "none")
            return
        variables = {**os.environ, **own.get("env", {})}
        wanted = (name for name in variables if name.startswith("ANTHROPIC_") or name in _KEYS + _CLOUDS)
        self.env |= {name: str(variables[name]) for name in wanted if variables[name]}
        if self.key:
            self.env = {name: value for name, value in self.env.items() if name not in _KEYS}
            self.env["ANTHROPIC_API_KEY"] = self.key
        if self.env.keys() & {*_KEYS, *_CLOUDS}:
            return
        saved = (home("CLAUDE_CONFIG_DIR", "") / ".claude.json").resolve()
        if login := Login(folder / ".credentials.json", "claudeAiOauth"):
            self.login = login
        elif key := read_object(saved).get("primaryApiKey"):
            self.env["ANTHROPIC_API_KEY"] = key
        else:
            raise InputError(
                "Claude Code has no login that can be lent to it (one in the macOS keychain cannot); set "
                "ANTHROPIC_API_KEY, or CLAUDE_CODE_OAUTH_TOKEN to what `claude setup-token` prints"
            )

    def require_price(self, usage: Usage | None = None) -> None:
        """Claude Code prices its own models and keeps the cap, also for aliases and models newer than our table."""
        if self.host.base_url:
            super().require_price(usage)

    def arguments(self, attempt: Attempt) -> list[str]:
        attempt.env |= {
            "CLAUDE_CONFIG_DIR": str(attempt.state),
            "CLAUDE_CODE_TMPDIR": str(attempt.folder("tmp")),
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "BASH_DEFAULT_TIMEOUT_MS": str(TOOL_SECONDS * 1000),
        }
        return [
            *("--print", "--verbose", "--output-format", "stream-json", "--no-session-persistence"),
            "--include-partial-messages",  # Only these count a call's output tokens before the run has ended.
            # Allowed by name, because the flag that skips all permissions is refused to root.
            *("--tools", _TOOLS, "--allowedTools", _TOOLS, "--permission-mode", "dontAsk"),
            *(["--model", self.model] if self.model else []),
            *([f"--max-budget-usd={budget:.6f}"] if (budget := self.own_budget(attempt)) else []),
        ]

    def usage(self, state: Path) -> Iterator[Usage]:
        calls: list[dict[str, Any]] = []
        totals: dict[str, Any] = {}
        for event in read_events(state / EVENTS):
            part = event.get("event") if event.get("type") == "stream_event" else None
            if part and part["type"] == "message_start":
                calls.append({"model": part["message"]["model"], **part["message"]["usage"]})
            elif part and part["type"] == "message_delta":
                calls[-1] |= {name: count for name, count in part["usage"].items() if count}
            totals = event.get("modelUsage") or totals
        for model, total in totals.items():
            names = "inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens"
            yield _usage(model, total, names, total["costUSD"])
        for call in [] if totals else calls:
            names = "input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"
            yield _usage(call["model"], call, names)

    def meter(self, attempt: Attempt) -> None:
        super().meter(attempt)
        # It would retry a refused key for minutes. The first retries may be the refresh of a login.
        for event in islice(read_events(attempt.state / EVENTS), 50):
            if event.get("type") == "stream_event":
                return
            if event.get("error_status") in (401, 403) and event.get("attempt") == 3:
                raise self.refusal(f"status {event['error_status']}")

    def story(self, state: Path) -> Iterator[tuple[str, str]]:
        for event in read_events(state / EVENTS):
            if event.get("type") == "result" and event.get("is_error"):
                status = event.get("api_error_status")
                reason = event.get("result") or "; ".join(event.get("errors", [])) or event["subtype"]
                yield "error", f"{reason} (status {status})" if status else reason
            elif event.get("type") in ("assistant", "user") and isinstance(event["message"]["content"], list):
                for block in event["message"]["content"]:
                    if block["type"] == "text":
                        yield "agent", block["text"]
                    elif block["type"] == "tool_use":
                        yield "tool", f"{block['name']} {json.dumps(block['input'], ensure_ascii=False)}"
                    elif block["type"] == "tool_result":
                        yield "result", str(block.get("content", ""))


def _usage(model: str, counts: dict[str, Any], names: tuple[str, ...], cost: float | None = None) -> Usage:
    fresh, output, read, written = (counts.get(name) or 0 for name in names)
    total = fresh + read + written
    return Usage(model=model, input=total, output=output, cache_read=read, cache_write=written, cost=cost)
