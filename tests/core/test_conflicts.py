import pytest

from sessionwatch.core.conflicts import conflict_line, conflict_sides


@pytest.mark.parametrize("size", [7, 8, 32])
@pytest.mark.parametrize("base", ["", "{3} base\nold\n"])
def test_markers_of_any_length_and_style(size, base):
    markers = [sign * size for sign in "<=>|"]
    text = ("top\n{0} HEAD\nours\n" + base + "{1}\ntheirs\n{2} topic\nend\n").format(*markers)
    assert conflict_line(text) == 2
    assert conflict_sides(text) == ("top\nours\nend\n", "top\ntheirs\nend\n")


@pytest.mark.parametrize("text", ["Title\n=======\n", "a <<<<<<< b\n", "<<<<<< six\n", "<<<<<<<x\n", ">>>>>>>\n"])
def test_near_misses(text):
    assert conflict_line(text) == 0
    assert conflict_sides(text) == (text, text)
