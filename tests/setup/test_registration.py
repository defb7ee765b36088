"""The host's own copy of the plugin."""

import errno
from pathlib import Path

import pytest

from sessionwatch.core.files import WriteError
from sessionwatch.setup import registration


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(OSError(errno.ENOSPC, "No space left on device"), WriteError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_an_upgrade_that_fails_at_the_swap_leaves_the_installed_copy(tmp_path, monkeypatch, failure, raised):
    folder = tmp_path / "copies" / "claude"
    folder.mkdir(parents=True)
    (folder / "plugin.json").write_text("installed")
    rename = Path.rename

    def refuse_the_new_copy(path, target):
        if path.suffix == ".new":
            raise failure
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", refuse_the_new_copy)
    monkeypatch.setattr(registration, "_assemble", Path.mkdir)
    with pytest.raises(raised):
        registration._copy_plugin(folder)
    assert list(folder.parent.iterdir()) == [folder]
    assert (folder / "plugin.json").read_text() == "installed"
