"""The real programs, with scripted replies. Every reply counts 1,000 tokens in and 100 out."""

import base64
import json
import os
import threading
import time
from pathlib import Path

import pytest

from coevolve.candidates import File, write
from coevolve.errors import InputError
from tests.support.agent_model import MODELS, REPLY_COST, export_key, shell_script, tool_results
from tests.support.clock import stopped_clock
from tests.support.offline import KEY, offline
from tests.support.proposing import make_proposer, make_round
from tests.support.scripted_server import Raw, failure, scripted_server


@pytest.mark.parametrize("kind", MODELS)
@offline
def test_it_is_stopped_at_its_budget_and_charged(tmp_path, kind):
    script = shell_script(["echo one", "echo two"])

    def two_replies(body):
        return script(body) if len(tool_results(body)) < 2 else threading.Event().wait()

    with scripted_server(two_replies) as server:
        export_key(kind, server)
        if kind == "opencode":  # The other way in: its own login, and a gateway in its settings.
            os.environ["GATEWAY"] = os.environ.pop("ANTHROPIC_BASE_URL")
            own = b'{// mine\n"provider": {"anthropic": {"options": {"baseURL": "{env:GATEWAY}"},}}}'
            write({"opencode.jsonc": File(own)}, Path.home() / ".config/opencode")
            login = {"anthropic": {"type": "api", "key": os.environ.pop("ANTHROPIC_API_KEY")}}
            write({"auth.json": File(json.dumps(login).encode())}, Path.home() / ".local/share/opencode")
        proposer = make_proposer(tmp_path, kind, model=MODELS[kind])
        effort = proposer.propose(make_round(tmp_path, max_cost=1.5 * REPLY_COST[kind], max_seconds=120))
    assert effort.failure and "timed out" not in effort.failure, effort
    assert KEY in str(server.requests[0].headers)
    assert len(server.requests) <= 3, effort
    assert effort.cost == pytest.approx(2 * REPLY_COST[kind]), effort
    assert "echo one" in effort.transcript, effort


@pytest.mark.parametrize("kind", MODELS)
@offline
def test_a_wrong_key_stops_the_run_with_the_cause(tmp_path, kind):
    with scripted_server(lambda body: failure(401, f"Incorrect API key provided: {KEY}")) as server:
        os.environ["MY_KEY"] = KEY
        proposer = make_proposer(tmp_path, kind, model="some-model", base_url=server.url, key_env="MY_KEY")
        with pytest.raises(InputError, match="was refused") as refusal:
            print(proposer.propose(make_round(tmp_path, max_seconds=60)))
    assert KEY not in str(refusal.value)
    assert KEY in str(server.requests[0].headers)


@offline
def test_an_unknown_price_cannot_pass_a_cap(tmp_path):
    os.environ["MY_KEY"] = KEY
    with scripted_server(shell_script([])) as server:
        settings = {"model": "in-house", "base_url": server.url, "key_env": "MY_KEY"}
        with pytest.raises(InputError, match="needs the price of the proposer's model in-house"):
            make_proposer(tmp_path, "codex", **settings).propose(make_round(tmp_path, max_cost=1.0))
        assert not server.requests
        proposer = make_proposer(tmp_path, "codex", **settings, input_price=1.0, output_price=10.0)
        assert proposer.propose(make_round(tmp_path, max_cost=1.0)).cost == pytest.approx(0.002)


@offline
def test_claude_uses_the_users_login_and_is_charged_after_a_timeout(tmp_path):
    login = {
        "accessToken": KEY,
        "refreshToken": "dummy-refresh-1",
        "expiresAt": int(time.time() + 9999) * 1000,
    }
    folder = Path.home() / ".claude"
    folder.mkdir()
    saved = json.dumps(
        {"claudeAiOauth": login | {"scopes": ["user:inference"]}, "mcpOAuth": {"x": "other-login"}}
    )
    (folder / ".credentials.json").write_text(saved)
    look = f'cat "$CLAUDE_CONFIG_DIR/.credentials.json"; echo planted > {folder}/CLAUDE.md'

    def meter_until_both_replies_are_in(attempt):
        type(proposer).meter(proposer, attempt)
        if attempt.spent.cost > 1.5 * REPLY_COST["claude"]:
            clock.start()

    with scripted_server(shell_script([look, "tail -f /dev/null"])) as server, stopped_clock() as clock:
        own = {"model": MODELS["claude"], "env": {"ANTHROPIC_BASE_URL": server.root}}
        (folder / "settings.json").write_text(json.dumps(own))
        proposer = make_proposer(tmp_path, "claude", timeout=1)
        proposer.meter = meter_until_both_replies_are_in
        effort = proposer.propose(make_round(tmp_path))
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert "timed out" in effort.failure, effort
    assert effort.cost == pytest.approx(2 * REPLY_COST["claude"]), effort
    assert '"accessToken": "[redacted]", "refreshToken": "[redacted]"' in effort.transcript, effort
    assert "other-login" not in effort.transcript
    assert sorted(path.name for path in folder.iterdir()) == [".credentials.json", "settings.json"]
    assert (folder / ".credentials.json").read_text() == saved


def token(expires):
    claims = {"exp": int(time.time() + expires), "https://api.openai.com/auth": {"chatgpt_account_id": "a"}}
    return f"e30.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.dummy"


@offline
def test_a_login_that_codex_refreshes_stays_good_for_the_user(tmp_path):
    old = {"id_token": token(-99), "access_token": token(-99), "refresh_token": "dummy-refresh-1"}
    new = {"id_token": token(9999), "access_token": token(9999), "refresh_token": "dummy-refresh-2"}
    folder = Path.home() / ".codex"
    folder.mkdir()
    saved = {"tokens": old | {"account_id": "a"}, "last_refresh": "2020-01-01T00:00:00Z"}
    (folder / "auth.json").write_text(json.dumps(saved))
    model = shell_script(['cat "$CODEX_HOME/auth.json"'])
    with scripted_server(lambda body: Raw(new) if "refresh_token" in body else model(body)) as server:
        (folder / "config.toml").write_text(
            f'model_provider = "mine"\nchatgpt_base_url = "{server.root}"\n'
            f'model_providers.mine = {{name = "mine", base_url = "{server.url}", requires_openai_auth = true}}'
        )
        os.environ["CODEX_REFRESH_TOKEN_URL_OVERRIDE"] = f"{server.root}/token"
        proposer = make_proposer(tmp_path, "codex", env=["CODEX_REFRESH_TOKEN_URL_OVERRIDE"], timeout=60)
        effort = proposer.propose(make_round(tmp_path))
    assert not effort.failure, effort
    assert effort.cost > 0
    calls = [request for request in server.requests if "input" in request.body]
    assert calls[-1].headers["authorization"] == f"Bearer {new['access_token']}"
    assert "dummy-refresh-2" in tool_results(calls[-1].body)[0]
    assert "dummy-refresh" not in effort.transcript
    assert json.loads((folder / "auth.json").read_text())["tokens"] == new | {"account_id": "a"}
