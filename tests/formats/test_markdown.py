import pytest

from sessionwatch.formats.markdown import decode_markdown, prose_conflict_line, sections, without_code

HEADER = "---\nname: deploy\ndescription: Use when deploying the service.\n---\n\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_unicode_needs_no_guess(encoding):
    warnings = []
    text = HEADER + "café, テスト\n"
    assert decode_markdown(text.replace("\n", "\r\n").encode(encoding), "a.md", warnings.append) == text
    assert warnings == []


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", "Run it — now."),
        ("cp1252", "It’s “pnpm” – not npm"),
        ("cp1252", "naïve résumé, größe, año, ação, où, æble"),
        ("cp932", "テストを実行してからコミットしてください。"),
        ("gb18030", "提交之前请先运行测试，不要使用 npm。"),
        ("cp949", "커밋하기 전에 항상 테스트를 실행하세요."),
        ("cp1251", "Всегда запускай тесты перед коммитом."),
    ],
)
def test_a_code_page_is_read_and_named(encoding, words):
    warnings = []
    assert decode_markdown((HEADER + words).encode(encoding), "a.md", warnings.append) == HEADER + words
    [warning] = warnings
    assert f"a.md is not valid UTF-8, and was read as {encoding}." in warning


def test_one_stray_byte_does_not_spoil_the_utf_8_round_it():
    warnings = []
    data = "The café’s “pnpm” ".encode() + "– always".encode("cp1252")
    assert decode_markdown(data, "a.md", warnings.append) == "The café’s “pnpm” – always"
    assert "stray cp1252 bytes" in warnings[0]


def test_a_comment_in_code_is_no_heading():
    markdown = "Intro\n\n## Build ##\n\n```sh\n# first\nmake\n```\n<!--\n# Old\n-->\n## Test\nRun it."
    assert sections(markdown) == [("", "Intro"), ("Build", "```sh\n# first\nmake\n```"), ("Test", "Run it.")]


def test_a_longer_fence_holds_a_shorter_one():
    assert without_code("a\n````md\n```\nb\n```\n````\nc") == "a\n\n\n\n\n\nc"


def test_markers_in_an_example_are_no_conflict():
    conflict = "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> topic\n"
    assert prose_conflict_line(f"```\n{conflict}```\n") == 0
    assert prose_conflict_line(f"```\n{conflict}```\n{conflict}") == 8
