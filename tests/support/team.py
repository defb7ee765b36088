"""Teammates with clones of one repository. Git is real; our commands run in this process, which is much quicker."""

import itertools
import json
import uuid

from sessionwatch.core.project import Project
from sessionwatch.deliver import decisions
from sessionwatch.lessons.library import Library
from sessionwatch.merge.resolve import resolve
from support.reviews import USE_UV, apply, prepare
from support.sessions import Session
from support.workspace import Workspace

STORE, ARCHIVE, PROPOSALS, RULES = (
    f".ai-engineering/observations/{name}" for name in ("observations.yml", "archive.yml", "proposals.md", "rules.json")
)
CHECKS = ".ai-engineering/observations/checks.json"


def topic(trigger, action):
    return {"family": "corrections", "pattern": f"Forgot to {action.lower()}", "trigger": trigger, "action": action}


UV = USE_UV
UV_TWIN = {**UV, "action": "Run uv add directly, not pip install"}
MIGRATE = topic("Changing a database model", "Generate a migration")
CLIENT = topic("Editing openapi.yml", "Regenerate the client")
CHANGELOG = topic("Opening a pull request", "Write a changelog entry")


class Clone(Workspace):
    """`folder` puts the project in a subfolder of the repository."""

    def __init__(self, home, name, folder=""):
        super().__init__(home, name)
        self.name, self.top, self.folder = name, self.root, folder
        self.root = self.root / folder
        self.store = self.root / STORE
        (self.root / ".ai-engineering").mkdir(parents=True, exist_ok=True)
        self.project = Project(self.root)
        # Fixed, because a session's hash decides on which line its evidence lands, and so what git makes of it.
        self.session_ids = (str(uuid.uuid5(uuid.NAMESPACE_OID, f"{name} {number}")) for number in itertools.count())

    def clone(self, name, *settings):
        self.commit()
        self.git("clone", "-q", *(f"--config={setting}" for setting in settings), self.top, self.home / name)
        return Clone(self.home, name, self.folder)

    def review(self, verdict, times=1, session_id=None):
        """Returns the ids of the lessons that are new or were updated."""
        sessions = [Session(self, session_id or next(self.session_ids)) for _ in range(times)]
        anchors = [session.correction() for session in sessions]
        prepare(self, *sessions)
        summary = apply(self, {**verdict, "anchors": anchors})
        return summary["new"] + summary["updated"]

    def learn(self, fields=UV, times=1, **more):
        return self.review({"verdict": "new", **fields, **more}, times)[0]

    def reinforce(self, lesson, times=1, **fields):
        self.review({"verdict": "reinforce", "lesson": lesson, **fields}, times)

    def approve(self, lesson, *forms, commands=(), checks=()):
        flags = [f"--as={form}" for form in forms] + [f"--command={command}" for command in commands]
        flags += [f"--check={json.dumps(check)}" for check in checks]
        self.cli("approve", lesson, *(flags or ["--as=rule"]))

    def edit(self, lesson, **fields):
        decisions.reword(self.project, lesson, fields)

    def reject(self, lesson, forget=False):
        self.cli("reject", lesson, *(["--forget"] if forget else []))

    def retire(self, lesson):
        self.cli("retire", lesson)

    def combine(self, one, other):
        self.cli("combine", one, other)

    def shelve(self, lesson):
        library = self.library
        library.shelve(library.require(lesson))
        library.save()

    def replace(self, name, old, new):
        text = self.read(name)
        assert old in text
        self.write(name, text.replace(old, new, 1))

    def pull(self, other, how="merge"):
        """Commits on both sides, brings the other's work in, and says whether git managed alone."""
        for clone in (self, other):
            if clone.git("status", "--porcelain"):
                clone.commit()
        self.git("fetch", "-q", other.top, "HEAD")
        return self.run("git", *how.split(), "FETCH_HEAD", code=None, env={"GIT_EDITOR": "true"}).returncode == 0

    def resolve(self, keep=None):
        return resolve(self.project, {"": keep} if keep else {})

    def settle(self, keep=None):
        """Resolve, and check what must always hold after that."""
        head = self.git("rev-parse", "HEAD")
        result = self.resolve(keep)
        assert (result.conflicts, result.problems) == ([], [])
        files = self.files()
        assert [name for name, data in files.items() if b"<<<<<<<" in data] == []
        assert [line for line in self.git("status", "--porcelain").splitlines() if line[1] != " "] == []
        again = self.resolve()
        assert (again.conflicts, again.changed, again.staged) == ([], [], [])
        assert (self.files(), self.git("rev-parse", "HEAD")) == (files, head)
        return result

    @property
    def library(self):
        return Library(self.project)

    def lesson(self, lesson_id):
        return self.library.get(lesson_id)

    def delivered(self):
        """All the text that reaches an agent."""
        ours = (
            data
            for name, data in self.files().items()
            if name in (RULES, CHECKS) or not name.startswith(".ai-engineering")
        )
        return b"\n".join(ours).decode()
