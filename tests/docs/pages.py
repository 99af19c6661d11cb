"""The manual's code blocks, and why some cannot run here.

A `sh` or `python` block runs unless it matches NOT_RUN, or the line above its fence says why not:

    <!-- not run: needs a hosted model -->

A Python block that starts with a comment such as `# my_parts.py` is saved under that name instead.
"""

import re
from pathlib import Path
from typing import NamedTuple

TOP = Path(__file__).parents[2]
PAGES = [TOP / "README.md", *sorted((TOP / "docs").glob("*.md"))]
RUNNABLE = ("sh", "python")
NOT_RUN = {
    r"^(make|\S*pip|uv|npm) ": "installs packages",
    r"^coevolve download": "downloads data",
    r"^coevolve demo|^python \S*benchmarks[/.]": "takes minutes of the local model, or is a benchmark",
    r"^coevolve init terminal|^(\S+=\S+ )*harbor |coevolve\.kit\.terminal": "needs Harbor; see tests/terminal",
    r"(openai|anthropic|gemini|openrouter):\w": "needs a hosted model",
    r"integrations\.dspy|^coevolve import inspect": "needs a peer's environment; see tests/integrations",
}
_BLOCK = re.compile(r"(?:^<!-- not run: ([^\n]+) -->\n+)?^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


class Block(NamedTuple):
    place: str
    language: str
    text: str
    why_not: str

    @property
    def file_name(self):
        found = re.match(r"# ([\w/]+\.py)\b", self.text)
        return found[1] if found and self.language == "python" else None


def blocks(page, *languages):
    """In order; of every language, if none is named."""
    source, found = page.read_text(encoding="utf-8"), []
    for match in _BLOCK.finditer(source):
        stated, language, text = match.groups()
        code = re.sub(r"#.*", "", text)
        reasons = [why for pattern, why in NOT_RUN.items() if re.search(pattern, code, re.MULTILINE)]
        line = source.count("\n", 0, match.start(2)) + 1
        found.append(Block(f"{page.name}:{line}", language, text, stated or next(iter(reasons), "")))
    return [block for block in found if not languages or block.language in languages]


def to_run(page):
    return [block for block in blocks(page, *RUNNABLE) if not block.why_not]
