"""When the words of a written rule were written, by git's history. An older session cannot have broken it."""

import os
import re
from collections import Counter
from collections.abc import Iterable

from sessionwatch.core.errors import BadFileError
from sessionwatch.core.events import timestamp
from sessionwatch.core.git import GitError, ask_git, git_names, read_blobs
from sessionwatch.core.project import Project
from sessionwatch.core.text import MAX_FILE_BYTES, read_bytes
from sessionwatch.formats.markdown import decode_markdown
from sessionwatch.lessons.lesson import Lesson

# A rule keeps its date when it moves between these.
_USUAL_PLACES = [f":(glob,icase)**/{name}" for name in ("CLAUDE.md", "AGENTS.md", ".claude/rules/**/*.md")]
_CHANGE = re.compile(r"^:\d+ \d+ (\w+) (\w+) ", re.MULTILINE)  # a file's blob before and after


def written_times(project: Project, lessons: Iterable[Lesson]) -> dict[str, str]:
    """Return a time by lesson id, for those made from a rule in a file that git tracks."""
    rules = {lesson.id: lesson.written_rule for lesson in lessons if lesson.written_rule}
    if not rules:
        return {}
    files = sorted({f":(literal){rule.file}" for rule in rules.values() if _is_inside(rule.file)})
    added, standing = _history(project.root, [*_USUAL_PLACES, *files])
    committed = git_names(project.root, "ls-tree", "-r", "-z", "--name-only", "HEAD", "--", *files)
    times = {}
    for lesson_id, rule in rules.items():
        path = os.path.join(project.root, rule.file)
        if rule.digest not in standing and rule.file in committed and rule.digest in _hashes(read_bytes(path) or b""):
            times[lesson_id] = timestamp(os.path.getmtime(path))  # the words are newer than the last commit
        elif rule.digest in added:
            times[lesson_id] = timestamp(added[rule.digest])
    return times


def _is_inside(file: str) -> bool:
    return bool(file) and file.isprintable() and not os.path.isabs(file) and ".." not in file.split("/")


def _history(root: str, pathspecs: list[str]) -> tuple[dict[str, int], set[str]]:
    """Return when each passage last appeared where no file had held it, and which are still there, by their hashes."""
    options = ("--reverse", "--topo-order", "--full-history", "--no-merges", "--no-renames", "--no-abbrev", "--root")
    log = ask_git(root, "log", *options, "--no-color", "--raw", "--format=%x00%at", "--", *pathspecs) or b""
    commits = [(int(each.split()[0]), _CHANGE.findall(each)) for each in log.decode("latin-1").split("\0")[1:]]
    passages = _passages_in(root, {blob for _, changes in commits for change in changes for blob in change})
    copies: Counter[str] = Counter()
    added: dict[str, int] = {}
    for time, changes in commits:
        gained: Counter[str] = Counter()
        for before, after in changes:
            gained.update(passages[after] - passages[before])
            gained.subtract(passages[before] - passages[after])
        added |= {key: time for key, count in gained.items() if count > 0 and copies[key] <= 0}
        copies.update(gained)
    return added, set(+copies)


def _passages_in(root: str, blobs: set[str]) -> dict[str, set[str]]:
    """A blob may be missing, as for a file that did not exist yet."""
    try:
        texts = read_blobs(root, blobs, MAX_FILE_BYTES) if blobs else {}
    except GitError:
        texts = {}
    return {blob: _hashes(texts.get(blob) or b"") for blob in blobs}


def _hashes(data: bytes) -> set[str]:
    from sessionwatch.formats.instructions import digests, split_frontmatter

    try:
        _, body = split_frontmatter(decode_markdown(data, ""))
    except BadFileError:
        return set()
    return digests(body)
