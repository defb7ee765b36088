"""The files of one skill's mirror for one host."""

from __future__ import annotations

import re
from collections.abc import Iterator

from sessionwatch import __version__
from sessionwatch.core.errors import BadFileError, Problem
from sessionwatch.core.text import cut_utf16, decode
from sessionwatch.formats import frontmatter
from sessionwatch.formats.yamlfile import dump_yaml, parse_yaml
from sessionwatch.mirrors import seal
from sessionwatch.mirrors.hosts import HOSTS, OBEY_THE_KEY, OBEY_THE_POLICY_FILE
from sessionwatch.mirrors.links import Move
from sessionwatch.mirrors.portable import MAX_DESCRIPTION_CHARS, PERSON_ONLY, Portable
from sessionwatch.mirrors.skill import SKILL_FILE, AuthoredSkill, File, Source

POLICY_FILE = "agents/openai.yaml"

# Claude Code takes the backslash off `\$1` and `\$ARGUMENTS`. Other hosts would show it to the model.
_CLAUDES_ESCAPE = re.compile(r"(?<!\\)\\(?=\$(?:ARGUMENTS|\d+(?!\w)))")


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
    fields["metadata"] = _metadata(skill.source, portable, host)
    body = _CLAUDES_ESCAPE.sub("", move.relocated(skill.document.body, SKILL_FILE))
    text = frontmatter.render(fields, body)
    return {**files, SKILL_FILE: File(seal.sealed(text.encode(errors="replace"), files))}


def stranded_paths(skill: AuthoredSkill, move: Move) -> Iterator[str]:
    """A warning for each script whose relative paths lead nowhere from the mirror. We never rewrite code."""
    for name, file in skill.files.items():
        if _is_markdown(name) or b"../" not in file.data or b"\0" in file.data:
            continue
        path = next(move.broken_paths(file.data.decode(errors="replace"), name), None)
        if path:
            yield (
                f"{skill.source.folder}/{name} refers to {path}, which is not there from its mirror. "
                "Move that file into the skill, or name it from the project's root."
            )


def _metadata(source: Source, portable: Portable, host: str) -> dict[str, str]:
    metadata = {key: value for key, value in portable.metadata.items() if key not in seal.KEYS}
    metadata["mirror_family"] = f"{host}-skills"
    metadata["generated_by"] = seal.GENERATOR
    metadata["canonical_source"] = source.label
    metadata["edit_policy"] = "generated-do-not-edit"
    if source.bundled:
        metadata[seal.VERSION_KEY] = __version__
    return metadata


def _is_markdown(name: str) -> bool:
    return name.lower().endswith(".md")


def _carry(name: str, file: File, move: Move) -> File:
    """Markdown follows the skill to its new folder. It and scripts get LF, whichever way git checked them out."""
    if b"\0" in file.data:
        return file
    if _is_markdown(name):
        text = seal.with_lf(file.data).decode(errors="surrogateescape")
        return file._replace(data=move.relocated(text, name).encode(errors="surrogateescape"))
    if file.data.startswith(b"#!"):
        return file._replace(data=seal.with_lf(file.data))
    return file


def _policy(skill: AuthoredSkill) -> File:
    """Codex's file of settings for a skill, with whatever the author put in it."""
    path = f"{skill.source.folder}/{POLICY_FILE}"
    own = skill.files.get(POLICY_FILE, File(b""))
    settings = parse_yaml(decode(own.data, path), path) or {}
    if not isinstance(settings, dict) or not isinstance(settings.get("policy") or {}, dict):
        cause = "is not a valid YAML mapping, so the skill cannot be hidden from Codex's model"
        raise BadFileError(Problem(path, 0, cause, "Correct the file."))
    policy = settings.get("policy") or {}
    settings["policy"] = {**policy, "allow_implicit_invocation": False}
    return File(dump_yaml(settings).encode())
