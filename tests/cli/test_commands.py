"""What holds for every command, and for what the docs say of them."""

import json
import re
import runpy

import pytest

from sessionwatch import __version__
from support.machine import REPOSITORY
from support.reviews import add

REFERENCE = runpy.run_path(str(REPOSITORY / "scripts" / "command_reference.py"))
PAGES = [*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md")]


@pytest.mark.slow
def test_the_command_reference_is_up_to_date():
    assert REFERENCE["PAGE"].read_text() == REFERENCE["render"](), "run scripts/command_reference.py"


@pytest.mark.slow
def test_every_help_has_examples():
    helps = dict(REFERENCE["helps"]())
    assert ("review", "apply") in helps
    assert [words for words, text in helps.items() if "Examples:" not in text] == []


def test_one_version_everywhere(project):
    assert project.cli("--version").stdout == f"sessionwatch {__version__}\n"
    assert json.loads((REPOSITORY / "plugin.json").read_text())["version"] == __version__


@pytest.mark.slow
def test_shell_completion(project):
    env = {"_SESSIONWATCH_COMPLETE": "complete_bash", "COMP_WORDS": "sessionwatch app", "COMP_CWORD": "1"}
    assert project.cli_process(env=env).stdout.split() == ["approve"]
    lesson = add(project)
    env |= {"COMP_WORDS": "sessionwatch approve c", "COMP_CWORD": "2"}
    assert project.cli_process(env=env).stdout.split() == [lesson]


def test_outside_a_project_the_remedy_is_named(project):
    assert "git init" in project.cli("list", cwd=project.home, code=2).stderr


def test_help_loads_no_heavy_library(project):
    imports = project.cli_process("--help", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "typer" in imports
    assert not re.findall(r"\| +(copier|jsonschema|rich|yaml|jinja2)$", imports, re.MULTILINE)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_in_the_docs_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`\n]*`", "", page.read_text())):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", ["docs/architecture.md", "CONTRIBUTING.md"])
def test_the_modules_that_a_page_names_exist(page):
    named = re.findall(r"`([\w/]+/\w+\.py)`", (REPOSITORY / page).read_text(encoding="utf-8"))
    places = (REPOSITORY, REPOSITORY / "generator/sessionwatch")
    assert named
    assert [name for name in named if not any((place / name).exists() for place in places)] == []
