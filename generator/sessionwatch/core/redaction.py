"""Take secrets out of text before it is shown or stored.

Keywords alone miss most secrets, so there are three nets: known forms, the values of secret-sounding names, and any
long random token. Redact before cutting text short, since half a secret no longer looks like one.
"""

from __future__ import annotations

import re
from collections.abc import Callable

from sessionwatch.core import redaction_harmless as harmless
from sessionwatch.core.text import shorten

MASK = "[redacted]"

Judge = Callable[[re.Match[str]], bool]

_VALUE = r"""(?P<secret>\\"[^"\n]*\\"|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|`[^`\n]*`|["']?[^\s"'`]+)"""
_PASSWORD = r"pass(?:word|wd|phrase|code)|passwort|kennwort|senha|contraseña|mot de passe|пароль|パスワード|密码"
_SECRET_NAME = (
    r"(?:pass(?:word|wd|phrase|code)|secret|token|credential|api_?key|cookie|signature|sessionid)s?"
    r"|(?<![a-z])(?:pass|pwd|pw|auth|pat|sig|salt|dsn|pin|otp)"
    r"|(?<=[_.-])key|(?:access|account|private|secret|license|master|signing|encryption|client|auth)key"
)
_NAME_END = r"(?:[_.-]?(?:base|id|value|hash|string|data|prod|dev|test|live|\d+))?"

_AFTER_A_FLAG = "to|and|or|is|in|for|with|flag|option|when|if|instead|on|as|the"  # in a sentence about it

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
    ("htpasswd", r"\bhtpasswd +-\w*b\w* +\S+ +\S+ +" + _VALUE),
    ("echo", r"\becho +" + _VALUE + r"(?= *\|[^\n]{0,200}(?:--password-stdin|--with-token|sudo -S|chpasswd))"),
    ("identified password", r"(?i:identified by|with password|\bpassword) +(?P<secret>'[^'\n]*'|\"[^\"\n]*\")"),
    ("<", r"(?i:<(?:password|secret|token|apikey)>)(?P<secret>[^<\n]+)"),
]
# An option that gives one of these programs a password.
_OPTION_FORMS = [
    ("curl", r"\bcurl\b[^\n]{0,400}?\s(?:-u|--user|-b|--cookie)[ =]?" + _VALUE),
    ("-p", r"\b(?:mysql\w*|mariadb\w*|7z)\b[^\n]{0,300}?\s-p" + _VALUE),
    ("-p", r"\b(?:sshpass|login|mongo\w*)\b[^\n]{0,300}?\s-p ?" + _VALUE),
    ("-p", r"\b(?:sqlcmd|zip|unzip)\b[^\n]{0,300}?\s-P ?" + _VALUE),
    ("redis-cli", r"\bredis-cli\b[^\n]{0,300}?\s-a " + _VALUE),
]
# The value of a secret-sounding variable, key or flag. Their hints are `_NAME_HINTS`.
_SETTING_FORMS = [
    rf"(?i:(?:{_SECRET_NAME}){_NAME_END}|[?&]key)\\?[\"']? ?=(?![=>]) ?" + _VALUE,
    rf"(?i:(?:{_SECRET_NAME}){_NAME_END})\\?[\"'] *(?::|=>) *" + _VALUE,
    rf"(?<![\w-])--?(?i:[\w-]{{0,30}}?(?:{_SECRET_NAME})) +(?!-|(?:{_AFTER_A_FLAG})\s)" + _VALUE,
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
    "str string the too true undefined used weak wrong asked checked encrypted generated loaded logged passed printed "
    "prompted provided rotated saved shown unset validated".split()
)

_MAX_LOOK_BACK = 200
_AROUND_A_WORD = "\"'`.,;:!?()"
_TOKEN = re.compile(r"[A-Za-z0-9+/_=-]{16,}")
_UUID = re.compile(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
_RANDOM_ID = r"[0-9a-f]{16,64}|[0-9A-Z]{26}|(?:req|msg|toolu|call|run|job|cus|evt|price|prod)_[A-Za-z0-9]{12,32}"
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")


def redact(text: str) -> str:
    """Return the text with MASK for each secret."""
    folded = text.replace("İ", "i").replace("ı", "i").casefold()  # as `re` folds Turkish letters
    held = {hint for hint in _ALL_HINTS if hint in folded}
    for hints, pattern, is_harmless in _HINTED_FORMS:
        if not held.isdisjoint(hints):
            text = _mask(pattern, text, is_harmless)
    if not held.isdisjoint(_PASSWORD_HINTS):
        text = _mask_in_prose(_STATED_PASSWORD, text, _is_stated_password)
    if not held.isdisjoint(_NAME_HINTS + _PASSWORD_HINTS) and re.search("[0-9]", text):
        text = _mask_in_prose(_NAMED_VALUE, text, _is_named_secret)
    if "-" in text:
        text = _UUID.sub(lambda match: match[0] if harmless.is_id(_before(match, match.start())) else MASK, text)
    return _TOKEN.sub(_mask_random, text)


def for_sharing(text: str, root: str = "") -> str:
    """Return text that is fit for a committed file or a work item: no secret, home folder, e-mail address or phone.

    Paths inside the project's `root`, if it is given, are written from there.
    """
    from sessionwatch.core.redaction_personal import without_addresses, without_homes, without_phones

    return without_phones(without_addresses(redact(without_homes(text, root)), MASK), MASK)


def line_for_sharing(text: str, root: str, limit: int) -> str:
    return shorten(for_sharing(text, root), limit)


def pair_for_sharing(failed: str, fix: str, root: str = "") -> tuple[str, str]:
    """Return a failed command and its fix as `for_sharing` does, but never alike if they differed."""
    for base in (root, ""):  # the fix may be to spell out the project's folder
        shared = for_sharing(failed, base), for_sharing(fix, base)
        if failed == fix or shared[0] != shared[1]:
            return shared
    return for_sharing(failed, root), f"(differs in a masked part) {for_sharing(fix, root)}"


def excerpt(text: str, limit: int) -> str:
    """Return one safe line of at most `limit` characters."""
    return shorten(redact(text[: limit * 4 + 2000]), limit)


def _mask(pattern: str, text: str, is_harmless: Judge) -> str:
    """Mask each match. A harmless one may reach over a secret, so the search goes on inside it."""
    expression = re.compile(pattern)
    group = expression.groupindex.get("secret", 0)
    pieces = []
    kept = at = 0
    while match := expression.search(text, at):
        if group and is_harmless(match):
            at = match.start() + 1 if is_harmless is _is_harmless_option else match.start(group) + 1
        else:
            start, end = _setting_span(match) if is_harmless is _is_harmless_setting else match.span(group)
            pieces += [text[kept:start], MASK]
            kept, at = end, match.end() if end == match.end(group) else end
    return "".join(pieces) + text[kept:]


def _setting_span(match: re.Match[str]) -> tuple[int, int]:
    """Return where a setting's value lies, without the next setting or command in the same word."""
    start, end = match.span("secret")
    head = re.match(r"[^\"'`\\=&;]{1,200}(?=[&;][A-Za-z_][\w.-]{2,40}=|&&[a-z]{2,20}$)", match["secret"])
    return start, start + head.end() if head else end


def _mask_in_prose(pattern: str, text: str, is_secret: Judge) -> str:
    pieces = []
    kept = 0
    for match in re.finditer(pattern, text):
        if match.start("secret") >= kept and is_secret(match):
            pieces += [text[kept : match.start("secret")], MASK]
            kept = match.end("secret")
    return "".join(pieces) + text[kept:]


def _before(match: re.Match[str], place: int) -> str:
    """Return the end of the line up to `place`."""
    return match.string[max(0, place - _MAX_LOOK_BACK) : place].rpartition("\n")[2]


def _name_before(match: re.Match[str]) -> str:
    """Return the whole name whose value the match holds."""
    lead = _before(match, match.start("secret")).rstrip(" =:>\"'\\")
    return re.split(r"[^\w.-]", re.sub(r" (?:is|was|to|it's)$", "", lead))[-1]


def _is_placeholder(match: re.Match[str]) -> bool:
    return harmless.is_placeholder(match["secret"])


def _is_harmless_option(match: re.Match[str]) -> bool:
    between = match.string[match.start() : match.start("secret")]
    before = _before(match, match.start())
    return _is_placeholder(match) or harmless.is_another_programs_option(before, between, match["secret"])


def _is_harmless_setting(match: re.Match[str]) -> bool:
    name = _name_before(match)
    is_emptied = name.isupper() and _before(match, match.start("secret")).endswith(f"{name}= ")
    if is_emptied and match["secret"].isalpha() and match.string.startswith(" -", match.end()):  # TOKEN= tool --flag
        return True
    return harmless.is_harmless_setting(name, match["secret"])


def _is_stated_password(match: re.Match[str]) -> bool:
    value = match["secret"]
    if value.strip(_AROUND_A_WORD).lower() in _ORDINARY_WORDS or MASK in value:
        return False
    return not harmless.is_harmless_setting("password", value)


def _is_named_secret(match: re.Match[str]) -> bool:
    word = match["secret"].strip(_AROUND_A_WORD)
    if len(word) < 6 or not re.search(r"\d", word) or word.startswith(("/", "./")):
        return False
    if not _is_stated_password(match) or _is_harmless_setting(match):
        return False
    if re.match(_PASSWORD, match[0], re.IGNORECASE):
        return True
    if match[0].lower() in ("pin ", "pin to "):  # most often the verb
        return word.isdigit()
    return not harmless.is_technical_word(word)


def _mask_random(match: re.Match[str]) -> str:
    """Mask a token, but leave paths and identifiers, which are made of words."""
    token = match[0]
    masked = _without_random_parts(token)
    if masked == token or harmless.is_made_of_words(token):
        return token
    if re.search("[0-9a-f]{40}", token) and harmless.is_commit(_before(match, match.start()), token):
        return token
    named = re.fullmatch(rf"(.{{0,100}}?[=/]|)(?:{_UUID.pattern}|{_RANDOM_ID})(?:/[a-z/_-]*)?", token)
    if named and _without_random_parts(named[1]) == named[1]:
        is_in_a_path = named[1].endswith("/") and not _UUID.search(token)
        if not is_in_a_path and harmless.is_id(_before(match, match.start()) + named[1]):
            return token
    return masked


def _without_random_parts(token: str) -> str:
    parts = re.split(r"([/_=+-])", token)
    mixed = sum(len(part) for part in parts if _is_mixed(part))
    is_base64 = len(token) >= 24 and "_" not in token and "-" not in token and _is_mixed("".join(parts[::2]))
    if (mixed >= 16 and mixed >= len(token) * 0.6) or (is_base64 and not token.islower() and mixed >= 8):
        return MASK
    return "".join(MASK if _is_random(part) else part for part in parts)


def _is_random(part: str) -> bool:
    return len(part) >= 16 and (_is_mixed(part) or (len(part) >= 32 and len(_PIECE.findall(part)) < len(part) / 16))


def _is_mixed(part: str) -> bool:
    """Return whether it changes between digits, capitals and small letters more often than words do."""
    pieces = _PIECE.findall(part)
    if len(pieces) < 3:
        return False
    in_words = sum(len(piece) for piece in pieces if len(piece) >= 3 and re.search("[aeiouy]", piece, re.IGNORECASE))
    is_hex = re.fullmatch(r"[0-9a-f]+|[0-9A-F]+", part)
    digit_runs = sum(piece.isdigit() for piece in pieces)
    return bool(is_hex) or digit_runs >= 3 or in_words < len(part) * 0.7


_HINTED_FORMS = [
    *((hints.split(), pattern, _is_placeholder) for hints, pattern in _KNOWN_FORMS),
    *((hints.split(), pattern, _is_harmless_option) for hints, pattern in _OPTION_FORMS),
    *((_NAME_HINTS, pattern, _is_harmless_setting) for pattern in _SETTING_FORMS),
]
_ALL_HINTS = set(_NAME_HINTS + _PASSWORD_HINTS).union(*(hints for hints, _, _ in _HINTED_FORMS))
