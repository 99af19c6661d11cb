"""The weight of the multi-provider clients: each is installed from PyPI into a temporary environment.

Usage: python benchmarks/hosted_libraries.py      (Linux; needs uv on the PATH)
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

LIBRARIES = {
    "pydantic-ai-slim[openai,anthropic,google]": "pydantic_ai.models.openai",
    "any-llm-sdk[openai,anthropic,gemini]": "any_llm.providers.openai.openai",
    "litellm": "litellm",
}
"""With OpenAI, Anthropic and Gemini support; and the module of its OpenAI client."""
IMPORT = """
import importlib, resource, sys, time
importlib.import_module(sys.argv[1])
seconds, megabytes = time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
print(seconds, megabytes, importlib.import_module("importlib.metadata").version(sys.argv[2]))
"""
# litellm would otherwise download its price table at import.
ENVIRONMENT = os.environ | {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "PYTHONDONTWRITEBYTECODE": ""}


def measure(requirement, module, folder):
    subprocess.run(["uv", "venv", "-q", "-p", sys.executable, folder], check=True)
    subprocess.run(["uv", "pip", "install", "-q", "-p", folder, requirement], check=True)
    size = sum(file.lstat().st_size for file in folder.rglob("*") if file.is_file())
    command = [folder / "bin/python", "-c", IMPORT, module, requirement.partition("[")[0]]
    # The first import compiles the modules, and is not counted.
    _, *runs = (subprocess.check_output(command, env=ENVIRONMENT, text=True).split() for _ in range(4))
    seconds, megabytes, versions = zip(*runs, strict=True)
    return {
        "version": versions[0],
        "disk_mb": round(size / 1e6),
        "import_cpu_s": round(statistics.median(map(float, seconds)), 1),
        "memory_mb": round(statistics.median(map(float, megabytes))),
    }


if __name__ == "__main__":
    figures = {}
    for requirement, module in LIBRARIES.items():
        with tempfile.TemporaryDirectory() as scratch:
            figures[requirement] = measure(requirement, module, Path(scratch, "venv"))
        print(requirement, figures[requirement], flush=True)
    print(json.dumps(figures))
