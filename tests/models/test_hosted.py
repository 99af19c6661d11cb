"""The hosted client against an OpenAI-compatible server on loopback."""

import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest

from coevolve.errors import CoevolveError, InfrastructureError, InputError
from coevolve.models import ModelSettings, Request, RequestRefused, open_model
from tests.support.scripted_server import Answer, Raw, completion, failure, scripted_server

KEY = "sk-test-0123456789abcdef"
HELLO = [{"role": "user", "content": "hello"}]
PRICES = {"input_price": 2.0, "output_price": 10.0}


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr("coevolve.models.client.BACKOFF", lambda state: 0)


def connect(server, name="scripted", cache=None, **settings):
    return open_model(ModelSettings(name=name, base_url=server.url, **settings), cache)


def in_turn(*answers):
    waiting = list(answers)
    return scripted_server(lambda body: waiting.pop(0))


def test_a_chat_goes_out_as_written_and_is_priced():
    chat = [
        {"role": "system", "content": "Sort tickets."},
        {"role": "user", "content": "refund?"},
        {"role": "assistant", "content": "billing"},
        {"role": "user", "content": "登录"},
    ]
    answer = Answer("login", input_tokens=1000, cached_tokens=600, output_tokens=50, reasoning_tokens=40)
    with in_turn(answer) as server:
        model = connect(server, "llama3:8b", cached_input_price=0.5, **PRICES)
        reply = model.complete(Request(chat, max_tokens=8, temperature=0))
    sent = server.requests[0].body
    assert (sent["model"], sent["messages"], sent["max_tokens"], sent["temperature"]) == (
        "llama3:8b",
        chat,
        8,
        0,
    )
    assert (reply.text, reply.finish, reply.input_tokens, reply.output_tokens) == ("login", "stop", 1000, 50)
    assert reply.cost == pytest.approx((400 * 2 + 600 * 0.5 + 50 * 10) / 1e6)


@pytest.mark.parametrize(
    ("answer", "text", "finish"),
    [
        (Answer("bill", finish="length"), "bill", "truncated"),
        (Answer("\nbilling\nbecause", finish="length"), "\nbilling", "stop"),
        (Answer(""), "", "empty"),
        (Answer(None), "", "empty"),
        (Answer(None, refusal="I can't help."), "", "refused"),
        (Answer("", finish="content_filter"), "", "refused"),
    ],
)
def test_how_a_reply_ended_is_recorded(answer, text, finish):
    with in_turn(answer) as server:
        reply = connect(server, **PRICES).complete(Request(HELLO, stop=["\n", "END"]))
    assert (reply.text, reply.finish) == (text, finish)
    assert reply.cost > 0
    assert server.requests[0].body["stop"] == ["END"]


def test_a_reply_without_usage_still_costs():
    body = completion(Answer("word " * 300), {}).body
    del body["usage"]
    with in_turn(Raw(body)) as server:
        reply = connect(server, **PRICES).complete(Request(HELLO))
    assert reply.output_tokens >= 300 and reply.cost >= 300 * 10 / 1e6


def test_retry_after_is_waited_out():
    with in_turn(failure(429, headers={"Retry-After": "1"}), failure(503), "yes") as server:
        model = connect(server)
        times = []
        script = server.script
        server.script = lambda body: times.append(time.monotonic()) or script(body)
        assert model.complete(Request(HELLO)).text == "yes"
    assert times[1] - times[0] >= 1


@pytest.mark.parametrize(
    ("answer", "error", "words", "calls"),
    [
        (failure(401, f"Incorrect API key provided: {KEY}"), InputError, "check MY_KEY", 1),
        (failure(404, "no such model", "model_not_found"), InputError, "not found", 1),
        (failure(400, "invalid model ID"), InputError, "invalid model ID", 2),
        (failure(429, "quota", "insufficient_quota"), CoevolveError, "no credit", 1),
        (failure(429, headers={"Retry-After": "3600"}), InfrastructureError, "429", 1),
        (failure(500, f"{'x' * 380} {KEY}"), InfrastructureError, "500", 5),
        (Raw(b"<html>Sign in</html>", headers={"Content-Type": "text/html"}), InfrastructureError, "", 1),
    ],
)
def test_failures_are_sorted_and_never_show_the_key(monkeypatch, answer, error, words, calls):
    monkeypatch.setenv("MY_KEY", KEY)
    with scripted_server(lambda body: answer) as server, pytest.raises(CoevolveError) as caught:
        connect(server, key_env="MY_KEY").complete(Request(HELLO))
    assert type(caught.value) is error and words in str(caught.value)
    assert KEY[:7] not in "".join(traceback.format_exception(caught.value))
    assert len(server.requests) == calls


def test_a_bad_prompt_is_the_harness_fault_where_a_plain_one_works():
    too_long = failure(400, "maximum context length is 8 tokens", "context_length_exceeded")
    with in_turn(too_long, "OK", too_long) as server:
        model = connect(server)
        for _ in range(2):
            with pytest.raises(RequestRefused, match="too long"):
                model.complete(Request(HELLO))


def test_a_later_rejection_is_the_harness_fault_only_while_a_plain_prompt_works():
    closed = failure(400, "This organization has been disabled.")
    probe = Answer("OK", input_tokens=10, output_tokens=1)
    with in_turn("yes", failure(400, "odd prompt"), probe, closed, closed) as server:
        model = connect(server, **PRICES)
        model.complete(Request(HELLO))
        with pytest.raises(RequestRefused, match="odd prompt") as caught:
            model.complete(Request(HELLO))
        assert caught.value.cost == pytest.approx((10 * 2 + 1 * 10) / 1e6)
        with pytest.raises(InputError, match="has been disabled"):
            model.complete(Request(HELLO))


def test_a_slow_reply_is_an_outage_and_not_sent_again():
    release = threading.Event()
    with in_turn("warm") as server:
        connect(server).complete(Request(HELLO))  # the library's imports would count against the limit
        model = connect(server, timeout=3, **PRICES)
        server.script = lambda body: release.wait(60) and "late"
        with pytest.raises(InfrastructureError, match="timed out") as caught:
            model.complete(Request(HELLO, max_tokens=100))
        release.set()
    assert caught.value.cost == pytest.approx(100 * 10 / 1e6, rel=0.05)
    assert len(server.requests) == 2


@pytest.mark.parametrize("name", ["scripted", "openai:gpt-4o-mini"])
def test_the_usual_key_reaches_another_address_only_when_named(monkeypatch, name):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with scripted_server(lambda body: "yes") as server:
        connect(server, name).complete(Request(HELLO))
        connect(server, name, key_env="OPENAI_API_KEY").complete(Request(HELLO))
    assert [KEY in str(request.headers) for request in server.requests] == [False, True]


def test_a_gateway_in_the_environment_is_used(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\n")
    with in_turn(Answer("yes", input_tokens=1000, output_tokens=100)) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        reply = open_model(ModelSettings(name="openai:gpt-4o-mini")).complete(Request(HELLO))
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert reply.cost == pytest.approx((1000 * 0.15 + 100 * 0.6) / 1e6)


def test_concurrency_is_reached_and_not_passed():
    together, inside, most = threading.Barrier(3, timeout=30), [], []

    def script(body):
        inside.append(1)
        together.wait()
        time.sleep(0.05)
        most.append(len(inside))
        inside.pop()
        return "yes"

    with scripted_server(script) as server, ThreadPoolExecutor(9) as pool:
        list(pool.map(connect(server, concurrency=3).complete, [Request(HELLO)] * 9))
    assert max(most) == 3


def test_a_known_reasoning_model_gets_room_to_think():
    with in_turn("yes") as server:
        connect(server, "openai:gpt-5.5", reasoning_effort="low").complete(Request(HELLO, 8, stop=["END"]))
    sent = server.requests[0].body
    assert (sent["max_completion_tokens"], sent["reasoning_effort"]) == (25_008, "low") and "stop" not in sent


@pytest.mark.parametrize(
    "starved", [Answer("", finish="length", reasoning_tokens=8), Answer("<think>\nHm", finish="length")]
)
def test_an_unknown_model_that_turns_out_to_reason_is_asked_again(starved):
    def script(body):
        return starved if body["max_tokens"] < 100 else "<think>\nHm.\n</think>\n\nbilling"

    with scripted_server(script) as server:
        model = connect(server, **PRICES)
        first, second = (model.complete(Request(HELLO, 8, stop=["\n"])) for _ in range(2))
    assert first.text.strip() == second.text.strip() == "billing"
    assert len(server.requests) == 3 and first.cost == pytest.approx(2 * second.cost)


def test_a_stated_window_is_enforced_before_sending():
    long = Request([{"role": "user", "content": "word " * 500}], max_tokens=8)
    with in_turn() as server:
        model = connect(server, window=400)
        assert model.fits(Request(HELLO, 8)) and not model.fits(long)
        with pytest.raises(RequestRefused, match="window of 400"):
            model.complete(long)
    assert not server.requests


def test_malformed_messages_and_image_addresses_are_refused():
    with scripted_server(lambda body: "yes") as server:
        model = connect(server)
        model.complete(Request(HELLO))
        image = {"type": "image_url", "image_url": {"url": f"{server.root}/a.png"}}
        for message in {"content": "x"}, {"role": "user", "content": 7}, {"role": "user", "content": [image]}:
            with pytest.raises(RequestRefused, match="chat form"):
                model.complete(Request([message]))
    assert len(server.requests) == 1
