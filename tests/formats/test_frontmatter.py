import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from sessionwatch.core.errors import BadFileError
from sessionwatch.formats.frontmatter import parse, render

AWKWARD = [
    "---",
    "\n---\n",
    ": ",
    " #",
    "no",
    "1.10",
    ".5",
    "[a]",
    "*",
    "'",
    '"',
    "\\",
    "\x85",
    "\u2028",
    "😀",
    " ",
    "a",
]
texts = st.text(max_size=30) | st.lists(st.sampled_from(AWKWARD), max_size=5).map("".join)
keys = st.from_regex(r"[a-z][a-z-]{0,8}", fullmatch=True).filter(lambda key: key != "name")
values = texts | st.lists(texts, min_size=1, max_size=3) | st.dictionaries(texts, texts, min_size=1, max_size=3)


@pytest.mark.slow
@given(st.dictionaries(keys, values, min_size=1, max_size=4), texts)
def test_what_is_written_reads_back_the_same_in_any_parser(fields, body):
    text = render(fields, body)
    document = parse(text, "SKILL.md")
    assert (document.fields, document.body, document.faults) == (fields, body, [])
    assert yaml.safe_load(text.split("---")[1]) == fields


@given(st.lists(st.sampled_from([*AWKWARD, "\n", "\t", "name:", "\ndescription: ", "- ", "&a ", "*a", "|", "{", "? "])))
def test_any_header_is_read_or_refused_with_a_message(pieces):
    try:
        fields = parse(f"---\n{''.join(pieces)}\n---\nbody", "SKILL.md").fields
    except BadFileError as error:
        fields = {"name": error.problems[0].remedy}
    assert all(isinstance(fields.get(key, ""), str) for key in ("name", "description"))


@pytest.mark.parametrize(
    ("header", "fields"),
    [
        ("description: Use when: it breaks", {"description": "Use when: it breaks"}),
        ("description: First: one\n  and two\nx: y", {"description": "First: one and two", "x": "y"}),
        ('description: "Ship" the app', {"description": '"Ship" the app'}),
        ("description: 'It's time'", {"description": "It's time"}),
        ("description: *Ship* it", {"description": "*Ship* it"}),
        ("description: >\n  one\n  two", {"description": "one two\n"}),
        ("description: [Beta]", {"description": "[Beta]"}),
        ("description:\tShip # a comment\n# another", {"description": "Ship"}),
        ("name:deploy\ndescription: d", {"name": "deploy", "description": "d"}),
        ("argument-hint: [a] [b]\ntools:\n- Read", {"argument-hint": "[a] [b]", "tools": ["Read"]}),
        ("argument-hint: [a]", {"argument-hint": "[a]"}),
        ("origin: a\norigin: b", {"origin": "b"}),
        ("version: 1.10\nname: no", {"version": "1.10", "name": "no"}),
        ("metadata:\n\ta: b", {"metadata": {"a": "b"}}),
        ("a: &x b\nc: *x", {"a": "b", "c": "b"}),
        ("a: !!python/name:os.system x", {"a": "x"}),
        ("# nothing", {}),
    ],
)
def test_lenient_reading(header, fields):
    assert parse(f"---\n{header}\n---\nbody", "SKILL.md").fields == fields


BOMB = "a0: &a0 [x, x]\n" + "\n".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]" for n in range(1, 60))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"---\n{BOMB}\n---\n", "aliases"),
        (f"---\na: &a {'x' * 100_000}\nb: [{'*a, ' * 100}]\n---\n", "aliases"),
        (f"---\na: {'[' * 100_000}{']' * 100_000}\n---\n", "nested deeper"),
        (f"---\na: {'x' * 300_000}\n---\n", "longer than the limit"),
        ("---\nname: deploy\n\nbody\n", "never ends"),
        ("---\n<<<<<<< HEAD\nname: a\n=======\nname: b\n>>>>>>> other\n---\n", "conflict markers"),
    ],
    ids=["aliases", "long aliases", "nesting", "size", "unclosed", "conflict"],
)
def test_refusals_name_the_cause(text, cause):
    with pytest.raises(BadFileError, match=cause):
        parse(text, "SKILL.md")


def test_conflict_markers_in_an_example_are_text():
    body = "```\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n```\n"
    assert parse(f"---\nname: a\n---\n{body}", "SKILL.md").body == body
