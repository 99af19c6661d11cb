"""OpenCode."""

import json
import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from coevolve.errors import InputError
from coevolve.models.providers import PROVIDERS
from coevolve.proposers.agents.agent import EVENTS, TOOL_SECONDS, Agent, home
from coevolve.proposers.agents.login import Login
from coevolve.proposers.agents.logs import read_events
from coevolve.proposers.agents.usage import Usage
from coevolve.proposers.process import Attempt

_KEY = "COEVOLVE_PROPOSER_KEY"
_REFERENCE = re.compile(r"\{(env|file):([^}]+)\}")


class OpenCode(Agent):
    kind = "opencode"

    def connect(self) -> None:
        # Left to itself it may pick a free hosted model, and send the user's code to a party they never chose.
        if not self.model or not (self.host.base_url or "/" in self.model):
            raise InputError(
                '[proposer] kind = "opencode" needs model = "PROVIDER/MODEL"; see `opencode models`'
            )
        if self.host.base_url:
            self.provider: dict[str, Any] = {"npm": "@ai-sdk/openai-compatible", "models": {self.model: {}}}
            self.provider["options"] = {"baseURL": self.host.base_url}
            self.model = f"coevolve/{self.model}"
        else:
            name = self.model.partition("/")[0]
            self.provider = _configured(name)
            written = self.provider["options"].pop("apiKey", "")
            self.key = self.key or written
            if not self.key:
                self._usual_way_in(name)
        if self.key:
            self.env[_KEY], self.provider["options"]["apiKey"] = self.key, f"{{env:{_KEY}}}"

    def _usual_way_in(self, provider: str) -> None:
        prefix = provider.upper().replace("-", "_")
        self.inherit(f"{prefix}_BASE_URL")
        if login := Login(home("XDG_DATA_HOME", ".local/share") / "opencode" / "auth.json", provider):
            self.login = login
            return
        names = [f"{prefix}_API_KEY"]
        if provider == "google":
            names += ["GOOGLE_GENERATIVE_AI_API_KEY", *PROVIDERS["gemini"].key_variables]
        self.key = next(filter(None, map(os.environ.get, names)), "")
        if not (
            self.key or self.settings.env or provider == "opencode" or "baseURL" in self.provider["options"]
        ):
            raise InputError(
                f"OpenCode has no login for {provider}; run `opencode auth login`, or set {names[0]}"
            )

    def arguments(self, attempt: Attempt) -> list[str]:
        model, options = str(self.model), self.provider["options"]
        attempt.secrets.add_headers(options.get("headers", {}))
        attempt.secrets.add_variables({name: text for name, text in options.items() if isinstance(text, str)})
        # What a sub-agent (`task`) spends is missing from the events.
        denied = ("task", "question", "doom_loop", "webfetch", "websearch")
        config = {
            "provider": {model.partition("/")[0]: self.provider},
            "permission": {"*": "allow", **dict.fromkeys(denied, "deny")},
            "share": "disabled",
            **dict.fromkeys(("autoupdate", "snapshot", "lsp", "formatter"), False),
        }
        attempt.env |= {
            "XDG_DATA_HOME": str(attempt.root),  # It adds "opencode", which makes it `state`.
            "OPENCODE_CONFIG_CONTENT": json.dumps(config),
            "OPENCODE_DISABLE_PROJECT_CONFIG": "1",
            "OPENCODE_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS": str(TOOL_SECONDS * 1000),
        }
        # Without a title, it makes one more call to invent one, and reports no cost for that.
        return ["run", "--format", "json", "--title", "coevolve", "--model", model]

    def usage(self, state: Path) -> Iterator[Usage]:
        for event in read_events(state / EVENTS):
            if event["type"] == "step_finish":
                tokens = event["part"]["tokens"]
                read, written = tokens["cache"]["read"], tokens["cache"]["write"]
                yield Usage(
                    model=str(self.model),
                    input=tokens["input"] + read + written,
                    output=tokens["output"] + tokens["reasoning"],
                    cache_read=read,
                    cache_write=written,
                    cost=event["part"]["cost"],
                )

    def story(self, state: Path) -> Iterator[tuple[str, str]]:
        for event in read_events(state / EVENTS):
            if event["type"] == "text":
                yield "agent", event["part"]["text"]
            elif event["type"] == "tool_use":
                state = event["part"]["state"]
                yield "tool", f"{event['part']['tool']} {json.dumps(state['input'], ensure_ascii=False)}"
                yield "result", state.get("output") or state.get("error", "")
            elif event["type"] == "error":
                name, details = event["error"]["name"], event["error"].get("data", {})
                status = f" (status {details['statusCode']})" if "statusCode" in details else ""
                yield "error", f"{name}: {details.get('message', '')}{status}"


def _configured(provider: str) -> dict[str, Any]:
    """The user's own entry for a provider. Without it, a gateway's key and code would go to the provider."""
    import json5

    folder = home("XDG_CONFIG_HOME", ".config") / "opencode"
    files = [folder / name for name in ("config.json", "opencode.json", "opencode.jsonc")]
    merged: dict[str, Any] = {"options": {}}
    for path in filter(Path.is_file, [*files, Path(os.environ.get("OPENCODE_CONFIG", ""))]):
        try:
            entry = json5.loads(path.read_text("utf-8-sig") or "{}").get("provider", {}).get(provider, {})
            entry = json.loads(_REFERENCE.sub(partial(_looked_up, path.parent), json.dumps(entry)))
            merged |= entry | {"options": merged["options"] | entry.get("options", {})}
        except (OSError, ValueError, AttributeError, TypeError) as error:
            raise InputError(f"cannot read OpenCode's {path}: {error}") from None
    return merged


def _looked_up(folder: Path, reference: re.Match[str]) -> str:
    """Here, because the sandbox has neither the user's variables nor their files."""
    kind, name = reference[1], json.loads(f'"{reference[2]}"')
    value = (
        os.environ.get(name, "") if kind == "env" else (folder / Path(name).expanduser()).read_text("utf-8")
    )
    return json.dumps(value.strip())[1:-1]
