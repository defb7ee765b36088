"""Settings: config.json, overridden key by key by config.local.json."""

from __future__ import annotations

import os

from sessionwatch.core.candidates import KINDS, NOISE, THRESHOLDS
from sessionwatch.core.errors import BadFileError, Problem, did_you_mean
from sessionwatch.core.jsonfile import line_of, parse_object
from sessionwatch.core.project import Project
from sessionwatch.core.text import read_text

MIRROR_HOSTS = ("agents", "copilot", "codex", "gemini", "cursor", "opencode")
_CHOICES: dict[str, tuple[str, ...]] = {
    "extraction_threshold": THRESHOLDS,
    "on_stop": ("remind", "review", "off"),
    "patterns_to_detect": tuple(KINDS),
    "ignore_patterns": NOISE,
    "mirrors": MIRROR_HOSTS,
}


class Config:
    """The class holds the defaults. A setting that is wrong keeps its default and is listed in `problems`."""

    enabled = True
    min_session_length = 10
    extraction_threshold = "medium"
    auto_approve = False
    patterns_to_detect: tuple[str, ...] = tuple(KINDS)
    ignore_patterns: tuple[str, ...] = NOISE
    on_stop = "remind"
    mirrors: tuple[str, ...] = ("agents",)
    work_items = True
    offers = True

    def __init__(self, **settings: object) -> None:
        self.__dict__ = settings
        self.problems: list[Problem] = []

    def is_set(self, name: str) -> bool:
        return name in self.__dict__

    def read(self, path: str) -> None:
        try:
            text = read_text(path)
            settings = parse_object(text, path, 'Write it as {"setting": value}.')
        except BadFileError as error:
            self.problems += error.problems
            return
        for key, value in settings.items():
            if fault := self._set(key.strip().lower(), value):
                self.problems.append(Problem(path, line_of(text, key), *fault))

    def _set(self, name: str, value: object) -> tuple[str, str] | None:
        """Take one setting, or return what is wrong with it and the remedy."""
        if name.startswith(("$", "_", "//")) or (value is None and name in SETTINGS):  # $schema, comments, no value
            return None
        if name not in SETTINGS:
            return f"{name!r} is not a setting", did_you_mean(name, SETTINGS)
        default = getattr(Config, name)
        if isinstance(default, int):
            if type(value) is not type(default) or value < 0:
                wanted = "true or false" if isinstance(default, bool) else "a whole number, 0 or more"
                return f"{name} cannot be {value!r}", f"Use {wanted}, without quotes."
            setattr(self, name, value)
            return None
        is_list = isinstance(default, tuple)
        if not (is_list and isinstance(value, list)):
            value = [value]
        words = [str(word).strip().lower() for word in value]
        for word in words:
            if word not in _CHOICES[name]:
                return f"{name} cannot be {word!r}", did_you_mean(word, _CHOICES[name])
        setattr(self, name, tuple(words) if is_list else words[0])
        return None


SETTINGS = ("enabled", "min_session_length", "auto_approve", "work_items", "offers", *_CHOICES)


def load_config(project: Project) -> Config:
    """Never fails: a hook carries on with what could be read."""
    config = Config()
    for path in (project.config, project.local_config):
        if os.path.exists(path):
            config.read(path)
    return config


def require_config(project: Project) -> Config:
    """For commands: a wrong setting stops them, since they would otherwise do what the user did not ask for."""
    config = load_config(project)
    if config.problems:
        raise BadFileError(*config.problems)
    return config
