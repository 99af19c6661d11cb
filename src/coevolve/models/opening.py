"""Turn `[model]` into a model."""

import sys
from functools import partial
from pathlib import Path

from coevolve.errors import InputError
from coevolve.models.cache import CachedModel
from coevolve.models.protocol import Model
from coevolve.models.providers import PROVIDERS
from coevolve.models.settings import ModelSettings
from coevolve.plugins import extra, resolve


def open_model(settings: ModelSettings, cache: Path | None = None, folder: Path | None = None) -> Model:
    """`cache` is the file of the reply cache. `folder` may hold a model's folder or a user's module."""
    if settings.kind == "own":
        return _own(settings, folder)
    if settings.kind == "hosted":
        settings.key()  # a missing key is told before anything is spent
    load = partial(_load, settings, folder)
    return CachedModel(load, settings, settings.identity(folder), cache) if cache else load()


def _load(settings: ModelSettings, folder: Path | None) -> Model:
    """Takes seconds, so the cache puts it off until a reply is missing."""
    with extra(settings.kind):
        if settings.kind == "hosted":
            from coevolve.models.hosted import HostedModel

            return HostedModel(settings)
        from coevolve.models.local import LocalModel
    return LocalModel(settings, str(settings.files(folder) or settings.name))


def _own(settings: ModelSettings, folder: Path | None) -> Model:
    """Never cached: only its author knows what decides its replies."""
    if folder and str(folder.resolve()) not in sys.path:
        sys.path.append(str(folder.resolve()))
    try:
        make = resolve("model", settings.name, {})
    except InputError as error:
        raise InputError(
            f"{error}; hosted models start with {', '.join(PROVIDERS)} or have a base_url"
        ) from None
    model: Model = make(settings)
    return model
