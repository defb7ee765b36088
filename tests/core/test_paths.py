import ntpath
from types import SimpleNamespace

import pytest

from sessionwatch.core import paths


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr(paths, "os", SimpleNamespace(sep="\\", path=ntpath))


@pytest.mark.parametrize(
    "path",
    [
        "C:\\Shop\\gen\\a.py",
        "c:/shop/gen/a.py",
        "/c/SHOP/gen/a.py",
        "/cygdrive/c/Shop/gen/a.py",
        "/c:/Shop/gen/a.py",
        "\\\\?\\C:\\Shop\\gen\\a.py",
    ],
)
def test_windows_has_many_spellings_of_one_path(windows, path):
    assert paths.within("C:\\Shop", path) == "gen/a.py"


@pytest.mark.parametrize(
    "path", ["D:\\Shop\\a.py", "/d/Shop/a.py", "C:\\Shop2\\a.py", "/cd/Shop/a.py", "\\\\c\\Shop\\a.py"]
)
def test_other_windows_paths_lie_outside(windows, path):
    assert paths.within("C:\\Shop", path) is None


def test_elsewhere_a_drive_is_a_plain_folder():
    assert paths.native("/c/shop\\a") == "/c/shop\\a"
    assert [paths.within("/shop/", path) for path in ("/shop", "/shop/a/b", "/shops")] == ["", "a/b", None]


def test_a_history_from_windows_is_understood_on_any_system():
    assert paths.within("D:\\shop", "/d/Shop/src/a.py") == paths.within("/d/shop", "D:\\shop\\src\\a.py") == "src/a.py"
    assert paths.in_checkouts(["D:\\side", "D:\\shop"], "/d/shop") == ("D:\\shop", ".")


def test_case_counts_as_the_disk_says(tmp_path):
    (tmp_path / "Shop/2026").mkdir(parents=True)
    is_blind = (tmp_path / "sHOP").exists()
    assert paths.ignores_case(str(tmp_path / "Shop/2026")) is is_blind
    assert paths.within(str(tmp_path / "Shop"), str(tmp_path / "shop/a")) == ("a" if is_blind else None)
    (tmp_path / "one").touch()
    if not is_blind:
        (tmp_path / "ONE").hardlink_to(tmp_path / "one")  # two names for one thing, as on such a disk
    assert paths.within(str(tmp_path / "one"), str(tmp_path / "One/a")) == "a"
