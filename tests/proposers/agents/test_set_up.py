"""Logins and settings. The agents' programs are stand-ins here."""

import json
import os

import pytest

import coevolve
from coevolve.errors import InputError
from coevolve.proposers.agents import installed_agents
from coevolve.proposers.agents.login import Login
from coevolve.proposers.process.secrets import Secrets
from tests.support.proposing import make_proposer, make_round


@pytest.fixture
def programs(tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    for name in ("claude", "codex", "opencode", "mini"):
        (tmp_path / "bin" / name).touch(0o755)
    monkeypatch.setattr(os, "environ", {"PATH": str(tmp_path / "bin"), "HOME": str(tmp_path / "home")})
    return tmp_path / "bin"


def test_a_missing_program_is_named_with_its_cure(tmp_path, programs):
    (programs / "codex").unlink()
    assert installed_agents() == ["claude", "opencode", "model"]
    with pytest.raises(InputError, match="npm install -g @openai/codex"):
        make_proposer(tmp_path, "codex")


@pytest.mark.parametrize(
    ("kind", "settings", "cause"),
    [
        ("claude", {}, "ANTHROPIC_API_KEY"),
        ("codex", {}, "OPENAI_API_KEY"),
        ("opencode", {}, "needs model"),
        ("opencode", {"model": "groq/x"}, "GROQ_API_KEY"),
        ("model", {"model": "gpt-5"}, "needs its provider"),
        ("model", {"model": "gemini:x"}, "GEMINI_API_KEY"),
        ("codex", {"key_env": "MY_KEY"}, "MY_KEY, which is not set"),
        ("claude", {"input_price": 1.0}, "output_price"),
    ],
)
def test_what_cannot_work_is_refused_at_once(tmp_path, programs, kind, settings, cause):
    with pytest.raises(InputError, match=cause):
        make_proposer(tmp_path, kind, **settings)


@pytest.mark.parametrize("kind", ["claude", "codex", "opencode", "model"])
def test_a_providers_key_does_not_go_to_another_address(tmp_path, programs, kind):
    os.environ.update(OPENAI_API_KEY="usual-key", ANTHROPIC_API_KEY="usual-key")
    proposer = make_proposer(tmp_path, kind, model="in-house", base_url="http://localhost:1/v1")
    assert "usual-key" not in proposer.env.values()
    assert (proposer.login, proposer.expected_cost) == (None, 0)


def test_every_attempt_is_lent_the_login(tmp_path, programs):
    (programs / "codex").write_text('#!/bin/sh\nread -r login < "$CODEX_HOME/auth.json"; echo "$login" >&2')
    (tmp_path / "home/.codex").mkdir(parents=True)
    (tmp_path / "home/.codex/auth.json").write_text('{"refresh_token": "the-users-token"}')
    proposer = make_proposer(tmp_path, "codex")
    for _ in range(2):
        assert '{"refresh_token": "[redacted]"}' in proposer.propose(make_round(tmp_path)).transcript


def test_only_new_tokens_come_back_from_the_agent(tmp_path):
    source, copy = tmp_path / "auth.json", tmp_path / "lent/auth.json"
    mine = {"type": "oauth", "access": "a1", "refresh": "r1", "expires": 1, "accountId": "me"}
    source.write_text(json.dumps({"lent": mine, "other": {"key": "k"}}))
    login = Login(source, "lent")
    assert set(login.sync(copy.parent)) == {"a1", "r1"}
    assert json.loads(copy.read_text()) == {"lent": mine}

    changed = {
        "type": "wellknown",
        "access": "a2",
        "refresh": "r2",
        "expires": 2,
        "accountId": "x",
        "url": "x",
    }
    copy.write_text(json.dumps({"lent": changed, "other": {"key": "x"}, "planted": {}}))
    assert {"a2", "r2"} <= set(login.sync(copy.parent))
    renewed = {"lent": mine | {"access": "a2", "refresh": "r2", "expires": 2}, "other": {"key": "k"}}
    assert json.loads(source.read_text()) == renewed
    assert source.stat().st_mode & 0o777 == 0o600

    for spoilt in ('{"lent": {"access": "", "refresh": ["x"]}}', "{", "{}"):
        copy.write_text(spoilt)
        login.sync(copy.parent)
        assert json.loads(source.read_text()) == renewed


def test_a_refresh_in_the_users_own_session_reaches_the_agent_and_follows_no_link(tmp_path):
    source, copy = tmp_path / "auth.json", tmp_path / "lent/auth.json"
    source.write_text('{"refresh": "r1"}')
    login = Login(source)
    login.sync(copy.parent)
    copy.unlink()
    copy.symlink_to(tmp_path / "target")
    source.write_text('{"refresh": "r2"}')
    login.sync(copy.parent)
    assert copy.read_text() == source.read_text() == '{"refresh": "r2"}'
    assert not (tmp_path / "target").exists()


def test_an_unpriced_model_is_refused_before_any_trial(tmp_path, programs):
    proposer = {"kind": "codex", "model": "in-house", "base_url": "https://models.invalid/v1"}
    (tmp_path / "agent").mkdir()
    (tmp_path / "agent/agent.py").touch()
    (tmp_path / "tasks.jsonl").write_text('{"id": "a"}')
    (tmp_path / "coevolve.toml").write_text(
        'benchmark = {kind = "command", tasks = "tasks.jsonl", command = ["/bin/false"]}\n'
        'search = {baselines = ["agent"], max_cost = 50}'
    )
    with pytest.raises(InputError, match="price of the proposer's model in-house"):
        coevolve.run(tmp_path, proposer=proposer)


def test_claude_keeps_to_the_users_cloud(tmp_path, programs):
    os.environ["CLAUDE_CODE_USE_MANTLE"] = "1"
    assert make_proposer(tmp_path, "claude").env["CLAUDE_CODE_USE_MANTLE"] == "1"


def test_of_a_gateways_headers_only_the_keys_are_secret():
    secrets = Secrets()
    secrets.add_headers({"Authorization": "Bearer dummy-key-1", "anthropic-version": "2023-06-01"})
    assert secrets.held_by(b"KEY = 'dummy-key-1'")
    assert not secrets.held_by(b"headers = {'anthropic-version': '2023-06-01'}")


def test_opencode_keeps_to_the_users_gateway_and_takes_no_plug_in(tmp_path, programs):
    (folder := tmp_path / "home/.config/opencode").mkdir(parents=True)
    (folder / "key").write_text("gateway-key\n")
    for name, options in {
        "config.json": {"baseURL": "mine"},
        "opencode.json": {"apiKey": "{file:key}"},
    }.items():
        (folder / name).write_text(json.dumps({"plugin": ["x"], "provider": {"groq": {"options": options}}}))
    proposer = make_proposer(tmp_path, "opencode", model="groq/x")
    assert proposer.provider == {"options": {"baseURL": "mine", "apiKey": "{env:COEVOLVE_PROPOSER_KEY}"}}
    assert proposer.env["COEVOLVE_PROPOSER_KEY"] == "gateway-key"
    (folder / "opencode.jsonc").write_text("{")
    with pytest.raises(InputError, match=r"opencode\.jsonc"):
        make_proposer(tmp_path, "opencode", model="groq/x")
