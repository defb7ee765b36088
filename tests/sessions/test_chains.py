import pytest

from sessionwatch.core.config import Config
from sessionwatch.sessions.scan import scan
from sessionwatch.sessions.sessions import named_sessions
from support.sessions import Session

RELEASE = ["npm run build", "npm test", "npm version", "git push", "npm publish", "gh release"]
TYPED = "<command-message>x</command-message>\n<command-name>{}</command-name>"


def chains(project, *runs):
    """A step that opens with "/" is a skill that the agent uses, and one with "user " a skill that a person types."""
    sessions = [Session(project) for _ in runs]
    for session, steps in zip(sessions, runs):
        for step in steps:
            if step.startswith("user "):
                session.prompt(TYPED.format(step.removeprefix("user ")))
            elif step.startswith("/"):
                session.call("Skill", {"skill": step[1:]})
            else:
                session.run(f"{step} x")
    result = scan(None, named_sessions([session.path for session in sessions]), Config())
    return [group for group in result.groups if group.family == "workflows"]


def test_a_chain_is_whole_and_once_whatever_surrounds_it(project):
    [chain] = chains(
        project, ["make docs", *RELEASE], ["npm test", "npm run lint", *RELEASE, "make clean"], RELEASE * 2
    )
    assert (chain.wording, chain.sessions, len(chain.members)) == (" → ".join(RELEASE), 3, 3)
    assert chain.lead.programs == ("npm run", "npm test", "npm version", "git push", "npm publish", "gh release")


def test_one_short_run_does_not_shorten_the_chain(project):
    [chain] = chains(project, RELEASE, RELEASE, RELEASE, RELEASE[:3])
    assert (chain.wording, chain.sessions) == (" → ".join(RELEASE), 3)


@pytest.mark.parametrize(
    "steps",
    [
        ["git add -A", "git commit -m x", "git push", "gh pr create"],
        ["go build ./...", "go vet ./...", "go test ./...", "git commit -m x"],
        ["pnpm install", "pnpm run lint", "pnpm run test:unit"],
        ["mkdir x", "cp a b", "python3 x.py", "rm -r x"],
    ],
)
def test_what_any_agent_does_is_no_workflow(project, steps):
    assert chains(project, steps, steps, steps) == []


@pytest.mark.parametrize(
    ("steps", "who"),
    [
        (["/plan", "/build", "/ship"], "the agent"),
        (["user /plan", "user /build", "user /ship"], "the user"),
        (["user /plan", "/build", "/ship"], "the user and the agent"),
    ],
)
def test_a_chain_says_who_ran_it(project, steps, who):
    [chain] = chains(project, steps, steps)
    assert (chain.wording, chain.details) == ("/plan → /build → /ship", (("run by", who),))
