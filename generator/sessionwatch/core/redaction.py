"""Take secrets out of text before it is shown or stored.

Keywords alone miss most secrets, so there are three nets: known forms, the values of secret-sounding names, and any
long random token. Redact before cutting text short, since half a secret no longer looks like one.
"""

from __future__ import annotations

import re

from sessionwatch.core.text import shorten

MARK = "[redacted]"

_VALUE = r"""(?P<secret>\\"[^"\n]*\\"|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|`[^`\n]*`|["']?[^\s"'`]+)"""
_PASSWORD = r"pass(?:word|wd|phrase|code)|passwort|kennwort|senha|contraseña|mot de passe|пароль|パスワード|密码"
_SECRET_NAME = (
    r"(?:pass(?:word|wd|phrase|code)|secret|token|credential|api_?key|cookie|signature|sessionid)s?"
    r"|(?<![a-z])(?:pass|pwd|pw|auth|pat|sig|salt|dsn|pin|otp)"
    r"|(?<=[_.-])key|(?:access|account|private|secret|license|master|signing|encryption|client|auth)key"
)
_NAME_END = r"(?:[_.-]?(?:base|id|value|hash|string|data|prod|dev|test|live|\d+))?"

_NAME_HINTS = "pass secret token credential key cookie sig sessionid pw auth pat salt dsn pin otp".split()
_PASSWORD_HINTS = "pass kennwort senha contraseña пароль パスワード 密码".split()

# In each pattern the group `secret` goes, or else the whole match. A pattern is tried only on text that holds one of
# its hints, in any letter case, since most text holds none.
_KNOWN_FORMS = [
    ("-----begin", r"-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----(?s:.*?)(?:-----END [A-Z ]*-----|\Z)"),
    ("eyj", r"eyJ[\w-]{6,}\.[\w-]{6,}(?:\.[\w-]*)?"),
    (
        "_ -",
        r"(?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|[spr]k_(?:live|test)_|whsec_|sk-ant-|sk-proj-)[\w-]{8,}",
    ),
    ("sk- _ pypi-", r"(?<![A-Za-z])(?:sk-|npm_|pypi-|hf_|dop_v1_|shp[a-z]{2}_)(?=[\w.-]{0,60}[\dA-Z])[\w.-]{16,}"),
    ("sg. ya29. hvs.", r"(?<![A-Za-z])(?:SG|ya29|hvs)\.(?=[\w.-]{0,60}[\dA-Z])[\w.-]{16,}"),
    ("akia asia aiza", r"(?:AKIA|ASIA)[A-Z0-9]{12,}|AIza[\w-]{20,}"),
    ("hooks", r"(?:hooks\.slack\.com/\w+|discord(?:app)?\.com/api/webhooks)/(?P<secret>[\w/-]+)"),
    ("@", r"://[^\s/:@]{0,100}:(?!\d{1,5}/)(?P<secret>[^\s]{1,200})@(?=[\w\[-])"),
    ("@", r"https?://(?P<secret>[^\s/:@]{8,200})@"),
    (
        "auth",
        r"(?i:authorization[\"']?\s{0,4}[:=]\s{0,4}[\"']?(?:(?:bearer|basic|token|digest) +)?)(?P<secret>[^\s\"']+)",
    ),
    ("bearer basic", r"\b(?:[Bb]earer|Basic) +(?P<secret>(?=\S{1,60}[\dA-Z=_])[\w.~+/=-]{8,})"),
    ("cookie", r"(?i:cookie): *(?P<secret>[^\n\"'=]{1,100}=[^\n\"']*)"),
    ("curl", r"\bcurl\b[^\n]{0,400}?\s(?:-u|--user|-b|--cookie)[ =]?" + _VALUE),
    ("-p", r"\b(?:mysql\w*|mariadb\w*|7z)\b[^\n]{0,300}?\s-p" + _VALUE),
    ("-p", r"\b(?:sshpass|login|mongo\w*)\b[^\n]{0,300}?\s-p ?" + _VALUE),
    ("-p", r"\b(?:sqlcmd|zip|unzip)\b[^\n]{0,300}?\s-P ?" + _VALUE),
    ("redis-cli", r"\bredis-cli\b[^\n]{0,300}?\s-a " + _VALUE),
    ("htpasswd", r"\bhtpasswd +-\w*b\w* +\S+ +\S+ +" + _VALUE),
    ("echo", r"\becho +" + _VALUE + r"(?= *\|[^\n]{0,200}(?:--password-stdin|--with-token|sudo -S|chpasswd))"),
    ("identified password", r"(?i:identified by|with password|\bpassword) +(?P<secret>'[^'\n]*'|\"[^\"\n]*\")"),
    ("<", r"(?i:<(?:password|secret|token|apikey)>)(?P<secret>[^<\n]+)"),
    ("=", rf"(?i:(?:{_SECRET_NAME}){_NAME_END}|[?&]key)\\?[\"']? ?=(?![=>]) ?" + _VALUE),
    (": =>", rf"(?i:(?:{_SECRET_NAME}){_NAME_END})\\?[\"'] *(?::|=>) *" + _VALUE),
    ("-", rf"(?<![\w-])--?(?i:[\w-]{{0,30}}?(?:{_SECRET_NAME})) +(?!-|(?:to|and|or|is|in|for|with|flag)\s)" + _VALUE),
]
# Here the value may as well be the next word of a sentence, so a test of the value decides.
_IS = r" *[:：は是] *| +(?:is|was|ist|é|es|est):? +"
_STATED_PASSWORD = rf"(?i:{_PASSWORD})(?: +(?:for|of|on|to)(?: +[\w.-]+){{1,4}}?)?(?:{_IS})(?={_VALUE})"
_NAMED_VALUE = (
    rf"(?i:{_PASSWORD}|(?:{_SECRET_NAME}|\bkey){_NAME_END})(?: *: *| +(?:(?:is|was|to|it's):? +)?)(?={_VALUE})"
)
_ORDINARY_WORDS = frozenset(
    "a also always an any bad being blank changed correct empty expired false for from hashed in incorrect invalid "
    "kept missing needed never no none not now null only optional read rejected required reset sent set still stored "
    "str string the too true undefined used weak wrong".split()
)

_HINTED_FORMS = [(hints.split(), pattern) for hints, pattern in _KNOWN_FORMS]
_ALL_HINTS = {*_NAME_HINTS, *_PASSWORD_HINTS, *(hint for hints, _ in _HINTED_FORMS for hint in hints)}
_TOKEN = re.compile(r"[A-Za-z0-9+/_=-]{16,}")
_UUID = re.compile(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_PLACEHOLDER = re.compile(r"""["'`\\]*(?:\$[{(A-Z_]|<|\{\{|\[redacted|\.\.\.|…|\*+|["'`\\]*$)""")


def redact(text: str) -> str:
    folded = text.casefold()
    held = {hint for hint in _ALL_HINTS if hint in folded}
    for hints, pattern in _HINTED_FORMS if held else ():
        if not held.isdisjoint(hints):
            text = re.sub(pattern, _mask, text)
    if not held.isdisjoint(_PASSWORD_HINTS):
        text = _mask_in_prose(_STATED_PASSWORD, text, any_word=True)
    if not held.isdisjoint(_NAME_HINTS + _PASSWORD_HINTS) and any(map(text.__contains__, "0123456789")):
        text = _mask_in_prose(_NAMED_VALUE, text, any_word=False)
    return _TOKEN.sub(_mask_random, _UUID.sub(MARK, text) if "-" in text else text)


def for_sharing(text: str, root: str = "") -> str:
    """Return text that is fit for a committed file or a work item: no secret, home folder or e-mail address.

    Paths inside the project's `root`, if it is given, are written from there.
    """
    from sessionwatch.core.redaction_personal import without_addresses, without_homes

    return without_addresses(redact(without_homes(text, root)), MARK)


def excerpt(text: str, limit: int) -> str:
    """One safe line of at most `limit` characters."""
    return shorten(redact(text[: limit * 4 + 2000]), limit)


def _mask_in_prose(pattern: str, text: str, *, any_word: bool) -> str:
    for match in reversed(list(re.finditer(pattern, text))):
        if _is_secret_word(match["secret"], any_word):
            text = text[: match.start("secret")] + MARK + text[match.end("secret") :]
    return text


def _mask(match: re.Match[str]) -> str:
    if "secret" not in match.re.groupindex:
        return MARK
    if _PLACEHOLDER.match(match["secret"]):
        return match[0]
    start, end = match.span("secret")
    return match.string[match.start() : start] + MARK + match.string[end : match.end()]


def _is_secret_word(value: str, any_word: bool) -> bool:
    word = value.strip("\"'`.,;:!?()")
    if _PLACEHOLDER.match(value) or word.lower() in _ORDINARY_WORDS or MARK in value:
        return False
    return any_word or (len(word) >= 6 and any(char.isdigit() for char in word) and not word.startswith(("/", "./")))


def _mask_random(match: re.Match[str]) -> str:
    """Mask a token, but leave paths and identifiers, which are made of words."""
    token = match[0]
    parts = re.split(r"([/_=+-])", token)
    random = [_is_random(part) for part in parts]
    mixed = sum(len(part) for part in parts if _is_mixed(part))
    is_base64 = len(token) >= 24 and "_" not in token and "-" not in token and _is_mixed("".join(parts[::2]))
    if (mixed >= 16 and mixed >= len(token) * 0.6) or (is_base64 and not token.islower() and mixed >= 8):
        return MARK
    return "".join(MARK if is_random else part for part, is_random in zip(parts, random))


def _is_random(part: str) -> bool:
    return len(part) >= 16 and (_is_mixed(part) or (len(part) >= 32 and len(_PIECE.findall(part)) < len(part) / 16))


def _is_mixed(part: str) -> bool:
    """Whether it changes between digits, capitals and small letters more often than words do."""
    pieces = _PIECE.findall(part)
    if len(pieces) < 3:
        return False
    in_words = sum(len(piece) for piece in pieces if len(piece) >= 3 and re.search("[aeiouy]", piece, re.IGNORECASE))
    is_hex = re.fullmatch(r"[0-9a-f]+|[0-9A-F]+", part)
    digit_runs = sum(piece.isdigit() for piece in pieces)
    return bool(is_hex) or digit_runs >= 3 or in_words < len(part) * 0.7
