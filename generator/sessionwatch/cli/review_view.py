"""What a review did and what an audit found, as people read it."""

from collections.abc import Iterator

from sessionwatch.cli.output import print_json, say, show, styled, warn, wrapped
from sessionwatch.core.candidates import FAMILIES
from sessionwatch.core.redaction import excerpt
from sessionwatch.core.text import counted
from sessionwatch.generated.changes import some_of
from sessionwatch.lessons.lesson import Lesson
from sessionwatch.replay.trials import Trial
from sessionwatch.review.apply import Summary, trial_lines
from sessionwatch.review.audit import AuditResult, has_too_few
from sessionwatch.review.written_rules import Passage

NOTHING = "No consolidation needed -- session had no corrections, recoveries, or notable workflow patterns."
_MOST_WAITING = 8
_EXAMPLES = 2
_IN_DETAIL = 5  # the rules that get examples
_MOST_UNCHECKED = 6
_QUOTE_CHARS = 60
_NO_BREACH = "Can be checked, and no session shows a breach"
_TOO_FEW = f"{_NO_BREACH}, but there are too few to tell"
_CANNOT_SHOW = "Can be helped by a reminder or a chore, but a replay cannot show whether they are kept"


def show_summary(summary: Summary, as_json: bool, *, for_a_model: bool = True, **more: object) -> None:
    """Only a model gets the replays, to mend its checks. A person sees them when asked to approve."""
    warn(*summary.warnings)
    if as_json:
        print_json(summary.as_json() | more)
        return
    replays = [f"  {line}" for trial in summary.trials for line in trial_lines(trial) if for_a_model]
    if replays:
        replays.insert(0, "Suggested checks, replayed over past sessions:")
    if summary.is_audit:
        lines = [f"Written rules recorded: {_counts(summary)}", *_proposals(summary), *_closing(summary), *replays]
        lines.append("Next: `sessionwatch audit` shows which rules are broken most.")
    else:
        lines = [*_results(summary), *_closing(summary), *replays, *_waiting(summary.waiting), *_next_steps(summary)]
    say("\n".join(lines))


def _results(summary: Summary) -> list[str]:
    if not (summary.extracted or summary.ids["updated"] or summary.ids["proposed"]):
        return [] if summary.ids["withdrawn"] else [NOTHING]
    extracted = ", ".join(f"{family} {summary.extracted[family]}" for family in FAMILIES)
    lines = [f"Observations extracted: {extracted}", f"Entries upserted: {_counts(summary)}"]
    for outcome in ("new", "updated"):
        lines += [f"  {outcome:<8} {_describe(lesson)}" for lesson in summary.lessons(outcome)]
    lines += [f"Proposals generated: {len(summary.lessons('proposed'))}", *_proposals(summary)]
    if summary.has_tracker:
        lines.append(f"Work items created: {[item['status'] for item in summary.work_items].count('created')}")
    return lines + [f"  {' '.join(filter(None, item.values()))}" for item in summary.work_items]


def _counts(summary: Summary) -> str:
    return f"{len(summary.lessons('new'))} new, {len(summary.lessons('updated'))} updated"


def _proposals(summary: Summary) -> list[str]:
    return [f"  {lesson.proposal}  {lesson.title}" for lesson in summary.lessons("proposed")]


def _closing(summary: Summary) -> list[str]:
    approved = summary.lessons("approved")
    lines = [f"Approved automatically: {lesson.id} as {' and '.join(lesson.forms)}" for lesson in approved]
    lines += [f"Suggestion taken back: {lesson.id}  {lesson.title}" for lesson in summary.lessons("withdrawn")]
    if ids := summary.ids["archived"]:
        lines.append(f"Archived after fading, until new evidence brings them back: {some_of(ids)}")
    if summary.files:
        lines.append(f"Files written: {', '.join(summary.files)}")
    return lines


def _waiting(waiting: list[Lesson]) -> list[str]:
    if not waiting:
        return []
    lines = [f"Waiting for your decision: {len(waiting)}. Decide with `sessionwatch approve ID`."]
    lines += [f"  {lesson.id}  {lesson.title} ({_why_it_waits(lesson)})" for lesson in waiting[:_MOST_WAITING]]
    if len(waiting) > _MOST_WAITING:
        lines.append(f"  and {len(waiting) - _MOST_WAITING} more, which `sessionwatch list --waiting` shows")
    return lines


def _why_it_waits(lesson: Lesson) -> str:
    if lesson.written_rule and not lesson.count:
        return f"written in {lesson.written_rule.file}"
    if lesson.is_explicit and not lesson.qualifies:
        return "you stated it as a rule"
    return counted(lesson.count, "session")


def _next_steps(summary: Summary) -> list[str]:
    steps = list(summary.next_steps().values())
    if summary.ids["new"] and not (steps or summary.ids["approved"] or summary.waiting):
        steps = ["a lesson is proposed once three sessions show it. To use one now: `sessionwatch approve ID`"]
    return [f"Next: {step}" for step in steps]


def _describe(lesson: Lesson) -> str:
    if lesson.written_rule and not lesson.count:
        return f"{lesson.id}  {lesson.title} (written in {lesson.written_rule.file})"
    facts = [counted(lesson.count, "session"), f"confidence {lesson.confidence}"]
    if lesson.contradictions:
        facts.append(f"contradicted in {len(lesson.contradictions)}")
    if not lesson.is_open:
        facts.append(lesson.status)
    return f"{lesson.id}  {lesson.title} ({', '.join(facts)})"


def show_audit(result: AuditResult) -> None:
    broken = [(passage, trial) for passage, trial in result.checked if trial.broken_sessions]
    say(_headline(result, len(broken)), bold=True)
    for line in _what_was_seen(result) if result.checked else ():
        _show_indented(line, 0)
    for rank, (passage, trial) in enumerate(broken):
        say()
        count = counted(len(trial.broken_sessions), "session")
        _show_rule(passage, trial, styled(f"{count}  ", "yellow", bold=True), _EXAMPLES if rank < _IN_DETAIL else 0)
    for heading in (_NO_BREACH, _TOO_FEW, _CANNOT_SHOW):
        rules = [pair for pair in result.checked if not pair[1].broken_sessions and _why_unbroken(pair[1]) == heading]
        if rules:
            say(f"\n{heading}", bold=True)
        for passage, trial in rules:
            _show_rule(passage, trial, "  ", 0)
    _show_unchecked(result.unchecked)
    if result.passed_over:
        say(f"\nThe model found no further rule in {counted(result.passed_over, 'other passage')}.", dim=True)
        say("Only a passage that is new or changed is read again. To check any rule, use `sessionwatch add`,", dim=True)
        say("then `sessionwatch approve ID --check CHECK`.", dim=True)
    waiting = [trial.lesson.id for _, trial in result.checked if trial.lesson.is_open]
    if waiting:
        say("\nRead the examples first: a replay shows where a check would have spoken, not that it was right to.")
        say(f"See them all: `sessionwatch replay {waiting[0]}`. Turn one on: `sessionwatch approve {waiting[0]}`.")


def _headline(result: AuditResult, broken: int) -> str:
    if not result.checked:
        return "None of the written rules has a check."
    checked = f"{counted(len(result.checked), 'written rule')} can be checked"
    if not result.sessions:
        return f"{checked}. This machine has no past session of the project to try them on."
    replayed = f"{checked}. Replayed on {counted(result.sessions, 'past session')}"
    if broken:
        verb = "seems" if broken == 1 else "seem"
        return f"{replayed}, {counted(broken, 'rule')} {verb} to have been broken."
    reasons = {_why_unbroken(trial) for _, trial in result.checked}
    if reasons == {_NO_BREACH}:
        return f"{replayed}, no rule seems to have been broken."
    if reasons == {_TOO_FEW}:
        return f"{replayed}: too few since the rules were written to tell whether they are kept."
    return f"{replayed}, none shows a breach, but for some of the rules that says nothing."


def _why_unbroken(trial: Trial) -> str:
    if not any(each.shows_a_breach for each in trial.checks):
        return _CANNOT_SHOW
    return _TOO_FEW if has_too_few(trial) else _NO_BREACH


def _what_was_seen(result: AuditResult) -> Iterator[str]:
    if result.days:
        first, last = result.first_and_last_day
        yield f"The sessions on this machine cover {counted(result.days, 'day')}, from {first} to {last}."
    yield (
        f"Claude Code deletes a transcript after {counted(result.kept_days, 'day')}. To keep more, raise "
        "`cleanupPeriodDays` in ~/.claude/settings.json."
    )
    undated = dict.fromkeys(passage.file for passage, trial in result.checked if not trial.since)
    if undated and result.sessions:
        yield f"Git cannot date the rules in {', '.join(undated)}, so a session may be older than a rule that it broke."


def _show_rule(passage: Passage, trial: Trial, opening: str, examples: int) -> None:
    lesson = trial.lesson
    facts = [f"{passage.file}:{passage.line}", lesson.id]
    if not lesson.is_open:
        facts.append(lesson.status)
    show(opening, styled(lesson.title, bold=True), styled(f"  ({', '.join(facts)})", dim=True))
    for line in trial.lines(examples):
        indent = len(line) - len(line.lstrip())
        _show_indented(line.lstrip(), 4 + indent, dim=indent > 0)
    for warning in trial.warnings:
        show("    ", styled("warning: ", "yellow"), wrapped(warning, len("    warning: ")))


def _show_unchecked(unchecked: list[tuple[Passage, str]]) -> None:
    if unchecked:
        say(
            f"\nCannot be checked, or need no check, in the model's judgement: {counted(len(unchecked), 'rule')}",
            bold=True,
        )
    for passage, reason in unchecked[:_MOST_UNCHECKED]:
        words = excerpt(passage.text.replace("**", ""), _QUOTE_CHARS)
        _show_indented(f"{passage.file}:{passage.line}  {words} ({reason})", 2)
    if len(unchecked) > _MOST_UNCHECKED:
        say(f"  and {len(unchecked) - _MOST_UNCHECKED} more, which `sessionwatch audit --json` lists", dim=True)


def _show_indented(text: str, margin: int, *, dim: bool = False) -> None:
    say(" " * margin + wrapped(text, margin), dim=dim)
