"""Tell a harmless value from a secret, where only its place makes it look like one. In doubt it is a secret."""

from __future__ import annotations

import re

MAX_VALUE_CHARS = 2_000

_QUOTES = "\"'`\\"
_PLACEHOLDER = r"""["'`\\]*(?:\$[{(A-Z_]|<|\{\{|\[redacted|\.\.\.|…|\*+|["'`\\]*$)"""
# What may follow a value in the same word: punctuation, or the next setting of a list or a query.
_END = r"""(?=[\\"'`.,;:!?)\]}]*$|[,;&][\w.-]+=)"""
_SWITCH = r"(?i:true|false|yes|no|on|off|none|null|nil|undefined|enabled|disabled|-?\d)"
_MODE = r"(?i:required|optional|include|omit|same-origin|basic|bearer|oauth2?|oidc|jwt|auto|default|read|write|trust)"
_FRACTION = r"[-+$]?(?:(?:\d{1,4}\.?\d{0,20}|\.\d{1,20})[eE](?:[-+]\d{1,3}|\d\d?)|\d{0,4}\.\d{1,20})"
_COUNT = (
    r"[-+~$€£(\[]?(?:0[xX][\da-fA-F]{1,8}|(?:\d{1,12}(?:[_,]\d{3}){0,4}(?:\.\d{0,20})?|\.\d{1,20})(?:[eE][-+]?\d{1,3})?"
    r"|(?i:inf|infinity|nan|unlimited))(?:[kKmMB]|[mun]s|[shdfLn]|USD|usd)?(?![.-]?\w)"
)
_VERSION = r"(?:[v^~]|[<>~]?=|>)?\d{1,4}(?:\.(?:\d{1,4}|[x*])){1,3}(?:-?(?:alpha|beta|rc|canary|dev|next)[.\d]{0,8})?"
_TIME = r"\d\d:\d\d(?::\d\d(?:[.,]\d{1,9})?)?(?:Z|[+-]\d\d:?\d\d)?"
_DATE = rf"(?:19|20)\d\d[/-]\d\d[/-]\d\d(?:[T ]{_TIME})?|{_TIME}"
_DURATION = r"\d{1,5}(?:ms|s|min|m|h|d)"
_HOST_AND_PORT = r"(?:localhost|\d{1,3}(?:\.\d{1,3}){3}):\d{2,5}"
_SOURCES = (
    r"process\.env|import\.meta\.env|os|env|ENV|self|this|settings|config|cfg|secrets|args|opts|options|var|req"
    r"|request|tokenizer"
)
_REFERENCE = (
    rf"(?:{_SOURCES})(?:\.[A-Za-z_]\w*)+[(\[]?|ENV\[|[A-Za-z_][\w.]*\((?:\)(?:\.\w+\(\d*\))*|$)"  # code
    r"|%[A-Za-z_]\w*%|\$(?i:env):\w+|\$\d|\{[A-Za-z_][A-Za-z_.]*\}|%s"  # a shell's or a template's variable
    r"|(?:~|\.\.?|/(?:etc|run|var|tmp|home|Users|opt|mnt|path))/[\w./-]*"  # the file that holds it
)
_LOWER_CASE_VARIABLE = r"\$(?:[a-z]+(?:_[a-z]+)*|(?:api|access|auth|db|gh|github|client|secret)[A-Z][A-Za-z]+)"
_OPERATOR = r"(?:&&|\|\|?|;|\d?>>?(?:&\d|/dev/null)?|&)$"
_GUARDS_A_PERSON = r"pass|pwd?\b|secret|pin\b|otp|kennwort|senha"
_COUNTING_NAME = (
    r"tokens(?:[ _.-]\w+)?$|token[ _.-]ids?$|pertoken$|(?:^|[ _.-])"
    r"(?:max|min|num|n|total|per|cost|price|usd|rate|count|avg|mean|limit|budget|ms|seconds|time|latency|port)[ _.-]"
)
_NO_SECRET_NAME = (
    r"(?:^|[ _.-])(?:primary|foreign|sort|partition|cache|unique|composite|row|range|lookup|group|query|public|i18n"
    r"|translation|idempotency|object|parent|index|route|map|meta|ctrl|shift|alt)[ _.-]key$"
)
_SWITCH_FLAG = r"--(?:no|skip|without|disable|enable|use|ask|show|require|allow|ignore|print)-"

# Programs whose own -p or -P is no password. The first kind never runs a database's client for its arguments.
_TAKE_NAMES = r"pytest|cargo|go test|tsc|jest|vitest|mkdir|find|grep|rg|git (?:add|log|diff|show|checkout)"
_HAVE_THEIR_OWN_P = rf"{_TAKE_NAMES}|ssh|scp|cp|ps|psql|pg_\w+|patch|nc|lsof|docker run|next dev|serve|sort|claude"
_PORTS = r"(?:[\d.]{7,15}:)?\d{2,5}(?:-\d+)?:\d{2,5}(?:-\d+)?(?:/(?:tcp|udp))?"

_TERMS = (
    r"E2E|e2e|OAuth2?|oauth2|[Vv]\d{1,2}|S3|EC2|[Kk]8s|[Ii]18n|[Ll]10n|[Aa]11y|2FA|[Ii][Pp]v[46]|[Xx]509|[Ee]d25519"
    r"|(?:SHA|Sha|sha|UTF|Utf|utf|MD|[Bb]ase|HTTP|TLS|AES|[RHE]S|[Ii]nt|ISO|RFC)-?\d{1,4}"
)
_SHORT_WORDS = r"A[nst]?|B[ey]|Do|Go|I[dfnst]|No|O[fknr]|To|Up|ID|DB|UI|OK|IO|CI|PR|OS|^(?:do|is|on|to)"
_ACRONYMS = r"API|CLI|CSV|DNS|EOF|HEAD|HTML|HTTPS?|JSONL?|JWT|LLM|RPC|SDK|SQL|SSH|SSO|TCP|TLS|TTY|URL|UUID|XML|YAML"
_NAME_PIECE = rf"{_TERMS}|[A-Z]?[a-z]{{3,}}|[A-Z][a-z]{{2}}|{_ACRONYMS}|{_SHORT_WORDS}|(?<=[_/-])[a-z]{{1,2}}|\d{{1,4}}"

_BEFORE_A_COMMIT = (
    r"(?:[\w.-]+/[\w./-]+@|\.git[@#]|github:[\w./-]+#|/(?:commits?|blob|tree)/|\bsha(?:1|256)[:-]"
    r"|(?i:\b(?:(?:\w+_)?commit|rev|revision|ref|sha|pin(?:ned)?(?: \S+)? (?:to|at)))[\"']? ?[:= ] ?[\"'`]?"
    r"|\bgit (?:-C \S+ )?(?:checkout|cherry-pick|revert|reset|show|diff|log|rebase|bisect \w+|cat-file)"
    r"(?: --?[\w-]+| [0-9a-f]{7,})* (?:[\w/~^]+\.\.\.?)?)$"
)
_BEFORE_AN_ID = (
    r"(?:(?:(?<![A-Za-z])(?i:id|uuid|guid)|[a-z](?:Id|ID|Uuid))s?\\?[\"']?(?: ?[:=] ?| )\\?[\"'`]?"
    r"|--(?:resume|subscription|tenant)[ =]|/[a-z]{2,30}s/|\bdocker (?:logs|exec|stop|rm|inspect)(?: -\w+)* )$"
)
# Whoever knows the id of one of these may be let in.
_OPENS_A_DOOR = r"(?i:session|secret|token|key|auth|pass|cred|cookie|access|role|hook|invit|reset|share|licen[sc]e)"
_TECHNICAL_WORD = (
    rf"{_DATE}|{_PORTS}|\d{{2,5}}/[a-z/]+|"
    rf"(?:{_TERMS})|-.*|[\w.-]+=[^=].*|[v^~]?\d+(?:\.[\dx]+)+(?:-\w[\w.]*)?|\d+/\d+|\d+%|\d{{4}}-\d\d-\d\d"
    r"|@?[\w./-]+@(?:[v^~]?\d+(?:\.[\dx]+)+|v\d+)|[\w.-]+/[\w./-]+@\w+|localhost:\d+|#\d+"
    r"|[\w./-]+\.(?:py|[jt]sx?|go|rs|rb|md|json|ya?ml|toml|sh|sql|pem)(?::\d+)*"
)


def is_placeholder(value: str) -> bool:
    return bool(re.match(_PLACEHOLDER, value))


def is_harmless_setting(name: str, value: str) -> bool:
    """Return whether the value of a secret-sounding name is a switch, a count or a reference to the real thing."""
    if is_placeholder(value) or re.match(_OPERATOR, value) or re.match(_SWITCH_FLAG, name):
        return True
    if len(value) > MAX_VALUE_CHARS:
        return False
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name.lstrip("-")).lower()
    if re.search(_NO_SECRET_NAME, words) or (name.islower() and re.match(rf"{re.escape(name)}[,)]", value)):
        return True
    kinds = [_SWITCH, _REFERENCE, rf"(?=[~^]){_VERSION}"]
    if not value.startswith("'"):  # in single quotes a dollar is a letter
        kinds.append(_LOWER_CASE_VARIABLE)
    if not re.search(_GUARDS_A_PERSON, words):
        if re.search(_COUNTING_NAME, words) and re.match(_COUNT, value.lstrip(_QUOTES)):
            return True
        kinds += [_MODE, _FRACTION, _VERSION, _DATE, _DURATION, _HOST_AND_PORT]
    return any(re.match(f"(?:{kind}){_END}", value.lstrip(_QUOTES)) for kind in kinds)


def is_another_programs_option(before: str, between: str, value: str) -> bool:
    """Return whether an option such as `-p` only happens to follow a word such as `mysql` or `login`.

    `before` is the line up to that word, and `between` runs from the word to the value.
    """
    plain = value.lstrip(_QUOTES)
    if re.match(_OPERATOR, value) or re.match(f"(?:{_PORTS}|{_REFERENCE}){_END}", plain):
        return True
    if not value.startswith("'") and re.match(rf"{_LOWER_CASE_VARIABLE}(?::\$\w+)?{_END}", plain):
        return True
    if re.search("[:=]", value) and not value.startswith("no:"):  # as in `-u name:password`
        return False
    *earlier_commands, own = re.split(r"&&|[|;]", re.sub(r"'[^']*'|\"[^\"]*\"", "_", between))
    if earlier_commands and (between.startswith("curl") or re.match(rf"\s*(?:{_HAVE_THEIR_OWN_P}) ", own)):
        return True
    words = own.split()
    arguments = [word for earlier, word in zip(words, words[1:]) if not earlier.startswith("-")]
    if re.search(rf"(?<![\w./@-])(?:{_HAVE_THEIR_OWN_P}) -[pPub]", " ".join(arguments)):
        return True
    command = re.split(r"&&|[|;`(]", before)[-1]
    if command.endswith("--name ") and value.isdigit():
        return True
    takes_names = re.search(rf"(?<![\w./-])(?:{_TAKE_NAMES}) (?:\S+ ){{0,3}}\S*$", command)
    return bool(takes_names) and "-exec" not in command and " -u " not in own


def is_technical_word(word: str) -> bool:
    """Return whether a word with digits in it is a version, a flag, a file or the like."""
    return len(word) <= MAX_VALUE_CHARS and bool(re.fullmatch(_TECHNICAL_WORD, word))


def is_made_of_words(token: str) -> bool:
    """Return whether a name such as `TestE2E_OAuth2V2Flow` holds only words, known terms and small numbers."""
    pieces = re.findall(_NAME_PIECE, token)
    if "".join(pieces) != re.sub("[_/=-]", "", token):
        return False
    words = [piece for piece in pieces if re.fullmatch("[A-Z]?[a-z]{2,}", piece)]
    numbers = sum(piece.isdigit() for piece in pieces)
    is_spoken = all(re.search("[aeiouy]", word, re.IGNORECASE) for word in words)
    return is_spoken and len(words) >= 2 and numbers <= (3 if token.lower().startswith("test") else 1)


def is_id(before: str) -> bool:
    """Return whether the text before a random value calls it the id of something that opens no door."""
    lead = before[-60:]
    return bool(re.search(_BEFORE_AN_ID, lead)) and not re.search(_OPENS_A_DOOR, " ".join(lead.split()[-2:]))


def is_commit(before: str, token: str) -> bool:
    """Return whether the token ends in a hash which the text before it calls a commit or an image."""
    found = re.fullmatch(r"((?:[\w-]{0,39}[/=-]){0,8})(?:[0-9a-f]{40}|[0-9a-f]{64})(?:/[A-Za-z_/-]*)?", token)
    return bool(found and re.search(_BEFORE_A_COMMIT, before + found[1]))
