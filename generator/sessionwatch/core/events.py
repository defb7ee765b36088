"""An event is one fact about a session, in the same form whichever host it came from."""

from __future__ import annotations

import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from dataclasses import dataclass as typed_fields
else:

    def typed_fields(cls):
        """Returns the class as it is. To mypy it is a dataclass, so each field is a typed parameter at no cost."""
        return cls


# Kinds. Hooks see the first seven. Transcripts give PROMPT, SKILL, RESULT, REPLY and INTERRUPT.
START = "session_start"
PROMPT = "prompt"  # a person's own words
SKILL = "skill"  # a skill began, whoever invoked it
CALL = "call"  # a tool is about to run
RESULT = "result"  # a tool call ended; the event carries the call's input too
STOP = "stop"  # the agent's turn ended
TASK_END = "task_end"  # a run in the background ended; `id` is that of its call, where the host says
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
BREACHED = "breached"  # a hold was due and could not speak
CHORE = "chore"  # we ran the check's command; `outcome` says how it went

# What a tool does.
RUN, EDIT, READ, OTHER = "run", "edit", "read", "other"

# How a call ended. REJECTED is by the person; DENIED is by a rule, a hook or a sandbox.
OK, FAILED, REJECTED, DENIED = "ok", "failed", "rejected", "denied"

# How a person's words arrived. Only the first two count as prompts, and only they reach a hook.
TYPED = "typed"  # between turns
QUEUED = "queued"  # during a turn
FEEDBACK = "feedback"  # as the reason for refusing a call
ANSWER = "answer"  # typed into a question that the agent asked
ARGUMENTS = "arguments"  # after a command of the client's own; a skill's are the text of its SKILL event

# The language of a command line. The tool decides it, not the system.
POSIX, POWERSHELL = "posix", "powershell"

# Opens everything that our hooks say, so that a host which replays it as a prompt teaches us nothing.
OWN_VOICE = "[sessionwatch]"


@typed_fields
class Event:
    """Text fields live in memory only: `records.log` writes an allow-list of what is derived from them.

    The class holds the defaults, so an event costs only the fields that it sets. Pass all but `kind` by name.
    """

    kind: str
    host: str = ""
    session: str = ""
    id: str = ""  # the host's id for the row or call; the anchor of a candidate
    timestamp: str = ""  # UTC, ISO 8601
    text: str = ""  # a prompt, the end of a reply, a skill's arguments, or a call's output
    channel: str = TYPED
    skill: str = ""  # the one that is called or begins; in `Transcript.events`, else the one that was active
    agent: str = ""  # the side chain, if a subagent did this
    launch: str = ""  # the folder that the session began in
    branch: str = ""  # the git branch, where the transcript records it
    planning: bool = False  # the session is in plan mode
    by_person: bool = False  # on SKILL: a person typed it
    compacted: bool = False  # on START: the model's context was just replaced by a summary
    continued: bool = False  # on STOP: this turn was forced by a hook. On START: resumed, compacted or forked.
    unattended: bool = False  # on START and STOP: nobody can answer, as in a script's one-shot run
    running: tuple[str, ...] = ()  # on STOP: the commands that still run in the background
    awaits_agent: bool = False  # on STOP: a subagent still runs in the background

    tool: str = ""
    action: str = OTHER
    command: str = ""
    syntax: str = POSIX
    cwd: str = ""  # the folder in which the call runs
    paths: tuple[str, ...] = ()
    change: tuple[str, str] | None = None  # an edit's text before and after
    arguments: object = None  # the input of any tool but the host's own for running, editing and reading
    called_skill: str = ""  # the skill that the call asks for, however it ends
    creates: bool = False  # the edit makes a file that did not exist
    overwrites: bool = False  # the tool gives a file's whole text; `change` has the old one only if a row records it
    unsandboxed: bool = False  # the call asked to leave the sandbox
    background: bool = False  # on RESULT: the command goes on running, so it has neither passed nor failed
    task: str = ""  # the host's id for a run in the background. Without `background`, this event reports its end.
    changed_files: tuple[str, ...] = ()  # on RESULT: what the host saw a command change, if it looked
    remembers: bool = False  # on RESULT: the edit saved a correction in the host's own memory
    batch: str = ""  # shared by calls that the model issued together; in a hook, see `catch_up`
    outcome: str = OK
    exit_code: int | None = None
    hides_exit: bool = False  # the host did not say how the command ended, so `outcome` proves nothing

    # Read back from the log, where the text is gone.
    programs: tuple[str, ...] = ()
    signature: str = ""
    lessons: tuple[str, ...] = ()  # the lessons that blocked, were recalled, or whose paths were touched

    # From hook payloads only.
    transcript: str = ""
    hook_name: str = ""  # the host's own name for the event, which a reply must repeat
    question_chars: int = 8000  # on CALL: how long a question the person would see whole
    dialog_input: dict[str, object] | None = None  # on CALL: a command's input, if the host's dialog may need more room
    late_part: Callable[[Event], None] | None = None  # see `catch_up`

    if not TYPE_CHECKING:

        def __init__(self, kind, **fields):
            if fields:  # without them, the attributes that are set later take the interpreter's quick path
                self.__dict__ = fields
            self.kind = kind

    def derived(self, kind: str, lessons: tuple[str, ...]) -> Event:
        """Returns what we did about this call, as an event of its own."""
        return Event(**{**self.__dict__, "kind": kind, "lessons": lessons})

    def catch_up(self) -> None:
        """Take from the transcript what the payload lacks: a CALL's `batch`, and the last reply on STOP.

        It may wait for a host that writes late, so call it only when those, or the transcript, are needed.
        """
        late_part, self.late_part = self.late_part, None
        if late_part:
            late_part(self)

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
    """Returns a time, by default the present one, as events spell it."""
    if seconds is None:
        seconds = time.time()
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds)) + f".{int(seconds * 1000) % 1000:03d}Z"
