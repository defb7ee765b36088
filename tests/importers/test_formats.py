import json

import pytest
import yaml

from sessionwatch.core.project import Project
from sessionwatch.importers.intake import import_lessons

V1 = """\
schemaVersion: 1.0
toolSequences:
- {key: Bash -> Bash, guidance: 'Common tool sequence: Bash -> Bash.', evidenceCount: 26}
- {key: Read -> Bash, guidance: 'Common tool sequence: Read -> Bash.', evidenceCount: 4}
errorRecoveries:
- key: Edit -> Read
  guidance: Read the file again, then repeat the edit.
  evidenceCount: 4
  lastSeenAt: 2 March 2026
skillAgentPreferences:
- {key: deploy -> release-agent, guidance: Hand the rollout to release-agent., evidenceCount: many}
favourites: [x]
"""
INSTINCTS = """\
# An export

---
id: shop-locked-db
trigger: when tests fail with: database is locked
confidence: 0.9
source_repo: acme/shop
---
# Locked
## Action
Stop the dev server:
1. Run `make stop`
2. Run the tests again

---

## Evidence
- Seen 3 times

---
trigger: "when naming a \\"café\\" module"  # quoted
id: unknown
---
Use unknown instead of any.

---
id: blank
trigger: when idle
---
"""
SKILL = """\
# Stale generated client

**Extracted:** 2026-02-03
**Context:** Building after a schema change

## Problem
The build fails with "client is out of date".

## Solution
Regenerate it:
```bash
$ make client \\
    API=v2
# never
make clean-all
```
### Avoid
- Editing client.ts

## Example
```ts
a()
b()
```

## When to Use
- openapi.yml changed.
- The client is stale
"""
MEMORY = """\
---
name: feedback_money
description: Money: how to handle it
metadata:
  type: feedback
  modified: 2026-02-03T10:00:00Z
---

Keep amounts in cents.
**Why:** Floats lost a cent.
**How to apply:** Any time you store a price, or a fee (tax, tip), use an integer.

Round once.

**Why**: Totals drifted.

**How to apply:** Mind these:
- Round the total
- Never round a line
"""


@pytest.fixture
def read(project):
    def read(text, name="peer.md"):
        outcome = import_lessons(Project(project.root), [str(project.write(name, text))], write=False)
        assert outcome.problems == []
        return [match.lesson for match in outcome.imported], [omission.reason for omission in outcome.left_out]

    return read


def gist(lessons):
    return [(item.family, item.trigger, item.action, item.texts("steps"), item.count) for item in lessons]


@pytest.mark.parametrize("text", [V1, json.dumps(yaml.safe_load(V1)), V1.replace("errorRec", "Error_rec")])
def test_version_1(read, text):
    lessons, left_out = read(text, "instincts.yml")
    assert sorted(gist(lessons)) == [
        ("recoveries", "Edit fails", "Read the file again, then repeat the edit.", [], 4),
        ("workflows", "Using Bash", "Common tool sequence: Bash -> Bash.", [], 1),
        ("workflows", "Using deploy", "Hand the rollout to release-agent.", [], 1),
    ]
    assert min(lesson.text("lastSeen") for lesson in lessons) == "2026-03-02T00:00:00Z"
    for reason in ("Read -> Bash: it gives no advice", "its count", "favourites is not a list of lessons"):
        assert any(reason in item for item in left_out)


def test_version_2_keeps_its_words_and_its_count_decides_the_confidence(read):
    words = {"pattern": "Usó npm", "trigger": "Añadir", "action": "Usa pnpm", "relatedSkill": "code", "domain": "team"}
    entry = {**words, "confidence": 0.85, "evidenceCount": 2, "lastSeen": "01/02/2026"}
    (lesson,), (reason,) = read(yaml.safe_dump({"schemaVersion": 2.0, "corrections": [entry], "workflows": None}))
    assert words.items() <= lesson.fields.items()
    assert (lesson.fields["priorCount"], lesson.confidence) == (2, 0.5)
    assert "its date" in reason


def test_ecc_instincts(read):
    lessons, left_out = read(INSTINCTS)
    steps = ["Run `make stop`", "Run the tests again"]
    assert gist(lessons) == [
        ("recoveries", "when tests fail with: database is locked", "Stop the dev server", steps, 3),
        ("corrections", 'when naming a "café" module', "Use unknown instead of any.", [], 1),
    ]
    assert lessons[0].text("name") == "locked-db"
    assert left_out == ["ECC's confidence figures and evidence notes", "blank: it has no action"]


def test_a_learned_skill(read):
    (lesson,), left_out = read(SKILL)
    action = "Regenerate it: `make client API=v2`, (never) `make clean-all`"
    steps = ["Avoid:", "Editing client.ts"]
    assert gist([lesson]) == [("recoveries", "openapi.yml changed; The client is stale", action, steps, 1)]
    assert (lesson.title, lesson.pattern) == ("Stale generated client", 'The build fails with "client is out of date".')
    assert left_out == [f'{lesson.id} lacks the section "Example"']


def test_a_learned_page_of_patterns_gives_a_lesson_for_each_section(read):
    page = "# Patterns\n## Releases\nIn order:\n1. Tag\n2. Push\n## Owners\n| a | b |\n|---|---|\n| 1 | 2 |\n"
    lessons, left_out = read(page, "skills/learned/patterns/SKILL.md")
    assert gist(lessons) == [("workflows", "Working on Releases", "In order", ["Tag", "Push"], 1)]
    assert '"Owners"' in left_out[0]


def test_a_learned_skill_may_have_labels_for_headings(read):
    lessons, _ = read("# Ports\n**Context:** Starting the server\n\n**Problem:** Busy\n\n**Solution:** Use port 0\n")
    assert gist(lessons) == [("corrections", "Starting the server", "Use port 0", [], 1)]


def test_a_memory_with_two_rules(read):
    (first, second), left_out = read(MEMORY)
    assert first.trigger == "Whenever you store a price, or a fee (tax, tip)"
    assert first.action.startswith("Keep amounts in cents. Any time")
    assert (first.pattern, first.text("lastSeen")) == ("Floats lost a cent.", "2026-02-03T00:00:00Z")
    steps = ["Round the total", "Never round a line"]
    assert gist([second]) == [("corrections", "Working on money", "Round once. Mind these", steps, 1)]
    assert left_out == []


def test_why_and_how_may_be_headings(read):
    (lesson,), _ = read("Pin versions.\n## Why\nA build broke.\n## How to apply\nWhen adding one, pin it.\n")
    assert (lesson.trigger, lesson.pattern) == ("When adding one", "A build broke.")


def test_loose_notes_give_a_lesson_for_each_section_with_advice(read):
    lessons, left_out = read("# Notes\n## Docker\nAlways pass --rm.\n## Status\nHalf done.\n", "memory/notes.md")
    assert gist(lessons) == [("corrections", "Working on Docker", "Always pass --rm.", [], 1)]
    assert left_out == ["Status: it gives no advice"]


@pytest.mark.parametrize(
    ("kind", "body", "reason"),
    [
        ("user", "Always tired on Mondays.", "about a person"),
        ("reference", "Use the wiki.", "a reference"),
        ("project", "The launch is in May.", "gives no advice"),
        ("feedback", "", "does not say both"),
    ],
)
def test_memories_that_are_no_lessons(read, kind, body, reason):
    lessons, (left_out,) = read(f"---\ntype: {kind}\n---\n{body}\n")
    assert lessons == []
    assert reason in left_out


def test_an_index_leads_to_its_own_folder_only(project, read):
    project.write("notes/tabs.md", "Indent with tabs, and never with spaces.\n")
    project.write("elsewhere.md", "Always read this.\n")
    index = (
        "# Notes\n- [Tabs](tabs.md) — tabs\n- [Far](../elsewhere.md)\n## Builds\n- Never run make -j\n- It is slow\n"
    )
    lessons, left_out = read(index, "notes/MEMORY.md")
    assert [(lesson.trigger, lesson.action) for lesson in lessons] == [
        ("Working in this project", "Indent with tabs, and never with spaces."),
        ("Working on Builds", "Never run make -j"),
    ]
    assert left_out == ["../elsewhere.md is not in the index's folder", "It is slow: it gives no advice"]


@pytest.mark.parametrize("text", [V1, INSTINCTS, SKILL, MEMORY], ids=["v1", "instincts", "skill", "memory"])
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("cp1252"),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace(" ", "\xa0").replace("é", "e\u0301"),
        lambda text: "\n\n" + text.rstrip(),
        lambda text: text.replace("\n## ", "\n<!-- a note -->\n## "),
        lambda text: text.replace("Action", "ACTION").replace("Solution", "solution").replace("trigger:", "Trigger:"),
    ],
)
def test_files_as_people_save_them_under_any_name(read, text, save):
    assert read(save(text), "export.txt") == read(text)


def test_a_how_that_only_says_when_is_the_trigger_and_not_part_of_the_action(read):
    note = "---\ntype: feedback\n---\nAlways use tabs.\n\n**How to apply:** when editing a Makefile\n"
    (lesson,), _ = read(note, "tabs.md")
    assert (lesson.action, "editing a Makefile" in lesson.trigger) == ("Always use tabs.", True)
