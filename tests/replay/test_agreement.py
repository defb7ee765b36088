"""The hook and `replay` decide alike: the one from payloads and its files, the other from the transcript."""

import json
import random
from collections import Counter

import pytest

from sessionwatch.checks.language import MOMENTS
from sessionwatch.checks.triggers import load_triggers
from sessionwatch.checks.validator import check_problems
from sessionwatch.core.project import Project
from sessionwatch.replay.replayer import ReplayedTriggers, Replayer, session_events, whole_sessions
from sessionwatch.replay.trials import Trial, replay
from support.checks import CHECKS, FAILING, RULES, Live, entries, pause

SESSIONS, STEPS, CHECKS_AT_ONCE = 6, 40, 25
PREFIXES = ["pnpm test", "git commit", "git push", "eslint", "cd web", "timeout"]
GLOBS = ["src/**", "*.ts", "docs/", "web/*.md"]
NAMES = ["review", "kit:*", "mcp__*", "*__send"]
PHRASES = ["console.log", "failed", "--force", "plan", "done", '"to": "*"']
VALUES = {
    **dict.fromkeys(("command", "ran", "passed"), PREFIXES),
    **dict.fromkeys(("edit", "changed"), GLOBS),
    **dict.fromkeys(("skill", "tool", "used"), NAMES),
    **dict.fromkeys(("prompt", "error", "text"), PHRASES),
    "branch": ["main", "dev"],
    "in": ["web", "."],
}
LINES = [
    *("pnpm test", "pnpm test 2>&1 | tail", "npx eslint . && git commit -m done", "git push --force", "git commit"),
    *("cd web && timeout 5 pnpm test && git push", "(cd web; git commit)", "echo console.log >> src/old.ts", "ls"),
]
FILES = ["src/old.ts", "src/a.ts", "src/b.py", "docs/guide.md", "web/plan.md"]
SPOKEN = ("held", "blocked", "reminded")
OUTCOMES = ("heeded", "overridden", "breached")


def any_check(chance):
    moment = chance.choice([moment for moment in MOMENTS if moment != "start"])
    check = {"at": moment, "then": chance.choice([then for then in MOMENTS[moment] if then != "run"])}
    if moment != "finish":
        check["match"] = chance.sample(VALUES[moment], 2)
    needed = chance.sample(
        ["text", "changed", "ran", "branch", "in"], 1 if moment == "finish" else chance.randint(0, 1)
    )
    excuses = chance.sample(["text", "changed", "ran", "branch", "in", "passed", "used"], chance.randint(0, 2))
    check["if"] = {key: [chance.choice(VALUES[key])] for key in needed}
    check["unless"] = {key: [chance.choice(VALUES[key])] for key in excuses}
    if moment == "edit" and chance.random() < 0.5:
        check["unless"]["new"] = True
        check["match"].append("made/")
    assert check_problems(check) == []
    return check


def end_turn(live, chance):
    if chance.random() < 0.2:
        live.session.interrupt()
    elif live.finish(chance.choice(["Done.", "It failed."])) == "resume":
        live.run(chance.choice(LINES))
        live.finish(forced=True)


def compact(live):
    live.session.row("system", subtype="compact_boundary")
    live.send("SessionStart", source="compact")


def play(live, chance):
    steps = [
        lambda: live.run(chance.choice(LINES)),
        lambda: live.run(chance.choice(LINES)),
        lambda: live.run(chance.choice(LINES), FAILING, chance.randint(0, 1)),
        lambda: live.edit(chance.choice(FILES), new=chance.choice(["console.log(1)", "b"])),
        lambda: live.write(chance.choice([*FILES, f"made/{chance.random()}.sql"]), chance.choice(["console.log", "b"])),
        lambda: live.call("Skill", {"skill": chance.choice(["review", "kit:plan"])}),
        lambda: live.call("mcp__chat__send", {"to": chance.choice("*a")}),
        lambda: (end_turn(live, chance), live.prompt(chance.choice(["Follow the plan", "Go on"]))),
        lambda: live.switch(chance.choice(["main", "dev"])) if chance.random() < 0.3 else compact(live),
    ]
    live.switch("main")
    live.prompt()
    for _ in range(STEPS):
        chance.choice(steps)()
    end_turn(live, chance)


def in_the_log(project, *kinds):
    return [(event, lesson) for event in project.events() if event["kind"] in kinds for lesson in event["lessons"]]


def replayed_outcomes(project):
    triggers = ReplayedTriggers(load_triggers(project))
    for files in whole_sessions(project):
        replayer = Replayer(project, triggers)
        reactions = [reaction for event in session_events(files) for reaction in replayer.react(event)]
        yield from ((files[0].id, each.lesson, each.kind) for each in reactions if each.kind in OUTCOMES)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
def test_the_hook_and_replay_decide_alike(project, monkeypatch, seed):
    monkeypatch.setenv("PATH", "")  # where git answers, the hook knows more than any transcript
    chance = random.Random(seed)
    checks = entries(*(any_check(chance) for _ in range(CHECKS_AT_ONCE)))
    guard = {"lesson": "g0", "as": "guard", "commands": ["git push --force"], "paths": ["docs/"], "once": True}
    project.write(CHECKS, json.dumps({"version": 1, "checks": checks}))
    project.write(RULES, json.dumps({"version": 1, "rules": [guard]}))
    for file in FILES:  # no transcript says whether a refused write was of a new file, so none of those is refused
        project.write(file, "a")
    pause()  # or the first call would seem to have written those files
    for _ in range(SESSIONS):
        play(Live(project), chance)

    trials = {entry["lesson"]: Trial(None, [entry]) for entry in load_triggers(Project(project.root))}
    replay(Project(project.root), list(trials.values()))
    replayed = [(lesson, each) for lesson, trial in trials.items() for each in trial.checks]
    spoken = Counter(
        (event["session"], lesson, event["kind"] == "reminded") for event, lesson in in_the_log(project, *SPOKEN)
    )
    assert spoken.total() > 20
    assert spoken == Counter(
        (firing.session, lesson, not each.stops) for lesson, each in replayed for firing in each.fired
    )
    blocked = {(event["id"], lesson) for event, lesson in in_the_log(project, "blocked")}
    assert blocked <= {(firing.anchor, lesson) for lesson, each in replayed for firing in each.fired}
    chances = {(event["session"], lesson) for event, lesson in in_the_log(project, "chance") if lesson != "g0"}
    assert chances == {(session, lesson) for lesson, each in replayed for session in each.chances if lesson != "g0"}
    outcomes = Counter((event["session"], lesson, event["kind"]) for event, lesson in in_the_log(project, *OUTCOMES))
    assert outcomes == Counter(replayed_outcomes(Project(project.root)))
    assert not (project.log.parent / "sessionwatch/failure.json").exists()
