"""GitHub issues, through `gh`."""

import os
import re

from sessionwatch.core.git import ask_git
from sessionwatch.trackers.client import Client, TrackerError
from sessionwatch.trackers.drafts import FINGERPRINT, TAGS, Draft, Item
from sessionwatch.trackers.manifest import Settings

NEWEST = 500
MAX_SEARCH_RESULTS = 1000  # GitHub's limit

_ENVIRONMENT = {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "GH_FORCE_TTY": "", "CLICOLOR_FORCE": "0"}
_OR_OFF = 'or set "work_items": false in observations/config.json.'
_REMEDIES = {
    r"known GitHub host": f"Run `gh auth login --hostname HOST` for the host of your remote, {_OR_OFF}",
    r"git remotes|not a git repo|resolve to a Repository|set-default": f"Run `gh repo set-default`, {_OR_OFF}",
    r"gh auth login|HTTP 401|bad credentials": "Run `gh auth login`.",
    r"disabled issues|archived": f"Turn the repository's issues on, {_OR_OFF}",
    r"rate limit|too quickly": "Wait a few minutes.",
    r"HTTP 403|not accessible|scopes": "Run `gh auth login` with an account that may open issues there.",
}
_UNREACHABLE = r"error connecting|dial tcp|proxyconnect|timeout|HTTP 5\d\d"
_INSTALL = f"Install it from https://cli.github.com, {_OR_OFF}"
# A code span; a word that would notify a person or link an issue; a character that Markdown acts on.
_MARKUP = re.compile(
    r"(?P<code>(?<!`)(?P<ticks>`+)(?!`).+?(?<!`)(?P=ticks)(?!`))"
    r"|(?<![^\s`])(?P<word>[^\s`]*?(?:@|#\d|://)[^\s`]*)"
    r"|[\\`*<\[&~$]|(?<![^\W_])_|_(?![^\W_])"
)


class GitHub:
    name = "GitHub"

    def __init__(self, folder: str, settings: Settings) -> None:
        self.gh = Client("gh", folder, _ENVIRONMENT, _REMEDIES, _UNREACHABLE, _INSTALL)
        self.labels = list(dict.fromkeys(filter(None, (*TAGS, settings.team_label))))
        self.warnings: list[str] = []

    def check(self) -> None:
        self._require_own_repository()
        self._list(1)

    def items(self) -> list[Item]:
        """Return the issues that may be ours.

        Filtering by label would go through search, which lags, and miss issues whose labels GitHub dropped.
        So the newest issues are read whole, and only a repository with more than that is searched for the rest.
        """
        self._require_own_repository()
        found = self._list(NEWEST)
        if len(found) == NEWEST:
            for query in (f"label:{TAGS[-1]}", f'"{FINGERPRINT}" in:body'):
                found += self._list(MAX_SEARCH_RESULTS, f"--search={query}")
        return found

    def create(self, draft: Draft) -> Item:
        body = self.body(draft)
        output = self._create(draft.title, body, may_add=set(self.labels))
        address = re.search(r"\S+/issues/(\d+)", output)
        if not address:
            raise self.gh.unexpected(output)
        return Item(f"#{address[1]}", address[0], draft.title, body)

    @staticmethod
    def body(draft: Draft) -> str:
        fields = "".join(f"- **{name}**: {as_text(value)}\n" for name, value in draft.fields.items())
        return f"{fields}\n{FINGERPRINT}: `{draft.fingerprints[0]}`\n"

    def _require_own_repository(self) -> None:
        """Left to itself, `gh` prefers a fork's upstream, which is other people's and often public."""
        remotes = (ask_git(self.gh.folder, "remote") or b"").split()
        is_chosen = os.environ.get("GH_REPO") or ask_git(self.gh.folder, "config", "--get-regexp", r"\.gh-resolved$")
        if b"upstream" in remotes and len(remotes) > 1 and not is_chosen:
            cause = "This clone has an upstream, and nothing says which repository should get its work items"
            raise TrackerError(cause, f"Run `gh repo set-default`, {_OR_OFF}")

    def _list(self, most: int, *filters: str) -> list[Item]:
        options = ("--state", "all", "--limit", str(most), "--json", "number,url,title,body", *filters)
        found = []
        for issue in self.gh.records("issue", "list", *options, key="number"):
            url, title, body = (str(issue.get(key) or "") for key in ("url", "title", "body"))
            found.append(Item(f"#{issue['number']}", url, title, body))
        return found

    def _create(self, title: str, body: str, may_add: set[str]) -> str:
        """Create the issue. `gh` files nothing while a label is missing, and names the first that is."""
        labels = [f"--label={_as_csv(label)}" for label in self.labels]
        try:
            return self.gh.run("issue", "create", f"--title={title}", "--body-file", "-", *labels, stdin=body)
        except TrackerError as error:
            missing = next((label for label in self.labels if f"'{label}' not found" in error.complaint), None)
            if missing is None:
                raise
        if missing not in may_add or not self._add_label(missing):
            self.labels.remove(missing)
            self.warnings.append(f"The label {missing!r} is missing, and `gh` could not add it. Ask a maintainer to.")
        return self._create(title, body, may_add - {missing})

    def _add_label(self, label: str) -> bool:
        try:
            self.gh.run("label", "create", "--color=5319e7", "--", label)
        except TrackerError as error:
            if error.is_unreachable:
                raise
            return "already exists" in error.complaint
        return True


def as_text(line: str) -> str:
    """Return Markdown that shows `line` as written, notifies nobody and loads nothing. Code spans stay code."""
    pieces: list[str] = []
    done = 0
    for match in _MARKUP.finditer(line):
        if match["code"]:
            piece = match["code"]
        elif match["word"]:
            piece = f"`{match['word']}`"
        else:
            piece = f"\\{match[0]}"
        gap = line[done : match.start()]
        if not gap and pieces and pieces[-1].endswith("`") and piece.startswith("`"):
            gap = " "  # two code spans that touch would read as one
        pieces.append(gap + piece)
        done = match.end()
    return "".join(pieces) + line[done:]


def _as_csv(label: str) -> str:
    """Return the label as one field of CSV, since `gh` splits a label at its commas."""
    return '"' + label.replace('"', '""') + '"'
