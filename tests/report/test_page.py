import csv
import json

import pytest

import coevolve
from benchmarks.simulated import Mutator, Sleeper, write_project
from coevolve.benchmarks import Outcome, Task
from coevolve.cli.main import main
from coevolve.report.findings import drift
from coevolve.store import Recorded
from tests.support.browser import CHROMIUM, opened

HOSTILE = "</script><script>alert(1)</script><img src=//example.invalid/x onerror=alert(2)> $a^$ \x1b[2J"
needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")


class Hostile(Sleeper):
    """Every text that a page shows is an attack, and the last candidate solves every task but the first."""

    def tasks(self, split):
        secret = "sealed " * (split == "test")
        return [Task(f"={i} {HOSTILE}", split, input=f"{secret}{HOSTILE}", data={"i": i}) for i in range(12)]

    def run(self, harness, task, repeat):
        solved = task.data["i"] > 0 if harness.name == "c2-0" else task.data["i"] < 3
        return Outcome(float(solved), trace=HOSTILE, cost=0.01, metrics={"context": 100 * len(harness.name)})


class Persuader(Mutator):
    def propose(self, round):
        effort = super().propose(round)
        (child,) = round.out.iterdir()
        (child / "notes.html").write_text(HOSTILE)
        (child / "proposal.json").write_text(
            json.dumps({"parent": "strong", "hypothesis": f"=1+1 {HOSTILE}"})
        )
        (round.out / "<b>x").mkdir()
        return effort


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    write_project(folder, {"tasks": 12}, {"iterations": 2}, {"policy": "full"}, f"{__name__}:Hostile")
    coevolve.run(folder, proposer={"kind": f"{__name__}:Persuader"})
    assert main(["report", str(folder), "--tables", str(folder / "tables")]) == 0
    return folder


@needs_chromium
@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 375)])
def test_the_page_opens_offline_and_shows_hostile_text_as_text(folder, scheme, width):
    options = {"color_scheme": scheme, "viewport": {"width": width, "height": 800}}
    with opened(folder / ".coevolve/report.html", **options) as (page, complaints):
        assert page.inner_text("h1") == "Winner: c2-0"
        assert "+66.7 points" in page.inner_text(".tiles")
        assert "more than noise" in page.inner_text("#answer")
        assert [cell.split()[0] for cell in page.locator("#leaderboard td:first-child").all_inner_texts()][
            :1
        ] == ["c2-0"]
        assert page.locator("h3").all_inner_texts() == ["Gained: 9", "Lost: 1"]
        page.evaluate("document.querySelectorAll('details').forEach((part) => (part.open = true))")
        assert "<script>alert(1)</script>" in page.inner_text(".task pre")
        assert "+</script><script>alert(1)" in page.inner_text("#lineage")
        page.hover("#grid", position={"x": 1, "y": 1})
        assert page.inner_text("#cell").startswith("weak on =1 </script>")
        assert page.inner_text("#cell").endswith("solved")
        assert page.inner_text(".grid").split() == ["weak", "strong", "c1-0", "c2-0"]
        assert "dollars a trial" not in page.inner_text("main")  # all cost the same
        assert page.locator("img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == width
        ink = page.evaluate("[document.body, document.querySelector('svg text')].map((e) => getComputedStyle(e))"
                            ".map((style, i) => (i ? style.fill : style.color))")  # fmt: skip
        assert ink == [{"light": "rgb(27, 33, 39)", "dark": "rgb(228, 233, 237)"}[scheme]] * 2
        with page.expect_download() as download:
            page.click("a[download='leaderboard.csv']")
        assert download.value.path().read_bytes() == (folder / "tables/leaderboard.csv").read_bytes()
        assert complaints == []


def test_tables_hold_the_run_and_no_formula(folder):
    with (folder / "tables/leaderboard.csv").open(encoding="utf-8-sig", newline="") as file:
        best = next(csv.DictReader(file))
    assert (best["candidate"], best["trials"], best["hypothesis"][:5]) == ("c2-0", "12", "'=1+1")
    trials = json.loads((folder / "tables/trials.json").read_text())
    assert (len(trials), sum(trial["score"] for trial in trials)) == (48, 3 * 3 + 11)


def test_the_page_holds_no_test_task(folder):
    assert "sealed" not in (folder / ".coevolve/report.html").read_text()


def test_a_report_replaces_only_a_report(folder, tmp_path):
    (tmp_path / "notes.html").write_text("mine")
    assert main(["report", str(folder), "--output", str(tmp_path / "notes.html")]) == 2
    assert (tmp_path / "notes.html").read_text() == "mine"
    assert main(["report", str(folder), "--tables", str(folder / "tables")]) == 0


@pytest.mark.parametrize("name", ["trials.csv", "changes.json"])
def test_tables_replace_only_tables(folder, tmp_path, name):
    (tmp_path / name).write_text("mine")
    assert main(["report", str(folder), "--tables", str(tmp_path)]) == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_running_search_can_be_reported(tmp_path):
    pages = []

    class Onlooker(coevolve.Watcher):
        def happened(self, event):
            pages.append(coevolve.write_report(tmp_path).read_text())

    coevolve.run(write_project(tmp_path, {"tasks": 5}, {"iterations": 1}, {}), watcher=Onlooker())
    assert "Leader so far" in pages[0]


def test_drift_counts_tasks_by_how_often_they_were_solved():
    scores = {0: {"a": [0, 0], "b": [0, 1], "c": [1, 1]}, 1: {"a": [0, 1], "c": [0]}}
    outcomes = [
        Recorded(0, "search", "x", "val", task, 0, score, "", 0, 0, {}, iteration, 0)
        for iteration, tasks in scores.items()
        for task, own in tasks.items()
        for score in own
    ]
    assert drift(outcomes) == [(0, 1, 0, 1, 0, 1), (1, 0, 1, 1, 1, 0)]
