import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from coevolve.errors import CoevolveError, InfrastructureError
from coevolve.models import ModelSettings, Reply, Request, ScriptedModel, open_model
from coevolve.models.cache import CachedModel
from tests.support.scripted_server import scripted_server

HELLO = Request([{"role": "user", "content": "hello"}])


def cached(inner, path, **values):
    settings = ModelSettings(**{"name": "openai:a", **values})
    return CachedModel(lambda: inner, settings, settings.identity(), path)


def test_a_reply_is_kept_by_model_and_request(tmp_path):
    inner, path = (
        ScriptedModel(lambda request: Reply("yes", cost=0.5, seconds=2)),
        tmp_path / "new/replies.db",
    )
    first = cached(inner, path).complete(HELLO)
    assert not first.cached
    assert cached(inner, path, concurrency=2).complete(HELLO) == replace(first, cached=True)
    for other in (
        {"name": "openai:b"},
        {"max_tokens": 3},
        {"reasoning_effort": "low"},
        {"base_url": "http://x"},
    ):
        assert not cached(inner, path, **other).complete(HELLO).cached
    for change in {"max_tokens": 4}, {"stop": ["\n"]}, {"tools": [{"name": "x"}]}, {"messages": [{}]}:
        assert not cached(inner, path).complete(replace(HELLO, **change)).cached


@pytest.mark.parametrize(
    ("change", "settings"), [({"fresh": True}, {}), ({"temperature": 0.7}, {}), ({}, {"temperature": 0.7})]
)
def test_repeats_and_samples_are_never_served_from_it(tmp_path, change, settings):
    inner = ScriptedModel(lambda request: "yes")
    model = cached(inner, tmp_path / "replies.db", **settings)
    for request in HELLO, replace(HELLO, **change), replace(HELLO, **change):
        model.complete(request)
    assert len(inner.requests) == 3


def test_failures_and_empty_replies_are_not_kept(tmp_path):
    answers = iter([None, "", "yes"])

    def answer(request):
        if (text := next(answers)) is None:
            raise InfrastructureError("down")
        return text

    model = cached(ScriptedModel(answer), tmp_path / "replies.db")
    with pytest.raises(InfrastructureError):
        model.complete(HELLO)
    assert [model.complete(HELLO).text for _ in range(3)] == ["", "yes", "yes"]


def test_identical_requests_at_once_are_paid_once_and_others_do_not_wait(tmp_path):
    both = threading.Barrier(2, timeout=30)

    def answer(request):
        both.wait()
        time.sleep(0.1)
        return str(request.max_tokens)

    model = cached(ScriptedModel(answer), tmp_path / "replies.db")
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(model.complete, [replace(HELLO, max_tokens=n) for n in (1, 2) * 4]))
    assert [reply.text for reply in replies] == ["1", "2"] * 4
    assert sum(not reply.cached for reply in replies) == 2


def test_processes_share_the_file(tmp_path):
    program = """if True:
        import pathlib, sys
        from coevolve.models import ModelSettings, Request, ScriptedModel
        from coevolve.models.cache import CachedModel
        inner = ScriptedModel(lambda request: str(request.max_tokens))
        model = CachedModel(lambda: inner, ModelSettings(), {}, pathlib.Path(sys.argv[1]))
        for n in range(1, 200):
            assert model.complete(Request([{}], n)).text == str(n)
    """
    children = [subprocess.Popen([sys.executable, "-c", program, tmp_path / "replies.db"]) for _ in range(3)]
    assert [child.wait() for child in children] == [0, 0, 0]


def test_a_cached_reply_imports_no_heavy_library(tmp_path):
    cached(ScriptedModel(lambda r: "yes"), tmp_path / "r.db", name=ModelSettings().name).complete(HELLO)
    with scripted_server(lambda body: "yes") as server:
        open_model(ModelSettings(name="a", base_url=server.url), tmp_path / "r.db").complete(HELLO)
    program = f"""if True:
        import pathlib, sys
        from coevolve.models import ModelSettings, Request, open_model
        for settings in ModelSettings(), ModelSettings(name="a", base_url="{server.url}"):
            model = open_model(settings, pathlib.Path("r.db"))
            assert model.fits({HELLO!r}) and model.complete({HELLO!r}).cached
        assert not {{"torch", "transformers", "pydantic_ai"}} & set(sys.modules)
    """
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)


def test_a_damaged_file_is_named_before_anything_is_paid(tmp_path):
    (tmp_path / "replies.db").write_text("not a database" * 100)
    inner = ScriptedModel(lambda request: "yes")
    with pytest.raises(CoevolveError, match="safe to delete"):
        cached(inner, tmp_path / "replies.db").complete(HELLO)
    assert not inner.requests
