import os
import shutil

import pytest

from coevolve.errors import InputError
from coevolve.store import Candidate, Reader, Rejection, Store
from coevolve.store.analysis import origin
from tests.store.test_formats import FORMATS


def test_a_reader_never_writes_a_run_that_is_only_being_created(tmp_path):
    (path := tmp_path / "run.db").touch()
    with Reader(path) as run:
        assert run.leaderboard() == []
    assert path.read_bytes() == b""


def test_a_run_is_read_from_a_folder_that_cannot_be_written(tmp_path):
    folder = shutil.copytree(FORMATS / "1/record", tmp_path / "odd ?#% name")
    folder.chmod(0o555)
    try:
        if os.access(folder, os.W_OK):
            pytest.skip("this user may write anywhere")
        with Reader(folder / "run.db") as run:
            assert run.leaderboard()[0].candidate == "c2"
    finally:
        folder.chmod(0o755)


def test_a_candidate_is_found_by_a_unique_start_and_an_orphan_is_compared_with_the_baseline():
    with Store(None) as run:
        for name, role in {
            "a": "baseline",
            "ab-1": "proposed",
            "ac-1": "proposed",
            "ac-2": "proposed",
        }.items():
            run.add_candidate(Candidate(name, role, 0, name), {}, None)
        assert [run.find(start).name for start in ("a", "ab")] == ["a", "ab-1"]
        assert [origin(run, run.find(start)) for start in ("a", "ab")] == [None, "a"]
        with pytest.raises(InputError, match="no candidate 'ac'"):
            run.find("ac")
        for name in ("a", "ab"):
            run.reject(Rejection(1, name, "", "a duplicate"))
        assert run.find("a").name == "a"
        with pytest.raises(InputError, match="ab was rejected: a duplicate"):
            run.find("ab")
