"""Put an exported harness to work in the user's own process."""

import inspect
import json
import os
import random
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, cast

from coevolve.benchmarks.answering import worker
from coevolve.benchmarks.answering.benchmark import EXPORT_FORMAT, EXPORTED
from coevolve.benchmarks.answering.meter import read_request
from coevolve.benchmarks.answering.tape import playing
from coevolve.benchmarks.classification.form import Form, speller
from coevolve.errors import InputError
from coevolve.execution import Handlers, Refusal
from coevolve.kit.protocol import Answerer
from coevolve.models import Model, ModelSettings, Reply, Request, RequestRefused, open_model
from coevolve.models.protocol import before_stop
from coevolve.settings import hint

ModelChoice = str | Mapping[str, Any] | ModelSettings | Model | Callable[[Any], str] | None


class Loaded:
    """An exported harness that has learned its examples. Call it, or its `answer`."""

    def __init__(self, harness: Answerer, spell: Callable[[str], str]) -> None:
        self._harness, self._spell = harness, spell

    def answer(self, text: str) -> str:
        """The label as the data writes it, or else the harness's own words. For math, the solution."""
        if not isinstance(text, str):
            raise InputError(f"a harness answers one text at a time, not a {type(text).__name__}")
        return self._spell(worker.answer(self._harness, text.strip()))

    __call__ = answer


def load(folder: str | os.PathLike[str], model: ModelChoice = None, *, dataset: str | None = None) -> Loaded:
    """Load a folder written by `coevolve export`. Its code runs here, outside the sandbox.

    `model` is a name, the keys of `[model]`, a Model, or a function that returns the reply; by default
    it is the model of the search. A function is given the prompt as text or, if its first parameter is
    called `messages`, as chat messages. `dataset` chooses one where the search had several.
    """
    path = Path(folder).resolve()
    content = _read(path)
    setup = _choose(content["datasets"], dataset)
    opened = _open(model, content["model"], path)
    live: Handlers = {
        "complete": lambda payload: opened.complete(read_request(payload)).text,
        "fits": lambda payload: opened.fits(read_request(payload)),
    }
    recorded = len(setup["tape"])
    handlers = playing(setup["tape"], live)

    def send(name: str, payload: Any) -> Any:
        try:
            return handlers[name](payload)
        except RequestRefused as refusal:  # harnesses catch what they would catch in a worker
            raise Refusal(str(refusal)) from refusal

    corpus = path / setup["corpus"] if "corpus" in setup else None
    setting, callers_state = worker.read_setting(setup, corpus), random.getstate()
    try:
        harness = worker.taught(path, worker.Handle(send), setting, setup["examples"])
    finally:
        random.setstate(callers_state)
    if len(setup["tape"]) > recorded:
        warnings.warn(f"{path} learned with prompts that were not recorded, and used the model", stacklevel=2)
    handlers = live
    if "form" not in setup:
        return Loaded(harness, str)
    form = Form(**setup["form"])
    return Loaded(harness, speller(form, [form.prefix + label for _, label in setup["examples"]]))


def _read(folder: Path) -> dict[str, Any]:
    if not (folder / EXPORTED).is_file():
        raise InputError(f"{folder} has no {EXPORTED}; export a classification or math harness into it")
    try:
        content: dict[str, Any] = json.loads((folder / EXPORTED).read_bytes())
        is_newer = content["format"] > EXPORT_FORMAT
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder / EXPORTED} is damaged; export the harness again") from error
    if is_newer:
        raise InputError(f"{folder} was exported in format {content['format']}, by a newer coevolve")
    return content


def _choose(datasets: dict[str, dict[str, Any]], name: str | None) -> dict[str, Any]:
    if name is None and len(datasets) > 1:
        raise InputError(f"the harness learned {', '.join(datasets)}; choose one with dataset=")
    if name is not None and name not in datasets:
        raise InputError(f"the harness learned no data set {name!r}{hint(name, datasets)}")
    return datasets[next(iter(datasets)) if name is None else name]


def _open(model: Any, exported: Mapping[str, Any], folder: Path) -> Model:
    if model is None or model == exported["name"]:
        return open_model(ModelSettings.parse("model", exported), folder=folder)
    if isinstance(model, str | Mapping):
        model = ModelSettings.parse("model", {"name": model} if isinstance(model, str) else model)
    if isinstance(model, ModelSettings):
        return open_model(model)
    if hasattr(model, "complete") and hasattr(model, "fits"):
        return cast(Model, model)
    if callable(model):
        return _Function(model)
    raise InputError(f"model must be a name, settings, a Model or a function, not {type(model).__name__}")


class _Function:
    """A user's function as a Model. Its window is not known, so every prompt fits."""

    window = None

    def __init__(self, function: Callable[[Any], str]) -> None:
        self._function = function
        self._takes_chat = list(inspect.signature(function).parameters)[:1] == ["messages"]

    def complete(self, request: Request) -> Reply:
        text = "\n\n".join(message["content"] for message in request.messages)
        reply = self._function(request.messages if self._takes_chat else text)
        if not isinstance(reply, str):
            raise InputError(f"the model function must return a string, not {type(reply).__name__}")
        return Reply(before_stop(reply.lstrip(), request.stop))

    def fits(self, request: Request) -> bool:
        return True
