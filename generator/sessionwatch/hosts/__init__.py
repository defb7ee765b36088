"""A package per host, which alone knows that host's formats.

A host's `__init__` holds its `HOST` record. The rest is in modules of their own, so that a hook loads only what it
needs; `interfaces` says what each must offer.

    hooks        its payloads, and its form of reply
    transcripts  where its sessions lie, and their events
    setup        registers us with it (see `hosts.plugins`)
"""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from sessionwatch.hosts.interfaces import Hooks, Transcripts

HOSTS = ("claude", "codex", "copilot", "gemini")  # those that have all three modules
PARTIAL_HOSTS = ("cursor", "opencode")  # those that we neither install into nor read sessions from


class Host:
    """What the rest of the program needs to know about a host."""

    def __init__(
        self,
        name: str,
        title: str,
        *,
        home: Callable[[], str],
        skills_folder: str,
        protected_paths: tuple[str, ...],
        claims_payload: Callable[[dict[str, Any]], bool] | None = None,
    ) -> None:
        self.name = name
        self.title = title  # as people call it
        self.home = home  # returns the folder of the user's settings and sessions
        self.skills_folder = skills_folder  # its own, from a project's root
        self.protected_paths = protected_paths  # parts of the paths that hold its permissions and hooks
        self.claims_payload = claims_payload  # None if it runs no hooks of ours


def record(name: str) -> Host:
    found: Host = module(name, "__init__").HOST
    return found


def records() -> list[Host]:
    return [record(name) for name in HOSTS + PARTIAL_HOSTS]


def hooks_of(name: str) -> Hooks:
    found: Hooks = module(name, "hooks")
    return found


def transcripts_of(name: str) -> Transcripts:
    found: Transcripts = module(name, "transcripts")
    return found


def module(host: str, part: str) -> Any:
    """Returns a host's module, untyped. Call it through a function that gives it its interface."""
    return __import__(f"{__name__}.{host}.{part}".removesuffix(".__init__"), fromlist=["__name__"])


def identify(payload: dict[str, Any]) -> str:
    """Returns the host that sent a hook payload. One that nobody claims is in the first host's form.

    Several hosts run one hook config, so the command cannot say. Nor can the environment: an agent that runs inside
    another inherits its variables.
    """
    for name in HOSTS + PARTIAL_HOSTS:
        claims = record(name).claims_payload
        if claims and claims(payload):
            return name
    return HOSTS[0]


def home_folder(variable: str, *default: str) -> str:
    """Returns the folder that an environment variable names, else the default one in the user's home."""
    return os.environ.get(variable) or os.path.join(os.path.expanduser("~"), *default)
