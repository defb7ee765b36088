"""proposals.md after a merge."""

import pytest

from support.team import CHANGELOG, CLIENT, MIGRATE, PROPOSALS, UV, UV_TWIN

pytestmark = pytest.mark.slow

FOREIGN = "## PROP-{:03d}: {title}\n\n- **Status**: proposed\n- **Pattern**: {title}\n\n"


def file_as(clone, ref):
    clone.replace(PROPOSALS, "- **Status**: proposed\n", f"- **Status**: work-item-created\n- **Work item**: {ref}\n")


def test_colliding_numbers_are_settled_the_same_way_whichever_side_merges(ana):
    ana.learn(CHANGELOG, 3)
    ben = ana.clone("ben")
    ana.learn(UV, 3)
    ben.learn(MIGRATE, 3)
    ben.learn(CLIENT, 3)
    ana_before = ana.clone("before")
    ana.pull(ben)
    ben.pull(ana_before)
    for clone in (ana, ben):
        assert [(item.old, item.new) for item in clone.settle().renumbered] == [("PROP-002", "PROP-004")]
    labels = [{item.lesson: item.label for item in clone.library.proposals} for clone in (ana, ben)]
    assert labels[0] == labels[1] == {item.id: item.proposal for item in ana.library}
    assert len(set(labels[0].values())) == 4


def test_a_number_stays_with_the_proposal_that_was_filed(ana):
    ben = ana.clone("ben")
    (_, unfiled), (lesson, filed) = sorted([(ana.learn(UV, 3), ana), (ben.learn(MIGRATE, 3), ben)])
    file_as(filed, "#7")
    unfiled.pull(filed)
    unfiled.settle()
    assert unfiled.lesson(lesson).proposal == "PROP-001"


@pytest.mark.parametrize("fields", [UV, UV_TWIN], ids=["one id", "twins"])
def test_one_lesson_proposed_on_both_sides_keeps_one_proposal_and_its_work_item(ana, fields):
    ben = ana.clone("ben")
    ana.learn(MIGRATE, 3)
    lesson = ana.learn(UV, 4)
    ben.learn(fields, 3, title="Use uv")
    file_as(ben, "#7")
    ana.pull(ben)
    ana.settle()
    (proposal,) = ana.library.proposals.all_of(ana.lesson(lesson))
    assert (proposal.status, proposal.get("Work item"), proposal.lesson) == ("work-item-created", "#7", lesson)
    assert proposal.get("Source") == "corrections instinct, confidence 0.85, evidence 7"
    assert proposal.get("Proposed fix") == UV["action"]
    assert {item.proposal for item in ana.library} == {"PROP-001", "PROP-002"}


def test_a_proposal_that_was_filed_twice_names_both_items(ana):
    ana.learn(UV, 3)
    ben = ana.clone("ben")
    file_as(ana, "#12")
    file_as(ben, "#9")
    ana.pull(ben)
    assert ana.settle().warnings == ["One proposal was filed twice, as #9 and #12. Close #12."]
    assert [(item.get("Work item"), item.get("Also filed as")) for item in ana.library.proposals] == [("#9", "#12")]


def test_peoples_edits_and_other_tools_sections_are_kept(ana):
    ana.write(PROPOSALS, "# Ours\n\n" + FOREIGN.format(1, title="Old business"))
    lesson = ana.learn(UV, 3)
    ben = ana.clone("ben")
    ana.replace(PROPOSALS, "**Target**: .claude/rules", "**Target**: CONTRIBUTING.md")
    ben.replace(PROPOSALS, f"**Proposed fix**: {UV['action']}", "**Proposed fix**: Remove pip from the image")
    ana.edit(lesson, action="Run uv add")
    for clone in (ana, ben):
        name = clone.name
        clone.replace(PROPOSALS, "# Ours\n", f"# Ours\n\nIntro by {name}.\n")
        notes = f"\nA note by {name},\nin two lines by {name}.\n\n"
        clone.write(PROPOSALS, clone.read(PROPOSALS) + notes + FOREIGN.format(3, title=f"Idea of {name}"))
    assert not ana.pull(ben)
    ana.settle()
    text, proposal = ana.read(PROPOSALS), ana.library.proposals.of(ana.lesson(lesson))
    assert (proposal.get("Target"), proposal.get("Proposed fix")) == ("CONTRIBUTING.md", "Remove pip from the image")
    assert [item.title for item in ana.library.proposals] == [
        "Old business",
        "Run uv add",
        "Idea of ana",
        "Idea of ben",
    ]
    assert [item.number for item in ana.library.proposals] == [1, 2, 3, 4]
    for name in ("ana", "ben"):
        assert f"\n\nIntro by {name}.\n\n" in text
        assert f"\n\nA note by {name},\nin two lines by {name}.\n\n" in proposal.text


def test_one_field_rewritten_by_both_is_a_conflict(ana):
    ana.learn(UV, 3)
    ben = ana.clone("ben")
    for clone in (ana, ben):
        clone.replace(PROPOSALS, "**Target**: .claude/rules", f"**Target**: {clone.name}.md")
    ana.pull(ben)
    assert ana.resolve().conflicts == [("PROP-001", {"target": "ana.md"}, {"target": "ben.md"}, "")]
    ana.settle("theirs")
    assert "**Target**: ben.md" in ana.read(PROPOSALS)


def test_a_lesson_follows_the_other_tools_proposal_that_it_took_over(ana):
    ben = ana.clone("ben")
    ana.write(PROPOSALS, FOREIGN.format(1, title="An idea"))
    ben.write(PROPOSALS, FOREIGN.format(1, title=UV["pattern"]))
    lesson = ben.learn(UV, 3)
    ana.pull(ben)
    ana.settle()
    assert ana.lesson(lesson).proposal == "PROP-002"
    assert ana.library.proposals.of(ana.lesson(lesson)).title == UV["pattern"]
