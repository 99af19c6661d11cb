"""Runs that earlier releases stored. Each must open whole, and go on."""

import shutil
from pathlib import Path

import pytest

import coevolve
from coevolve.search.summary.result import summarize
from coevolve.store import Reader
from coevolve.store.schema import FORMAT

FORMATS = Path(__file__).parent / "formats"


def test_there_is_a_stored_run_of_every_format():
    assert sorted(path.name for path in FORMATS.iterdir()) == [str(number + 1) for number in range(FORMAT)]


def test_format_1_opens_whole_and_goes_on(tmp_path):
    folder = shutil.copytree(FORMATS / "1", tmp_path / "run")
    (folder / "record").rename(folder / ".coevolve")
    with Reader.of(folder) as run:
        result = summarize(run)
        assert (result.best.candidate, result.best.mean, result.cost) == ("c2", pytest.approx(0.75), 0.2)
        assert result.trials == {"baseline": 4, "search": 8, "test": 8}
        assert (result.test.best, result.test.baselines, result.test.looks) == (0.75, {"start": 0.25}, 1)
        assert [(c.name, c.parents) for c in run.candidates()] == [
            ("start", ()),
            ("c1", ("start",)),
            ("c2", ("c1",)),
        ]
        assert run.files("c2")["skill"].data == b"3\n"
        assert [rejection.name for rejection in run.rejections()] == ["copy", "copy"]
        assert "skill 1 on task 1" in run.trace(run.visible()[0].id).trace
    assert "Winner: c2" in coevolve.write_report(folder).read_text()
    with Reader.of(folder) as run:
        about = run.fact("about")
    assert coevolve.run(folder).trials == result.trials
    with Reader.of(folder) as run:
        assert run.fact("about") == about  # settings that it never knew of have not reopened it
    assert coevolve.run(folder, search={"iterations": 3}).trials == {"baseline": 4, "search": 12, "test": 12}
