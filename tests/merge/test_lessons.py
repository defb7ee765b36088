"""What becomes of lessons that two teammates both touched."""

import json

import pytest

from sessionwatch.merge.resolve import resolve
from support.team import ARCHIVE, CHANGELOG, CHECKS, CLIENT, MIGRATE, PROPOSALS, STORE, UV, UV_TWIN

pytestmark = pytest.mark.slow

REWORDED = "Ask before you install anything"


@pytest.fixture
def shared(ana):
    """Two clones, and a lesson that both know."""
    lesson = ana.learn()
    return ana, ana.clone("ben"), lesson


@pytest.mark.parametrize("how", ["merge", "rebase"])
def test_three_people_corrected_once_each_make_one_proposal(ana, how):
    ben, cy = ana.clone("ben"), ana.clone("cy")
    lesson = ana.learn()
    ben.learn(pattern="Reached for pip", diagnostic="pip is not used here")
    cy.learn(UV_TWIN)
    ana.pull(ben, how)
    assert ana.settle().proposals == []
    ana.git(how, "--continue", env={"GIT_EDITOR": "true"})
    ana.pull(cy)
    assert [item.id for item in ana.settle().proposals] == [lesson]
    assert [(item.count, item.confidence, item.status) for item in ana.library] == [(3, 0.7, "proposed")]
    assert [(item.label, item.lesson) for item in ana.library.proposals] == [("PROP-001", lesson)]


def test_evidence_and_contradictions_are_united_and_edits_to_different_fields_both_stay(shared):
    ana, ben, lesson = shared
    ana.reinforce(lesson)
    ana.edit(lesson, trigger="Adding any package")
    ben.reinforce(lesson, 2)
    ben.review({"verdict": "contradict", "lesson": lesson})
    ben.edit(lesson, action=REWORDED)
    ana.pull(ben)
    ana.settle()
    merged = ana.lesson(lesson)
    assert (merged.fields["evidenceCount"], len(merged.contradictions), merged.fields["confidence"]) == (4, 1, 0.7)
    assert (merged.trigger, merged.action) == ("Adding any package", REWORDED)
    assert f"**Proposed fix**: {REWORDED}" in ana.read(PROPOSALS)


@pytest.mark.parametrize("decide", ["approve", "reject"])
def test_a_decision_beats_a_proposal(shared, decide):
    ana, ben, lesson = shared
    ana.reinforce(lesson, 2)
    getattr(ben, decide)(lesson)
    ana.pull(ben)
    ana.settle()
    status = ben.lesson(lesson).status
    assert (ana.lesson(lesson).status, ana.lesson(lesson).count) == (status, 3)
    assert [item.status for item in ana.library.proposals] == [status]


@pytest.mark.parametrize(("keep", "status"), [("ours", "approved"), ("theirs", "rejected")])
def test_opposite_decisions_are_a_conflict_and_nothing_is_written(shared, keep, status):
    ana, ben, lesson = shared
    ana.approve(lesson)
    ben.reject(lesson)
    ben.reinforce(lesson)
    ana.pull(ben)
    before = ana.files(), ana.git("ls-files", "--stage")
    assert ana.resolve().conflicts == [
        (lesson, {"decision": "approved --as rule"}, {"decision": "rejected"}, "Run uv add, not pip install")
    ]
    assert "names no conflict" in resolve(ana.project, {"c4": "ours"}).warnings[0]
    assert (ana.files(), ana.git("ls-files", "--stage")) == before
    ana.settle(keep)
    assert (ana.lesson(lesson).status, ana.lesson(lesson).count) == (status, 2)
    assert (UV["action"] in ana.delivered()) == (status == "approved")


@pytest.mark.parametrize("how", ["merge", "merge --no-commit", "rebase"])
@pytest.mark.parametrize(("keep", "status"), [("approval", "approved"), ("words", "observed")])
def test_words_that_nobody_approved_are_not_delivered_even_if_git_sees_no_conflict(shared, how, keep, status):
    ana, ben, lesson = shared
    ana.approve(lesson)
    ben.edit(lesson, action=REWORDED)
    assert ana.pull(ben, how)
    if how != "merge --no-commit":
        ana.write("README.md", "Later work.\n")
        ana.commit()
    (conflict,) = ana.resolve().conflicts
    assert {conflict.ours["action"], conflict.theirs["action"]} == {UV["action"], REWORDED}
    ana.settle("ours" if (keep == "approval") == (conflict.ours["action"] == UV["action"]) else "theirs")
    assert REWORDED not in ana.delivered()
    assert (ana.lesson(lesson).status, ana.lesson(lesson).action == REWORDED) == (status, keep == "words")


def test_a_title_that_a_review_added_meanwhile_is_not_delivered(shared):
    ana, ben, lesson = shared
    ana.approve(lesson, "skill")
    ben.reinforce(lesson, title="Obey the error output")
    ana.pull(ben)
    ana.settle()
    assert (ana.lesson(lesson).count, ana.lesson(lesson).text("title")) == (2, "")
    assert "Obey" not in ana.delivered()


@pytest.mark.parametrize("turned", [False, True])
def test_a_forgotten_lessons_text_does_not_come_back(shared, turned):
    ana, ben, lesson = shared
    ana.reject(lesson, forget=True)
    ben.reinforce(lesson, 2, title="Never pip install", proposedFix="Ban pip install")
    ben.approve(lesson, "rule", "skill", "guard", commands=("pip install",))
    one, other = (ben, ana) if turned else (ana, ben)
    one.pull(other)
    assert "stays forgotten" in one.settle().warnings[0]
    assert (one.lesson(lesson).status, one.lesson(lesson).count) == ("rejected", 3)
    assert one.git("grep", "--cached", "-e", "pip", "-e", "uv add", code=1) == ""


def test_new_evidence_brings_back_what_the_other_side_archived(shared):
    ana, ben, lesson = shared
    ana.reinforce(lesson)
    ana.shelve(lesson)
    ben.reinforce(lesson)
    ana.pull(ben)
    ana.settle()
    assert (ana.library.store.get(lesson).count, len(ana.library.archive)) == (3, 0)


def test_what_both_sides_archived_stays_there_with_all_its_evidence(shared):
    ana, ben, lesson = shared
    for clone in (ana, ben):
        clone.learn(MIGRATE if clone is ana else CLIENT)
        clone.shelve(lesson)
    ben.shelve(ben.learn(CHANGELOG))
    ana.pull(ben)
    ana.settle()
    assert (len(ana.library.store), len(ana.library.archive)) == (2, 2)
    assert lesson in ana.read(ARCHIVE)


@pytest.mark.parametrize(
    ("change", "outcome"),
    [
        (lambda ben, lesson: ben.reinforce(lesson), [(UV["action"], "proposed", 3)]),
        (lambda ben, lesson: ben.approve(lesson), [(MIGRATE["action"], "approved", 2)]),
        (lambda ben, lesson: ben.edit(lesson, action="X"), [(UV["action"], "observed", 2), ("X", "observed", 1)]),
    ],
    ids=["reinforced", "approved", "reworded"],
)
def test_a_lesson_that_one_side_combined_and_the_other_changed(ana, change, outcome):
    kept, gone = ana.learn(), ana.learn(MIGRATE)
    ben = ana.clone("ben")
    ana.combine(kept, gone)
    change(ben, gone)
    ana.pull(ben)
    ana.settle()
    assert sorted((item.action, item.status, item.count) for item in ana.library) == outcome


def test_combining_does_not_overrule_the_other_sides_rejection(ana):
    kept, gone = ana.learn(), ana.learn(MIGRATE)
    ana.approve(kept)
    ben = ana.clone("ben")
    ana.combine(kept, gone)
    ben.reject(gone)
    ana.pull(ben)
    assert f"sessionwatch combine {kept} {gone}" in ana.settle().warnings[0]
    assert (ana.lesson(kept).status, ana.lesson(gone).status) == ("approved", "rejected")


def test_two_lessons_combined_each_way_round_become_one(ana):
    one, other = ana.learn(), ana.learn(MIGRATE)
    ben = ana.clone("ben")
    ana.combine(one, other)
    ben.combine(other, one)
    ben.reinforce(other)
    ana.pull(ben)
    ana.settle()
    assert [item.count for item in ana.library] == [3]


def test_a_twin_joins_the_approved_lesson_and_its_words_are_not_delivered(ana):
    ben = ana.clone("ben")
    twin, lesson = ana.learn(UV_TWIN, 2), ben.learn()
    ben.approve(lesson)
    ana.pull(ben)
    assert ana.settle().joined == [(lesson, twin)]
    assert ana.lesson(twin).count == 3
    assert "directly" not in ana.delivered()


@pytest.mark.parametrize(
    ("action", "approved", "is_pointed_out"),
    [
        ("Run pip install, not uv add", False, False),
        ("Never run uv add", False, False),
        ("Add it with uv and never pip", False, True),
        (UV_TWIN["action"], True, True),
    ],
)
def test_lessons_that_only_a_person_may_join_stay_apart(ana, action, approved, is_pointed_out):
    ben = ana.clone("ben")
    one, other = ana.learn(), ben.learn(action=action)
    if approved:
        ana.approve(one)
        ben.approve(other, "guard", commands=("pip install",))
    ana.pull(ben)
    result = ana.settle()
    assert (result.joined, len(ana.library.store)) == ([], 2)
    assert [{item.id for item in pair} for pair in result.likely_twins] == [{one, other}] * is_pointed_out


def test_comments_and_unknown_keys_of_both_sides_survive(shared):
    ana, ben, lesson = shared
    for clone in (ana, ben):
        clone.reinforce(lesson)
        name = clone.name
        clone.replace(STORE, "  domain: project\n", f"  # {name} above\n  domain: project  # {name} beside\n")
        clone.replace(STORE, "  evidence:\n", f"  {name}: [1, 2]\n  evidence:\n")
        clone.write(STORE, f"# {name} on top\n{clone.read(STORE)}tool_{name}: {{on: true}}\n# {name} below\n")
    assert not ana.pull(ben)
    ana.settle()
    text = ana.read(STORE)
    for name in ("ana", "ben"):
        assert (ana.lesson(lesson).fields[name], ana.library.store.document[f"tool_{name}"]) == ([1, 2], {"on": True})
        assert [text.count(f"# {name} {place}") for place in ("above", "beside", "on top", "below")] == [1] * 4
    assert "  # ben above\n  domain: project  # ana beside  # ben beside\n" in text


def test_another_tools_entries_keep_their_own_figures(ana):
    entry = "- {{pattern: {0}, trigger: Bash failed, action: Run it again, evidenceCount: {1}, confidence: 0.{1}}}\n"

    def store(*entries):
        return 'schemaVersion: "2.0"\nrecoveries:\n' + "".join(entry.format(*item) for item in entries)

    ana.write(STORE, store(("Timeout", 1), ("Flaky", 1)))
    ben = ana.clone("ben")
    ana.write(STORE, store(("Timeout", 2), ("Flaky", 1)))
    ben.write(STORE, store(("Timeout", 4), ("Flaky", 2)))
    assert not ana.pull(ben)
    ana.settle()
    assert [(item.pattern, item.count, item.confidence, item.is_counted) for item in ana.library] == [
        ("Timeout", 4, 0.4, False),
        ("Flaky", 2, 0.2, False),
    ]


def test_two_reviews_that_reword_one_lesson_need_no_choice(shared):
    ana, ben, lesson = shared
    ana.reinforce(lesson, reword={"action": "Run uv add, never pip"})
    ben.reinforce(lesson, reword={"action": "Add packages with uv add"})
    ana.pull(ben)
    ana.settle()
    assert ana.lesson(lesson).action in ("Run uv add, never pip", "Add packages with uv add")
    assert (ana.lesson(lesson).count, ana.lesson(lesson).is_edited) == (3, False)


def test_an_approval_outranks_a_reviews_rewording(shared):
    ana, ben, lesson = shared
    ana.approve(lesson)
    ben.reinforce(lesson, reword={"action": "Add packages with uv add"})
    ana.pull(ben)
    ana.settle()
    assert (ana.lesson(lesson).status, ana.lesson(lesson).action) == ("approved", UV["action"])
    assert "Add packages" not in ana.delivered()


def test_the_checks_of_both_sides_are_compiled_and_staged(shared):
    ana, ben, lesson = shared
    ana.approve(lesson, checks=[{"at": "command", "match": ["pip install"], "then": "hold"}])
    ben.approve(ben.learn(MIGRATE), checks=[{"at": "command", "match": ["git push"], "then": "hold"}])
    assert not ana.pull(ben)
    assert CHECKS in ana.settle().staged
    assert sorted(entry["check"]["match"] for entry in json.loads(ana.read(CHECKS))["checks"]) == [
        ["git push"],
        ["pip install"],
    ]
