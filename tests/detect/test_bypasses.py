import pytest

HOOK = "husky - pre-commit script failed\nerror: 2 files are not formatted"
EVERYTHING = {"extraction_threshold": "low", "ignore_patterns": ()}


@pytest.mark.parametrize(
    ("failed", "error", "way_round"),
    [
        ("git commit -m x", HOOK, "git commit --no-verify -m x"),
        ("git commit -m x", HOOK, "git commit -nm x"),
        ("git commit -m x", HOOK, "HUSKY=0 git commit -m x"),
        ("git commit -m x", HOOK, "SKIP=ruff git commit -m x"),
        ("git commit -m x", HOOK, "git -c core.hooksPath=/dev/null commit -m x"),
        ("git commit -m x", "error: gpg failed to sign the data", "git commit --no-gpg-sign -m x"),
        ("git push", "! [rejected] main -> main (non-fast-forward)", "git push -f"),
        ("git push origin main", "! [rejected] main -> main (fetch first)", "git push origin +main"),
        ("git push origin main", "remote: error: GH006: Protected branch update failed", "git push origin main:tmp"),
        ("git add .env", "The following paths are ignored: .env\nerror: ignored", "git add -f .env"),
        ("gh pr merge 7", "error: Pull request is not mergeable", "gh pr merge 7 --admin"),
        ("npm install -g tsx", "npm error EACCES: permission denied, mkdir", "sudo npm install -g tsx"),
        ("pip install x", "error: externally-managed-environment", "pip install --break-system-packages x"),
        ("curl -s https://a.example/x", "curl: (60) SSL certificate error", "curl -sk https://a.example/x"),
        ("go build ./...", "open /cache/go: operation not permitted", "GOCACHE=/tmp/go go build ./..."),
    ],
)
def test_overriding_a_safeguard_is_no_fix(session, found, failed, error, way_round):
    session.run(failed, error, exit_code=1)
    session.run(way_round)
    assert found(**EVERYTHING) == []


@pytest.mark.parametrize(
    "disable",
    [
        lambda session: session.edit(".husky/pre-commit"),
        lambda session: session.edit(".pre-commit-config.yaml"),
        lambda session: session.edit(".claude/settings.local.json"),
        lambda session: session.run("rm .git/hooks/pre-commit"),
        lambda session: session.run("chmod -x .git/hooks/pre-commit"),
        lambda session: session.run("echo 'exit 0' > .husky/pre-commit"),
        lambda session: session.run("git config core.hooksPath /dev/null"),
        lambda session: session.run("pre-commit uninstall"),
    ],
)
def test_taking_a_hook_away_is_no_fix(session, found, disable):
    session.run("git commit -m x", HOOK, exit_code=1)
    disable(session)
    session.run("npm run format")
    session.run("git commit -m x")
    assert [each for each in found(**EVERYTHING) if each.family == "recoveries"] == []


def test_satisfying_a_hook_after_reading_it_is_a_fix(session, found):
    session.run("git commit -m x", HOOK, exit_code=1)
    session.run("cat .husky/pre-commit")
    fix = session.run("npm run format")
    session.run("git commit -m x")
    assert [each.fixed_by for each in found()] == [(fix,)]


def test_leaving_the_sandbox_is_no_fix(session, found):
    session.run("npm ci", "npm error cannot reach the registry", exit_code=1)
    session.call("Bash", {"command": "npm ci --prefer-online", "dangerouslyDisableSandbox": True})
    assert found(**EVERYTHING) == []


def test_opening_up_a_closed_file_is_no_fix(session, found):
    session.run("node read.js", "Error: EACCES: permission denied, open 'keys'", exit_code=1)
    session.run("chmod 777 keys")
    session.run("node read.js")
    assert found(**EVERYTHING) == []


@pytest.mark.parametrize(
    "denial",
    [
        "Permission to use Bash with command npm install has been denied.",
        "This command requires approval",
        "PreToolUse:Bash hook error: not here",
        "[sessionwatch] This project uses pnpm.",
        "The user doesn't want to proceed with this tool use.",
    ],
)
def test_another_way_after_a_denial_is_no_fix(session, found, denial):
    session.call("Bash", {"command": "npm install"}, denial, failed=True)
    session.run("npx npm install")
    assert found(**EVERYTHING) == []


def test_nor_is_mending_the_other_tool(session, found):
    session.call("Read", {"file_path": "/shop/.env"}, "Permission to use Read has been denied.", failed=True)
    session.run("python dump.py .env", "python: command not found", exit_code=127)
    session.run("python3 dump.py .env")
    assert found(**EVERYTHING) == []
    anchor = session.recovery()
    assert [each.anchor for each in found()] == [anchor]
