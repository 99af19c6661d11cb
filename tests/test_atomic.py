import pytest

from coevolve.atomic import replace_file


def test_a_link_is_replaced_and_a_failure_leaves_nothing_behind(tmp_path):
    (other := tmp_path / "other").write_text("kept")
    (link := tmp_path / "link").symlink_to(other)
    replace_file(link, "é\r\n", private=True)
    assert (link.read_bytes(), link.stat().st_mode & 0o777) == ("é\r\n".encode(), 0o600)
    assert other.read_text() == "kept"
    (folder := tmp_path / "folder").mkdir()
    with pytest.raises(IsADirectoryError):
        replace_file(folder, b"new")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["folder", "link", "other"]
