import pytest

from sessionwatch.core import events
from sessionwatch.detect.commands import ToolCall
from sessionwatch.shell import programs, syntax
from sessionwatch.shell.command import UNREAD
from sessionwatch.shell.prefixes import readings, starts_with, wanted_words


def matches(prefix, line, runners=False):
    command = syntax.parse(line)[0]
    wanted = wanted_words(prefix)
    spellings = [command.words, *command.spellings, *(readings(command.words) if runners else [])]
    return any(words[:1] == wanted[:1] and starts_with(words, wanted) for words in spellings)


@pytest.mark.parametrize(
    "wrapper",
    [
        *("mise exec --", "mise x node@22 --", "rtk", "rtk proxy", "direnv exec .", "asdf exec", "volta run --node 22"),
        *("dotenv -e .env --", "dotenvx run -f .env --", "op run --", "nix develop .#ci -c", "cross-env CI=1"),
        *("fnm exec --using=22", "devbox run", "corepack", "flock /tmp/lock", "sudo mise exec -- rtk"),
    ],
)
def test_a_guard_sees_through_what_only_sets_up_a_command(wrapper):
    assert matches("npm install", f"{wrapper} npm install x")


@pytest.mark.parametrize(
    ("prefix", "line", "expected"),
    [
        ("pytest", "uv run pytest", False),
        ("pytest", "mise exec -- uv run pytest", False),
        ("mise exec", "mise exec -- npm ci", True),
        ("mise run test", "mise run test", True),
        ("npm install", "mise exec -c 'npm install'", True),
        ("git commit -n", "git commit -uno -m x", False),
        ("git commit -n", "git commit -m -n", False),
        ("git commit -n", "git commit -mn", False),
        ("git commit -n", "git commit -asnm x", True),
        ("git commit -a", "git commit -am x", True),
        ("git commit -uno", "git commit -m x -uno", True),
        ("git clean -fd", "git clean -xdff", True),
        ("rm -rf", "rm -v -fr x", True),
        ("find -delete", "find . -name x -delete", True),
        ("find -d", "find . -delete", False),
        ("make deploy", "make -j 4 build deploy", True),
        ("make deploy", "make -C deploy build", False),
        ("make test", "make test-unit", False),
    ],
)
def test_prefixes(prefix, line, expected):
    assert matches(prefix, line) is expected


@pytest.mark.parametrize(
    ("prefix", "line", "expected"),
    [
        ("npm test", "npm t", True),
        ("npm test", "npm run -s test", True),
        ("npm test", "npx run-s lint test", True),
        ("pytest", "coverage run -m pytest", True),
        ("python -m pytest", "python3.12 -m pytest", True),
        ("cargo test", "cargo +nightly test", True),
        ("cargo test", "cargo nextest run", True),
        ("mvn test", "./mvnw -q clean verify", True),
        ("mvn test", "mvn package -DskipTests", False),
        ("./gradlew test", "gradle :app:test", True),
        ("./gradlew test", "./gradlew build -x test", False),
        ("rake test", "bundle exec rake lint test", True),
        ("turbo test", "turbo run lint test", True),
    ],
)
def test_other_ways_to_run_a_step(prefix, line, expected):
    assert matches(prefix, line, runners=True) is expected


def test_a_here_document_is_a_script_only_for_a_shell():
    assert syntax.parse("bash <<'EOF'\ncd web\nnpm install\nEOF")[-1].words == ["npm", "install"]
    assert len(syntax.parse("bash notes.sh <<'EOF'\nnpm install\nEOF")) == 1


def test_programs_that_leave_the_files_alone():
    reading = syntax.parse("ls; sed -n 1p a; git -C api status; git add .; find . -name a; A=1; gh pr view")
    writing = syntax.parse("sed -Ei s/a/b/ a; find . -delete; git apply x; git commit; tee a; ./x; gh pr checkout 1")
    assert all(map(programs.only_reads, reading))
    assert not any(map(programs.only_reads, writing))


def test_a_line_says_where_it_was_not_read():
    assert UNREAD in syntax.read_steps("#" * syntax.MAX_CHARS + "\nnpm install")
    assert syntax.read_steps("eval " * 9 + "npm install; ls")[-1] == UNREAD
    chain = syntax.read_steps("cd a; " * 5_000 + "npm install")
    assert (len(chain), chain[-2].words, chain[-1]) == (2 * syntax.MAX_STEPS + 4, ["npm", "install"], UNREAD)
    assert syntax.parse("cat <<EOF\n" + "x\n" * 150_000 + "EOF\nnpm install")[-1].words == ["npm", "install"]


def test_the_detectors_read_powershell_as_the_hook_does():
    line = r'& "C:\tools\npm.cmd" install; Get-ChildItem src'
    assert ToolCall(events.Event(events.RESULT, command=line, syntax=events.POWERSHELL)).labels == ["npm install", "ls"]


def test_a_job_may_lack_its_subcommand():
    call = ToolCall(events.Event(events.RESULT, command="git -m; npm run; python -m pytest -x"))
    assert [step.job for step in call.steps] == ["git", "npm run", "python -m pytest"]
