import pytest

from support.team import Clone


@pytest.fixture
def ana(home):
    clone = Clone(home, "ana")
    clone.write("README.md", "A shop.\n")
    return clone
