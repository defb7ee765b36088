"""The views of an event that a candidate can show. Of a prompt, that is what the person wrote and did not paste.

Each is a function of one event alone. The index can therefore keep where the event lies, and never its text.
"""

from __future__ import annotations

from sessionwatch.core import candidates, events, startup
from sessionwatch.core.candidates import Line
from sessionwatch.core.events import Event
from sessionwatch.core.paths import within
from sessionwatch.detect.commands import ToolCall
from sessionwatch.shell import syntax

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# Text is cut far beyond what is ever shown, so that redaction still meets each secret whole.
KEPT_CHARS = 1_200

WORDS = "words"  # of a prompt, or of a skill that a person typed
OPENING, ENDING, SAID = "opening", "ending", "said"  # of a reply
CALL, DEED, ERROR, FOLDER, LABELS, SIGNATURE = "call", "deed", "error", "folder", "labels", "signature"  # of a call
SKILL_NAME, COMMAND_NAME = "skill", "command"  # `team:ship`, and `/ship`
STEP = "step"  # of a call's steps; the view goes on with the step's number: "step 2"

MAX_READ_CHARS = 30_000  # of each end of a prompt
MAX_SENTENCE_CHARS = 400
GAP = "…"

_LOG_OPENINGS = (
    *("$ ", "File ", "Traceback", "Error:", "error:", "ERROR", "WARN", "INFO", "DEBUG", "FAIL", "PASS", "ok  "),
    *("npm ERR", "npm error", "npm warn", "exit status", "E ", "//", "--", "==", *"+|{}<[⎿│✓⏺❯"),
)
_INSTRUCTING = frozenset(
    """
    always never must dont don't should shouldn't instead please remember avoid ensure sure prefer only stop
    siempre nunca sempre não immer nie niemals bitte nicht toujours jamais всегда никогда пожалуйста
    """.split()
)
_INSTRUCTING_UNSPACED = ("ください", "必ず", "ないで", "请", "不要", "必须", "주세요")
# An English clause is a request if it opens with one of these verbs, or with one of these phrases.
REQUEST_VERBS = frozenset(
    """
    add address amend archive ask build bump call check checkout clean close commit create delete deploy document draft
    fetch fix follow format generate give install involve keep leave lint mark mention merge move post prefer publish
    pull push put read rebase rebuild regenerate release rename reply respond restart review run save send squash
    start switch sync tag tell test update verify wait write
    """.split()
)
ASKING = (
    *("can you ", "could you ", "would you ", "can we ", "could we ", "did you ", "have you ", "please ", "lets "),
    *("always ", "use ", "we use ", "we always ", "you should ", "you need ", "you forgot ", "you must ", "make "),
    *("ensure ", "remember ", "do ", "should be ", "must be "),
)
_ENDS, _INSTRUCTS, _ASKS, _TELLS = range(4)  # the ranks of sentences
_SENTENCE_ENDS = (". ", "? ", "! ", "。", "？", "！")
_SIGNS = dict.fromkeys(map(ord, "0123456789/\\=_{}[]<>|;:#$*+\t"))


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
    return steps[int(number)].job if int(number) < len(steps) else ""


def programs_fact(call: ToolCall) -> Line:
    return line_of(candidates.PROGRAMS, LABELS, call.event, "\n".join(call.labels))


def error_text(failed: ToolCall) -> str:
    """Return what went wrong, or why the call was denied."""
    if failed.event.outcome == events.DENIED:
        return _kept(" ".join(failed.event.text[: 2 * KEPT_CHARS].split()))
    return _kept(failed.facts.error.explanation) or f"Failed: {call_text(failed.event)}"


def call_text(call: Event) -> str:
    """Return a call as raw text, for a model or a person to read."""
    root = call.launch or call.cwd
    if call.action == events.RUN:
        return _kept(_without_opening_cd(call)) or ", ".join(call.programs) or call.tool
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
    return f"was stopped as it {verb} {what}" if event.outcome == events.REJECTED else f"{verb} {what}"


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
    from sessionwatch.shell.places import Checkouts

    root = call.launch or call.cwd
    place = Checkouts([root], call.cwd, call.syntax).start
    if call.command.lower().startswith(("cd ", "set-location ")):
        for command in syntax.parse(call.command[:KEPT_CHARS].partition("\n")[0], call.syntax)[:1]:
            place = place.after(command)
    return _path_from(root, place.folder or call.cwd or root)


def _without_opening_cd(call: Event) -> str:
    """Return a command without a `cd` to the folder that the session began in, however that is spelt."""
    opening, joined, rest = call.command.partition(" && ")
    if joined and opening.startswith("cd ") and within(call.launch or call.cwd, opening[3:].strip("\"'")) == "":
        return rest
    return call.command


def _ending(reply: Event) -> str:
    """Return the last paragraph. No secret holds a blank line but a private key, and that is left out."""
    if "PRIVATE KEY" in reply.text:
        return ""
    return _kept(reply.text.rstrip().rpartition("\n\n")[2])


def _command_name(start: Event) -> str:
    """Return a skill's name as a person types it. Hosts give it with or without its plugin's name."""
    return "/" + start.skill.lstrip("/").rpartition(":")[2]


def _path_from(folder: str, path: str) -> str:
    """Return a path as the project knows it. One from elsewhere keeps only its end, and shows that it was cut."""
    inner = within(folder, path) if folder else None
    if inner is not None or path == folder:
        return inner or "."
    path = path.replace("\\", "/")
    names = path.split("/")
    return path if len(names) <= 3 else "/".join(["…", *names[-3:]])


_VIEWS: dict[str, Callable[[Event], str]] = {
    WORDS: _words,
    OPENING: lambda reply: _kept(reply.text),
    ENDING: _ending,
    SAID: _said,
    CALL: call_text,
    DEED: lambda call: deed_text(ToolCall(call)),
    FOLDER: _folder,
    ERROR: lambda failure: error_text(ToolCall(failure)),
    SIGNATURE: lambda failure: ToolCall(failure).facts.signature,
    SKILL_NAME: lambda event: event.skill,
    COMMAND_NAME: _command_name,
    LABELS: lambda call: "\n".join(ToolCall(call).labels),
}


def gist(text: str, limit: int, longest: int = 0) -> str:
    """Return about `limit` characters of a prompt: its end, its opening, what it asks for, then what else fits.

    To keep what it asks for, it may grow to `longest`. Pasted logs and code go first, and each gap is shown. No word
    is cut, so redaction still meets a secret whole.
    """
    if len(text) <= limit:
        return text
    longest = max(limit, longest)
    sentences = _sentences(text, min(MAX_SENTENCE_CHARS, longest // 3))
    length = len(GAP) + 1
    chosen = set()
    for rank, place in _by_importance(sentences):
        cost = len(sentences[place]) + len(GAP) + 2
        if length + cost <= (limit if rank == _TELLS else longest):
            length += cost
            chosen.add(place)
    if not chosen:
        return _kept(text, limit)
    pieces: list[str] = []
    for place, sentence in enumerate(sentences):
        if place in chosen:
            pieces.append(sentence)
        elif pieces[-1:] != [GAP]:
            pieces.append(GAP)
    return " ".join(pieces)


def without_log_lines(text: str) -> str:
    """Return a prompt without the lines that a program wrote."""
    return "\n".join(line for line in text.split("\n") if not _opens_like_a_log(line.lstrip()) and line.count(": ") < 3)


def _kept(text: str, limit: int = KEPT_CHARS) -> str:
    """Return the start of a text. Redaction would not know half a secret, so no word is cut unless it is the first."""
    if len(text) <= limit:
        return text
    return text[:limit].rpartition(" ")[0] or text[:limit]


def asks(sentence: str) -> bool:
    """Return whether a sentence asks for something, or says how things are to be done."""
    opening = sentence.lower().lstrip("-*0123456789.) ")
    for joiner in ("also", "and", "but", "now", "so", "then"):
        opening = opening.removeprefix(f"{joiner} ").removeprefix(f"{joiner}, ")
    if opening.startswith(ASKING) or opening.partition(" ")[0] in REQUEST_VERBS:
        return True
    return sentence.endswith(("?", "？")) or _instructs(sentence)


def _by_importance(sentences: list[str]) -> list[tuple[int, int]]:
    """Return the rank and the place of each sentence. One that is repeated is given once."""
    places = sorted({sentence: place for place, sentence in enumerate(sentences) if sentence}.values())
    ranked = sorted((_rank(sentences[place]), place) for place in places[1:-1])
    return [(_ENDS, place) for place in places[-1:] + places[:-1][:1]] + ranked


def _rank(sentence: str) -> int:
    if _instructs(sentence):
        return _INSTRUCTS
    return _ASKS if asks(sentence) else _TELLS


def _instructs(sentence: str) -> bool:
    if not _INSTRUCTING.isdisjoint(sentence.lower().replace(",", " ").replace("’", "'").split()):
        return True
    return not sentence.isascii() and any(phrase in sentence for phrase in _INSTRUCTING_UNSPACED)


def _sentences(text: str, longest: int) -> list[str]:
    """Return the person's own sentences in order, with "" for each line that is not theirs."""
    found: list[str] = []
    label = ""
    for line in _unquoted_lines(text):
        if _is_prose(line):
            found += _split(f"{label} {line}".lstrip(), longest)
            label = ""
        else:
            found.append("")
            label = _trailing_label(line)
    return found


def _unquoted_lines(text: str) -> list[str]:
    """Return the lines that are not blank, with "" in place of each fenced block and quotation."""
    pieces = text.split("```")
    if len(pieces) % 2 == 0:  # a fence that is never closed hides nothing
        pieces[-2:] = ["\n".join(pieces[-2:])]
    outside = "\n>\n".join(pieces[::2])
    if len(outside) > 2 * MAX_READ_CHARS:
        head, tail = outside[:MAX_READ_CHARS], outside[-MAX_READ_CHARS:]
        head = head.rpartition("\n")[0] or head.rpartition(" ")[0] or head
        tail = tail.partition("\n")[2] or tail.partition(" ")[2] or tail
        outside = f"{head}\n>\n{tail}"
    lines = [line.strip() for line in outside.splitlines()]
    return ["" if line[0] == ">" else line for line in lines if line]


def _is_prose(line: str) -> bool:
    if not line or _opens_like_a_log(line) or line[:4].isdigit() or _is_stack_frame(line):
        return False
    if line.isascii() and (" " not in line or line.endswith(("{", ";"))):
        return False
    signs = len(line) - len(line.translate(_SIGNS))
    return 8 * signs <= len(line) or (3 * signs <= len(line) and asks(line))


def _opens_like_a_log(line: str) -> bool:
    return line.startswith(_LOG_OPENINGS) and not line.startswith(("[Image", "[Pasted"))


def _is_stack_frame(line: str) -> bool:
    return line.startswith("at ") and (line.endswith(")") or line[-1].isdigit())


def _trailing_label(line: str) -> str:
    """Return a last word such as `password:`, by which redaction knows a secret that opens the next line."""
    return line.rpartition(" ")[2][-40:] if line.endswith((":", "=")) else ""


def _split(line: str, longest: int) -> list[str]:
    for end in _SENTENCE_ENDS:
        line = line.replace(end, end + "\n")
    found = []
    for sentence in line.splitlines():
        found += _in_parts(sentence.strip(), longest)
    return found


def _in_parts(sentence: str, longest: int) -> list[str]:
    """Return a long sentence in parts, so that its end can be kept without its middle."""
    parts = []
    while len(sentence) > longest:
        cut = sentence.rfind(" ", 0, longest)
        if cut <= 0:
            cut = sentence.find(" ") if sentence[:longest].isascii() else longest
        if cut <= 0:
            break
        parts.append(sentence[:cut])
        sentence = sentence[cut:].lstrip()
    return [*parts, sentence]
