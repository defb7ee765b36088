"""The files of one skill's mirror: frontmatter that every host loads, and paths that work from the new folder."""

import json
import os
import posixpath
import re
from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import Any, NamedTuple
from urllib.parse import unquote

from sessionwatch import __version__
from sessionwatch.core.errors import BadFileError, Problem
from sessionwatch.core.text import cut_utf16, decode, shorten, utf16_length
from sessionwatch.formats import frontmatter
from sessionwatch.formats.markdown import block_parser, without_comments
from sessionwatch.formats.spelling import Spellings
from sessionwatch.formats.yamlfile import dump_yaml, parse_yaml
from sessionwatch.mirrors.hosts import HOSTS, OBEY_THE_KEY, OBEY_THE_POLICY_FILE
from sessionwatch.mirrors.seal import GENERATOR, SEAL_KEYS, VERSION_KEY, sealed, with_lf
from sessionwatch.mirrors.sources import SKILL_FILE, AuthoredSkill, File, Source

_OWN_FOLDER = re.compile(r"\$(?:\{CLAUDE_SKILL_DIR\}|CLAUDE_SKILL_DIR\b)(?P<up>(?:/\.\.)*)")
# What may stand before and after a skill's folder, for the path to mean that folder and no other.
_BEFORE = r"(?:\$\{?CLAUDE_(?:PROJECT_DIR|PLUGIN_ROOT)\}?/|(?<![\w./\\~-])(?P<dot>\./)?)"
_AFTER = r"(?!\.?[\w-]|/\.\./)"
_UPWARD = r"(?P<up>(?:\.\./)+)(?P<rest>[\w%@+./-]*[\w/])"
_UPWARD_LINK = re.compile(rf"(?<![\w./\\~-])(?:\./)?{_UPWARD}")
_UPWARD_PATH = re.compile(rf"(?<!\.\./){_UPWARD}")  # also after a variable, as in a script

POLICY_FILE = "agents/openai.yaml"
# Claude Code takes the backslash off `\$1` and `\$ARGUMENTS`. Other hosts would show it to the model.
_CLAUDES_ESCAPE = re.compile(r"\\(?<!\\\\)(?=\$(?:ARGUMENTS|\d+(?!\w)))")
MAX_DESCRIPTION_CHARS = 1024
MAX_COMPATIBILITY_CHARS = 500
MAX_KEY_CHARS = 128
PERSON_ONLY = "disable-model-invocation"
_KEYS = Spellings(
    [
        "name",
        "description",
        "when-to-use",
        "license",
        "compatibility",
        "allowed-tools",
        "metadata",
        "hooks",
        PERSON_ONLY,
    ]
)
_YES = re.compile(r"(?:true|yes|on|1)\b", re.IGNORECASE)
_NOT_PROSE = ("<", "![", "[![")  # HTML, pictures and badges


class Move(NamedTuple):
    """One skill on its way to a mirror's folder."""

    source: Source
    target: str  # from the project's root
    neighbours: Collection[str]  # the skills that are mirrored beside it, by their folders from the root

    def relocated(self, text: str, name: str) -> str:
        """The text of the skill's file `name`, as the mirror must have it."""
        if "../" in text:
            text = _UPWARD_LINK.sub(lambda path: self._way_to(path, name) or path[0], text)
        if self.source.folder in text:
            own = _BEFORE + re.escape(self.source.folder) + _AFTER
            text = re.sub(own, lambda path: (path["dot"] or "") + self.target, text)
        return _OWN_FOLDER.sub(self._expanded, text)

    def broken_paths(self, text: str, name: str) -> Iterator[str]:
        """The relative paths in a file that lead somewhere from the source, but not from the mirror."""
        return (path[0] for path in _UPWARD_PATH.finditer(text) if self._way_to(path, name))

    def _way_to(self, path: re.Match[str], name: str) -> str:
        """The path from the mirror to what `path` names. Empty if it works as it is, or names nothing."""
        inner = posixpath.dirname(name)
        here = posixpath.join(self.target, inner)
        meant = posixpath.normpath(posixpath.join(self.source.folder, inner, path[0]))
        reached = posixpath.normpath(posixpath.join(here, path[0]))
        if self.source.bundled or meant.startswith("..") or reached in (meant, self._mirror_of(meant)):
            return ""
        if not os.path.exists(os.path.join(self.source.root, unquote(meant))):
            return ""
        way = posixpath.relpath(f"/{meant}", f"/{here}")
        return f"{way}/" if path[0].endswith("/") else way

    def _mirror_of(self, path: str) -> str:
        """Where the mirrors hold a file of this skill or of a neighbour, or else ""."""
        if f"{path}/".startswith(f"{self.source.folder}/"):
            return self.target + path.removeprefix(self.source.folder)
        top = posixpath.dirname(self.source.folder)
        inside = path.removeprefix(f"{top}/")
        skill = f"{top}/{inside.partition('/')[0]}"
        return f"{posixpath.dirname(self.target)}/{inside}" if skill in self.neighbours else ""

    def _expanded(self, variable: re.Match[str]) -> str:
        up = variable["up"]
        if not up:
            return self.target
        if not self.source.bundled:  # what lies outside the skill may have no mirror
            return self.source.folder + up
        return self.target + up if up == "/.." else variable[0]


class Portable(NamedTuple):
    fields: dict[str, Any]
    metadata: dict[str, str]
    person_only: bool
    losses: list[str]  # where the mirror does not say what its source says


def render_mirror(skill: AuthoredSkill, portable: Portable, host: str, move: Move) -> dict[str, File]:
    """Each file by its path in the mirror. SKILL.md comes last, since it vouches for the others."""
    readers = set(HOSTS[host].readers)
    files = {name: _carry(name, file, move) for name, file in skill.files.items()}
    fields = dict(portable.fields)
    for key, value in fields.items():
        if isinstance(value, str):
            fields[key] = move.relocated(value, SKILL_FILE)
    fields["description"] = cut_utf16(fields["description"], MAX_DESCRIPTION_CHARS)
    if portable.person_only and readers.intersection(OBEY_THE_KEY):
        fields[PERSON_ONLY] = True
    if portable.person_only and readers.intersection(OBEY_THE_POLICY_FILE):
        files[POLICY_FILE] = _policy(skill)
    fields["metadata"] = {
        **portable.metadata,
        "mirror_family": f"{host}-skills",
        "generated_by": GENERATOR,
        "canonical_source": skill.source.label,
        "edit_policy": "generated-do-not-edit",
    }
    if skill.source.bundled:
        fields["metadata"][VERSION_KEY] = __version__
    body = _CLAUDES_ESCAPE.sub("", move.relocated(skill.document.body, SKILL_FILE))
    text = frontmatter.render(fields, body)
    return {**files, SKILL_FILE: File(sealed(text.encode(errors="replace"), files))}


def stranded_paths(skill: AuthoredSkill, move: Move) -> Iterator[str]:
    """A warning for each script whose relative paths lead nowhere from the mirror. We never rewrite code."""
    for name, file in skill.files.items():
        if _is_markdown(name) or b"../" not in file.data or b"\0" in file.data:
            continue
        if path := next(move.broken_paths(file.data.decode(errors="replace"), name), None):
            yield (
                f"{skill.source.folder}/{name} refers to {path}, which is not there from its mirror. "
                "Move that file into the skill, or name it from the project's root."
            )


def make_portable(skill: AuthoredSkill) -> Portable:
    """Keys that only Claude Code knows, such as `model`, move under `metadata`, where they inform and do nothing."""
    given = _KEYS.respelt(skill.document.fields)
    name = skill.source.name
    person_only = bool(_YES.match(_text(given.pop(PERSON_ONLY, ""))))
    losses = []
    if _text(given.pop("name", "")) not in ("", name):
        losses.append(
            f"is mirrored as {name}, after its folder, so an agent that also reads the source may list it twice. "
            "Give the skill and its folder one name."
        )
    tools = given.pop("allowed-tools", "")
    fields = {
        "name": name,
        "description": _description(given, skill, losses),
        "license": _text(given.pop("license", "")),
        "compatibility": shorten(_text(given.pop("compatibility", "")), MAX_COMPATIBILITY_CHARS),
        "allowed-tools": [_text(tool) for tool in tools] if isinstance(tools, list) else _text(tools),
    }
    if given.pop("hooks", ""):
        losses.append("has hooks, which only Claude Code runs. Check that it is safe without them.")
    if isinstance(given.get("metadata"), dict):
        given.update(given.pop("metadata"))
    metadata = {}
    for key, value in given.items():
        if 0 < len(key) <= MAX_KEY_CHARS and key not in ("<<", *SEAL_KEYS) and value:
            metadata[key] = _text(value)
    return Portable({key: value for key, value in fields.items() if value}, metadata, person_only, losses)


def _is_markdown(name: str) -> bool:
    return name.lower().endswith(".md")


def _carry(name: str, file: File, move: Move) -> File:
    """Markdown follows the skill to its new folder. It and scripts get LF, whichever way git checked them out."""
    if b"\0" in file.data:
        return file
    if _is_markdown(name):
        text = with_lf(file.data).decode(errors="surrogateescape")
        return file._replace(data=move.relocated(text, name).encode(errors="surrogateescape"))
    return file._replace(data=with_lf(file.data)) if file.data.startswith(b"#!") else file


def _policy(skill: AuthoredSkill) -> File:
    """Codex's file of settings for a skill, with whatever the author put in it."""
    path = f"{skill.source.folder}/{POLICY_FILE}"
    own = skill.files.get(POLICY_FILE, File(b""))
    settings = parse_yaml(decode(own.data, path), path) or {}
    if not isinstance(settings, dict) or not isinstance(settings.get("policy") or {}, dict):
        cause = "is not a valid YAML mapping, so the skill cannot be hidden from Codex's model"
        raise BadFileError(Problem(path, 0, cause, "Correct the file."))
    settings["policy"] = {**(settings.get("policy") or {}), "allow_implicit_invocation": False}
    return File(dump_yaml(settings).encode())


def _description(given: dict[str, Any], skill: AuthoredSkill, losses: list[str]) -> str:
    parts = [_text(given.pop(key, "")) for key in ("description", "when-to-use")]  # Claude Code lists both
    description = " ".join(part for part in parts if part not in ("", "~", "null"))
    if not description:
        losses.append("has no description, so its mirror uses the opening words. Add one that says when to use it.")
        return shorten(_opening_words(skill.document.body), MAX_DESCRIPTION_CHARS // 2) or skill.source.name
    if utf16_length(description) > MAX_DESCRIPTION_CHARS:
        losses.append(f"has a description of over {MAX_DESCRIPTION_CHARS} characters, which its mirror cuts short.")
    return description


def _opening_words(body: str) -> str:
    """The title and the first paragraph of prose."""
    title = prose = ""
    for opening, content in pairwise(block_parser().parse(without_comments(body[:20_000]))):
        if opening.type == "heading_open":
            title = title or content.content
        elif opening.type == "paragraph_open" and not content.content.startswith(_NOT_PROSE):
            prose = prose or content.content
    return ": ".join(filter(None, [title, prose]))


def _text(value: object) -> str:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ", ".join(value)
    return json.dumps(value, ensure_ascii=False)
