from sessionwatch.lessons.proposals import Proposals, inert
from support.reviews import learn


def test_a_field_that_a_person_wrapped_stays_whole():
    (proposal,) = Proposals("x", "## PROP-001: A\n\n- **Proposed fix**: one\n  two\n\nA note.\n")
    proposal.set("Work item", "#1")
    assert proposal.get("Proposed fix") == "one two"
    assert proposal.text.endswith("one\n  two\n- **Work item**: #1\n\nA note.\n")


def test_text_opens_no_section_tag_or_comment():
    assert inert("a\n## PROP-9: b <img> `<T>` <!-- c") == "a ## PROP-9: b \\<img> `<T>` \\<! -- c"


def test_no_break_spaces_hide_no_proposal():
    (proposal,) = Proposals("x", "## PROP-004: A\n- **Work item**: #1\n".replace(" ", "\xa0"))
    assert (proposal.number, proposal.get("Work item")) == (4, "#1")


def test_a_proposal_aims_at_lessons_md_only_where_the_project_keeps_one(project):
    learn(project, 3)
    project.write("LESSONS.md", "# Lessons\n")
    learn(project, 3, trigger="Releasing", action="Tag the commit first")
    proposals = Proposals("x", project.read(".ai-engineering/observations/proposals.md"))
    assert [proposal.get("Target") for proposal in proposals] == [".claude/rules", "LESSONS.md"]
