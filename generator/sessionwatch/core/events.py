"""An event is one fact about a session, in the same form whichever host it came from."""

from __future__ import annotations

import time

# Kinds. Hooks see the first six. Transcripts give PROMPT, SKILL, RESULT, REPLY and INTERRUPT.
START = "session_start"
PROMPT = "prompt"  # a person's own words
SKILL = "skill"  # a skill began, whoever invoked it
CALL = "call"  # a tool is about to run
RESULT = "result"  # a tool call ended; the event carries the call's input too
STOP = "stop"  # the agent's turn ended
REPLY = "reply"
INTERRUPT = "interrupt"
BLOCKED = "blocked"  # one of our guards stopped a call
RECALLED = "recalled"  # we told the model a known fix
LOADED = "loaded"  # the host gave the model the instruction files in `paths`

# What became of a check.
CHANCE = "chance"  # the session reached the check's moment with its `if` holding
REMINDED = "reminded"
HELD = "held"
HEEDED = "heeded"  # after a hold, the missing thing was done
OVERRIDDEN = "overridden"  # after a hold, the agent went on without it

# What a tool does.
RUN, EDIT, READ, OTHER = "run", "edit", "read", "other"

# How a call ended. REJECTED is by the person; DENIED is by a rule, a hook or a sandbox.
OK, FAILED, REJECTED, DENIED = "ok", "failed", "rejected", "denied"

# How a prompt arrived: between turns, during one, or as the reason for refusing a call.
TYPED, QUEUED, FEEDBACK = "typed", "queued", "feedback"

# The language of a command line. The tool decides it, not the system.
POSIX, POWERSHELL = "posix", "powershell"

# Opens everything that our hooks say, so that a host which replays it as a prompt teaches us nothing.
OWN_VOICE = "[sessionwatch]"


class Event:
    """Text fields live in memory only: `observe.log` writes an allow-list of what is derived from them.

    The class holds the defaults, so an event costs only the fields that it sets.
    """

    host = ""
    session = ""
    id = ""  # the host's id for the row or call; the anchor of a candidate
    timestamp = ""  # UTC, ISO 8601
    text = ""  # a prompt, the end of a reply, or a call's output
    channel = TYPED
    skill = ""  # on SKILL the one that began, else the one that was active
    agent = ""  # the side chain, if a subagent did this
    launch = ""  # the folder that the session began in
    branch = ""  # the git branch, where the host records it
    planning = False  # the session is in plan mode
    by_person = False  # on SKILL: a person typed it
    compacted = False  # on START: the model's context was just replaced by a summary

    tool = ""
    action = OTHER
    command = ""
    syntax = POSIX
    cwd = ""  # from a transcript, the folder that the session began in
    paths: tuple[str, ...] = ()
    change: tuple[str, str] | None = None  # an edit's text before and after
    arguments: object = None  # an MCP call's input
    creates = False  # the edit makes a file that did not exist
    unsandboxed = False  # the call asked to leave the sandbox
    batch = ""  # shared by calls that the model issued together
    outcome = OK
    exit_code: int | None = None

    # Read back from the log, where the text is gone.
    programs: tuple[str, ...] = ()
    signature = ""
    lessons: tuple[str, ...] = ()  # the lessons that blocked, were recalled, or whose paths were touched

    # From hook payloads only.
    transcript = ""
    continued = False  # on STOP: this turn was forced by a hook. On START: the session was resumed or compacted.

    def __init__(self, kind: str, **fields: object) -> None:
        self.__dict__ = fields
        self.kind = kind

    def derived(self, kind: str, lessons: tuple[str, ...]) -> Event:
        """What we did about this call, as an event of its own."""
        return Event(**{**self.__dict__, "kind": kind, "lessons": lessons})

    def __repr__(self) -> str:
        return f"Event({self.__dict__})"


class Reply:
    """What a hook has to say. Each host puts it in its own form, and drops what it cannot express."""

    def __init__(self, *, deny: str = "", ask: str = "", context: str = "", notice: str = "", resume: str = "") -> None:
        self.deny = deny  # stop the call, and tell the model why
        self.ask = ask  # have the person confirm the call
        self.context = context  # for the model
        self.notice = notice  # for the person
        self.resume = resume  # have the model take another turn, with this request


def timestamp(seconds: float | None = None) -> str:
    """A moment, by default this one, as events spell it."""
    moment = time.time() if seconds is None else seconds
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(moment)) + f".{int(moment * 1000) % 1000:03d}Z"
