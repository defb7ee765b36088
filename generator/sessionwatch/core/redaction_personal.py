"""Take people's home folders, logins, e-mail addresses, phone and account numbers out of text that others will read."""

from __future__ import annotations

import os
import re

_PATH_START = (
    r"(?:(?<![\w.~/\\:*$)}\]-])|(?<=file://)|(?<=:///)|(?<=:\\/\\/)|(?<=\w:)|(?<=\s-[A-Za-z])|(?<=:[:-])|(?<=\*\*)"
    r"|(?<=\\[nrt])|(?<=%(?:2[0267C]|3[ADad]|0A))|(?<=%2[Ff]%2[Ff])|(?<=\[\dm)|(?<=[\[;]\d\dm)|(?<=[^\x00-\u2fff]))"
)
_SLASH = r"(?:\\{0,4}/|\\{1,8}(?!\\)|(?i:%(?:25)?(?:2F|5C)|\\u00(?:2F|5C)))"  # plain, escaped or URL-encoded
_LETTERS = r"(?:\w|(?i:%[89A-F][\dA-F]|\\u(?!00[0-7])[\dA-F]{4}))"
_NAME = rf"{_LETTERS}(?:(?:[.@-]{{1,2}}|['~]|%40)?{_LETTERS}){{0,64}}"
_DRIVE = r"(?:(?://?[?.])?/?[A-Za-z](?::|%3[Aa]|%253[Aa])|(?:/mnt|/cygdrive|/host_mnt|(?:/run/desktop)?/mnt/host|/)?/[A-Za-z])"
# What another machine's, system's or tool's files are reached through.
_MOUNT = (
    r"(?:(?://?)?(?:\?/UNC/)?(?i:wsl(?:\$|%24|\.localhost)/|wsl(?:\+|%2B))[\w.-]{1,64}|//?[\w.-]{1,64}/[A-Za-z]\$"
    r"|/Volumes/[\w -]{1,64}|/mnt/wsl/[\w.-]{1,64}|/System/Volumes/Data"
    r"|/(?:var|export|usr|nfs|data|mnt|host|host_mnt|@fs)"
    rf"|(?<=vscode:)//file|{_DRIVE}/(?:cygwin|msys)\d*|\\\\[\w.-]{{1,64}})"
)
# Each slash in these stands for any spelling of one.
_HOME = _PATH_START + (
    rf"(?:{_MOUNT}?{_DRIVE}//?(?i:Users|Documents and Settings)//?"
    rf"(?P<windows>{_NAME}(?:(?:(?:\\? |%20|\+){_NAME}){{1,2}}(?=/|\"))?)"
    rf"|{_MOUNT}?/(?:Users|home)//?(?P<posix>{_NAME}))"
).replace("/", _SLASH)
_TILDE_HOME = r"\b(cd|ls|cat|cp|mv|in|at) ~[a-z][\w.-]{1,32}(?=/)"  # elsewhere it may be a bundler's alias
# Accounts of containers and services, whose paths are the same for everybody.
_SHARED_ACCOUNTS = frozenset("app appuser default linuxbrew node public runner shared ubuntu vscode".split())
# /home is also a common page of a web application.
_PAGE_ENDINGS = (".html", ".js", ".jsx", ".ts", ".tsx", ".vue", ".svelte", ".php")
_BEFORE_A_ROUTE = r"\b(?:GET|POST|PUT|PATCH|DELETE|route|page|endpoint) [`'\"]?$"
# Claude Code names a project's folder after its path, with dashes for slashes.
_DASHED_HOME = (
    r"(?:(?<![\w-])|(?<=\\n)|(?<=%2F))"
    r"(?:(?:[A-Za-z]-|(?:-mnt|-cygdrive)?-[a-z]|--?(?i:wsl)-[\w.-]{1,60}?|-var|(?<=/)-)?-(?:Users|home)"
    r"|[A-Za-z]--users|(?<=projects[/\\])(?:(?:[A-Za-z]-)?Users|(?<=cursor.projects.)home))-[\w.-]+"
)
_ADDRESS = r"(?<![\w.+%-])(?P<user>[\w.+%-]{1,64})(?:@|%40)(?P<host>(?:[\w-]{1,63}\.){1,8}[A-Za-z]{2,24})(?![\w-])"
_ACCOUNTS = (
    r"(?<=pytest-of-)[\w.]{1,64}"
    # A shell's prompt, a card and an IBAN.
    r"|(?<![\w.@/-])(?!root@|git@)[\w.-]{1,32}@[\w.-]{1,63}(?=:[~/]\S{0,200}[$#]\s| \S{1,64}(?:\]| )[%$] | MINGW)"
    r"|(?<![\w.-])(?<!\d )(?:(?:4\d|5[1-5])\d\d([ -])\d{4}\1\d{4}\1\d{4}|3[47]\d\d[ -]\d{6}[ -]\d{5})(?![\w-]| \d)"
    r"|\b[A-Z]{2}\d\d ?[A-Z\d]{4}(?: ?\d{4}){2,6}(?: ?[A-Z\d]{1,3})?\b"
)
_NO_PERSON = ("git", "hg", "noreply", "no-reply")
_NO_MAIL_HOST = r"v?\d+\.[\dx].*|\dx\.\w+|.*\.(?:service|socket|timer|png|jpe?g|svg|webp|patch|tgz|js|ts|json)"
_LOGS_IN = r"(?:://(?:[^\s/]*:)?|\b(?:ssh|sftp|ssh-copy-id)(?: -\w(?: \S+)?)* )$"

# A whole run of digit groups, which is no part of a name, a path, a time or a longer number.
_DIGIT_GROUPS = (
    r"(?:(?<![A-Za-z\d_.+/#$€£@~^-])(?<!\d:)|(?<=\\n)|(?<=wa\.me/)|(?<=[Tt]el\.))"
    r"(?=(?P<run>(?:\((?=\+?\d{1,5}\)))?(?:(?:\+|%2B) ?)?\d{1,15}(?:(?:\)[ .-]?| ?\(| [/-] |[ ./-])\d{1,15}){0,7}"
    r"(?!\d|[:.-]\d|[_%]|[.-]?(?!x\d|ext)[A-Za-z])))"
)
_ONE_SPELLING = str.maketrans(
    "\u00a0\u202f\u2009\u2010\u2011\u2012\u2013（）＋－０１２３４５６７８９", "   ----()+-0123456789"
)
_PHONE = (
    r"(?:\(?(?:\+|%2B) ?[1-9]|00 ?[1-9]\d{0,2}[ (-]).{7,}"  # international
    r"|(?:1[ .-]?)?(?:\(\d{3}\)[ .-]?\d{3}[ .-]?|[2-9]\d\d[ ./-]\d{3}[ .-])\d{4}"  # North America
    r"|(?=(?:\D*\d){9,12}$)\(?0[1-9]\d{0,3}(?:\D{1,3}\d{2,8}){1,4}"  # with a leading zero, as in most countries
    r"|(?:[78] ?)?\(\d{2,4}\) ?\d{3,5}[ -]\d\d[ -]?\d\d|[78][ -]\d{3}[ -]\d{3}[ -]\d\d[ -]\d\d"  # Brazil, Russia
    r"|1[3-9]\d[ -]\d{4}[ -]\d{4}|[6-9]\d{4}[ -]\d{5}|\d\d 9\d{4}-\d{4}"  # mobiles in China, India and Brazil
    r"|[6-9]\d\d \d\d \d\d \d\d|0[67]\d{8,9}"  # Spain; mobiles in much of Europe
)
_NO_PHONE = (
    r"\+? ?(?:(?:19|20)\d\d[./-][01]?\d[./-][0-3]?\d|[0-3]?\d[./-][0-3]?\d[./-](?:19|20)\d\d)(?:[ -].*)?"  # a date
    r"|\+?\d+\.\d+|\d{1,3}(?:\.\d{1,3}){3}|\+\d+ [/-] \d+|0[0-7]{3}(?: 0[0-7]{3})+"  # a number, an address, file modes
)
_BEFORE_A_PHONE = (
    r"(?i:phone|(?<![a-z])(?:tel|tél|tel[eé]fono?|telefone|mobile?|móvil|cell|celular|handy|fax|whatsapp|sms|wa\.me"
    r"|(?:call|text|ring|reach|contact) (?:me|us|him|her|them)|call(?: \w+)? (?:at|on)|dial|my number)(?![a-z])"
    r"|телефон|тел\b|電話|电话|手机|携帯|전화)"
    r"(?i:[ _-]?(?:number|num|no|nr|nummer|is|at|on|me|番号|号码|号|は|是)){0,3}[\W_]{0,6}$"
)


def without_homes(text: str, root: str = "") -> str:
    """Return the text with paths in the project `root` written from there, and with `~` for anyone's home folder."""
    if os.path.dirname(root) != root and root in text:
        text = re.sub(rf"{_PATH_START}{re.escape(root)}[/\\](?=[\w.])", "", text)
        text = re.sub(rf"{_PATH_START}{re.escape(root)}(?![\w-]|\.\w)", ".", text)
    text = re.sub(_HOME, _as_tilde, text)
    home = os.path.expanduser("~")
    # It may be anywhere.
    if home in text and home.count(os.sep) > 1 and os.path.basename(home).lower() not in _SHARED_ACCOUNTS:
        text = re.sub(rf"{_PATH_START}{re.escape(home)}(?![\w-]|\.\w)", "~", text)
    text = re.sub(_TILDE_HOME, r"\1 ~", text)
    return re.sub(_DASHED_HOME, "PROJECT", text)


def without_addresses(text: str, mask: str) -> str:
    """Return the text with `mask` for each e-mail address and account. A remote, a login and `package@1.2` are none."""

    def replace(match: re.Match[str]) -> str:
        before = text[max(0, match.start() - 100) : match.start()]
        is_remote = re.match(r":[\w/~.]", text[match.end() : match.end() + 2]) or re.search(_LOGS_IN, before)
        if is_remote or match["user"].lower() in _NO_PERSON or re.fullmatch(_NO_MAIL_HOST, match["host"]):
            return match[0]
        return mask

    text = re.sub(_ACCOUNTS, mask, text)
    return re.sub(_ADDRESS, replace, text) if "@" in text or "%40" in text else text


def without_phones(text: str, mask: str) -> str:
    """Return the text with `mask` for each phone number. Bare digits are one only where the words before say so."""
    plain = text.translate(_ONE_SPELLING)
    pieces = []
    kept = 0
    for match in re.finditer(_DIGIT_GROUPS, plain):
        start = match.start()
        if start < kept or len(match["run"]) < 7:
            continue
        before = plain[max(0, start - 50) : start]
        ends = [start + gap.start() for gap in re.finditer(" |$", match["run"])]
        for end in reversed(ends):  # another number may follow it
            if _is_phone(plain[start:end], before):
                pieces += [text[kept:start], mask]
                kept = end
                break
    return "".join(pieces) + text[kept:]


def _is_phone(number: str, before: str) -> bool:
    if not 7 <= sum(map(str.isdigit, number)) <= 17 or not number[-1].isdigit() or re.fullmatch(_NO_PHONE, number):
        return False
    if re.search(_BEFORE_A_PHONE, before):
        return True
    if re.fullmatch(r"[\d ]+", number):  # it may be a row of sizes
        are_round = [f"{int(group):b}".count("1") == 1 or group.endswith("00") for group in number.split()]
        if re.search(r"\d $", before) or (sum(are_round) >= 2 and not number.startswith("0")):
            return False
    is_an_id = re.search(r"(?:(?<![A-Za-z])(?i:id|order|invoice|isbn|sku|version|build|commit)|Id)\W{1,4}$", before)
    return not is_an_id and bool(re.fullmatch(_PHONE, number))


def _as_tilde(match: re.Match[str]) -> str:
    name = match["windows"] or match["posix"]
    before = match.string[max(0, match.start() - 12) : match.start()]
    if name.lower() in _SHARED_ACCOUNTS or name.endswith(_PAGE_ENDINGS) or re.search(_BEFORE_A_ROUTE, before):
        return match[0]
    return "~"
