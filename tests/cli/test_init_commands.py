import tomllib

from coevolve.cli.main import main
from coevolve.demo import TICKETS


def test_a_model_folder_is_found_from_the_search_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tuned").mkdir()
    assert main(["init", "classification", "search", "--data", str(TICKETS), "--model", "tuned"]) == 0
    name = tomllib.loads((tmp_path / "search/coevolve.toml").read_text())["model"]["name"]
    assert (tmp_path / "search" / name).samefile(tmp_path / "tuned")


def test_the_demo_does_not_run_another_search(tmp_path, capsys):
    (tmp_path / "coevolve.toml").write_text("")
    assert main(["demo", str(tmp_path)]) == 2
    assert "holds another search" in capsys.readouterr().err
