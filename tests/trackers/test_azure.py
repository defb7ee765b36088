import json
import os
import sys

import pytest

from sessionwatch.core.config import Config
from sessionwatch.core.project import Project
from sessionwatch.trackers import client
from sessionwatch.trackers.filing import file_work_items
from support import az as stand_in
from support.proposals import PROPOSALS, propose, statuses, use_tracker


class Az:
    def __init__(self, project):
        self.state, self.program = project.home / "az.json", project.home / "bin" / "az"
        self.program.parent.mkdir()
        self.script(f'exec "{sys.executable}" -I "{stand_in.__file__}" "$@"')
        project.env |= {"AZ_STATE": str(self.state), "PATH": f"{self.program.parent}{os.pathsep}{project.env['PATH']}"}
        self.set()

    def script(self, text):
        self.program.write_text(f"#!/bin/sh\n{text}\n")
        self.program.chmod(0o755)

    def set(self, **state):
        self.state.write_text(json.dumps({"items": [], **state}))

    @property
    def items(self):
        return [item["fields"] for item in json.loads(self.state.read_text())["items"]]


@pytest.fixture
def az(project):
    use_tracker(project, "azure_devops", r"""{area_path: "Ann's Shop\\Web", iteration_path: "Ann's Shop\\S1"}""")
    return Az(project)


def file(project):
    return project.cli("work-items", "--json")


def item(number, title, project="Ann's Shop"):
    fields = {"Title": title, "TeamProject": project, "Tags": "instinct", "State": "Done"}
    return {"id": number, "fields": {f"System.{name}": value for name, value in fields.items()}}


@pytest.mark.slow
def test_an_item_is_tagged_and_scoped_so_that_it_is_found_again(project, az):
    propose(project)
    unfiled = project.read(PROPOSALS)
    url = "https://boards.invalid/acme/_workitems/edit/1"
    assert file(project).json["work_items"] == [
        {"proposal": "PROP-001", "status": "created", "ref": "AB#1", "url": url}
    ]
    (fields,) = az.items
    assert fields["System.Tags"] == "ai-engineering; instinct"
    assert (fields["System.AreaPath"], fields["System.IterationPath"]) == ("Ann's Shop\\Web", "Ann's Shop\\S1")
    assert "- **Work item**: AB#1\n" in project.read(PROPOSALS)
    project.write(PROPOSALS, unfiled.replace("pip is not", "conda is not"))
    assert statuses(file(project)) == ["duplicate"]


@pytest.mark.slow
def test_duplicates_are_sought_past_the_first_page_and_only_in_this_project(project, az):
    filler = [item(number, "other") for number in range(2, 1100)]
    az.set(items=[item(1, "instinct: LESSONS.md - one", "Depot"), *filler, item(1100, "instinct: LESSONS.md - two")])
    propose(project, "one")
    propose(project, "two")
    assert statuses(file(project)) == ["created", "duplicate"]


def test_text_stays_text(project, az):
    project.write("notes.txt", "not for the tracker")
    propose(project, "a=@notes.txt " + "😀" * 300, target="@notes.txt", action="-x <b>bold</b> & more")
    assert statuses(file(project)) == ["created"]
    assert az.items[0]["System.Title"].startswith("instinct: @notes.txt - a=@notes.txt 😀")
    assert "-x &lt;b&gt;bold&lt;/b&gt; &amp; more" in az.items[0]["System.Description"]


def test_a_setting_cannot_name_a_file(project, az):
    project.write("notes.txt", "not for the tracker")
    use_tracker(project, "azure_devops", "{area_path: '@notes.txt'}")
    propose(project)
    assert "as a file" in file(project).stderr
    assert az.items == []


@pytest.mark.parametrize(
    "remote",
    [
        "https://acme@dev.azure.com/acme/My%20Shop/_git/web",
        "https://dev.azure.com/acme/_git/My%20Shop",
        "git@ssh.dev.azure.com:v3/acme/My%20Shop/web",
        "https://acme.visualstudio.com/My%20Shop/_git/web",
        "https://acme.visualstudio.com/DefaultCollection/My%20Shop/_git/web",
        "https://acme.visualstudio.com/DefaultCollection/_git/My%20Shop",
        "",
    ],
)
def test_the_project_comes_from_the_remote_or_else_the_defaults(project, az, remote):
    use_tracker(project, "azure_devops")
    project.git("remote", "add", "origin", remote or "https://example.invalid/shop.git")
    az.set(defaults=f"[defaults]\nproject = {'Depot' if remote else 'My Shop'}\n")
    propose(project)
    file(project)
    assert az.items[0]["System.TeamProject"] == "My Shop"


@pytest.mark.parametrize(
    ("error", "remedy"),
    [
        ("ERROR: 'boards' is misspelled or not recognized by the system.", "az extension add"),
        ("ERROR: --organization must be specified.", "az devops configure"),
        ("ERROR: you need to run the login command to setup credentials.", "az login"),
        ("ERROR: TF401347: Invalid tree name given for work item -1", "area_path"),
        ("ERROR: TF401289: This user lacks the permission to create tags.", "put the tags"),
        ("ERROR: Connection aborted.", "Check your connection"),
    ],
)
def test_a_failure_names_its_remedy(project, az, error, remedy):
    az.set(error=error)
    propose(project)
    result = file(project)
    assert statuses(result) == ["failed"]
    assert remedy in result.json["warnings"][0]


@pytest.mark.parametrize("reply", ["<html>", "[1]", '{"id": null}', ""])
def test_an_unreadable_reply_is_not_taken_for_success(project, az, reply):
    az.script(f"echo '{reply}'")
    propose(project)
    assert statuses(file(project)) == ["failed"]


@pytest.mark.slow
def test_a_program_that_hangs_is_stopped_at_the_first_call(project, az, monkeypatch):
    az.script(f'echo call >> "{project.home}/calls"; sleep 600')
    monkeypatch.setattr("os.environ", project.env)
    monkeypatch.setattr(client, "TIMEOUT_SECONDS", 1)
    propose(project, "one")
    propose(project, "two")
    result = file_work_items(Project(project.root), Config())
    assert [item.status for item in result.items] == ["failed", "failed"]
    assert "gave no answer in 1 seconds" in result.warnings[0]
    assert (project.home / "calls").read_text() == "call\n"


def test_a_missing_program_is_a_warning(project, az):
    az.program.unlink()
    propose(project)
    assert "`az` is not installed" in project.cli("work-items", env={"PATH": str(az.program.parent)}).stderr
