"""Any hosted model as a coding agent, through mini-swe-agent."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from coevolve.errors import InputError
from coevolve.models.providers import PROVIDERS
from coevolve.proposers.agents.agent import TOOL_SECONDS, Agent
from coevolve.proposers.agents.logs import read_object
from coevolve.proposers.agents.usage import Usage
from coevolve.proposers.process import Attempt

_RUN = "run.json"
# In place of mini's own template, which is about fixing a bug. The last command is how mini knows the end.
_TEMPLATE = """{{task}}
## Your tool

Every reply must call the bash tool. Each call starts a new shell, so `cd` and variables do not last.
When your candidates are in place, end with this command alone: `echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT`
"""


class ModelAgent(Agent):
    kind = "model"
    stdin = os.devnull  # It takes the brief in its settings.

    def connect(self) -> None:
        """Models are named as in `[model]`, or as LiteLLM, which mini calls, names them."""
        if not self.model:
            raise InputError(
                '[proposer] kind = "model" needs a model, such as model = "anthropic:claude-opus-4-5"'
            )
        if self.host.provider:
            provider, name = self.model.partition(":")[0].lower(), self.host.served_name
        elif self.host.base_url:
            provider, name = "openai", self.model
        elif "/" in self.model:
            provider, _, name = self.model.partition("/")
        else:
            raise InputError(
                f"[proposer] model = {self.model!r} needs its provider, as in openai:NAME, or a base_url"
            )
        self.model = f"{provider}/{name}"
        usual = f"{provider.upper()}_API_KEY"
        if self.host.base_url:
            self.key = self.key or self.env.get(usual, "none")  # The client does not start without one.
        elif not self.key:
            names = PROVIDERS[provider].key_variables if provider in PROVIDERS else (usual,)
            self.key = next(filter(None, map(os.environ.get, names)), "")
            self.inherit(f"{provider.upper()}_BASE_URL", f"{provider.upper()}_API_BASE")
            if not self.key and provider in PROVIDERS:
                raise InputError(f"the proposer's model needs a key: set {names[0]}")
        if self.key:
            self.env[usual] = self.key

    def arguments(self, attempt: Attempt) -> list[str]:
        config = {
            "run": {"task": attempt.brief.read_bytes().decode()},
            "agent": {"instance_template": _TEMPLATE, "cost_limit": self.own_budget(attempt) or 0},
            "environment": {"timeout": TOOL_SECONDS},
            "model": {
                "cost_tracking": "ignore_errors",
                "model_kwargs": {"api_base": self.host.base_url} if self.host.base_url else {},
            },
        }
        (attempt.state / "coevolve.yaml").write_text(json.dumps(config, ensure_ascii=False), encoding="utf-8")
        attempt.env |= {
            "MSWEA_CONFIGURED": "true",  # Else it asks set-up questions.
            "MSWEA_SILENT_STARTUP": "1",
            "MSWEA_GLOBAL_CONFIG_DIR": str(attempt.state),
            "MSWEA_CONFIG_DIR": str(attempt.state),
            "TYPER_STANDARD_TRACEBACK": "1",  # The other kind shows local variables, which hold the key.
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        }
        return [
            *("--agent-class", "default", "--model", str(self.model), "--output", str(attempt.state / _RUN)),
            *("--config", "mini.yaml", "--config", "coevolve.yaml"),
        ]

    def usage(self, state: Path) -> Iterator[Usage]:
        for message in read_object(state / _RUN).get("messages", []):
            extra = message.get("extra", {})
            if isinstance(extra.get("response"), dict) and (tokens := extra["response"].get("usage")):
                yield Usage(
                    model=str(self.model),
                    input=tokens["prompt_tokens"],
                    output=tokens["completion_tokens"],
                    cache_read=(tokens.get("prompt_tokens_details") or {}).get("cached_tokens") or 0,
                    cache_write=tokens.get("cache_creation_input_tokens") or 0,
                    cost=extra.get("cost"),
                )

    def story(self, state: Path) -> Iterator[tuple[str, str]]:
        for message in read_object(state / _RUN).get("messages", [])[2:]:  # After the instructions.
            extra = message.get("extra", {})
            if message["role"] == "assistant":
                yield "agent", message.get("content") or ""
                yield from (("tool", action["command"]) for action in extra.get("actions", []))
            elif message["role"] != "exit":
                yield "result", str(extra.get("raw_output", message["content"]))
            elif extra["exit_status"] != "Submitted":
                yield "error", ": ".join(dict.fromkeys([extra["exit_status"], message["content"]]))
