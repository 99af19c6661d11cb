"""The manual's commands, settings, code and links are real."""

import json
import re
import shlex
import subprocess
import sys
import tomllib
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

import pytest

from coevolve.cli.main import parse
from coevolve.search.setup.config import SECTIONS
from tests.docs import stages
from tests.docs.pages import PAGES, RUNNABLE, TOP, blocks, to_run

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
TUTORIAL = TOP / "docs/tutorial.md"
FOLLOWING = [p for p in PAGES if p != TUTORIAL and any("my-search" in block.text for block in to_run(p))]
"""These go on in the tutorial's folder."""
STARTING = [page for page in PAGES if to_run(page) and page not in FOLLOWING]
LEFT_OUT = [block for page in PAGES for block in blocks(page, *RUNNABLE) if block.why_not]


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


@each_page
def test_every_block_is_well_formed(page):
    for place, language, text, _ in blocks(page):
        assert language in (*RUNNABLE, "toml", "json", "text"), f"{place} needs a language"
        if language == "sh":
            for line in re.findall(r"^coevolve ([^|&>\n]*)", text.replace("\\\n", ""), re.MULTILINE):
                parse(shlex.split(line, comments=True))
        elif language == "python":
            compile(text, place, "exec")
        elif language == "toml":
            assert tomllib.loads(text).keys() <= SECTIONS.keys(), place
        elif language == "json":
            json.loads(text)


@pytest.mark.parametrize("page", STARTING, ids=lambda page: page.name)
def test_the_blocks_run(page, tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setitem(sys.modules, "page", module := ModuleType("page"))
    names = vars(module)
    names |= stages.common()
    chain = [page, *FOLLOWING] if page == TUTORIAL else [page]
    with contextmanager(stages.STAGES.get(page.stem.lower(), stages.bare))(names):
        for block in (block for each in chain for block in to_run(each)):
            print(block.place)
            if block.language == "sh":
                stages.shell(block.text)
            elif block.file_name:
                Path(block.file_name).write_text(block.text)
            else:
                exec(compile(block.text, block.place, "exec"), names)


@pytest.mark.parametrize("block", LEFT_OUT, ids=lambda block: block.place)
def test_a_block_that_cannot_run_here(block):
    pytest.skip(f"{block.place} {block.why_not}")


def test_the_papers_classification_set_up_plans_the_papers_trials(shared_data, tmp_path):
    from coevolve.search.commands.running import plan
    from coevolve.search.setup.config import load_config

    subprocess.run(["cp", "-r", f"{TOP}/examples/paper-classification/.", tmp_path], check=True)
    (tmp_path / "data").symlink_to(shared_data / "classification")
    assert load_config(tmp_path).proposer.kind == "claude"
    planned = plan(tmp_path, proposer={"kind": "recipe"})
    assert planned.trials == {"baseline": 2 * 130, "search": 1560, "test": 3 * 412}
    assert planned.cost > 0
