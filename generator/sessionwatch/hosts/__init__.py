"""The hosts, and a package for each that knows its formats.

Each package has `hooks` (its payloads, tools and form of reply) and `transcripts` (where its sessions lie, and their
events). Cursor has only the first. `setups` registers us with them.
"""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any, Protocol

    from sessionwatch.core.events import Event
    from sessionwatch.hosts.transcripts import Launch, Transcript

    class Transcripts(Protocol):
        def find(self) -> Iterable[str]: ...
        def launch(self, transcript: Transcript) -> Launch: ...
        def current_session(self) -> str: ...
        def claims(self, row: dict[str, Any]) -> bool: ...
        def read(self, transcript: Transcript) -> Iterator[Event]: ...


HOSTS = ("claude", "codex", "copilot", "gemini")
PARTIAL_HOSTS = ("cursor", "opencode")  # those that we neither install into nor read sessions from


class Host:
    """What the rest of the program needs to know about a host."""

    def __init__(
        self,
        name: str,
        title: str,
        *,
        home_variable: str,
        default_home: str,
        protected_paths: tuple[str, ...],
        can_ask: bool = False,
        context_before_call: bool = False,
    ) -> None:
        self.name = name
        self.title = title  # as people call it
        self.home_variable = home_variable
        self.default_home = default_home
        self.protected_paths = protected_paths  # parts of the paths that hold its permissions and hooks
        self.can_ask = can_ask  # it puts a hook's question to the person; on the others a question is a denial
        self.context_before_call = context_before_call  # a reply to a CALL can give the model context

    def home(self) -> str:
        """Returns the folder of the user's settings and sessions."""
        moved = os.environ.get(self.home_variable)
        if not moved:
            return os.path.join(os.path.expanduser("~"), *self.default_home.split("/"))
        if self is GEMINI:  # its variable stands for the home folder itself
            return os.path.join(moved, self.default_home)
        return moved


CLAUDE = Host(
    "claude",
    "Claude Code",
    home_variable="CLAUDE_CONFIG_DIR",
    default_home=".claude",
    protected_paths=(".claude/settings", ".claude/hooks"),
    can_ask=True,
    context_before_call=True,
)
CODEX = Host(
    "codex",
    "Codex",
    home_variable="CODEX_HOME",
    default_home=".codex",
    protected_paths=(".codex/",),
    context_before_call=True,
)
COPILOT = Host(
    "copilot",
    "Copilot",
    home_variable="COPILOT_HOME",
    default_home=".copilot",
    protected_paths=(".github/hooks",),
    can_ask=True,
    context_before_call=True,
)
GEMINI = Host(
    "gemini",
    "Gemini",
    home_variable="GEMINI_CLI_HOME",
    default_home=".gemini",
    protected_paths=(".gemini/settings",),
)
CURSOR = Host(
    "cursor",
    "Cursor",
    home_variable="CURSOR_CONFIG_DIR",
    default_home=".cursor",
    protected_paths=(".cursor/hooks",),
)
OPENCODE = Host(
    "opencode",
    "OpenCode",
    home_variable="OPENCODE_CONFIG_DIR",
    default_home=".config/opencode",
    protected_paths=(".opencode/plugin",),
)
_RECORDS = {host.name: host for host in (CLAUDE, CODEX, COPILOT, GEMINI, CURSOR, OPENCODE)}


def record(name: str) -> Host:
    return _RECORDS[name]


def records() -> list[Host]:
    return list(_RECORDS.values())


def hooks_of(name: str) -> Any:
    """Returns the module with a host's `read_payload` and `write_reply`.

    The first gives None for a payload that is none of our business. The second gives the JSON to print, with as much
    of a reply as the host can take at that event.
    """
    return module(name if name == "cursor" else f"{name}.hooks")


def transcripts_of(name: str) -> Transcripts:
    """Returns the module with a host's `find`, `launch`, `current_session`, `claims` and `read`."""
    found: Transcripts = module(f"{name}.transcripts")
    return found


def identify(payload: dict[str, Any]) -> str:
    """Returns the host that sent a hook payload.

    Several hosts run one hook config, so the command cannot say. Nor can the environment: an agent that runs inside
    another inherits its variables.
    """
    if "prompt_id" in payload:
        return "claude"
    if "cursor_version" in payload or "conversation_id" in payload:
        return "cursor"
    transcript = payload.get("transcript_path", "")
    path = str(transcript).replace("\\", "/")
    if "timestamp" not in payload:
        is_ephemeral = transcript is None and "model" in payload
        is_codex = "turn_id" in payload or is_ephemeral or path.rpartition("/")[2].startswith("rollout-")
        return "codex" if is_codex else "claude"
    if "permission_mode" in payload:
        return "claude"
    is_gemini = str(payload.get("hook_event_name")).startswith(("Before", "After")) or "/chats/" in path
    return "gemini" if is_gemini else "copilot"


def module(name: str) -> Any:
    return __import__(f"{__name__}.{name}", fromlist=["__name__"])
