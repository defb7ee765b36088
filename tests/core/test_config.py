import pytest

from sessionwatch.core.config import load_config
from sessionwatch.core.project import Project

PATH = ".ai-engineering/observations/config.json"
CLEAN = '{\n  "on_stop": "review",\n  "mirrors": ["codex"],\n  "min_session_length": 3\n}\n'


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-16-le"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("  ", "\t"),
        CLEAN.upper(),
        CLEAN.replace('["codex"]', '"codex"'),
        "// ours\n" + CLEAN.replace("3\n", "3, /* short */\n"),
        CLEAN.replace("{", '{"$schema": "https://example.invalid/#x",'),
    ],
)
def test_a_file_as_people_save_it(project, saved):
    project.write(PATH, saved)
    config = load_config(Project(project.root))
    assert (config.on_stop, config.mirrors, config.min_session_length, config.problems) == ("review", ("codex",), 3, [])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n"on_stpo": "off"}', ":2: 'on_stpo' is not a setting. Did you mean on_stop?"),
        ('{"autoApprove": true}', "Did you mean auto_approve?"),
        ('{"on_stop": "reviw"}', "Did you mean review?"),
        ('{"ignore_patterns": ["typos"]}', "simple_typos"),
        ('{"auto_approve": "false"}', "Use true or false"),
        ('{"min_session_length": true}', "whole number"),
        ("[]", "not a JSON object"),
        ('{"a": 1\n"b": 2}', ":2: is not valid JSON"),
        ("<<<<<<< HEAD\n{}\n=======\n{}\n>>>>>>> x\n", "sessionwatch resolve"),
        ("[" * 100_000, "nested deeper"),
    ],
    ids=range(10),
)
def test_a_wrong_setting_stops_a_command_but_no_hook(project, text, message):
    project.write(PATH, text)
    assert message in project.cli("review", "prepare", code=1).stderr
    assert project.hook("UserPromptSubmit", prompt="hi") is None
    assert len(project.events()) == 1


def test_the_local_file_overrides_key_by_key(project):
    project.write(PATH, CLEAN)
    project.write(PATH.replace(".json", ".local.json"), '{"on_stop": "off"}')
    config = load_config(Project(project.root))
    assert (config.on_stop, config.min_session_length) == ("off", 3)


def test_an_empty_file_means_the_defaults(project):
    project.write(PATH, "\n")
    config = load_config(Project(project.root))
    assert (config.min_session_length, config.problems) == (10, [])
