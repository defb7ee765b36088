"""An approval: first what it would deliver and would have done in past sessions, then just that."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta

from sessionwatch.checks import trust
from sessionwatch.checks.language import RUN, Check
from sessionwatch.core import events
from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.files import WriteError
from sessionwatch.core.project import Project
from sessionwatch.core.startup import digest
from sessionwatch.deliver import CHECK, RULE, SHORTCUT, SKILL
from sessionwatch.deliver.decisions import Decision, carry_out, new_statement, reword, stored_twin
from sessionwatch.deliver.deliveries import WATCHING, checks_of, describe, entries_of, known, unknown_part
from sessionwatch.deliver.learned import (
    FILES,
    name_of,
    place_of,
    skill_in_question,
    skill_parts,
    text_of,
)
from sessionwatch.deliver.plan import Request, default_deliveries, over_budget, plan_deliveries
from sessionwatch.deliver.reach import reach_warnings
from sessionwatch.deliver.rewording import reworded_lessons, with_approved_wording
from sessionwatch.deliver.steps import NextStep, step_up
from sessionwatch.deliver.wording import as_read_in_skill, statement, with_steps
from sessionwatch.formats.spelling import parse_day, today
from sessionwatch.lessons.evidence import Sighting
from sessionwatch.lessons.fields import clean_fields, redaction_warnings
from sessionwatch.lessons.lesson import APPROVED, REJECTED, Delivery, Lesson
from sessionwatch.lessons.library import Library, open_library
from sessionwatch.lessons.matching import are_opposed, index_lessons, says, terms
from sessionwatch.replay.baseline import record_approval
from sessionwatch.replay.trials import Trial, replay
from sessionwatch.sessions.sessions import Progress, current_sessions

_NEAREST = 3


@dataclass
class Preview:
    project: Project
    request: Request
    lesson: Lesson  # as it is before the approval
    deliveries: list[Delivery]
    trial: Trial | None  # None if it has no check or guard
    own_warnings: list[str] = field(default_factory=list)  # all but those of the trial

    @property
    def warnings(self) -> list[str]:
        return [*_trust_warning([self]), *self._doubts()]

    def chores(self) -> list[Check]:
        """Return the chores that the approval trusts. Narrowing a lesson, which may be a teammate's, trusts none."""
        if self.request.except_paths or self.request.except_texts:
            return []
        return [check for delivery in self.deliveries for check in checks_of(delivery) if check["then"] == RUN]

    def _doubts(self) -> list[str]:
        return (self.trial.warnings if self.trial else []) + self.own_warnings

    def drafts(self) -> list[dict[str, str]]:
        """Return for each delivery where it lands and what the agent will read."""
        drafts = []
        for delivery in self.deliveries:
            place, text = describe(delivery), with_steps(self.lesson)
            if delivery.form in FILES:
                place, text = place_of(self.lesson, delivery), text_of(self.project, self.lesson, delivery)
                if "external" in delivery.options:
                    name = name_of(self.lesson, delivery)
                    place = str(self.request.dest / name / "SKILL.md") if self.request.dest else name
            drafts.append({"as": delivery.form, "place": place, "text": text})
        return drafts

    def replaced(self) -> list[Delivery]:
        """Return the deliveries that the lesson has and would lose."""
        sentences = set(map(describe, self.deliveries))
        return [delivery for delivery in known(self.lesson.deliveries) if describe(delivery) not in sentences]

    def lines(self) -> Iterator[str]:
        """Yield all that a person approves. What is long comes last."""
        yield f'"{statement(self.lesson)}"'
        yield from (f"As a {delivery.form}: {describe(delivery)}" for delivery in self.deliveries)
        if self.trial and (summary := self.trial.summary()):
            yield summary
        yield from (f"It ends its present {delivery.form}: {describe(delivery)}" for delivery in self.replaced())
        yield from (f"Warning: {warning}" for warning in self._doubts())
        yield from (f'Step {number}: "{step}"' for number, step in enumerate(self.lesson.steps, 1))
        for delivery in known(self.deliveries, SKILL, SHORTCUT):
            parts = skill_parts(self.lesson, delivery)
            labelled = {
                "Description": parts.description if self.lesson.family == "recoveries" else "",
                "Title": parts.title,
                "How to tell that it worked": parts.verify,
                "What went wrong before": parts.reason,
            }
            yield from (f'{label}: "{text}"' for label, text in labelled.items() if text)


def preview(
    project: Project,
    wanted: Sequence[str | Lesson],
    request: Request,
    on_progress: Progress | None = None,
    *,
    replayed: bool = True,
) -> list[Preview]:
    """Plan the approval of lessons, which need not be stored yet, or raise why one is refused. Nothing is written."""
    library = Library(project)
    lessons = [each if isinstance(each, Lesson) else library.require(each) for each in wanted]
    previews = []
    for lesson in {lesson.id: lesson for lesson in lessons}.values():
        deliveries = plan_deliveries(project, library.store, lesson, request)
        watching = entries_of(lesson, known(deliveries, *WATCHING))
        shown = Preview(project, request, lesson, deliveries, Trial(lesson, watching) if watching else None)
        approved = library.store.put(_approved(lesson, deliveries))  # so that the next finds its name and room taken
        shown.own_warnings = [*_warnings(shown, library), *reach_warnings(project, library.store, [approved])]
        previews.append(shown)
    if replayed:
        for trial in replay(project, [shown.trial for shown in previews if shown.trial], on_progress):
            if trial.refusal:
                raise SessionwatchError(trial.refusal)
    return previews


def question(previews: Sequence[Preview]) -> str:
    """Return what to ask a person who sees nothing else, as when a model approves."""
    trusting = _trust_warning(previews)  # first, since a long question is cut
    if len(previews) == 1:
        return "\n".join([f"Approve this lesson ({previews[0].lesson.id})?", *trusting, *previews[0].lines()])
    lessons = [f"{shown.lesson.id}: " + "\n".join(shown.lines()) for shown in previews]
    return "\n\n".join([f"Approve these {len(previews)} lessons?", *trusting, *lessons])


def approve(previews: Sequence[Preview]) -> list[Decision]:
    """Approve just what the previews hold, all or none. The lock is not held while a person reads them."""
    project, request = previews[0].project, previews[0].request
    decisions = []
    with open_library(project) as library:
        for shown in previews:
            lesson = library.take(shown.lesson.id) if library.get(shown.lesson.id) else shown.lesson
            if set(shown.lesson.evidence) - set(lesson.evidence):
                lesson = lesson.with_evidence(shown.lesson.evidence)
            deliveries = plan_deliveries(project, library.store, lesson, request)  # a name may have been taken since
            if _what_is_approved(lesson, deliveries) != _what_is_approved(shown.lesson, shown.deliveries):
                raise SessionwatchError(f"{lesson.id} was changed just now, so nothing was approved. Try again.")
            lesson = library.store.put(_approved(lesson, deliveries))
            decisions.append(Decision("Approved", lesson, warnings=shown.warnings))
        carry_out(library, *decisions, force=request.force, dest=request.dest)
    try:
        trust.grant(project, [check for shown in previews for check in shown.chores()])
    except WriteError as error:
        decisions[-1].warnings.append(f"The chore is not trusted yet, so run `sessionwatch trust`. {error}")
    record_approval(project, [decision.lesson for decision in decisions])
    return decisions


def remember(project: Project, words: dict[str, str], request: Request) -> tuple[Decision, NextStep | None]:
    """Keep a correction when it is said: state it and approve it in one step, unless a lesson says it already.

    Return what was done and, if an approved lesson was broken again, the next step up.
    """
    lesson = new_statement(project, "corrections", words)
    library = Library(project)
    lesson = stored_twin(library, lesson) or lesson
    if lesson.status == REJECTED:
        raise SessionwatchError(
            f"{lesson.id} says this, and was rejected, so nothing was stored. "
            f"Only if the user wants it after all: sessionwatch approve {lesson.id} --as rule"
        )
    sightings = [Sighting(digest(session), str(today()), frozenset()) for session in sorted(current_sessions())[:1]]
    if lesson.status == APPROVED:
        return _reinforce(project, lesson, sightings, request)
    if lesson.steps and request.checks:  # a check would say steps that the person was not shown
        raise SessionwatchError(f"{lesson.id} says this, with steps. Give it the check with `sessionwatch approve`.")
    seen = lesson.changed(**clean_fields(words, words, project.root)).with_evidence(sightings)
    if not seen.count:
        seen = seen.changed(priorCount=1).with_evidence()
    previews = preview(project, [seen], replace(request, forms=(RULE,)), replayed=False)
    if statement(seen) != statement(lesson):  # what is approved is the wording that the person saw
        reword(project, lesson.id, words)
    decision = approve(previews)[0]
    decision.warnings += [*redaction_warnings(words, words, project.root), *_neighbours(library, seen)]
    return decision, None


def is_approved_in_the_future(lesson: Lesson) -> bool:
    """Say whether its approval has a date that is still to come in every time zone."""
    days = [parse_day(lesson.approved_at), parse_day(lesson.checks_approved_at)]
    return lesson.status == APPROVED and any(day and day > today() + timedelta(days=1) for day in days)


def _trust_warning(previews: Sequence[Preview]) -> list[str]:
    commands = dict.fromkeys(f"`{trust.shown(check)}`" for shown in previews for check in shown.chores())
    return [f"Approving trusts {' and '.join(commands)}. {trust.MEANING}"] if commands else []


def _what_is_approved(lesson: Lesson, deliveries: list[Delivery]) -> list[str]:
    return [with_approved_wording(lesson).approved_wording, *map(describe, deliveries)]


def _approved(lesson: Lesson, deliveries: list[Delivery]) -> Lesson:
    """Return the lesson with these deliveries in place of those that it had. A newer release's are kept."""
    now = events.timestamp()
    unknown = [delivery for delivery in lesson.deliveries if unknown_part(delivery)]
    checks = known(deliveries, CHECK)
    if lesson.status != APPROVED or not lesson.approved_at:
        sessions = [sighting.session for sighting in lesson.evidence]
        lesson = lesson.changed(approvedAt=now, evidenceAtApproval=sessions, checksApprovedAt=None)
    elif is_approved_in_the_future(lesson):
        lesson = lesson.changed(approvedAt=now, checksApprovedAt=None)
    elif checks != known(lesson.deliveries, CHECK):
        lesson = lesson.changed(checksApprovedAt=now if checks else None)
    return with_approved_wording(lesson.changed(status=APPROVED).with_deliveries(deliveries + unknown))


def _warnings(shown: Preview, library: Library) -> Iterator[str]:
    project, lesson, deliveries = shown.project, shown.lesson, shown.deliveries
    if lesson.written_rule and known(deliveries, RULE):
        yield f"{lesson.written_rule.file} already says this, so a rule is a second copy of it. A check is not."
    lacks_its_rule = known(default_deliveries(lesson), RULE) and not known(deliveries, RULE)
    if lacks_its_rule and shown.request == Request() and over_budget(project, library.store, lesson):
        yield "The rules have used up their budget, so this comes without one. `sessionwatch report` lists stale rules."
    for delivery in known(deliveries, SKILL, SHORTCUT):
        if "external" in delivery.options:
            yield (
                f"--dest moves only the skill's file. The lesson's text stays in {project.relative(project.store)}, "
                "which git shares, and a teammate gets no skill from it."
            )
        if delivery.form == SKILL and (skill := skill_in_question(project, lesson)):
            yield (
                f"{lesson.id} is about the skill {skill}, which a second skill may contradict. "
                "Mend that skill, or approve the lesson as a reminder for when it begins."
            )
        for line in skill_parts(lesson, delivery).body_lines():
            if (as_read := as_read_in_skill(line, project.root)) != line:
                yield (
                    f"Claude Code would act on a part of this line in a skill, so it is spelled: {as_read}\n"
                    "Any other delivery carries it letter for letter."
                )


def _reinforce(
    project: Project, lesson: Lesson, sightings: list[Sighting], request: Request
) -> tuple[Decision, NextStep | None]:
    is_all_shown = CHECK not in lesson.forms and not lesson.steps and not reworded_lessons(project, [lesson])
    if request.checks and is_all_shown:
        firmer = Request(forms=tuple(delivery.form for delivery in known(lesson.deliveries)), checks=request.checks)
        [decision] = approve(preview(project, [lesson.with_evidence(sightings)], firmer, replayed=False))
        if request.paths:
            decision.warnings.append(f"Its files stay. `sessionwatch approve {lesson.id}` can change them.")
        return decision, None
    with open_library(project) as library:
        decision = Decision("Kept", library.take(lesson.id).with_evidence(sightings))
        decision.warnings.append(f"{lesson.id} (approved) already says this.")
        if request.checks or request.paths:
            decision.warnings.append(f"Its files and checks stay. `sessionwatch approve {lesson.id}` can change them.")
        carry_out(library, decision)
    is_broken_again = decision.lesson.count > lesson.count
    return decision, step_up(decision.lesson) if is_broken_again else None


def _neighbours(library: Library, lesson: Lesson) -> Iterator[str]:
    """Point out the lessons that may say the opposite, or the same. The agent judges whether they do."""
    others = [other for other in library.store if other.id != lesson.id and (other.is_open or other.deliveries)]
    for other in index_lessons(others).nearest(f"{lesson.trigger} {lesson.action}", _NEAREST):
        if are_opposed(lesson, other) or _differ_in_one_word(lesson, other):
            verb = "reject" if other.is_open else "retire"
            yield (
                f'{other.id} may say the opposite: "{statement(other)}" '
                f"If so, offer the user to withdraw it: sessionwatch {verb} {other.id}"
            )
        elif says(other.action, lesson.action):
            yield (
                f'{other.id} is much like it: "{statement(other)}" '
                f"If they are one, offer to join them: sessionwatch combine {other.id} {lesson.id}"
            )


def _differ_in_one_word(one: Lesson, other: Lesson) -> bool:
    """As "indent with tabs" and "indent with spaces" do, for the same situation."""
    mine, yours = set(terms(one.action)), set(terms(other.action))
    return terms(one.trigger) == terms(other.trigger) and len(mine - yours) == len(yours - mine) == 1
