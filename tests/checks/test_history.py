"""Random sessions on a real repository. What `changed` and `passed` say is held to what really happened."""

import random

import pytest

from support.checks import pause

CHANGED = {"at": "command", "match": ["if-changed"], "if": {"changed": ["src/**"]}, "then": "deny"}
PASSED = {"at": "command", "match": ["unless-passed"], "unless": {"passed": ["pytest"]}, "then": "deny"}
COMMIT = {**CHANGED, "match": ["git commit"]}
PUSH = {**CHANGED, "match": ["git push"]}
FILES = ["src/a.py", "src/b.py", "src/new/c.py", "README.md", "src/out.log"]
STEPS = 30


class World:
    """Keeps the truth by looking at the files before and after each step."""

    def __init__(self, shop, begin, chance):
        self.shop, self.begin, self.chance = shop, begin, chance
        self.pushed = self.committed = self.files()
        self.passed_on = None
        self.new_session()

    def files(self):
        paths = [path for path in FILES if not path.endswith(".log") and (self.shop.root / path).exists()]
        return {path: (self.shop.root / path).read_text() for path in paths}

    def new_session(self):
        self.live = self.begin()
        self.written = set()  # by this session
        self.in_commits = set()  # that were made during it

    def content(self):
        return self.chance.choice(["a\n", "b\n", "c\n", "BUG\n"])

    def by_tool(self):
        path = self.chance.choice(FILES)
        self.live.write(path, self.content())
        self.written.add(path)

    def by_script(self):
        path = self.chance.choice(FILES)
        self.live.shell(f"mkdir -p src/new; f=$(echo {path}); printf '{self.content()}' | dd of=$f")
        self.written.add(path)

    def by_hand(self):
        """Who owns a file that both have changed is a matter of taste, so a person keeps to the others."""
        for path in sorted(set(FILES) - self.written)[:1]:
            pause()
            self.shop.write(path, self.content())
            pause()

    def run_tests(self):
        self.live.shell(
            self.chance.choice(["pytest", "pytest 2>&1 | tail -5", "cd src && cd .. && pytest && git status"])
        )
        self.passed_on = None if self.shop.run("sh", "-c", "pytest", code=None).returncode else self.files()

    def commit(self):
        self.live.shell("git add -A && git -c alias.save=commit save -q --allow-empty -m work")
        self.in_commits |= differing(self.committed, self.files())
        self.committed = self.files()

    def stash_and_pop(self):
        self.live.shell("git stash -q -u && git stash pop -q")

    def compare(self):
        files = self.files()
        dirty = differing(self.committed, files)
        truth = {
            "if-changed": has_source(self.written & (dirty | self.in_commits)),
            "unless-passed": files != self.passed_on,
            "git add -A && git commit -m x": has_source(dirty),
            "git push": has_source(differing(self.pushed, self.committed)),
        }
        asked = {line: self.live.send("PreToolUse", tool_name="Bash", tool_input={"command": line}) for line in truth}
        assert {line: does == "deny" for line, does in asked.items()} == truth
        return truth


def differing(old, new):
    return {path for path in {*old, *new} if old.get(path) != new.get(path)}


def has_source(paths):
    return any(path.startswith("src/") for path in paths)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_changed_and_passed_are_what_happened(shop, begin, seed):
    chance = random.Random(seed)
    begin(CHANGED, PASSED, COMMIT, PUSH)
    world = World(shop, begin, chance)
    steps = ["by_tool", "by_script", "by_hand", "run_tests", "commit", "stash_and_pop", "new_session"]
    seen = set()
    for step in chance.choices(steps, [3, 3, 2, 4, 2, 1, 2], k=STEPS):
        print(step)
        getattr(world, step)()
        seen.update(world.compare().items())
    assert len(seen) > 5
