"""The views of an event that a candidate can show.

Each is a function of one event alone. The index can therefore keep where the event lies, and never its text.
"""

from __future__ import annotations

from sessionwatch.core import candidates, events, startup
from sessionwatch.core.candidates import Line
from sessionwatch.detect.commands import ToolCall
from sessionwatch.detect.spoken import cut_between_words, gist
from sessionwatch.shell.results import result_facts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from sessionwatch.core.events import Event
    from sessionwatch.shell.results import ResultFacts

# Text is cut far beyond what is ever shown, so that redaction still meets each secret whole.
KEPT_CHARS = 1_200

WORDS = "words"  # of a prompt, or of a skill that a person typed
OPENING, ENDING, SAID = "opening", "ending", "said"  # of a reply
CALL, DEED, ERROR, FOLDER, LABELS, SIGNATURE = "call", "deed", "error", "folder", "labels", "signature"  # of a call
SKILL_NAME, COMMAND_NAME = "skill", "command"  # `team:ship`, and `/ship`
STEP = "step"  # of a call's steps; the view goes on with the step's number: "step 2"


def line_of(label: str, view: str, event: Event, text: str | None = None) -> Line:
    """Return this view of the event as a line. A caller that has the view's text at hand may pass it."""
    if text is None:
        text = text_of(view, event)
    return Line(label, text, view, event.kind, event_name(event))


def event_name(event: Event) -> str:
    """Return what tells an event from others of its kind. Some hosts give a reply no id."""
    return event.id or event.timestamp


def text_of(view: str, event: Event) -> str:
    name, _, number = view.partition(" ")
    if not number:
        return _VIEWS[name](event)
    steps = ToolCall(event).steps
    if int(number) >= len(steps):
        return ""
    return steps[int(number)].job


def programs_note(call: ToolCall) -> Line:
    return line_of(candidates.PROGRAMS, LABELS, call.event, "\n".join(call.labels))


def error_line(failure: Event, facts: ResultFacts) -> str:
    """Return the line that says what went wrong, or why the call was denied."""
    if failure.outcome == events.DENIED:
        return _kept(" ".join(failure.text[: 2 * KEPT_CHARS].split()))
    return facts.line


def error_text(failure: Event, line: str) -> str:
    return line or f"Failed: {call_text(failure)}"


def call_text(call: Event) -> str:
    """Return a call as raw text, for a model or a person to read."""
    root = call.launch or call.cwd
    if call.action == events.RUN:
        return _kept(call.command.removeprefix(f"cd {root} && ")) or ", ".join(call.programs) or call.tool
    if call.arguments and not call.paths:
        return f"{call.tool} {_kept(startup.dumps(call.arguments))}"
    place = " ".join([call.tool, *(_path_from(root, path) for path in call.paths[:3])])
    if call.change and call.change[1]:
        return f"{place}: {_kept(call.change[1])}"
    return place


def deed_text(call: ToolCall) -> str:
    """Return what a call did, in a few words."""
    event = call.event
    if event.action == events.RUN:
        jobs = [step.job for step in call.steps] or [words[0] for words in call.commands if words[0] != "cd"][:1]
        verb, what = "ran", ", ".join(jobs[-2:])
    elif event.action == events.EDIT:
        verb, what = "edited", ", ".join([path.replace("\\", "/").rpartition("/")[2] for path in event.paths[:2]])
    else:
        verb, what = "used", event.tool.rpartition("__")[2]
    if event.outcome == events.REJECTED:
        return f"was stopped as it {verb} {what}"
    return f"{verb} {what}"


def _words(prompt: Event) -> str:
    if prompt.kind == events.SKILL:
        return f"{_command_name(prompt)} {gist(prompt.text.strip(), KEPT_CHARS)}".rstrip()
    return gist(prompt.text.strip(), KEPT_CHARS)


def _said(reply: Event) -> str:
    """Return the question that a reply ends in, or else its first line, which most often sums it up."""
    last_line = reply.text.rstrip().rpartition("\n")[2]
    if last_line.rstrip("*").endswith(("?", "？")):
        return "asked: " + _kept(last_line.rpartition(". ")[2])
    return "said: " + _kept(reply.text.lstrip().partition("\n")[0])


def _folder(call: Event) -> str:
    """Return where a command ran, after any `cd` that opens it. The folder that the session began in is "."."""
    root = (call.launch or call.cwd).replace("\\", "/")
    folder = call.cwd.replace("\\", "/")
    opening = call.command.partition("&&")[0].split()
    if len(opening) == 2 and opening[0] == "cd":
        target = opening[1].strip("\"'").replace("\\", "/").removeprefix("./").rstrip("/")
        is_absolute = target.startswith(("/", "~")) or target[1:2] == ":"
        folder = target if is_absolute else f"{folder}/{target}"
    if folder == root:
        return "."
    return _path_from(root, folder)


def _ending(reply: Event) -> str:
    """Return the last paragraph. No secret holds a blank line but a private key, and that is left out."""
    if "PRIVATE KEY" in reply.text:
        return ""
    return _kept(reply.text.rstrip().rpartition("\n\n")[2])


def _command_name(start: Event) -> str:
    """Return a skill's name as a person types it. Hosts give it with or without its plugin's name."""
    return "/" + start.skill.lstrip("/").rpartition(":")[2]


def _kept(text: str) -> str:
    return cut_between_words(text, KEPT_CHARS)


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
    SAID: _said,
    CALL: call_text,
    DEED: lambda call: deed_text(ToolCall(call)),
    FOLDER: _folder,
    ERROR: lambda failure: error_text(failure, error_line(failure, result_facts(failure))),
    SIGNATURE: lambda failure: result_facts(failure).signature,
    SKILL_NAME: lambda event: event.skill,
    COMMAND_NAME: _command_name,
    LABELS: lambda call: "\n".join(ToolCall(call).labels),
}
