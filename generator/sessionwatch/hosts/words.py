"""Tell a person's own words from what a client, an editor or a wrapper adds to them."""

from __future__ import annotations

from sessionwatch.core.events import OWN_VOICE
from sessionwatch.hosts.fields import decoded, objects_in, text_at, texts_in

# Editors and wrappers drive several clients, so every host's text is cleared of them all.
_ADDED_ELEMENTS = (
    *("system-reminder", "system_reminder", "system_instruction", "system-instruction", "system_notification"),
    *("ide_opened_file", "ide_selection", "ide_diagnostics", "ide_context", "current_datetime", "tagged_files"),
    *("hook_context", "hook_prompt", "user-prompt-submit-hook", "session-start-hook", "environment_context"),
    *("user_instructions", "turn_aborted", "subagent_notification", "session_context", "state_snapshot"),
)
_EDITOR_OPENINGS = (
    *("# Context from my IDE setup", "# Files mentioned by the user", "# In app browser", "# Selected text"),
    *("# Response annotations", "## My request"),
)
_REQUEST_HEADING = "\n## My request"
_GEMINIS_OPENINGS = (
    *("<session_context>", "<state_snapshot>", "System: ", "Here is the user's editor context"),
    *("Here is a summary of changes in the user's editor context", "I ran the following shell command:"),
)
# Programs send their news in elements with names of several words, such as <ci-monitor-event>. These are exceptions.
_PROGRAMS_SHORT_NAMES = ("channel", "event", "heartbeat", "notification", "tick")
_PERSONS_NAMES = ("pasted", "user")  # how the names begin of those that hold what a person pasted or asked


def own_words(text: str, clients_openings: tuple[str, ...] = ()) -> str:
    """Returns what the person typed, or "" if a program wrote it all. A client's own text is known by its opening."""
    text = without_context(text)
    if text.startswith((OWN_VOICE, *clients_openings)):
        return ""
    return _without_programs_elements(text)


def without_context(text: str) -> str:
    """Returns a message without what a client or an editor has put round it."""
    if "</" in text:
        for name in _ADDED_ELEMENTS:
            if name in text:
                text = _without_element(text, name)
    text = text.strip()
    if text.startswith(_EDITOR_OPENINGS):
        _, found, request = f"\n{text}".rpartition(_REQUEST_HEADING)
        if found:
            text = request.partition(":")[2].strip()
    return text


def own_words_in_gemini(text: str) -> str:
    return own_words(text.partition("\n--- Content from referenced files ---")[0], _GEMINIS_OPENINGS)


def own_words_untagged(text: str) -> str:
    """Returns `own_words`, on a host that sends its own messages as prompts, each wrapped whole in some tag."""
    text = own_words(text)
    is_wrapped = text.startswith("<") and text.endswith(">")
    return "" if is_wrapped or text.startswith("<system_") else text


def typed_answers(answers: list[str], arguments: object, *own_labels: str) -> str:
    """Returns what was typed into the questions in a call's arguments, an answer a line.

    Merely choosing says nothing, whether among their options or among the client's `own_labels`.
    """
    labels = list(own_labels)
    for question in objects_in(decoded(arguments).get("questions")):
        labels += [text_at(option, "label") for option in objects_in(question.get("options"))]
        labels += texts_in(question.get("options"))
    longest_first = sorted((label.strip() for label in labels), key=len, reverse=True)
    typed = [_without_choices(answer.strip(), longest_first) for answer in answers]
    return "\n".join(text for text in dict.fromkeys(typed) if text)


def _without_choices(answer: str, labels: list[str]) -> str:
    """Several choices come joined by commas, with any typed text last. A sentence may open with a label, though."""
    rest, chosen = answer, 0
    while rest and rest not in labels:
        label = next((label for label in labels if rest.startswith(f"{label}, ")), None)
        if label is None or chosen == len(labels):
            return answer if chosen == 1 else rest
        rest, chosen = rest[len(label) + 2 :], chosen + 1
    return ""


def _without_programs_elements(text: str) -> str:
    """Returns the text without a program's elements that open or close it, on lines of their own."""
    while text.startswith("<"):
        name = text[1:80].replace("\n", " ").replace(">", " ").partition(" ")[0]
        _, closing, rest = text.partition(f"</{name}>")
        if not (closing and _is_a_programs(name)) or rest.lstrip(" ")[:1] not in "\r\n<":
            break
        text = rest.lstrip()
    while text.endswith(">"):
        name = text[-80:-1].rpartition("</")[2]
        before, opening, _ = text.rpartition(f"\n<{name}")
        if not (opening and _is_a_programs(name)):
            break
        text = before.rstrip()
    return text


def _is_a_programs(name: str) -> bool:
    return name in _PROGRAMS_SHORT_NAMES or (("-" in name or "_" in name) and not name.startswith(_PERSONS_NAMES))


def _without_element(text: str, name: str) -> str:
    *closed, last = text.split(f"</{name}>")
    kept = [piece.partition(f"<{name}>")[0].partition(f"<{name} ")[0] for piece in closed]
    return "".join(kept) + last
