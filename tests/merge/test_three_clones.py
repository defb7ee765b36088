"""Three clones review, decide and merge in random order. They must end with one store, and all the evidence."""

import random
import re
import uuid

import pytest

from sessionwatch.core.startup import digest
from sessionwatch.deliver.sync import sync_project
from support.team import CHANGELOG, CLIENT, MIGRATE, PROPOSALS, STORE, UV, UV_TWIN, topic

TOPICS = [UV, UV_TWIN, MIGRATE, CLIENT, CHANGELOG, topic("Changing a database model", "Bump the schema version")]
STEPS = 36


class Game:
    def __init__(self, first, seed):
        self.random = random.Random(seed)
        first.write("AGENTS.md", "# Shop\n\nBe brief.\n")
        sync_project(first.project, [], write=True, force=False)
        style = f"merge.conflictStyle={self.random.choice(['diff3', 'zdiff3'])}"
        self.clones = [first, first.clone("ben", style), first.clone("cy", "core.autocrlf=true")]
        self.sessions = {}  # each with the lesson that it supports
        self.approved_words = set()
        self.forgotten = set()
        self.parted = set()  # combined on one side and changed on the other: their evidence may be on either

    def step(self):
        clone = self.random.choice(self.clones)
        lessons = sorted(clone.library, key=lambda lesson: lesson.id)
        moves = [self.learn] * 4 + [self.pull] * 5
        moves += [self.reinforce] * 3 + [self.approve] * 3 + [self.withdraw, self.edit, self.combine, self.fade]
        self.random.choice(moves if lessons else moves[:9])(clone, lessons and self.random.choice(lessons))

    def learn(self, clone, _):
        self._review(clone, {"verdict": "new", **self.random.choice(TOPICS)})

    def reinforce(self, clone, lesson):
        self._review(clone, {"verdict": "reinforce", "lesson": lesson.id, "title": f"Title {len(self.sessions)}"})

    def approve(self, clone, lesson):
        if lesson.action:
            form = self.random.choice(["rule", "rule", "guard", "guard", "skill"])
            clone.approve(lesson.id, form, commands=("pip install",) if form == "guard" else ())
            self.approved_words.add((lesson.action, lesson.text("title")))

    def withdraw(self, clone, lesson):
        if lesson.status == "approved" and self.random.random() < 0.6:
            clone.retire(lesson.id)
        else:
            forget = self.random.random() < 0.3
            clone.reject(lesson.id, forget)
            self.forgotten |= {lesson.id} if forget else set()

    def edit(self, clone, lesson):
        if lesson.action:
            action = f"{lesson.action}, step {self.random.randrange(1000)}"
            clone.edit(lesson.id, action=action)
            self.approved_words |= {(action, lesson.text("title"))} if lesson.status == "approved" else set()

    def combine(self, clone, lesson):
        if others := sorted(other.id for other in clone.library if other.id != lesson.id and other.action):
            clone.combine(lesson.id, self.random.choice(others))

    def fade(self, clone, lesson):
        if lesson.is_open and clone.library.store.get(lesson.id):
            clone.shelve(lesson.id)

    def pull(self, clone, _, other=None, how=None):
        other = other or self.random.choice([other for other in self.clones if other is not clone])
        how = how or self.random.choice(["merge", "merge", "rebase"])
        done = clone.pull(other, how)
        while not done:
            assert clone.git("ls-files", "--unmerged")
            self._resolve(clone)
            done = not clone.run("git", how, "--continue", code=None, env={"GIT_EDITOR": "true"}).returncode
        self._resolve(clone)

    def _resolve(self, clone):
        files = clone.files()
        result = clone.resolve()
        if result.conflicts:
            assert clone.files() == files
            result = clone.resolve(self.random.choice(["ours", "theirs"]))
        notes = " ".join(warning for warning in result.warnings if "stay apart" in warning)
        self.parted |= set(re.findall(r"c[0-9a-f]{8}", notes))
        assert (result.conflicts, result.problems, clone.git("ls-files", "--unmerged")) == ([], [], "")

    def _review(self, clone, verdict):
        session = str(uuid.UUID(int=self.random.getrandbits(128)))
        [lesson_id] = clone.review(verdict, session_id=session)
        self.sessions[digest(session)] = lesson_id


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.slow
def test_three_clones_end_with_one_store_and_all_the_evidence(ana, seed):
    game = Game(ana, seed)
    for _ in range(STEPS):
        game.step()
    last, *others = game.random.sample(game.clones, 3)
    for other in others:
        game.pull(last, None, other, "merge")
    for other in others:
        game.pull(other, None, last, "merge")

    for clone in game.clones:
        assert clone.settle().changed == []
        assert sync_project(clone.project, [], write=False, force=False).changes == []
    assert len({clone.read(STORE) for clone in game.clones}) == 1
    assert len({clone.git("write-tree") for clone in game.clones}) == 1

    library = last.library
    for session, lesson_id in game.sessions.items():
        homes = [library.get(lesson_id), *map(library.get, game.parted)]
        homes = homes if homes[0] in homes[1:] else homes[:1]
        assert session in {sighting.session for lesson in homes for sighting in lesson.evidence}
    assert {sighting.session for lesson in library for sighting in lesson.evidence} == set(game.sessions)
    labels = [proposal.label for proposal in library.proposals]
    assert len(set(labels)) == len(labels), last.read(PROPOSALS)
    for lesson in library.store:
        own = [item for item in library.proposals.all_of(lesson) if not item.status.startswith("combined")]
        assert [item.label for item in own] == [lesson.proposal] * bool(lesson.proposal)
        assert [item.status for item in own] == [lesson.status] * len(own)
        assert lesson.fields["evidenceCount"] == len(lesson.evidence)
        assert lesson.status != "observed" or not lesson.qualifies
        if lesson.status == "approved":
            assert lesson.action in {action for action, _ in game.approved_words}
            assert lesson.text("title") in {title for _, title in game.approved_words}
            assert lesson.action in last.delivered()
    assert [lesson.id for lesson in library if lesson.id in game.forgotten and lesson.action] == []
