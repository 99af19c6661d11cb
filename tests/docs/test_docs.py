"""The manual's commands, settings, code and links are real."""

import os
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import coevolve
from coevolve.cli.main import parse
from coevolve.search.setup.config import SECTIONS

TOP = Path(__file__).parents[2]
PAGES = [TOP / "README.md", *sorted((TOP / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
    return [text for language, text in found if language in languages]


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


@each_page
def test_commands_parse_and_settings_and_code_are_well_formed(page):
    for text in blocks(page, "sh", ""):
        for line in re.findall(r"^coevolve ([^|&\n]*)", text.replace("\\\n", ""), re.MULTILINE):
            parse(shlex.split(line, comments=True))
    for text in blocks(page, "toml"):
        assert tomllib.loads(text).keys() <= SECTIONS.keys()
    for text in blocks(page, "python"):
        compile(text, page.name, "exec")


def test_the_tutorial_and_the_pages_that_follow_from_it_run(tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    pages = [TOP / "docs" / f"{name}.md" for name in ("tutorial", "report", "study", "search")]
    for page in pages:
        scripts = [["sh", "-ec", text] for text in blocks(page, "sh")]
        for argv in scripts + [[sys.executable, "-c", text] for text in blocks(page, "python")]:
            done = subprocess.run(
                argv, cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True, text=True
            )
            assert done.returncode == 0, f"{argv[-1]}\n{done.stderr}"
    assert len((tmp_path / "winner/formats.txt").read_text().splitlines()) > 1
    assert (tmp_path / "my-winner/harness.py").exists()


def test_a_benchmark_and_a_proposer_are_added_in_one_file(tmp_path):
    page = TOP / "docs/architecture.md"
    (tmp_path / "my_parts.py").write_text(*blocks(page, "python"))
    (tmp_path / "coevolve.toml").write_text(*blocks(page, "toml"))
    (tmp_path / "start").mkdir()
    (tmp_path / "start/number").write_text("0")
    assert coevolve.run(tmp_path).best[:2] == ("step-3", pytest.approx(1))


def test_the_selector_in_the_readme_picks_the_better(capsys):
    def score(candidate, task):
        return float(candidate == "shorter-prompt" or int(task) % 3 == 0)

    exec(*blocks(TOP / "README.md", "python"), {"tasks": list(map(str, range(100))), "score": score})
    assert "candidate='shorter-prompt'" in capsys.readouterr().out


def test_the_papers_classification_set_up_plans_the_papers_trials(shared_data, tmp_path):
    from coevolve.search.commands.running import plan
    from coevolve.search.setup.config import load_config

    subprocess.run(["cp", "-r", f"{TOP}/examples/paper-classification/.", tmp_path], check=True)
    (tmp_path / "data").symlink_to(shared_data / "classification")
    assert load_config(tmp_path).proposer.kind == "claude"
    planned = plan(load_config(tmp_path, {"proposer": {"kind": "recipe"}}))
    assert planned.trials == {"baseline": 2 * 130, "search": 1560, "test": 3 * 412}
    assert planned.cost > 0
