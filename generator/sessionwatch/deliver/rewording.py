"""An approval is of a wording. `approvedWording` holds two digests: of the lesson's statement, and of its details.

An approved lesson whose words have changed since, as by a merge, waits for a person again. Until then what it delivered
stays as it is, so a guard goes on guarding, with the words that were approved.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from unicodedata import normalize

from sessionwatch.checks.triggers import is_newer
from sessionwatch.core.project import Project
from sessionwatch.core.startup import digest
from sessionwatch.core.text import read_lossy
from sessionwatch.deliver import RULE, SHORTCUT, SKILL
from sessionwatch.deliver.agents_md import BEGIN, END, agents_file, items_in, line_of
from sessionwatch.deliver.compiled import compiled_files
from sessionwatch.deliver.deliveries import known
from sessionwatch.deliver.learned import FILES, file_of, inputs_of, name_of, rule_header
from sessionwatch.deliver.wording import heading, plain_id, sentence, situation, statement, symptom, with_steps
from sessionwatch.generated.edits import inputs_in
from sessionwatch.lessons.fields import Role, keys_with
from sessionwatch.lessons.lesson import APPROVED, Delivery, Lesson, derive_id
from sessionwatch.lessons.store import Store
from sessionwatch.migrate.deliveries import rule_line, skill_inputs

_DIGEST_CHARS = 10
_STATEMENT, _DETAILS = 0, 1


def with_approved_wording(lesson: Lesson) -> Lesson:
    """Return a copy that records its present words as approved."""
    return lesson.changed(approvedWording="-".join(map(_digest, _parts(lesson))))


def with_approval_of(merged: Lesson, *sides: Lesson) -> Lesson:
    """Return a merged lesson whose approval covers those of its words that a side had approved, and no others."""
    if merged.status != APPROVED:
        return merged
    approving = [side for side in sides if side.status == APPROVED]
    statement, _, details = merged.approved_wording.partition("-")
    digests = [statement, details]
    for place, texts in enumerate(_parts(merged)):
        approved = [_parts(side)[place] for side in approving if _is_approved(side, place)]
        if all(any(other[number] == text for other in approved) for number, text in enumerate(texts)):
            digests[place] = _digest(texts)
    return merged.changed(approvedWording="-".join(digests)) if all(digests) else merged


def reworded_lessons(project: Project, lessons: Iterable[Lesson]) -> list[Lesson]:
    approved = [lesson for lesson in lessons if lesson.status == APPROVED]
    recorded = {lesson.id: lesson for lesson in _with_missing_wordings(project, approved)}
    reworded = []
    for lesson in approved:
        # No other delivery shows the title and such.
        shown = (_STATEMENT, _DETAILS) if known(lesson.deliveries, SKILL, SHORTCUT) else (_STATEMENT,)
        if not all(_is_approved(recorded.get(lesson.id, lesson), place) for place in shown):
            reworded.append(lesson)
    return reworded


def waiting_lessons(project: Project, store: Store) -> list[Lesson]:
    """Return all that wait for a decision: the reworded ones, and then those that were seen most."""
    undecided = sorted((lesson for lesson in store if lesson.is_waiting), key=lambda lesson: -lesson.count)
    return reworded_lessons(project, store) + undecided


def rewording_notice(lesson: Lesson) -> str:
    return (
        f"{lesson.id} was reworded after it was approved, so its new words are not delivered. "
        f"Read them with `sessionwatch show {lesson.id}`, then run `sessionwatch approve {lesson.id}`."
    )


def record_missing_wordings(project: Project, store: Store) -> list[Lesson]:
    """Do this before generated files change, since those are the only record of such approvals."""
    return [store.put(lesson) for lesson in _with_missing_wordings(project, store)]


def _with_missing_wordings(project: Project, lessons: Iterable[Lesson]) -> Iterator[Lesson]:
    """Yield, with `approvedWording` filled in, the approvals that record none and whose files have today's words."""
    lacking = [lesson for lesson in lessons if lesson.status == APPROVED and not lesson.approved_wording]
    if not lacking:
        return
    copies = _DeliveredCopies(project)
    for lesson in lacking:
        if any(map(copies.agree_with, _in_each_spelling(lesson))):
            as_shown = with_approved_wording(lesson.changed(verify=None))  # release 1.0 did not know this part
            yield lesson.changed(approvedWording=as_shown.approved_wording)


def _in_each_spelling(lesson: Lesson) -> Iterator[Lesson]:
    """Yield it as it stands, then with its accents composed and apart. An editor may have saved it either way."""
    yield lesson
    for form in ("NFC", "NFD"):
        texts = {key: normalize(form, lesson.text(key)) for key in keys_with(Role.WORDS) if key != "steps"}
        yield lesson.changed(**texts, steps=[normalize(form, step) for step in lesson.steps])


def _is_approved(lesson: Lesson, place: int) -> bool:
    recorded = lesson.approved_wording.split("-")[place : place + 1]
    return any(recorded == [_digest(_parts(spelled)[place])] for spelled in _in_each_spelling(lesson))


def _parts(lesson: Lesson) -> tuple[list[str], list[str]]:
    """Return the texts of its statement, and those of its details."""
    statement = [lesson.trigger, lesson.action, json.dumps([step.split() for step in lesson.steps])]
    return statement, [lesson.text("title"), lesson.pattern, lesson.diagnostic, lesson.verify]


def _digest(texts: list[str]) -> str:
    """Return a digest that folding a line of YAML does not change."""
    return digest(json.dumps([text.split() for text in texts]), _DIGEST_CHARS)


class _DeliveredCopies:
    """An approval by release 1.0 stands for the text that is in its files."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.texts = defaultdict(set)
        for file in compiled_files(project):
            for entry in file.entries:
                if "text" in entry and not is_newer(entry, file.name):
                    self.texts[entry["lesson"]].add(str(entry["text"]))
        self.checksums = defaultdict(set)
        if agents := agents_file(project):
            for item in items_in(read_lossy(agents).partition(BEGIN)[2].rpartition(END)[0]):
                self.checksums[item.lesson].add(item.checksum)

    def agree_with(self, lesson: Lesson) -> bool:
        """Say whether a copy has the lesson's words, or there is none. One outside git may lag behind the others."""
        comparisons = []
        # An id is a hash of the first wording. While it fits, a compiled text that differs was itself edited.
        if lesson.steps or derive_id(lesson.family, lesson.fields) != lesson.id:
            comparisons.append((self.texts[lesson.id], {with_steps(lesson)}))
        for delivery in known(lesson.deliveries, *FILES):
            path = file_of(self.project, lesson, delivery)
            delivered = inputs_in(read_lossy(path), plain_id(lesson)) if path and path.is_file() else set()
            present = {digest(inputs_of(self.project, lesson, delivery)), digest(_first_inputs(lesson, delivery))}
            if delivery.form == RULE:
                lines = line_of(lesson, delivery), rule_line(statement(lesson), delivery.options.get("paths", []))
                comparisons.append((self.checksums[plain_id(lesson)], {digest(line, 6) for line in lines}))
            elif delivered and "external" not in delivery.options:
                return bool(delivered & present)  # no other copy holds all of these words
            comparisons.append((delivered, present))
        agreements = [bool(delivered & present) for delivered, present in comparisons if delivered]
        return any(agreements) or not agreements


def _first_inputs(lesson: Lesson, delivery: Delivery) -> str:
    if delivery.form == RULE:
        return rule_header(delivery) + rule_line(statement(lesson), [])
    return skill_inputs(
        name_of(lesson, delivery),
        situation(lesson),
        lesson.steps,
        title=lesson.title if lesson.text("title") else heading(lesson),
        situation=heading(lesson),
        symptom=symptom(lesson),
        action=sentence(lesson.action),
        reason=sentence("" if lesson.pattern in (lesson.trigger, lesson.action) else lesson.pattern),
    )
