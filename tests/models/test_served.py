"""A whole search through the hosted client, against `transformers serve` with the real small model."""

import json
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

import coevolve
from coevolve.errors import InputError
from coevolve.models import ModelSettings, Request, open_model

pytest.importorskip("uvicorn", reason="needs transformers[serving]")
pytestmark = pytest.mark.local_model

NAME = ModelSettings().name
KINDS = {
    "fruit": ["apple", "pear", "mango", "plum", "peach"],
    "animal": ["dog", "cat", "horse", "wolf", "goat"],
}


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    # Bound but not listening: the server can take the port, and no other test is given it meanwhile.
    reserved = socket.socket()
    reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reserved.bind(("", 0))
    port = reserved.getsockname()[1]
    log = tmp_path_factory.mktemp("server") / "log"
    command = [Path(sys.executable).with_name("transformers"), "serve", NAME, "--dtype", "float32"]
    command += ["--device", "cpu", "--host", "127.0.0.1", "--port", str(port)]
    with reserved, log.open("w") as out, subprocess.Popen(command, stdout=out, stderr=out) as server:
        try:
            deadline = time.monotonic() + 300
            while not _listens(port):
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_a_search(url, tmp_path):
    for split, part in ("train", slice(2)), ("val", slice(2, 4)), ("test", slice(4, 5)):
        rows = [{"text": word, "label": kind} for kind, words in KINDS.items() for word in words[part]]
        (tmp_path / f"{split}.json").write_text(json.dumps(rows))
    init = ["init", "classification", tmp_path / "run", "--data", tmp_path]
    subprocess.run([sys.executable, "-m", "coevolve", *init], check=True)
    model = {"name": NAME, "base_url": url, "input_price": 1, "output_price": 2, "concurrency": 1}
    search = {"iterations": 1, "candidates": 1, "baselines": ["few-shot"], "max_cost": 1}
    result = coevolve.run(tmp_path / "run", model=model, search=search)
    assert result.trials["baseline"] == 4 and result.trials["search"] and result.trials["test"]
    assert result.best.mean > 0 and 0 < result.cost < 0.01


def test_a_reply_that_is_cut(url):
    request = Request([{"role": "user", "content": "What is the capital of France?"}], max_tokens=3)
    reply = open_model(ModelSettings(name=NAME, base_url=url)).complete(request)
    assert (reply.text, reply.finish, reply.output_tokens) == ("The capital of", "truncated", 3)


def test_a_wrong_name_is_bad_input(url):
    with pytest.raises(InputError, match="misspelt"):
        open_model(ModelSettings(name="misspelt", base_url=url)).complete(
            Request([{"role": "user", "content": "a"}])
        )
