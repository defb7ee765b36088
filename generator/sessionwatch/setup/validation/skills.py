"""Which hosts would refuse a SKILL.md, and why. Each list of hosts is what the real clients do with such a file."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from sessionwatch.core.conflicts import conflict_line
from sessionwatch.core.errors import BadFileError, ConflictProblem, Problem
from sessionwatch.core.text import encoding_of, read_bytes, utf16_length
from sessionwatch.formats import frontmatter
from sessionwatch.formats.frontmatter import Document
from sessionwatch.mirrors.render import MAX_DESCRIPTION_CHARS, PERSON_ONLY
from sessionwatch.mirrors.seal import read_seal
from sessionwatch.mirrors.sources import MAX_NAME_CHARS, SKILL_FILE, decode_skill, portable_name
from sessionwatch.setup.validation import Hint

COPILOT, CODEX, GEMINI, OPENCODE = _ALL_FOUR = ("Copilot", "Codex", "Gemini", "OpenCode")

_QUOTE = "Put the whole value in quotes."
_BOOLEAN = re.compile(r"(?:true|false)(?: +#.*)?", re.IGNORECASE)
_NOT_A_STRING = re.compile(r"(?:true|false|null|~|[-+]?(?:\d+\.?\d*|\.\d+))(?: +#.*)?", re.IGNORECASE)


_SYNTAX_FAULTS = {
    frontmatter.NO_FRONTMATTER: (
        "has no frontmatter",
        "Open it with name and description, between --- lines.",
        _ALL_FOUR,
    ),
    frontmatter.BANNER: ("has something above its frontmatter", "Make --- the first line.", _ALL_FOUR),
    frontmatter.TAB: ("{key} is indented with a tab", "Indent with spaces.", (COPILOT, CODEX)),
    frontmatter.REPEATED_KEY: ("{key} is given twice", "Keep one of them.", (COPILOT, OPENCODE)),
}


class Refusal(NamedTuple):
    line: int
    cause: str
    remedy: str
    hosts: tuple[str, ...]


def check_skill(path: str) -> Iterator[Problem]:
    data = read_bytes(path) or b""
    text = decode_skill(data, path, warn=lambda _: None)  # `_file_refusals` reports the encoding
    refusals = list(_file_refusals(os.path.basename(path), data))
    try:
        document = frontmatter.parse(text, path)
    except BadFileError as error:
        if conflict_line(text) and read_seal(data):
            yield ConflictProblem(path, conflict_line(text))
        else:
            yield from error.problems
    else:
        refusals += (_syntax_refusal(document, *fault) for fault in document.faults)
        if not any(kind == frontmatter.NO_FRONTMATTER for kind, _, _ in document.faults):
            refusals += [*_name_refusals(document), *_description_refusals(document), *_type_refusals(document)]
            yield from _hints(path, document)
    for line, cause, remedy, hosts in refusals:
        named = " and ".join(filter(None, [", ".join(hosts[:-1]), hosts[-1]]))
        yield Problem(path, line, f"{cause}, so {named} would refuse it", remedy)


def _file_refusals(name: str, data: bytes) -> Iterator[Refusal]:
    if name != SKILL_FILE and name.lower() == SKILL_FILE.lower():
        yield Refusal(1, "has its name in another letter case", f"Rename it {SKILL_FILE}.", _ALL_FOUR)
    encoding = encoding_of(data)
    if not encoding.startswith("utf-8"):
        yield Refusal(1, f"is saved as {encoding.upper()}", "Save it as UTF-8.", (COPILOT, CODEX, OPENCODE))
        return
    if encoding == "utf-8-sig":
        yield Refusal(1, "starts with a byte order mark (BOM)", "Save it as UTF-8 without one.", (CODEX,))
    if b"\r" in data and b"\n" not in data:
        yield Refusal(1, "has CR alone for line ends", "Save it with LF or CRLF.", _ALL_FOUR)
    try:
        data.decode()
    except UnicodeDecodeError as error:
        yield Refusal(data.count(b"\n", 0, error.start) + 1, "is not valid UTF-8", "Save it as UTF-8.", (CODEX,))


def _syntax_refusal(document: Document, kind: str, key: str, line: int) -> Refusal:
    if kind in _SYNTAX_FAULTS:
        cause, remedy, hosts = _SYNTAX_FAULTS[kind]
        return Refusal(line, cause.format(key=key), remedy, hosts)
    if kind == frontmatter.NOT_TEXT:
        hosts = (COPILOT,) if key == "argument-hint" else (COPILOT, CODEX, OPENCODE)
        return Refusal(line, f"{key} reads as a list or mapping, not as text", _QUOTE, hosts)
    written = document.written.get(key, "")
    if re.match(r"""[^"'\[{|>`@*].*:(\s|$)""", written):
        return Refusal(line, f"{key} holds a colon outside quotes", _QUOTE, (COPILOT,))
    hosts = (COPILOT, OPENCODE) if written.startswith(tuple("[{`@")) else (COPILOT, CODEX, OPENCODE)
    remedy = _QUOTE if written else "Check the indentation, and write each line as `key: value`."
    return Refusal(line, f"{key or 'the frontmatter'} is not valid YAML", remedy, hosts)


def _name_refusals(document: Document) -> Iterator[Refusal]:
    name, line = document.fields.get("name", ""), document.lines.get("name", 1)
    if not name.strip():
        yield Refusal(line, "has no name", _how_to_add("name", document, "with its folder's name"), (GEMINI, OPENCODE))
    elif not re.fullmatch(r"[A-Za-z0-9][\w.: -]*", name.strip(), re.ASCII):
        remedy = "Use lower-case letters a to z, digits and hyphens."
        yield Refusal(line, "name holds a character that is not allowed", remedy, (COPILOT,))
    if len(name) > MAX_NAME_CHARS:
        yield Refusal(line, f"name is over {MAX_NAME_CHARS} characters", "Shorten it.", (COPILOT, CODEX))


def _description_refusals(document: Document) -> Iterator[Refusal]:
    description, line = document.fields.get("description"), document.lines.get("description", 1)
    if description is None:
        remedy = _how_to_add("description", document, "that says when to use the skill")
        yield Refusal(line, "has no description", remedy, (CODEX, GEMINI))
    elif not description.strip():
        hosts = (CODEX,) if document.written["description"] else (COPILOT, CODEX, OPENCODE)
        yield Refusal(line, "description is empty", "Say when to use the skill.", hosts)
    elif utf16_length(description.strip()) > MAX_DESCRIPTION_CHARS:
        cause = f"description is over {MAX_DESCRIPTION_CHARS} characters"
        yield Refusal(line, cause, "Move the detail into the body.", (COPILOT,))


def _type_refusals(document: Document) -> Iterator[Refusal]:
    fields, lines, written = document.fields, document.lines, document.written
    for key in ("name", "description"):
        if _NOT_A_STRING.fullmatch(written.get(key, "")):
            yield Refusal(lines[key], f"{key} does not read as text", _QUOTE, (COPILOT, OPENCODE))
    if written.get(PERSON_ONLY) and not _BOOLEAN.fullmatch(written[PERSON_ONLY]):
        remedy = "Write true or false, without quotes."
        yield Refusal(lines[PERSON_ONLY], f"{PERSON_ONLY} is not a boolean", remedy, (COPILOT,))
    if isinstance(fields.get("allowed-tools"), dict):
        yield Refusal(lines["allowed-tools"], "allowed-tools is a mapping", "Make it text or a list.", (COPILOT,))
    if fields.get("metadata") and isinstance(fields["metadata"], str) and written["metadata"] not in ("null", "~"):
        yield Refusal(lines["metadata"], "metadata is not a mapping", "Give it indented keys and values.", (CODEX,))


def _how_to_add(key: str, document: Document, what: str) -> str:
    near = [other for other in document.fields if other != key and other.lower() == key]
    return f"Write {near[0]} in lower case." if near else f"Add a `{key}:` line {what}."


def _hints(path: str, document: Document) -> Iterator[Problem]:
    name, folder = document.fields.get("name", "").strip(), os.path.basename(os.path.dirname(path))
    if name and os.path.basename(path) == SKILL_FILE and not name == folder == portable_name(folder):
        cause = "the Agent Skills standard, which Cursor follows, wants one lower-case name for a skill and its folder"
        yield Hint(path, document.lines["name"], cause, f"Call both {portable_name(folder)}.")
