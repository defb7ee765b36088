"""The views of an event that a candidate can show.

Each is a function of one event alone. The index can therefore keep where the event lies, and never its text.
"""

from __future__ import annotations

from sessionwatch.core import candidates, events, startup
from sessionwatch.core.candidates import Line
from sessionwatch.detect.commands import ToolCall
from sessionwatch.detect.prompts import spoken_part
from sessionwatch.shell.error_lines import ranked_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from sessionwatch.core.events import Event

# Text is cut far beyond what is ever shown, so that redaction still meets each secret whole.
KEPT_CHARS = 1_200
SHOWN_WHOLE = 300  # characters of a prompt; a longer one is shown without what it quotes

WORDS = "words"  # of a prompt
OPENING, ENDING = "opening", "ending"  # of a reply
CALL, ERROR, LABELS = "call", "error", "labels"  # of a call
SKILL_NAME, COMMAND_NAME = "skill", "command"  # `team:ship`, and `/ship`
STEP, STEP_LABEL = "step", "step-label"  # of a call's steps; the view goes on with the step's number: "step 2"


def line_of(label: str, view: str, event: Event, text: str | None = None) -> Line:
    """Return this view of the event as a line. A caller that has the view's text at hand may pass it."""
    if text is None:
        text = text_of(view, event)
    return Line(label, text, view, event.kind, event.id)


def text_of(view: str, event: Event) -> str:
    name, _, number = view.partition(" ")
    if not number:
        return _VIEWS[name](event)
    steps = ToolCall(event).steps
    if int(number) >= len(steps):
        return ""
    step = steps[int(number)]
    return step.job if name == STEP else step.label


def programs_note(call: ToolCall) -> Line:
    return line_of(candidates.PROGRAMS, LABELS, call.event, "\n".join(call.labels))


def error_text(failure: Event, error_line: str) -> str:
    return error_line or f"Failed: {call_text(failure)}"


def call_text(call: Event) -> str:
    """Return a call as raw text, for a model or a person to read."""
    root = call.launch or call.cwd
    if call.action == events.RUN:
        return _kept(call.command.removeprefix(f"cd {root} && ")) or ", ".join(call.programs) or call.tool
    if call.arguments and call.tool.startswith("mcp_"):
        return f"{call.tool} {_kept(startup.dumps(call.arguments))}"
    place = " ".join([call.tool, *(_path_from(root, path) for path in call.paths[:3])])
    if call.change and call.change[1]:
        return f"{place}: {_kept(call.change[1])}"
    return place


def _words(prompt: Event) -> str:
    if len(prompt.text) <= SHOWN_WHOLE:
        return prompt.text
    return _kept(spoken_part(prompt.text))


def _ending(reply: Event) -> str:
    """Return the last paragraph. No secret holds a blank line but a private key, and that is left out."""
    if "PRIVATE KEY" in reply.text:
        return ""
    return _kept(reply.text.rstrip().rpartition("\n\n")[2])


def _command_name(start: Event) -> str:
    """Return a skill's name as a person types it. Hosts give it with or without its plugin's name."""
    return "/" + start.skill.lstrip("/").rpartition(":")[2]


def _kept(text: str) -> str:
    """Cut between words, since redaction would not know half a secret."""
    if len(text) <= KEPT_CHARS:
        return text
    return text[:KEPT_CHARS].rpartition(" ")[0] or text[:KEPT_CHARS]


def _path_from(folder: str, path: str) -> str:
    """Return a path as the project knows it. One from elsewhere keeps only its end, and shows that it was cut."""
    folder, path = folder.replace("\\", "/").rstrip("/"), path.replace("\\", "/")
    if folder and path.startswith(f"{folder}/"):
        return path[len(folder) + 1 :]
    names = path.split("/")
    if len(names) <= 3:
        return path
    return "/".join(["…", *names[-3:]])


_VIEWS: dict[str, Callable[[Event], str]] = {
    WORDS: _words,
    OPENING: lambda reply: _kept(reply.text),
    ENDING: _ending,
    CALL: call_text,
    ERROR: lambda failure: error_text(failure, ranked_line(failure.text)[1]),
    SKILL_NAME: lambda event: event.skill,
    COMMAND_NAME: _command_name,
    LABELS: lambda call: "\n".join(ToolCall(call).labels),
}
