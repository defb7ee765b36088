"""Tell what a person wrote in a prompt from what they pasted into it."""

from __future__ import annotations

MAX_READ_CHARS = 6_000  # of each end of a prompt
MAX_SENTENCE_CHARS = 400
GAP = "…"

_LOG_OPENINGS = (
    *("$ ", "File ", "Traceback", "Error:", "error:", "ERROR", "WARN", "INFO", "DEBUG", "FAIL", "PASS", "ok  "),
    *(
        "npm ERR",
        "npm error",
        "npm warn",
        "exit status",
        "E ",
        "+",
        "|",
        "{",
        "}",
        "<",
        "[",
        "//",
        "--",
        "==",
        "⎿",
        "│",
        "✓",
        "⏺",
        "❯",
    ),
)
_INSTRUCTION_WORDS = """
    always never must dont don't should shouldn't instead please remember avoid ensure sure prefer only stop
    siempre nunca sempre não immer nie niemals bitte nicht toujours jamais всегда никогда пожалуйста
"""
_INSTRUCTING = frozenset(_INSTRUCTION_WORDS.split())
_INSTRUCTING_UNSPACED = ("ください", "必ず", "ないで", "请", "不要", "必须", "주세요")
_SENTENCE_ENDS = (". ", "? ", "! ", "。", "？", "！")
_SIGNS = dict.fromkeys(map(ord, "0123456789/\\=_{}[]<>|;:#$*+\t"))


def gist(text: str, limit: int) -> str:
    """Return at most `limit` characters of a prompt: its end, its opening, its instructions, then what else fits.

    Pasted logs and code go first, and each gap is marked. No word is cut, so redaction still meets a secret whole.
    """
    if len(text) <= limit:
        return text
    sentences = _sentences(text, min(MAX_SENTENCE_CHARS, limit // 3))
    room = limit - len(GAP) - 1
    chosen = set()
    for place in _by_importance(sentences):
        cost = len(sentences[place]) + len(GAP) + 2
        if cost <= room:
            room -= cost
            chosen.add(place)
    if not chosen:
        return cut_between_words(text, limit)
    pieces: list[str] = []
    for place, sentence in enumerate(sentences):
        if place in chosen:
            pieces.append(sentence)
        elif pieces[-1:] != [GAP]:
            pieces.append(GAP)
    return " ".join(pieces)


def without_log_lines(text: str) -> str:
    """Return a prompt without the lines that a program wrote."""
    lines = [line for line in text.split("\n") if not _opens_like_a_log(line.lstrip()) and line.count(": ") < 3]
    return "\n".join(lines)


def cut_between_words(text: str, limit: int) -> str:
    """Return the start of a text. Redaction would not know half a secret, so no word is cut unless it is the first."""
    if len(text) <= limit:
        return text
    return text[:limit].rpartition(" ")[0] or text[:limit]


def _by_importance(sentences: list[str]) -> list[int]:
    places = [place for place, sentence in enumerate(sentences) if sentence]
    ends = places[-1:] + places[:-1][:1]
    return ends + sorted(places[1:-1], key=lambda place: not _instructs(sentences[place]))


def _instructs(sentence: str) -> bool:
    if not _INSTRUCTING.isdisjoint(sentence.lower().split()):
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
    outside = "\n>\n".join(text.split("```")[::2])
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
    return 8 * signs <= len(line) or (4 * signs <= len(line) and _instructs(line))


def _opens_like_a_log(line: str) -> bool:
    return line.startswith(_LOG_OPENINGS) and not line.startswith(("[Image", "[Pasted"))


def _is_stack_frame(line: str) -> bool:
    return line.startswith("at ") and (line.endswith(")") or line[-1].isdigit())


def _trailing_label(line: str) -> str:
    """Return a last word such as `password:`, by which redaction knows a secret that opens the next line."""
    if line.endswith((":", "=")):
        return line.rpartition(" ")[2][-40:]
    return ""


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
