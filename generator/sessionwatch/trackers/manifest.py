"""manifest.yml, which another tool owns. We read it for the tracker's settings."""

import re
from typing import Any, NamedTuple

from sessionwatch.core.conflicts import refuse_conflicts
from sessionwatch.core.errors import BadFileError, Problem, did_you_mean
from sessionwatch.core.project import FOLDER, Project
from sessionwatch.core.redaction import redact
from sessionwatch.core.text import read_lossy
from sessionwatch.formats.markdown import Warn, read_markdown
from sessionwatch.formats.spelling import Spellings
from sessionwatch.formats.yamlfile import locate, parse_yaml
from sessionwatch.lessons.lessons_md import first_file

GITHUB, AZURE_DEVOPS = PROVIDERS = ("github", "azure_devops")

_OFF = ("false", "no", "off", "none")
_SPELLINGS = Spellings(("work_items", "provider", *PROVIDERS, "team_label", "area_path", "iteration_path"))


class Settings(NamedTuple):
    provider: str
    team_label: str = ""
    area_path: str = ""
    iteration_path: str = ""


def manifest_path(project: Project) -> str:
    return first_file(project, f"{FOLDER}/manifest.yml", f"{FOLDER}/manifest.yaml") or project.manifest


def manifest_at(path: str) -> dict[str, Any]:
    """Return the whole manifest, empty if there is none, with the tracker's keys in their usual spelling."""
    return dict(_respelt(_parse(read_markdown(path), path)))


def settings_at(path: str, warn: Warn | None = None) -> Settings | None:
    """Return None if the manifest asks for no work items. A fault in such a manifest is not ours to mention."""
    if not re.search(r"^[^#\n]*work[ _-]?items", read_lossy(path), re.IGNORECASE | re.MULTILINE):
        return None
    text = read_markdown(path, warn)  # another tool owns the file, so its encoding is guessed if need be
    document = _parse(text, path)
    section = _respelt(document).get("work_items")
    if not section or _is_off(section):
        return None

    def fault(cause: str, remedy: str) -> BadFileError:
        key = next(key for key in document if _SPELLINGS.of(key) == "work_items")
        return BadFileError(Problem(path, locate(document, [key], text), cause, remedy))

    if not isinstance(section, dict) or section.get("provider") is None:
        raise fault("work_items names no provider", "Indent `provider: github` or `provider: azure_devops` under it.")
    if _is_off(section["provider"]):
        return None
    provider = _SPELLINGS.of(str(section["provider"]))
    if provider not in PROVIDERS:
        raise fault(f"work_items.provider cannot be {provider!r}", did_you_mean(provider, PROVIDERS))
    options = section.get(provider) or {}
    if not isinstance(options, dict) or any(isinstance(options.get(name), (dict, list)) for name in Settings._fields):
        raise fault(f"work_items.{provider} is malformed", "Indent its settings under it, each as `name: text`.")
    return Settings(provider, *(_text(options.get(name)) for name in Settings._fields[1:]))


def _parse(text: str, path: str) -> dict[str, Any]:
    document = parse_yaml(refuse_conflicts(text, path, "Settle the conflict in your editor."), path)
    if not isinstance(document, (dict, type(None))):
        raise BadFileError(Problem(path, 1, "is not a mapping", "Write each setting as `name: value`."))
    return document or {}


def _respelt(value: Any, depth: int = 3) -> Any:
    if not depth or not isinstance(value, dict):
        return value
    return {_SPELLINGS.of(key): _respelt(item, depth - 1) for key, item in value.items()}


def _text(value: object) -> str:
    """Return the value as text that is fit to be sent as an argument."""
    return redact(" ".join(re.sub(r"[\x00-\x1f\ud800-\udfff]", " ", str(value or "")).split()))


def _is_off(value: object) -> bool:
    return str(value).strip().lower() in _OFF
