"""A lesson, as the things by which a session shows it."""

from __future__ import annotations

from sessionwatch.checks import check_language as checks
from sessionwatch.checks.triggers import CHECK, GUARD, SCOPE, Trigger
from sessionwatch.deliver.catalog import triggers_of, typed
from sessionwatch.deliver.kinds.rule import Rule
from sessionwatch.deliver.kinds.skill import Skill
from sessionwatch.lessons.evidence import Sighting
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.records.tally import file_key, skill_key
from sessionwatch.replay.baseline_keys import moment_key
from sessionwatch.shell import programs, syntax


class Subject:
    def __init__(self, lesson: Lesson) -> None:
        self.lesson = lesson
        self.ids = {lesson.id, *lesson.aliases}
        self.known_at_approval = set(lesson.evidence_at_approval)
        self.sightings: dict[str, Sighting] = {}
        for sighting in lesson.evidence:
            self.sightings |= dict.fromkeys((sighting.session, *sighting.anchors), sighting)

        deliveries = typed(lesson.deliveries)
        self.rule = next(iter(Rule.among(deliveries)), None)
        self.skill = next(iter(Skill.among(deliveries)), None)
        self.rule_key = self.skill_key = ""
        if self.rule:
            self.rule_key = file_key(Rule.file.format(name=self.rule.safe_name(lesson)))
        if self.skill:
            self.skill_key = skill_key(self.skill.safe_name(lesson))
        self.file_keys = [self.rule_key, self.skill_key]
        self.triggers: list[Trigger] = triggers_of(lesson)
        self.acting = [trigger for trigger in self.triggers if trigger["as"] != SCOPE]
        self.guards = [trigger for trigger in self.triggers if trigger["as"] == GUARD]
        self.checks = [trigger for trigger in self.triggers if trigger["as"] == CHECK]

        self.programs = set(lesson.programs) - programs.INCIDENTAL
        self.signatures = set(lesson.signatures)
        self.paths: list[str] = []
        for trigger in self.triggers:
            self.signatures.update(trigger.get("signatures", ()))
            self.paths += [path for path in trigger.get("paths", ()) if path not in self.paths]
            for prefix in trigger.get("commands", ()):
                self.programs.update(programs.labels(syntax.parse(prefix)))

        self.holds = [trigger["check"] for trigger in self.checks if trigger["check"]["then"] == checks.HOLD]
        self.check_keys = {moment_key(trigger) for trigger in self.checks}
        self.judging_keys = {moment_key(trigger) for trigger in self.checks if _tells_a_mistake(trigger["check"])}
        self.reminders_judge = all(_tells_a_mistake(trigger["check"]) for trigger in self.checks)
        # A transcript's note of the branch may lag behind the one that the hook read.
        self.is_replayed_exactly = not any(_names_a_branch(trigger["check"]) for trigger in self.checks)
        # The retry after `--once` passes whatever the agent did in between.
        self.blocks_prove = not any(guard.get("once") for guard in self.guards)

    @property
    def is_general(self) -> bool:
        """Say whether nothing tells where it applies, so that any session is a chance."""
        return not (self.programs or self.paths or self.checks or self.signatures)

    @property
    def needs_review(self) -> bool:
        """Say whether only a review can tell that it came back."""
        return not self.judging_keys and not self.signatures

    @property
    def can_stop(self) -> bool:
        """Say whether it has a stop whose heeding can be seen."""
        if self.guards and self.blocks_prove:
            return True
        return any(trigger["check"]["then"] != checks.REMIND for trigger in self.checks)

    @property
    def forbids(self) -> bool:
        """Say whether it forbids something, so that an agent which obeys gives it nothing to do."""
        if self.guards and self.blocks_prove:
            return True
        return any(_forbids(trigger["check"]) for trigger in self.checks)

    def covers(self, label: str) -> bool:
        """Say whether a program's label is the lesson's. A guard on `pip` covers `pip install`."""
        return label in self.programs or label.partition(" ")[0] in self.programs


def _tells_a_mistake(check: checks.Check) -> bool:
    """Say whether the check speaks only when something went wrong. Many reminders speak before anything could."""
    if check["then"] != checks.REMIND or check["at"] == checks.ERROR:
        return True
    if check["at"] in (checks.COMMAND, checks.TOOL):
        return "if" in check or "unless" in check
    return check["at"] == checks.EDIT and "text" in check.get("if", {})


def _names_a_branch(check: checks.Check) -> bool:
    return "branch" in check.get("if", {}) or "branch" in check.get("unless", {})


def _forbids(check: checks.Check) -> bool:
    if check["then"] in (checks.ASK, checks.DENY):
        return True
    asks_for_a_step = not {"passed", "ran", "changed", "used"}.isdisjoint(check.get("unless", {}))
    return _tells_a_mistake(check) and check["at"] != checks.ERROR and not asks_for_a_step
