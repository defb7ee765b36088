"""Take people's home folders and e-mail addresses out of text that others will read."""

from __future__ import annotations

import os
import re

_PATH_START = r"(?:(?<![\w.~/\\:*$)}\]-])|(?<=file://)|(?<=\w:)|(?<=\s-[A-Za-z]))"
_NAME = r"\w(?:[\w.@-]*\w)?"
_DRIVE = r"(?:/?[A-Za-z]:|(?:/mnt|/cygdrive)?/[a-z])"
_HOME = (
    rf"{_PATH_START}(?:"
    rf"{_DRIVE}[\\/]+(?i:Users)[\\/]+(?P<windows>{_NAME}(?:(?: {_NAME}){{1,2}}(?=[\\/]))?)"
    rf"|(?:/var|/export|/usr|/System/Volumes/Data)?/(?:Users|home)/(?P<posix>{_NAME})"
    r")"
)
# Accounts of containers and services, whose paths are the same for everybody.
_SHARED_ACCOUNTS = frozenset("app appuser default linuxbrew node public runner shared ubuntu vscode".split())
# /home is also a common page of a web application.
_PAGE_ENDINGS = (".html", ".js", ".jsx", ".ts", ".tsx", ".vue", ".svelte", ".php")
_BEFORE_A_ROUTE = r"\b(?:GET|POST|PUT|PATCH|DELETE|route|page|endpoint) [`'\"]?$"
# Claude Code names a project's folder after its path, with dashes for slashes.
_DASHED_HOME = r"(?<=[/\\])(?:[A-Z]-)?-(?:Users|home)-[\w.-]+"
_ADDRESS = r"(?<![\w.+%-])(?P<user>[\w.+%-]{1,64})@(?P<host>(?:[\w-]{1,63}\.){1,8}[A-Za-z]{2,24})(?![\w-])"
_NO_PERSON = ("git", "hg", "noreply", "no-reply")
_NO_MAIL_HOST = r"v?\d+\.[\dx].*|\dx\.\w+|.*\.(?:service|socket|timer|png|jpe?g|svg|webp|patch|tgz|js|ts|json)"
_LOGS_IN = r"(?:://(?:[^\s/]*:)?|\b(?:ssh|sftp|ssh-copy-id)(?: -\w(?: \S+)?)* )$"


def without_homes(text: str, root: str = "") -> str:
    """Return the text with paths in the project `root` written from there, and with `~` for anyone's home folder."""
    if os.path.dirname(root) != root and root in text:
        text = re.sub(rf"{_PATH_START}{re.escape(root)}[/\\](?=[\w.])", "", text)
        text = re.sub(rf"{_PATH_START}{re.escape(root)}(?![\w-]|\.\w)", ".", text)
    text = re.sub(_HOME, _as_tilde, text)
    home = os.path.expanduser("~")
    if home.count(os.sep) > 1 and os.path.basename(home).lower() not in _SHARED_ACCOUNTS:  # it may be anywhere
        text = re.sub(rf"{_PATH_START}{re.escape(home)}(?![\w-]|\.\w)", "~", text)
    return re.sub(_DASHED_HOME, "PROJECT", text)


def without_addresses(text: str, mark: str) -> str:
    """Return the text with `mark` for each e-mail address. A remote, a login and `package@1.2` are none."""

    def replace(match: re.Match[str]) -> str:
        before = text[max(0, match.start() - 100) : match.start()]
        is_remote = re.match(r":[\w/~.]", text[match.end() : match.end() + 2]) or re.search(_LOGS_IN, before)
        if is_remote or match["user"].lower() in _NO_PERSON or re.fullmatch(_NO_MAIL_HOST, match["host"]):
            return match[0]
        return mark

    return re.sub(_ADDRESS, replace, text) if "@" in text else text


def _as_tilde(match: re.Match[str]) -> str:
    name = match["windows"] or match["posix"]
    before = match.string[max(0, match.start() - 12) : match.start()]
    if name.lower() in _SHARED_ACCOUNTS or name.endswith(_PAGE_ENDINGS) or re.search(_BEFORE_A_ROUTE, before):
        return match[0]
    return "~"
