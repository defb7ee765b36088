"""Keep a correction when it is said: state it and approve it in one step, unless a lesson says it already."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.project import Project
from sessionwatch.core.startup import digest
from sessionwatch.deliver import CHECK, RULE
from sessionwatch.deliver.approval import approve, preview
from sessionwatch.deliver.decisions import Decision, Verb, deciding, reword, stated
from sessionwatch.deliver.plan import Request
from sessionwatch.deliver.rewording import reworded_lessons
from sessionwatch.deliver.steps import NextStep, step_up
from sessionwatch.deliver.wording import statement
from sessionwatch.formats.spelling import today
from sessionwatch.lessons.evidence import Sighting
from sessionwatch.lessons.fields import clean_fields, redaction_notes
from sessionwatch.lessons.lesson import APPROVED, REJECTED, Lesson
from sessionwatch.lessons.library import Library
from sessionwatch.lessons.matching import are_opposed, index_lessons, says, terms
from sessionwatch.sessions.sessions import current_sessions

_NEAREST = 3


def remember(project: Project, words: dict[str, str], request: Request) -> tuple[Decision, NextStep | None]:
    """Return what was done and, if an approved lesson was broken again, the next step up."""
    lesson = stated(project, "corrections", words)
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
    library = Library(project)
    request = replace(request, forms=(RULE,))
    seen = lesson.changed(**clean_fields(words, words, project.root)).with_evidence(sightings)
    if not seen.count:
        seen = seen.changed(priorCount=1).with_evidence()
    previews = preview(project, [seen], request, replayed=False)
    if statement(seen) != statement(lesson):  # what is approved is the wording that the person saw
        reword(project, lesson.id, words)
    decision = approve(previews)[0]
    decision.warnings += [*redaction_notes(words, words, project.root), *_neighbours(library, seen)]
    return decision, None


def _reinforce(
    project: Project, lesson: Lesson, sightings: list[Sighting], request: Request
) -> tuple[Decision, NextStep | None]:
    is_all_shown = CHECK not in lesson.forms and not lesson.steps and not reworded_lessons(project, [lesson])
    if request.checks and is_all_shown:
        firmer = Request(forms=tuple(lesson.forms), checks=request.checks)
        return approve(preview(project, [lesson.with_evidence(sightings)], firmer, replayed=False))[0], None
    with deciding(project) as (library, decisions):
        decision = Decision(Verb.KEPT, library.take(lesson.id).with_evidence(sightings))
        decision.warnings.append(f"{lesson.id} (approved) already says this.")
        if request.checks or request.paths:
            decision.warnings.append(f"Its files and checks stay. `sessionwatch approve {lesson.id}` can change them.")
        decisions.append(decision)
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
