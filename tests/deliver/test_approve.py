import re

import pytest
import yaml

from support.reviews import add, learn, lessons
from support.sessions import Session
from support.skills import header_of

SKILL = ".claude/skills/learned-adding-dependency/SKILL.md"
RULE = ".claude/rules/learned-adding-dependency.md"
RULES = ".ai-engineering/observations/rules.json"


def delivered(project):
    return {name for name in project.files() if "learned-" in name or name == RULES}


@pytest.mark.slow
def test_a_skill_is_short_and_names_its_trigger(project):
    lesson = learn(project, times=3, name="Add deps!", steps=["Run uv add NAME", "Commit uv.lock"])
    project.cli("approve", "PROP-001")
    text = project.read(".claude/skills/learned-add-deps/SKILL.md")
    assert header_of(text) == {
        "name": "learned-add-deps",
        "description": "Use when adding a Python dependency.",
    }
    assert "1. Run uv add NAME\n2. Commit uv.lock\n" in text
    assert len(text.split()) < 100
    assert lessons(project)[lesson]["status"] == "approved"
    assert "**Status**: approved" in project.read(".ai-engineering/observations/proposals.md")
    project.commit()
    project.cli("approve", lesson[:4])
    assert project.git("status", "--porcelain") == ""


def test_text_is_never_template_or_frontmatter(project):
    action = '{{ 7*7 }} {% if ${{ secrets.X }}: "😀" \\ # no\n---\nallowed-tools: Bash'
    project.cli("approve", add(project, 'adding a: dependency "😀"', action))
    text = project.read(SKILL)
    assert list(header_of(text)) == ["name", "description"]
    assert "{{ 7*7 }} {% if" in text
    assert '"😀"' in header_of(text)["description"]


def test_the_default_is_the_reviews_suggestion(project):
    lesson = learn(project, delivery={"as": "guard", "commands": ["/usr/bin/pip install *"], "once": True})
    project.cli("approve", lesson)
    assert lessons(project)[lesson]["deliveries"] == [
        {"as": "rule", "name": "learned-adding-python-dependency"},
        {"as": "guard", "commands": ["pip install"], "once": True},
    ]


@pytest.mark.slow
def test_approving_again_replaces_the_delivery_and_retiring_removes_it(project):
    lesson = add(project)
    project.cli("reject", lesson)
    project.cli("sync")
    project.cli("approve", lesson)
    assert delivered(project) == {SKILL, SKILL.replace(".claude", ".agents")}
    project.cli("approve", lesson, "--as", "rule", "--as", "guard", "--command", "npm install")
    assert delivered(project) == {RULE, RULES}
    project.cli("approve", lesson, "--as", "skill")
    project.cli("retire", lesson)
    assert (delivered(project), lessons(project)[lesson]["status"]) == (set(), "retired")


@pytest.mark.slow
def test_an_edited_skill_is_theirs(project):
    lesson = add(project)
    project.cli("approve", lesson)
    project.cli("edit", lesson, "--action", "Run yarn add")
    assert "yarn add" in project.read(SKILL)
    project.write(SKILL, project.read(SKILL) + "My note.\n")
    for command in (["edit", lesson, "--action", "Run bun add"], ["sync", "--force"], ["retire", lesson]):
        result = project.cli(*command)
        assert "My note." in project.read(SKILL)
    assert "--force" in result.stderr
    assert "My note." in project.read(SKILL.replace(".claude", ".agents"))
    project.cli("retire", lesson, "--force")
    assert not delivered(project)


def test_a_crlf_checkout_is_no_edit(project):
    lesson = add(project)
    project.cli("approve", lesson, "--as", "skill", "--as", "rule", "--as", "guard", "--command", "npm install")
    for name in delivered(project):
        project.write(name, project.read(name).replace("\n", "\r\n"))
    assert project.cli("approve", lesson, "--json").json["written"] == []
    project.cli("retire", lesson)
    assert not delivered(project)


def test_a_name_that_is_taken_is_not_overwritten(project):
    project.write(SKILL, "Mine.")
    project.cli("approve", add(project))
    project.cli("approve", add(project, action="Pin the version"))
    assert project.read(SKILL) == "Mine."
    assert len(delivered(project)) == 3


def test_a_name_in_the_store_cannot_lead_elsewhere(project):
    project.write(
        project.store,
        "corrections:\n- {id: ../x, action: 日本語, status: approved, deliveries: [{as: skill, name: ../../../out}]}\n",
    )
    project.cli("sync")
    assert ".claude/skills/learned-x/SKILL.md" in delivered(project)


def test_dest_puts_one_skill_elsewhere(project):
    lesson = add(project)
    project.cli("approve", lesson, "--dest", "~/.claude/skills")
    assert (project.home / SKILL).exists()
    assert not delivered(project)
    assert str(project.home) not in project.store.read_text()
    project.cli("retire", lesson)
    assert not (project.home / SKILL).exists()


def test_a_refused_write_decides_nothing_and_says_what_to_run(project):
    lesson = add(project)
    project.write(".claude/skills", "in the way, as a sandbox would be")
    error = project.cli("approve", lesson, "--as", "skill", code=1).stderr
    assert "your own terminal" in error
    assert re.search(rf"cd \S+ && \S+/bin/sessionwatch approve {lesson} --as skill", error)
    assert lessons(project)[lesson]["status"] == "observed"


def test_nothing_is_written_through_a_link_to_outside(project):
    (project.home / "outside").mkdir()
    (project.root / ".claude").symlink_to(project.home / "outside")
    assert "outside the project" in project.cli("approve", add(project), code=1).stderr
    assert not list((project.home / "outside").iterdir())


@pytest.mark.parametrize(
    "original",
    [
        b"# Agents\n",
        b"no final newline",
        b"\xef\xbb\xbf# A\r\n\r\ntext\r\n",
        b"caf\xe9\n\n\n",
        "# Ä\n".encode("utf-16"),
        b"",
    ],
)
def test_agents_md_stays_byte_for_byte(project, original):
    agents = project.write("AGENTS.md", original)
    lesson = add(project)
    project.cli("approve", lesson, "--as", "rule", "--path", "web/**")
    assert header_of(project.read(RULE)) == {"paths": ["web/**"]}
    assert agents.read_bytes().startswith(original)
    assert b"pnpm add" in agents.read_bytes().replace(b"\0", b"")
    project.cli("retire", lesson)
    assert agents.read_bytes() == original


def test_a_persons_lines_in_and_after_the_block_stay(project):
    project.write("AGENTS.md", "# Agents\n")
    lesson = add(project)
    project.cli("approve", lesson, "--as", "rule")
    project.write("AGENTS.md", project.read("AGENTS.md").replace("pnpm add", "pnpm add -E") + "After.\n")
    project.cli("retire", lesson)
    assert "pnpm add -E" in project.read("AGENTS.md")
    project.cli("retire", lesson, "--force")
    assert project.read("AGENTS.md") == "# Agents\nAfter.\n"


def test_no_agents_md_is_made(project):
    project.cli("approve", add(project), "--as", "rule")
    assert "AGENTS.md" not in project.files()


def test_rules_have_a_budget(project):
    entries = [
        {
            "id": f"c{n}",
            "trigger": f"case {n}",
            "action": "word " * 96,
            "status": "approved",
            "deliveries": [{"as": "rule"}],
        }
        for n in range(24)
    ]
    project.write(project.store, yaml.dump({"corrections": entries}))
    assert (
        "budget of 12,000 characters"
        in project.cli("approve", add(project, action="long " * 90), "--as", "rule", code=1).stderr
    )


def test_a_guard_is_tried_on_past_sessions_first(project):
    for command in ("npm install zod", "cd web && npm install", 'git commit -m "npm install"'):
        Session(project).run(command)
    shown = project.cli("approve", add(project), "--command", "npm install", "--dry-run").stdout
    assert "stopped the agent in 2 of 3 past sessions" in shown
    assert ("npm install zod" in shown, "git commit" in shown, delivered(project)) == (True, False, set())


@pytest.mark.parametrize(
    "flags",
    [
        *(["--path", glob] for glob in ("*", "**", "**/*", "*.*", ".", "/", "../x")),
        *(["--command", prefix] for prefix in ("", "*", ".*", "bash", "a && b")),
    ],
    ids=" ".join,
)
def test_a_guard_on_nearly_everything_is_refused(project, flags):
    project.cli("approve", add(project), "--as", "guard", *flags, code=1)
    assert not delivered(project)


def test_a_guard_that_would_have_stopped_nearly_every_call_is_refused(project):
    session = Session(project)
    for number in range(60):
        session.run(f"./dev task{number}")
    assert "60 of 60 past calls" in project.cli("approve", add(project), "--command", "dev", code=1).stderr


@pytest.mark.parametrize(
    "flags",
    [
        ["--as", "guard"],
        ["--as", "rule", "--once"],
        ["--path", "a/**"],
        ["--as", "rule", "--dest", "x"],
        ["--as", "hook"],
    ],
)
def test_wrong_calls(project, flags):
    project.cli("approve", add(project), *flags, code=2)


def test_edit_follows_into_the_proposal_but_keeps_what_a_person_wrote(project):
    lesson = learn(project, times=3)
    path = ".ai-engineering/observations/proposals.md"
    project.write(path, project.read(path).replace("**Pattern**: Installed", "**Pattern**: Mine; installed"))
    project.cli("edit", lesson, "--action", "Use uv", "--pattern", "Another")
    assert all(
        part in project.read(path)
        for part in ("## PROP-001: Use uv\n", "**Proposed fix**: Use uv\n", "Mine; installed")
    )


def test_combine_keeps_the_approved_text_and_all_evidence(project):
    observed, approved = learn(project, times=3), learn(project, action="Dependencies go through uv")
    project.cli("approve", approved)
    project.cli("combine", observed, approved)
    (lesson,) = lessons(project).values()
    assert (lesson["id"], lesson["action"], lesson["evidenceCount"], lesson["proposal"]) == (
        approved,
        "Dependencies go through uv",
        4,
        "PROP-001",
    )


def test_combining_two_guards_keeps_both(project):
    ids = [add(project), add(project, action="Never use yarn")]
    for lesson, program in zip(ids, ("npm", "yarn")):
        project.cli("approve", lesson, "--command", program)
    project.cli("combine", *ids)
    assert [delivery["commands"] for delivery in lessons(project)[ids[0]]["deliveries"]] == [["npm"], ["yarn"]]
