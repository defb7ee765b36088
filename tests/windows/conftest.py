import pytest

from support.machine import copy_repository
from support.wine import WindowsWorkspace, wine_prefix


@pytest.fixture(scope="session")
def wine():
    with wine_prefix() as variables:
        yield variables


@pytest.fixture(scope="session")
def windows_plugin(tmp_path_factory):
    return copy_repository(tmp_path_factory.mktemp("plugin") / "Zoë's (plugin)")


@pytest.fixture
def windows(home, wine, windows_plugin):
    return WindowsWorkspace(home, windows_plugin, wine)
