"""Group the errors of one family, and say which fix worked most often."""

from functools import cached_property

from sessionwatch.core.candidates import FIX_FOLDER, FOLDER, Candidate
from sessionwatch.core.text import counted
from sessionwatch.detect.commands import name_words
from sessionwatch.sessions.groups import Details, Group, Origins, count_sessions, lifted, lists_by

UNFIXED_SCORE = 0.4
RELATED_SCORE = 0.5
MAX_COMPARED_FIXES = 30  # the newest
MAX_FOLDERS = 3

_BY_EDITS = frozenset(["(edits)"])


class LikeErrors(Group):
    @cached_property
    def lead(self) -> Candidate:
        """The shortest to read of the newest members with the commonest fix, or of any if none was mended."""
        typical = _commonest_fix(self._mended) or self.members
        return min(reversed(typical[-3:]), key=lambda member: sum(len(text) for _, text in member.context))

    @cached_property
    def details(self) -> Details:
        if not self._mended:
            return (*_labelled(self.lead, "command"), ("no fix", "none was found"))
        last = "last " if len(self._mended) == MAX_COMPARED_FIXES else ""
        times = f"{len(_commonest_fix(self._mended))} of the {last}{counted(len(self._mended), 'time')}"
        how = "" if _is_by_command(self.lead) else "edits, of which these are one case, "
        worked = ("worked", f"{how}{times} that it was mended")
        return (*_labelled(self.lead, "command"), *_fix_lines(self.lead), worked, *self._fixes_elsewhere())

    @cached_property
    def _mended(self) -> list[Candidate]:
        return [member for member in self.members if member.fixed_by][-MAX_COMPARED_FIXES:]

    def _fixes_elsewhere(self) -> Details:
        """Return the commonest fix of each folder in which the group's own never worked."""
        folders = lists_by(filter(_is_by_command, self._mended), lambda member: member.fact(FOLDER))
        usual = _fix_key(self.lead)
        found = []
        for folder, members in sorted(folders.items(), key=lambda item: -len(item[1])):
            if folder != self.lead.fact(FOLDER) and usual not in map(_fix_key, members):
                fixes = [text for _, text in _labelled(_commonest_fix(members)[-1], "fix")]
                found.append(("fix in folder", f"{_named(folder)}: {' ; '.join(fixes)}"))
        return tuple(found[:MAX_FOLDERS])


def group_errors(errors: list[Candidate], origins: Origins) -> list[LikeErrors]:
    """Return the families that two sessions share."""
    families = lists_by([error for error in errors if error.keys], lambda error: error.keys[0])
    return [LikeErrors(members, origins) for members in families.values() if count_sessions(members, origins) > 1]


def lift_repeated(errors: list[Candidate], origins: Origins) -> None:
    """Raise the scores of the errors that are in a group."""
    groups = group_errors(errors, origins)
    for group in groups:
        for member in group.members:
            member.score = lifted(max(member.score, UNFIXED_SCORE), group.sessions)
            if member.noise == "one_time_fixes":  # it has turned out not to be one
                member.noise = ""
    _offer_related(errors, groups)


def _offer_related(errors: list[Candidate], groups: list[LikeErrors]) -> None:
    """Offer another error of a job that keeps failing. Only a review can tell whether it teaches the same lesson."""
    jobs = {job for group in groups for member in group.members for job in member.keys[1:]}
    offered = set()
    for error in errors:
        if not error.score and not jobs.isdisjoint(error.keys[1:]) and error.keys not in offered:
            error.score = RELATED_SCORE
            offered.add(error.keys)


def _commonest_fix(mended: list[Candidate]) -> list[Candidate]:
    """Return the members whose fix is the commonest. Of two as common, a command wins, then the likelier one."""

    def rank(members: list[Candidate]) -> tuple[int, bool, float, str]:
        newest = members[-1]
        return len(members), _is_by_command(newest), newest.score, newest.timestamp

    return max(lists_by(mended, _fix_key).values(), key=rank, default=[])


def _fix_key(mended: Candidate) -> frozenset[str]:
    """Return what a fix brought that the failed command lacked. All edits count as one fix, since no two are alike."""
    if not _is_by_command(mended):
        return _BY_EDITS
    failed = name_words(" ".join(text for _, text in _labelled(mended, "command")))
    fix = " ".join(text.partition(" | ")[0] for _, text in _labelled(mended, "fix"))
    return frozenset(word for word in name_words(fix) - failed if not word.lstrip("-").isdigit())


def _is_by_command(mended: Candidate) -> bool:
    return any(line.label == FIX_FOLDER for line in mended.facts)


def _fix_lines(mended: Candidate) -> Details:
    folder = mended.fact(FIX_FOLDER)
    if folder in ("", ".") and folder in ("", mended.fact(FOLDER)):
        return _labelled(mended, "fix")
    return tuple(("fix in folder", f"{_named(folder)}: {text}") for _, text in _labelled(mended, "fix"))


def _named(folder: str) -> str:
    return "the top folder" if folder == "." else folder


def _labelled(candidate: Candidate, label: str) -> Details:
    return tuple((label, line.text) for line in candidate.surroundings if line.label == label)
