"""The report: for each approved lesson what was observed, what may be inferred, and whether it needs attention."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict

from sessionwatch.checks.triggers import load_triggers
from sessionwatch.core import events
from sessionwatch.core.project import Project
from sessionwatch.core.text import counted, shorten
from sessionwatch.deliver.reach import Cost, context_cost
from sessionwatch.lessons.lesson import APPROVED
from sessionwatch.lessons.store import load_store
from sessionwatch.records.retention import clock_warning
from sessionwatch.records.sessions import ALLOWED, CHORE_FAILED, Records
from sessionwatch.replay.baseline import DeliveryTimes, add_transcripts, entry_key
from sessionwatch.report.attention import BROKEN, NOISY, ProjectFiles, concerns_of, remedies
from sessionwatch.report.chances import UNREVIEWED, Measure
from sessionwatch.report.results import HELPING, MIN_HEEDED, RESULTS, TOO_EARLY
from sessionwatch.report.sessions import Sessions
from sessionwatch.report.subject import Dates, Subject, is_unverifiable
from sessionwatch.sessions.sessions import Progress

FEW_TOO_EARLY = 3  # more are folded away


class Row:
    """All that the report says of one lesson."""

    def __init__(self, measure: Measure, files: ProjectFiles) -> None:
        self.measure, self.lesson, self.result = measure, measure.lesson, measure.result
        self.forms = " + ".join(dict.fromkeys(self.lesson.forms))
        self.concerns = concerns_of(measure, files)
        self.remedies = list(remedies(measure, self.concerns))
        self.observations = " ".join(observations(measure))
        self.inference = inference(measure)

    def as_json(self) -> dict[str, object]:
        measure, acts = self.measure, self.measure.acts
        return {
            "id": self.lesson.id,
            "before": asdict(measure.before.rate),
            "after": asdict(measure.after.rate),
            **{kind: acts[kind] for kind in (events.BLOCKED, events.RECALLED, events.HELD, events.HEEDED)},
            "overridden": acts[events.OVERRIDDEN],
            "unknown": unknown_holds(measure),
            "breaches": acts[events.OVERRIDDEN] + acts[events.BREACHED],
            "chore_runs": acts[events.CHORE] + acts[CHORE_FAILED],
            "chore_failures": acts[CHORE_FAILED],
            "result": self.result,
            "attempts": {"before": measure.before.attempts, "after": measure.after.attempts},
            "stale": list(self.concerns),
        }


class Report:
    def __init__(self, project: Project, rows: list[Row], cost: Cost, warnings: list[str]) -> None:
        self.project = os.path.basename(project.root)
        self.cost, self.warnings = cost, warnings
        self.rows = sorted(rows, key=_order)  # what needs attention comes first
        self.totals = Counter(row.result for row in rows)
        self.attention = [row for row in self.rows if row.concerns]
        quiet = [row for row in self.rows if row.result == TOO_EARLY and not row.concerns]
        self.folded = quiet if len(quiet) > FEW_TOO_EARLY else []  # these have no result, and need nothing
        self.shown = self.rows[: len(rows) - len(self.folded)]

    def as_json(self) -> dict[str, object]:
        lessons = [{**row.as_json(), "context": self.cost.by_lesson[row.lesson.id]} for row in self.rows]
        return {"lessons": lessons, "context": self.cost.as_json()}


def build_report(project: Project, on_progress: Progress | None = None) -> Report:
    subjects = [Subject(project, lesson) for lesson in load_store(project) if lesson.status == APPROVED]
    cost = context_cost(subject.lesson for subject in subjects)
    warnings = list(filter(None, [clock_warning(project)]))
    if not subjects:
        return Report(project, [], cost, warnings)

    records = Records(project)
    records.load_all()
    add_transcripts(project, records, [entry for subject in subjects for entry in subject.entries], on_progress)
    records.update()
    if records.skipped_lines:
        lines = counted(records.skipped_lines, "line")
        warnings.append(f"{project.relative(project.log)}: skipped {lines} that could not be read.")
    sessions, delivered, files = Sessions(records.known), DeliveryTimes(project), ProjectFiles(project)
    in_files = set(map(entry_key, load_triggers(project)))
    rows = []
    for subject in subjects:
        dates = Dates(project, subject, sessions, delivered, in_files)
        rows.append(Row(Measure(subject, dates, sessions), files))
        if dates.is_misdated:
            warnings.append(
                f"{project.relative(project.store)}: the approval of {subject.lesson.id} is dated "
                f"{subject.lesson.approved_at[:10]}, which is in the future, so a clock was wrong. It is counted from "
                f"{dates.approved[:10]}. Set its approvedAt to the right time."
            )
    delivered.save()
    return Report(project, rows, cost, warnings)


def _order(row: Row) -> tuple[bool, bool, int, int, str]:
    is_sound = BROKEN not in row.concerns and NOISY not in row.concerns
    return not row.concerns, is_sound, RESULTS.index(row.result), -row.measure.after.sessions, row.lesson.id


def inference(measure: Measure) -> str:
    """Return why the result is what it is, and for one that is too early, what would settle it."""
    if measure.result == TOO_EARLY:
        return " ".join(_why_too_early(measure))
    if measure.result == HELPING:
        return _why_helping(measure)
    before, after = measure.before.rate, measure.after.rate
    if not before.recurred:
        return f"The mistake came back in {after} chances. This machine saw no earlier case to compare with."
    return f"The rate has not halved: {before.percent} before, {after.percent} since."


def times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count) or f"{count:,} times"


def observations(measure: Measure) -> Iterator[str]:
    """Yield what the log and the transcripts show of a lesson since its approval."""
    acts = measure.acts
    if runs := acts[events.CHORE] + acts[CHORE_FAILED]:
        yield f"Ran its chore {times(runs)}; {acts[CHORE_FAILED]:,} failed."
    if acts[events.HELD]:
        outcomes = {
            _heeding(measure.subject): acts[events.HEEDED],
            "the agent went on regardless": acts[events.OVERRIDDEN],
            "the outcome is not known": unknown_holds(measure),
        }
        told = [f"{outcome} in {count:,}" for outcome, count in outcomes.items() if count]
        yield f"Held {times(acts[events.HELD])}; {', and '.join(told)}."
    sentences = {
        events.BREACHED: f"It was broken {times(acts[events.BREACHED])} with nothing to stop it.",
        events.BLOCKED: f"Blocked {counted(acts[events.BLOCKED], 'call')}.",
        ALLOWED: f"Asked about {counted(acts[ALLOWED], 'call')} that you let run.",
        events.REMINDED: f"Reminded the agent {times(acts[events.REMINDED])}.",
        events.RECALLED: f"Recalled the fix {times(acts[events.RECALLED])}.",
    }
    yield from (sentence for kind, sentence in sentences.items() if acts[kind])
    if measure.rule_loaded_in:
        yield f"The rule was loaded in {counted(len(measure.rule_loaded_in), 'session')}."
    if measure.skill_used_in:
        form = "shortcut" if measure.subject.is_shortcut else "skill"
        yield f"The {form} was used in {counted(len(measure.skill_used_in), 'session')}."
    sides = ((measure.before.attempts, "before"), (measure.after.attempts, "since"))
    if attempts := [f"{number:g} {side}" for number, side in sides if number]:
        yield f"Attempts to recover: {', '.join(attempts)}."
    if measure.subject.judging and measure.sighted:
        yield f"Apart from the check, reviews saw it come back in {counted(measure.sighted, 'session')}."
    if measure.elsewhere:
        yield f"It also came back in {counted(measure.elsewhere, 'session')} on other machines."


def unknown_holds(measure: Measure) -> int:
    return max(measure.acts[events.HELD] - measure.acts[events.HEEDED] - measure.acts[events.OVERRIDDEN], 0)


def _heeding(subject: Subject) -> str:
    """Return what heeding a hold meant, by name if only one command would do."""
    excuses = [check.get("unless", {}) for check in subject.holds]
    if len(excuses) == 1 and len(excuses[0]) == 1:
        for commands, verb in ((excuses[0].get("passed"), "then passed"), (excuses[0].get("ran"), "was then run")):
            if commands and len(commands) == 1:
                return f"`{shorten(commands[0], 40)}` {verb}"
    return "what was missing was then done" if all(excuses) else "the agent heeded it"


def _why_helping(measure: Measure) -> str:
    counts = measure.counts
    if counts.shows_heeded_stops:
        recurred = f"{counts.after.recurred:,}" if counts.after.recurred else "none"
        heeded = counted(counts.heeded, "session")
        if measure.subject.is_shortcut:
            return f"It spared the request in {heeded}, and reviews saw that typed out in {recurred}."
        done = "The step was done" if measure.acts[events.CHORE] else "A stop was heeded"
        return f"{done} in {heeded}, and the mistake got through in {recurred}."
    luck = "p<0.001" if counts.luck < 0.001 else f"p={counts.luck:.3f}"
    return f"The rate fell from {counts.before.percent} to {counts.after.percent}, which luck seldom does ({luck})."


def _why_too_early(measure: Measure) -> Iterator[str]:
    counts, subject = measure.counts, measure.subject
    if counts.unknown and all(map(is_unverifiable, subject.holds)):
        yield "Its holds earn no credit, since no `unless` names a step that could be seen to be done."
        return
    if counts.unknown:
        yield f"No credit is given for {counted(counts.unknown, 'session')} with a hold whose outcome is not known."
    elif not counts.after.chances:
        yield "No chance so far."
    elif counts.never_acted:
        yield _why_no_credit(subject)
    elif counts.after.recurred * counts.baseline.chances < counts.baseline.recurred * counts.after.chances:
        yield "The fall could still be luck."
    if measure.acts[events.BLOCKED] and not subject.blocks_prove:
        yield "A stop by `--once` proves nothing, since the retry always passes."
    yield _what_would_settle(measure)
    if waiting := measure.after.outcomes[UNREVIEWED]:
        yield f"Run `sessionwatch learn` to review {counted(waiting, 'session')} that would count."
    elif not counts.after.chances and not subject.forbids:
        yield what_a_chance_is(subject)


def _why_no_credit(subject: Subject) -> str:
    if subject.rule_key:
        return "No session has loaded the rule, so it earns no credit."
    if subject.skill_key:
        return "No session has used the skill, so it earns no credit."
    return "It has not acted yet, so it earns no credit."


def _what_would_settle(measure: Measure) -> str:
    counts, subject = measure.counts, measure.subject
    needed = counts.chances_needed()
    if needed and counts.after.chances:
        return f"About {counted(needed, 'more chance')} like these would settle it."
    if subject.can_stop or subject.is_shortcut:
        needed = max(MIN_HEEDED, counts.at_worst.recurred + 1) - counts.heeded
        how = "in which it is used" if subject.is_shortcut else "with a heeded stop"
        return f"About {counted(needed, 'more chance')} {how} would settle it."
    if needed := counts.clean_chances_needed():
        condition = "Once it acts, about" if counts.never_acted and counts.after.chances else "About"
        return f"{condition} {counted(needed, 'more clean chance')} would settle it."
    reason = "This machine saw too few earlier cases to show a fall."
    if needed := counts.recurrences_needed():
        return f"{reason} About {counted(needed, 'more chance')} with the mistake would settle it."
    return reason


def what_a_chance_is(subject: Subject) -> str:
    session = "a session" if subject.judging or subject.signatures else "a reviewed session"
    if subject.is_shortcut:
        return "A chance is a session in which you start it, or type the request out."
    if subject.checks:
        return f"A chance is {session} that reaches the check."
    runs = sorted(label for label in subject.programs if "#" not in label)
    if len(runs) < len(subject.programs):  # the others are hashed
        runs.append("a command of the project's own")
    deeds = {"runs": runs, "changes": subject.paths}
    if ways := [f"{verb} {' or '.join(names)}" for verb, names in deeds.items() if names]:
        return f"A chance is {session} that {', or '.join(ways)}."
    if subject.signatures:
        return "A chance is a session that meets its error."
    return "Each reviewed session is a chance."
