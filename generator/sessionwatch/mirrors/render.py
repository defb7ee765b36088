"""The files of one skill's mirror for one host."""

from __future__ import annotations

import re

import yaml

from sessionwatch import __version__
from sessionwatch.core.errors import BadFileError, Problem
from sessionwatch.core.text import cut_utf16, decode
from sessionwatch.formats import frontmatter
from sessionwatch.mirrors import seal
from sessionwatch.mirrors.hosts import HOSTS, OBEY_THE_KEY, OBEY_THE_POLICY_FILE
from sessionwatch.mirrors.portable import MAX_DESCRIPTION_CHARS, PERSON_ONLY, Portable
from sessionwatch.mirrors.skill import SKILL_FILE, File, Skill, Source

POLICY_FILE = "agents/openai.yaml"

_OWN_FOLDER = re.compile(r"\$(?:\{CLAUDE_SKILL_DIR\}|CLAUDE_SKILL_DIR\b)(?P<leaves>/\.\./\.\.)?")
# What may stand before and after a skill's folder, for the path to mean that folder and no other.
_BEFORE = re.compile(r"(?:(?P<root>\$\{?CLAUDE_(?:PROJECT_DIR|PLUGIN_ROOT)\}?/)|(?<![\w./\\~-])(?:\./)?)\Z")
_NAME_GOES_ON = re.compile(r"\.?[\w-]")


def render_mirror(skill: Skill, portable: Portable, host: str) -> dict[str, File]:
    """Each file by its path in the mirror. SKILL.md comes last, since it vouches for the others."""
    source, readers = skill.source, set(HOSTS[host].readers)
    target = f"{HOSTS[host].folder}/{source.name}"
    files = {name: _carry(name, file, source, target) for name, file in skill.files.items()}
    fields = {key: _relocate(v, source, target) if isinstance(v, str) else v for key, v in portable.fields.items()}
    fields["description"] = cut_utf16(fields["description"], MAX_DESCRIPTION_CHARS)
    if portable.person_only and readers.intersection(OBEY_THE_KEY):
        fields[PERSON_ONLY] = True
    if portable.person_only and readers.intersection(OBEY_THE_POLICY_FILE):
        files[POLICY_FILE] = _policy(skill)
    fields["metadata"] = {
        **{key: value for key, value in portable.metadata.items() if key not in seal.KEYS},
        "mirror_family": f"{host}-skills",
        "generated_by": seal.GENERATOR,
        "canonical_source": source.label,
        "edit_policy": "generated-do-not-edit",
        **({seal.VERSION_KEY: __version__} if source.bundled else {}),
    }
    text = frontmatter.render(fields, _relocate(skill.document.body, source, target))
    return {**files, SKILL_FILE: File(seal.sealed(text.encode(errors="replace"), files))}


def _carry(name: str, file: File, source: Source, target: str) -> File:
    """Markdown follows the skill to its new folder. It and scripts get LF, whichever way git checked them out."""
    if b"\0" in file.data:
        return file
    if name.lower().endswith(".md"):
        text = file.data.decode(errors="surrogateescape").replace("\r\n", "\n")
        return file._replace(data=_relocate(text, source, target).encode(errors="surrogateescape"))
    return file._replace(data=file.data.replace(b"\r\n", b"\n")) if file.data.startswith(b"#!") else file


def _relocate(text: str, source: Source, target: str) -> str:
    """Point a skill's references to its own folder at the mirror."""
    first, *pieces = text.split(source.folder)
    moved = [first]
    for rest in pieces:
        before = None if _NAME_GOES_ON.match(rest) else _BEFORE.search(moved[-1][-32:])
        if before and before["root"]:
            moved[-1] = moved[-1].removesuffix(before["root"])
        moved.append((target if before else source.folder) + rest)

    def expanded(variable: re.Match[str]) -> str:
        if variable["leaves"]:  # what lies above the skills is not mirrored
            return variable[0] if source.bundled else source.folder + variable["leaves"]
        return target

    return _OWN_FOLDER.sub(expanded, "".join(moved))


def _policy(skill: Skill) -> File:
    """Codex's file of settings for a skill, with whatever the author put in it."""
    settings: object = {}
    path = f"{skill.source.folder}/{POLICY_FILE}"
    if (own := skill.files.get(POLICY_FILE)) and own.data.strip():
        text = decode(own.data, path).removeprefix("---\n")
        faults = frontmatter.parse(f"---\n{text}\n---\n", path).faults  # also holds the file to our limits
        try:
            settings = None if faults else yaml.safe_load(text) or {}
        except (yaml.YAMLError, ValueError):
            settings = None
    if not isinstance(settings, dict) or not isinstance(policy := settings.get("policy") or {}, dict):
        cause = "is not a valid YAML mapping, so the skill cannot be hidden from Codex's model"
        raise BadFileError(Problem(path, 0, cause, "Correct the file."))
    settings["policy"] = {**policy, "allow_implicit_invocation": False}
    return File(yaml.safe_dump(settings, sort_keys=False, allow_unicode=True).encode())
