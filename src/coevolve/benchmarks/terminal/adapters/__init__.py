"""All that imports Harbor. It runs in Harbor's process or in a sandboxed worker, never in the coordinator."""

import os
from importlib import import_module
from typing import Any


def quieten() -> None:
    """Call before importing Harbor: left alone, it and LiteLLM load .env files and fetch a price table."""
    os.environ.update(PYTHON_DOTENV_DISABLED="1", LITELLM_LOCAL_MODEL_COST_MAP="True")


def main() -> None:
    """Harbor's process."""
    quieten()
    import_module(f"{__name__}.server").main()


def sandboxed(*arguments: Any) -> Any:
    """The worker's program."""
    quieten()
    return import_module(f"{__name__}.worker").Worker(*arguments)
