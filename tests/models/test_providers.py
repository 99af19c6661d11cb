"""Each provider's own wire format, from a loopback server: a tool call, its result, and the bill."""

import gc
import json
import threading

import pytest

from coevolve.errors import InfrastructureError, InputError
from coevolve.models import ModelSettings, Request, open_model
from coevolve.models.providers import PROVIDERS
from tests.support.scripted_server import Answer, Raw, completion, scripted_server

KEY = "key-0123456789abcdef"
SIGNATURE = "c2lnbmVkIHRob3VnaHRz"
SCHEMA = {"type": "object", "properties": {"command": {"type": "string"}}, "required": ["command"]}
TOOLS = [{"type": "function", "function": {"name": "shell", "description": "Run it.", "parameters": SCHEMA}}]
ARGUMENTS = {"command": "ls"}
CHAT = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "What is here?"}]


# Each reply reads 1,000 tokens, 600 of them from the cache, and writes 50, 40 of them reasoning.
def openai(kind):
    text = {"type": "output_text", "text": "one file", "annotations": []}
    if kind == "refused":
        text = {"type": "refusal", "refusal": "No."}
    output = [
        {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [text]}
    ]
    if kind == "tool_calls":
        call = {"id": "fc_1", "call_id": "call_1", "name": "shell", "arguments": json.dumps(ARGUMENTS)}
        thought = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": SIGNATURE}
        output = [thought, {"type": "function_call", **call}]
    usage = {
        "input_tokens": 1000,
        "output_tokens": 50,
        "total_tokens": 1050,
        "input_tokens_details": {"cached_tokens": 600},
        "output_tokens_details": {"reasoning_tokens": 40},
    }
    ending = {"status": "completed"}
    if kind == "truncated":
        ending = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
    head = {"id": "resp_1", "object": "response", "created_at": 1, "model": "gpt-5.5"}
    return Raw({**head, **ending, "output": output, "usage": usage})


def anthropic(kind):
    content = [{"type": "text", "text": "one file"}]
    if kind == "tool_calls":
        content = [
            {"type": "thinking", "thinking": "Look.", "signature": SIGNATURE},
            {"type": "tool_use", "id": "toolu_1", "name": "shell", "input": ARGUMENTS},
        ]
    reason = {"tool_calls": "tool_use", "stop": "end_turn", "truncated": "max_tokens", "refused": "refusal"}
    usage = {"input_tokens": 300, "cache_read_input_tokens": 600, "cache_creation_input_tokens": 100}
    head = {"id": "msg_1", "type": "message", "role": "assistant", "model": "claude-haiku-4-5"}
    return Raw(
        {**head, "content": content, "stop_reason": reason[kind], "usage": {**usage, "output_tokens": 50}}
    )


def gemini(kind):
    part = {"text": "one file"}
    if kind == "tool_calls":
        part = {"functionCall": {"name": "shell", "args": ARGUMENTS}, "thoughtSignature": SIGNATURE}
    reason = {"truncated": "MAX_TOKENS", "refused": "SAFETY"}.get(kind, "STOP")
    usage = {
        "promptTokenCount": 1000,
        "cachedContentTokenCount": 600,
        "candidatesTokenCount": 10,
        "thoughtsTokenCount": 40,
    }
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": reason}
    return Raw({"candidates": [candidate], "usageMetadata": usage, "modelVersion": "gemini-3.5-flash"})


def openrouter(kind):
    finish = {"truncated": "length", "refused": "content_filter"}.get(kind, kind)
    calls = [("shell", ARGUMENTS)] if kind == "tool_calls" else []
    answer = Answer(None if calls else "one file", calls, finish, None, 1000, 50, 600, 40)
    body = completion(answer, {"model": "openai/gpt-4o-mini"}).body
    thought = {"type": "reasoning.encrypted", "data": SIGNATURE, "format": "openai-responses-v1", "index": 0}
    body["choices"][0]["message"]["reasoning_details"] = [thought]
    return Raw({**body, "provider": "OpenAI"})


# The prices are the providers' published ones, in dollars for a million tokens.
CASES = {
    "openai:gpt-5.5": (openai, "/responses", 400 * 5 + 600 * 0.5 + 50 * 30),
    "anthropic:claude-haiku-4-5": (anthropic, "/v1/messages", 300 * 1 + 600 * 0.1 + 100 * 1.25 + 50 * 5),
    "gemini:gemini-3.5-flash": (gemini, ":generateContent", 400 * 1.5 + 600 * 0.15 + 50 * 9),
    "openrouter:openai/gpt-4o-mini": (openrouter, "/chat/completions", 400 * 0.15 + 600 * 0.075 + 50 * 0.6),
}


@pytest.fixture
def connect(monkeypatch):
    def at_its_own_address(name, server):
        prefix = name.partition(":")[0]
        monkeypatch.setitem(PROVIDERS, prefix, PROVIDERS[prefix]._replace(url=server.root))
        monkeypatch.setenv(PROVIDERS[prefix].key_variables[0], KEY)
        return open_model(ModelSettings(name=name))

    return at_its_own_address


@pytest.mark.parametrize("name", CASES)
def test_tools_endings_and_prices(connect, name):
    wire, path, millionths = CASES[name]
    kinds = iter(["tool_calls", "stop", "truncated", "refused"])
    with scripted_server(lambda body: wire(next(kinds))) as server:
        model = connect(name, server)
        first = model.complete(Request(CHAT, tools=TOOLS))
        (call,) = first.tool_calls
        result = {"role": "tool", "tool_call_id": call["id"], "content": "notes.txt"}
        chat = [*CHAT, {"role": "assistant", "content": first.text, "tool_calls": [call]}, result]
        second = model.complete(Request(chat, tools=TOOLS))
        endings = [model.complete(Request(CHAT, max_tokens=5, stop=["\n"])).finish for _ in range(2)]

    assert first.finish == "tool_calls" and call["function"]["name"] == "shell"
    assert json.loads(call["function"]["arguments"]) == ARGUMENTS
    assert (second.text, second.finish, endings) == ("one file", "stop", ["truncated", "refused"])
    assert (second.input_tokens, second.output_tokens) == (1000, 50)
    assert second.cost == pytest.approx(millionths / 1e6)
    asked, answered = server.requests[:2]
    assert path in asked.path and KEY in str(asked.headers)
    assert all(words in json.dumps(asked.body) for words in ("Be brief.", "What is here?", "Run it."))
    assert all(words in json.dumps(answered.body) for words in ("notes.txt", SIGNATURE))
    assert model.window >= 100_000


def test_a_reply_that_breaks_off_is_an_outage_and_is_charged(connect):
    with scripted_server(lambda body: openrouter("error")) as server:
        model = connect("openrouter:openai/gpt-4o-mini", server)
        with pytest.raises(InfrastructureError, match="broke off") as caught:
            model.complete(Request(CHAT))
    assert caught.value.cost == pytest.approx(CASES["openrouter:openai/gpt-4o-mini"][2] / 1e6)


def test_what_the_host_says_it_charged_counts_before_the_price_table(connect):
    reply = openrouter("stop")
    reply.body["usage"]["cost"] = 0.02
    with scripted_server(lambda body: reply) as server:
        for name in "openrouter:openai/gpt-4o-mini", "openrouter:new/unlisted":
            assert connect(name, server).complete(Request(CHAT)).cost == 0.02


def test_a_temperature_reaches_anthropic(connect):
    with scripted_server(lambda body: anthropic("stop")) as server:
        connect("anthropic:claude-haiku-4-5", server).complete(Request(CHAT, temperature=0))
    assert server.requests[0].body["temperature"] == 0


def test_only_a_conversation_that_goes_on_pays_to_fill_the_prompt_cache(connect):
    longer = [*CHAT, {"role": "assistant", "content": "one file"}, {"role": "user", "content": "Which?"}]
    with scripted_server(lambda body: anthropic("stop")) as server:
        model = connect("anthropic:claude-haiku-4-5", server)
        for chat in longer, CHAT, longer:
            model.complete(Request(chat))
    assert ["cache_control" in str(request.body) for request in server.requests] == [False, False, True]


@pytest.mark.parametrize(
    ("name", "status", "error"),
    [
        ("openai:gpt-5.5", 401, {"message": "Incorrect API key", "code": "invalid_api_key"}),
        ("anthropic:claude-haiku-4-5", 401, {"type": "authentication_error", "message": "invalid x-api-key"}),
        ("anthropic:claude-haiku", 404, {"type": "not_found_error", "message": "model: claude-haiku"}),
        ("gemini:gemini-3.5-flash", 400, {"message": "API key not valid", "status": "INVALID_ARGUMENT"}),
        ("gemini:gemini-flush", 404, {"message": "models/gemini-flush is not found", "status": "NOT_FOUND"}),
    ],
)
def test_a_wrong_key_or_name_is_bad_input(connect, name, status, error):
    response = Raw({"type": "error", "error": error}, status)
    with scripted_server(lambda body: response) as server, pytest.raises(InputError, match=error["message"]):
        connect(name, server).complete(Request(CHAT))


@pytest.mark.parametrize("name", list(CASES)[1:])
def test_the_usual_key_stays_away_from_a_base_url(monkeypatch, name):
    for variable in (*ModelSettings(name=name).key_variables, "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY"):
        monkeypatch.setenv(variable, KEY)
    with scripted_server(lambda body: CASES[name][0]("stop")) as server:
        open_model(ModelSettings(name=name, base_url=server.root)).complete(Request(CHAT))
    assert KEY not in str(server.requests)


@pytest.mark.parametrize("name", CASES)
def test_a_dropped_model_leaves_no_thread_or_connection(connect, name):
    with scripted_server(lambda body: CASES[name][0]("stop")) as server:
        before = set(threading.enumerate())
        model = connect(name, server)
        model.complete(Request(CHAT))
        threads = set(threading.enumerate()) - before
        assert len(threads) >= 2  # the client's, and the server's for as long as the connection is open
        del model
        gc.collect()
        for thread in threads:
            thread.join(30)
            assert not thread.is_alive()
