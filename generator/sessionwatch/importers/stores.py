"""ai-engineering's instincts.yml, versions 1 and 2, and any project's observations.yml."""

import re
from typing import Any

from sessionwatch.core.candidates import FAMILIES, KINDS, RECOVERIES, WORKFLOWS
from sessionwatch.core.errors import BadFileError, Problem
from sessionwatch.core.redaction import excerpt
from sessionwatch.formats.spelling import Spellings
from sessionwatch.formats.yamlfile import locate, parse_yaml
from sessionwatch.importers.found import Found, Omission, Reading
from sessionwatch.lessons.lesson import APPROVED, REJECTED, RETIRED, Lesson, derive_id

_LISTS = {family: family for family in FAMILIES}
_LISTS |= {"toolSequences": WORKFLOWS, "errorRecoveries": RECOVERIES, "skillAgentPreferences": WORKFLOWS}
_TEXTS = "pattern trigger action diagnostic skillIssue relatedSkill verify title name target proposedFix".split()
_OTHERS = (
    "schemaVersion id aliases key guidance steps kind domain status confidence evidenceCount priorCount evidence "
    "contradictions lastSeen lastSeenAt reviewedOn proposal approvedAt deliveries"
).split()
_SPELLINGS = Spellings([*_LISTS, *_TEXTS, *_OTHERS])
_LIST_KEY = re.compile(rf"""(?:^ *|[{{,]\s*)["']?(?:{"|".join(_LISTS)}|schemaVersion)["']?[ \t]*:""", re.I | re.M)
_LEAST_PAIRS = 5  # as in ai-engineering's own migration
_OUR_ID = re.compile(r"[crw][0-9a-f]{8}")


def could_be_store(text: str) -> bool:
    return bool(_LIST_KEY.search(text.replace("_", "")))


def read_store(file: str, text: str) -> Reading | None:
    document = parse_yaml(text, file)
    fields = _SPELLINGS.respelt(document) if isinstance(document, dict) else {}
    version = str(fields.get("schemaVersion") or "")
    # Other files have a schemaVersion too, and a GitHub or CircleCI file may have `workflows`.
    if not any(name in fields and (version or isinstance(fields[name], list)) for name in _LISTS):
        return None
    if version.partition(".")[0] not in ("", "1", "2"):
        raise BadFileError(Problem(file, 1, f"has schemaVersion {excerpt(version, 20)}", "Update sessionwatch."))
    reading: Reading = []
    for key, entries in document.items():
        family = _LISTS.get(_SPELLINGS.of(key))
        if family and isinstance(entries, list):
            for place, entry in enumerate(entries):
                line = locate(document, (key, place)) if hasattr(entries, "spans") else 0  # JSON has no lines
                reading.append(_read_entry(file, line, family, entry))
        elif entries and (family or isinstance(entries, (list, dict))):
            reason = f"{excerpt(str(key), 40)} is not a list of lessons that we know"
            reading.append(Omission(file, locate(document, [key], text), reason))
    return reading


def _read_entry(file: str, line: int, family: str, entry: Any) -> Found | Omission:
    if not isinstance(entry, dict):
        return Omission(file, line, "an entry is not a mapping")
    source = Lesson("", family, _SPELLINGS.respelt(entry))
    if reason := _objection(source):
        return Omission(file, line, f"{excerpt(source.pattern or source.action, 60) or 'an entry'}: {reason}")
    texts = {key: " ".join(source.texts(key)) for key in _TEXTS}
    texts["pattern"] = texts["pattern"] or source.text("key")
    texts["trigger"] = texts["trigger"] or _trigger_from_key(source) or source.pattern
    texts["action"] = texts["action"] or source.action
    kind, domain = source.text("kind").lower(), source.text("domain").lower()
    if KINDS.get(kind) == family:
        texts["kind"] = kind
    if domain in ("stack", "team"):
        texts["domain"] = domain
    ids = (derive_id(family, source.fields), source.text("id"), *source.aliases)
    found = Found(file, line, family, texts, source.texts("steps"), last_seen=source.last_seen)
    found.former_ids = tuple(filter(_OUR_ID.fullmatch, ids))
    try:
        found.count = max(source.count - len(source.contradictions), 1)
    except (TypeError, ValueError, OverflowError):
        found.dropped.append("its count, which is not a whole number")
    if _is_tool_pair(source):  # with its count it would be proposed at once, though it says next to nothing
        found.count = 1
        found.dropped.append("its count, which is of calls and not of sessions")
    if not source.last_seen and (source.text("lastSeen") or source.text("lastSeenAt")):
        found.dropped.append("its date, which is no day or could be two")
    if source.status == APPROVED:
        found.dropped.append("its approval")
    found.dropped += [f"the key {excerpt(str(key), 30)}" for key in source.fields if key not in _SPELLINGS]
    return found


def _objection(source: Lesson) -> str:
    if source.status in (REJECTED, RETIRED):
        return f"it was {source.status} there"
    if not any(map(source.text, ("action", "guidance", "pattern"))):
        return "it gives no advice"
    count = source.text("evidenceCount")
    if _is_tool_pair(source) and not (count.isdecimal() and int(count) >= _LEAST_PAIRS):
        return f"it gives no advice, and was seen under {_LEAST_PAIRS} times"
    return ""


def _is_tool_pair(source: Lesson) -> bool:
    return source.action.lower().startswith("common tool sequence")


def _trigger_from_key(source: Lesson) -> str:
    """A hook's key is a pair, such as `Bash -> Read`."""
    first, arrow, _ = source.text("key").partition("->")
    if not arrow:
        return ""
    return f"{first.strip()} fails" if source.family == RECOVERIES else f"Using {first.strip()}"
