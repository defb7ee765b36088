"""An approval is of a wording: no command delivers words that nobody approved."""

from unicodedata import normalize

import pytest

from support.reviews import add, lessons

EVERY_WAY = [
    "--as=skill",
    "--as=rule",
    "--as=guard",
    "--command=npm i",
    "--check={at: prompt, match: [npm], then: remind}",
]


def reword_behind_our_back(project, old="pnpm add", new="UNREAD add"):
    """As a clean merge or a pull does."""
    project.store.write_text(project.store.read_text().replace(old, new))


def delivered(project):
    files = project.files()
    return {name: data for name, data in files.items() if not name.endswith(".yml") and "/state/" not in name}


@pytest.fixture
def lesson(project):
    project.write("AGENTS.md", "# Agents\n")
    lesson = add(project, "adding a dependency", "Run pnpm add", "--title=Packages")
    project.cli("approve", lesson, *EVERY_WAY)
    project.cli("sync")
    return lesson


@pytest.mark.slow
@pytest.mark.parametrize("records_wording", [True, False])
def test_changed_words_wait_while_the_approved_ones_stay_in_force(project, lesson, records_wording):
    if not records_wording:
        reword_behind_our_back(project, "approvedWording", "other")
    other = add(project, "naming", "Be brief")
    project.commit()
    reword_behind_our_back(project)
    before = delivered(project)
    for command in (["sync"], ["sync", "--force"], ["reject", other], ["edit", lesson, "--title=Deps"], ["resolve"]):
        assert f"{lesson} was reworded" in project.cli(*command).stderr, command
        assert delivered(project) == before, command
    assert "reworded" in project.cli("list").stdout
    assert "was reworded" in project.cli("doctor", code=None).stdout
    assert [waiting["id"] for waiting in project.cli("approve", "--json").json["lessons"]] == [lesson]

    project.cli("approve", lesson)
    assert sum(b"UNREAD" in data for data in delivered(project).values()) == 6
    assert project.cli("list", "--waiting", "--json").json["lessons"] == []


def test_a_missing_file_is_not_made_from_unapproved_words(project, lesson):
    reword_behind_our_back(project)
    for name in delivered(project):
        if "learned-" in name or name.endswith(".json"):
            (project.root / name).unlink()
    project.cli("sync")
    assert b"UNREAD" not in b"".join(delivered(project).values())


def test_a_reworded_lesson_can_be_retired(project, lesson):
    reword_behind_our_back(project)
    project.cli("retire", lesson)
    assert b"pnpm" not in b"".join(delivered(project).values())


@pytest.mark.slow
def test_combining_does_not_approve_them(project, lesson):
    other = add(project, "installing", "Never use yarn")
    project.cli("approve", other, "--command=yarn")
    reword_behind_our_back(project)
    project.cli("combine", lesson, other)
    assert b"UNREAD" not in b"".join(delivered(project).values())
    assert "deny" in str(project.hook("PreToolUse", tool_name="Bash", tool_input={"command": "yarn add x"}))


@pytest.mark.slow
def test_a_persons_own_edit_is_approved(project, lesson):
    assert project.cli("edit", lesson, "--action=Run bun add").stderr == ""
    assert sum(b"bun add" in data for data in delivered(project).values()) == 6


@pytest.mark.slow
@pytest.mark.parametrize(("form", "waits"), [("skill", True), ("rule", False)])
def test_a_new_title_matters_only_where_it_is_delivered(project, lesson, form, waits):
    project.cli("approve", lesson, "--as", form)
    reword_behind_our_back(project, "Packages", "UNREAD")
    assert ("was reworded" in project.cli("sync").stderr) == waits
    assert b"UNREAD" not in b"".join(delivered(project).values())


def test_folding_a_line_of_the_store_is_no_rewording(project, lesson):
    reword_behind_our_back(project, "action: Run pnpm add", "action: |\n    Run\n    pnpm add")
    assert project.cli("sync", "--check").stderr == ""


@pytest.mark.slow
@pytest.mark.parametrize("records_wording", [True, False])
@pytest.mark.parametrize(("typed", "saved"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_another_unicode_form_of_the_store_is_no_rewording(project, typed, saved, records_wording):
    words = ["adicionar dependência", "Não use npm", "--title=Instalação", "--step=Vá à raiz"]
    lesson = add(project, *(normalize(typed, word) for word in words))
    project.cli("approve", lesson, *EVERY_WAY)
    text = project.store.read_text("utf-8")
    assert normalize(saved, text) != text
    if not records_wording:
        text = text.replace("approvedWording", "other")
    project.write(project.store, normalize(saved, text))
    assert "reworded" not in project.cli("list").stdout
    assert project.cli("sync", "--json").json["waiting"] == []
    project.cli("sync", "--check")
    project.write(project.store, project.store.read_text("utf-8").replace(normalize(saved, "Não"), "Nao"))
    assert project.cli("sync", "--json").json["waiting"] == [lesson]


@pytest.mark.slow
def test_approving_again_mends_a_date_that_a_wrong_clock_gave(project, lesson):
    approved_at = lessons(project)[lesson]["approvedAt"]
    reword_behind_our_back(project, approved_at, "2999-01-01T00:00:00.000Z")
    assert "a clock was wrong" in project.cli("doctor", code=None).stdout
    project.cli("approve", lesson)
    assert approved_at <= lessons(project)[lesson]["approvedAt"] < "2999"


@pytest.mark.slow
def test_sync_check_fails_until_the_new_words_are_approved(project, lesson):
    reword_behind_our_back(project)
    assert "up to date" not in project.cli("sync").stdout
    assert project.cli("sync", "--check", "--json", code=1).json["waiting"] == [lesson]
    project.cli("approve", lesson)
    project.cli("sync", "--check")
