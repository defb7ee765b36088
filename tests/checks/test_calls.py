import pytest
from hypothesis import given
from hypothesis import strategies as st

from sessionwatch.checks.calls import Call, prefix_clue
from sessionwatch.core import events
from sessionwatch.shell import places


def call(line, roots=("/shop",), **fields):
    fields = {"action": events.RUN, "cwd": roots[0], **fields}
    return Call(events.Event(events.CALL, command=line, **fields), roots)


@pytest.mark.parametrize(
    ("prefix", "line", "expected"),
    [
        ("timeout", "cd web && timeout 60 npm test", True),
        ("timeout", "npm test --timeout 60", False),
        ("timeout 60 npm", "npm test", False),
        ("bash -c", "bash -c 'ls'", True),
        ("cd web", "cd ./web/ && ls", True),
        ("cd web", "cd website", False),
        ("*", "ls", True),
        ("./gradlew test", "../gradlew test", True),
        ("CI=1 make:*", "make all", True),
        ("git checkout --", "git -C api checkout -- a.py", True),
        ("git checkout --", "git checkout HEAD -- a.py", True),
        ("git checkout --", "git checkout --quiet main", False),
        ("pytest", "uv run pytest", False),
        ("npm install", "NPM install", False),
        ("git add .", "cd /tmp/trial && git init && git add .", False),
        ("git add .", 'D=$(mktemp -d); git -C "$D" add .', False),
        ("git add .", "(cd /tmp/trial && ls); git add .", True),
        ("git add .", 'cd "$SOMEWHERE" && git add .', True),
        ("git add .", "cd ../shop-side && git add .", True),
        ("git push --force", "cd /tmp/clone && git push --force", True),
        ("pip install", "cd /tmp && pip install x", True),
    ],
)
def test_prefixes(prefix, line, expected):
    tried = call(line)
    assert tried.runs([prefix]) is expected
    if expected:
        assert prefix_clue(prefix) in tried.spelt()


def test_a_checkout_in_a_temporary_folder_is_no_scratch_repository():
    assert call("cd /tmp/all && git add .", roots=("/tmp/all/web",)).runs(["git add ."])
    assert call("cd /tmp/side && git add .", roots=("/shop", "/tmp/side")).runs(["git add ."])


@pytest.mark.parametrize(
    ("prefix", "line", "expected"),
    [
        ("pytest", "uv run --with cov pytest -q", True),
        ("pytest", "poetry run python3 -m pytest", True),
        ("pytest", "docker compose -f ci.yml exec -T web python -m pytest", True),
        ("pytest", "docker-compose run --rm -e CI=1 web pytest", True),
        ("pytest", "docker compose logs pytest", False),
        ("pytest", "uv add pytest", False),
        ("vitest run", "npx -y vitest@3 run", True),
        ("vitest", "pnpm --filter web exec vitest", True),
        ("vitest", "pnpm add vitest", False),
        ("tsc", "bunx tsc", True),
        ("golangci-lint run", "mise exec go@1.26 -- golangci-lint run", True),
        ("bun test", "rtk bun test", True),
        ("bun test", "bun run test", False),
        ("pnpm test", "pnpm --filter @shop/web run test", True),
        ("npm run test", "npm test", True),
        ("pnpm test", "pnpm run test:e2e", False),
        ("yarn test", "yarn workspace web test", True),
        ("scripts/check.sh", "bash scripts/check.sh", True),
    ],
)
def test_runners(prefix, line, expected):
    assert call(line).runs([prefix], runners=True) is expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("pnpm test && git add . &&\n git commit", True),
        ("(cd web && pnpm test) && git commit", True),
        ("pnpm test && (git add .; git commit)", True),
        ("set -e\npnpm test\ngit commit", True),
        ("set -o pipefail; pnpm test | tail && git commit", True),
        ("pnpm test || exit 1; git commit", True),
        ("pnpm test | tail && git commit", False),
        ("pnpm test; git commit", False),
        ("pnpm test || true && git commit", False),
        ("(pnpm test; echo done) && git commit", False),
        ("git commit && pnpm test", False),
    ],
)
def test_what_must_pass_first(line, expected):
    tried = call(line)
    assert tried.passes_before(tried.matching(["git commit"])[0], ["pnpm test"]) is expected


@pytest.mark.parametrize(
    ("line", "outcome", "output", "expected"),
    [
        ("pytest", events.OK, "Error: printed by a test", True),
        ("pytest", events.FAILED, "", False),
        ("pytest", events.DENIED, "", False),
        ("pytest | tail", events.OK, "4 passed", True),
        ("pytest | tail", events.OK, "1 failed, 3 passed", False),
        ("pytest | grep FAIL", events.FAILED, "Exit code 1", False),
        ("pytest || true", events.OK, "1 failed", False),
        ("pytest >/dev/null && echo fine || echo broken", events.OK, "broken", False),
        ("pytest >/dev/null || echo 'tests failed'", events.OK, "", True),
        ("pytest >/dev/null; echo $?", events.OK, "1", False),
        ("pytest >/dev/null; echo $?", events.OK, "0", True),
    ],
)
def test_whether_a_command_passed(line, outcome, output, expected):
    tried = call(line, outcome=outcome, text=output)
    assert (tried.outcomes.of(tried.matching(["pytest"])[0]) == "passed") is expected


@pytest.mark.parametrize(
    ("line", "folder"),
    [
        ("make", "."),
        ("cd web && make", "web"),
        ("pushd web; pushd ../api; popd; make", "web"),
        ("cd web & make", "."),
        ("f() { cd web; }; make", "."),
        ('cd web; cd "$(git rev-parse --show-toplevel)"; make', "."),
        ("cd $SOMEWHERE && make", None),
        ("cd - && make", None),
        ("cd .. && make", None),
    ],
)
def test_folders(line, folder):
    tried = call(line)
    (make,) = tried.matching(["make"])
    assert tried.folder(make) == folder
    assert tried.runs_in(["web"], make) is (folder == "web")
    assert tried.runs_in(["."], make) is (folder == ".")


@pytest.mark.parametrize(
    ("line", "paths"),
    [
        ("sed -i '' 's/yarn.lock/uv.lock/' README.md", ["README.md"]),
        ("sed -i .bak -e s/a/b/ -e s/c/d.lock/ a b", ["a", "b"]),
        ("sed -Ei.bak s/a/b/ .env", [".env"]),
        ("perl -pi -e s/a/b/ a", ["a"]),
        ("perl -Mstrict -e print a", []),
        ("cd gen && ls && cd - && echo hi > notes.txt", ["notes.txt"]),
        ("(cd gen && ls); echo hi > notes.txt", ["notes.txt"]),
        ('rm -f "$TMPDIR/build.lock" $(cat list) ~/a.lock', []),
        ('cd "$OUT" && rm a.lock /shop/b.lock', ["b.lock"]),
        ('rm "gen/$name.ts"', ["gen/$.ts"]),
        ("rm 'routes/$id.tsx'", ["routes/$id.tsx"]),
        ("rm -- -a", ["-a"]),
        ("git -C api rm -r old", ["api/old"]),
        ("git mv a gen/", ["a", "gen/a"]),
        ("git rm --cached a", []),
        ("git log -- rm > /dev/null", []),
        ("cp -r a b gen", ["gen/a", "gen/b"]),
        ("bash -c 'cd gen; touch a' > log", ["gen/a", "log"]),
    ],
)
def test_changed_paths(line, paths):
    assert [edit.path for edit in call(line).edits] == paths


def test_removing_a_folder_changes_what_is_in_it():
    assert call("rm -rf src").edits_of(["src/gen/**"])
    assert not call("rm -rf src/lib").edits_of(["src/gen/**"])
    assert not call("touch src").edits_of(["src/gen/**"])


def test_a_path_is_from_the_checkout_that_holds_it():
    tried = call("touch /side/a inner/b .claude/worktrees/gone/c", roots=("/shop", "/side", "/shop/inner"))
    assert [edit.path for edit in tried.edits] == ["a", "b", "c"]


def test_case_is_ignored_where_the_disk_does(monkeypatch):
    assert not call("rm Gen/a").edits_of(["gen/**"])
    monkeypatch.setattr(places, "ignores_case", lambda folder: True)
    monkeypatch.setattr("sessionwatch.core.paths.ignores_case", lambda folder: True)
    assert call("rm /Shop/Gen/a").edits_of(["gen/**"])
    assert call("NPM install").runs(["npm install"])


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("echo 'x: any' >> a.ts", "x: any"),
        ("cat > a.ts <<'EOF'\nx: any\nEOF", "x: any\n"),
        ("cat <<EOF | tee a.ts\nx: any\nEOF", "x: any\n"),
        ("sed -i 's/x: string/x: any/' a.ts", "x: any"),
        ("sed -i '/x: any/d' a.ts", ""),
        ("grep -v 'x: any' b.ts > a.ts", ""),
    ],
)
def test_text_that_the_shell_plainly_writes(line, text):
    assert [(edit.path, edit.text) for edit in call(line).edits] == [("a.ts", text)]


PIECES = [*"a '\"`\\$(){}<>|&;=\n,~", "cd ", "popd", "if ", "fi", "for a in ", "sed -i ", "git -C ", "mv ", "\ud800"]


@pytest.mark.slow
@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_every_command_of_any_line_has_a_place(rest):
    tried = call(f"rm a\n{rest}")
    assert tried.edits[0].path == "a"
    assert list(tried.flow.places) == tried.commands


@pytest.mark.parametrize("piece", ["{ ", "a && ", "cd a; ", "A=$A$A{a,b}; ", "a | ", "pushd a;", "set -e; a; "])
def test_absurd_lines_are_followed_to_their_end(piece):
    assert call(piece * 1_500 + "rm /shop/a").edits_of(["/a"])
