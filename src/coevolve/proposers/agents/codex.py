"""OpenAI's Codex."""

import json
import os
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from coevolve.benchmarks.scaffolding import toml_value
from coevolve.errors import InputError
from coevolve.proposers.agents.agent import EVENTS, Agent, home
from coevolve.proposers.agents.login import Login
from coevolve.proposers.agents.logs import read_events
from coevolve.proposers.agents.usage import Usage
from coevolve.proposers.process import Attempt

_CARRIED = ("model", "model_reasoning_effort", "model_provider", "openai_base_url", "chatgpt_base_url")
"""The keys of the user's config.toml that choose a model. Hooks, MCP servers and the rest stay behind."""


class Codex(Agent):
    kind = "codex"

    def connect(self) -> None:
        folder = home("CODEX_HOME", ".codex")
        own = _read_config(folder / "config.toml")
        own |= own.get("profiles", {}).get(own.get("profile"), {})  # How older versions choose a provider.
        self.config = {key: own[key] for key in _CARRIED if key in own}
        self.model = self.model or own.get("model")
        provider = own.get("model_providers", {}).get(own.get("model_provider"))
        if self.host.base_url:
            self._use({"name": "coevolve", "base_url": self.host.base_url}, self.key)
        elif provider:
            self._use(provider, self.key or os.environ.get(provider.get("env_key", ""), ""))
            self.inherit(*provider.get("env_http_headers", {}).values())
            self.login = Login(folder / "auth.json") if provider.get("requires_openai_auth") else None
        elif not (self.key or os.environ.get("CODEX_API_KEY")) and (login := Login(folder / "auth.json")):
            self.login = login
        elif key := self.key or os.environ.get("CODEX_API_KEY") or os.environ.get("OPENAI_API_KEY"):
            if gateway := os.environ.get("OPENAI_BASE_URL"):  # The key is then the gateway's, and goes there.
                self._use({"name": "coevolve", "base_url": gateway}, key)
            else:
                self.env["CODEX_API_KEY"] = key
        elif own.get("model_provider", "openai") == "openai":
            raise InputError(
                "Codex has no login that can be lent to it (one in a keyring cannot); set OPENAI_API_KEY, or "
                f'run `codex login` with cli_auth_credentials_store = "file" in {folder / "config.toml"}'
            )

    def _use(self, provider: dict[str, Any], key: str) -> None:
        provider = dict(provider)
        written = provider.pop("experimental_bearer_token", "")
        if key := key or written:
            self.env["CODEX_API_KEY"], provider["env_key"] = key, "CODEX_API_KEY"
        self.config |= {"model_provider": "coevolve", "model_providers": {"coevolve": provider}}

    def arguments(self, attempt: Attempt) -> list[str]:
        attempt.env["CODEX_HOME"] = str(attempt.state)
        for provider in self.config.get("model_providers", {}).values():
            attempt.secrets.add_headers(provider.get("http_headers", {}))
        config = self.config | {
            "cli_auth_credentials_store": "file",
            "web_search": "disabled",
            "analytics": {"enabled": False},  # On by default, and the user's opt-out stays behind.
            "allow_login_shell": False,  # A login shell would reset PATH.
            # No account's apps or plug-ins, and an outage is an error, not a wait without end.
            "features": {"apps": False, "plugins": False, "unbounded_connection_retries": False},
        }
        lines = (f"{key} = {_toml(value)}\n" for key, value in config.items())
        (attempt.state / "config.toml").write_text("".join(lines), encoding="utf-8")
        # Its own sandbox cannot start inside ours, and would cut off the folders that it has to write.
        unasked = "--dangerously-bypass-approvals-and-sandbox"
        return [
            "exec",
            "--json",
            "--skip-git-repo-check",
            unasked,
            *(["-m", self.model] if self.model else []),
        ]

    def usage(self, state: Path) -> Iterator[Usage]:
        """From its session files. Its output names no model, and counts tokens only at the very end."""
        seen = set()  # A sub-agent's file repeats its parent's calls.
        for path in sorted(state.glob("sessions/*/*/*/*.jsonl")):
            model, calls, totals = self.model, {}, {}
            for event in read_events(path):
                payload = event["payload"]
                if event["type"] == "turn_context":
                    model = payload["model"]
                elif event["type"] == "token_usage_record":
                    calls[payload["response_id"]] = model, payload["usage"]
                elif payload.get("type") == "token_count" and (info := payload.get("info")):
                    totals[json.dumps(info["total_token_usage"])] = model, info["last_token_usage"]
            for call, (model, tokens) in (calls or totals).items():  # Older versions have only the totals.
                if call not in seen:
                    seen.add(call)
                    yield Usage(
                        model=model or "",
                        input=tokens["input_tokens"],
                        output=tokens["output_tokens"],
                        cache_read=tokens.get("cached_input_tokens", 0),
                        cache_write=tokens.get("cache_write_input_tokens", 0),
                    )

    def story(self, state: Path) -> Iterator[tuple[str, str]]:
        for event in read_events(state / EVENTS):
            if event["type"] == "turn.failed":
                yield "error", event["error"]["message"]
            elif event["type"] == "item.completed":
                item = event["item"]
                if item["type"] == "command_execution":
                    yield "tool", item["command"]
                    yield "result", item["aggregated_output"]
                elif "text" in item:
                    yield "agent", item["text"]
                else:
                    yield "tool", json.dumps(item, ensure_ascii=False)


def _read_config(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8")) if path.is_file() else {}
    except ValueError as error:
        raise InputError(f"cannot read Codex's {path}: {error}") from None


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(item)}" for key, item in value.items()) + "}"
    return toml_value(value)
