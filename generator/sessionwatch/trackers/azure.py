"""Azure Boards work items, through `az boards`."""

import html
import os
import re
import tempfile
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from sessionwatch.core.git import ask_git
from sessionwatch.hosts.fields import object_at
from sessionwatch.trackers.client import Client, TrackerError
from sessionwatch.trackers.drafts import FINGERPRINT, TAGS, Draft, Item
from sessionwatch.trackers.manifest import Settings

PAGE = 1000  # `az boards query` stops at about this many

_ENVIRONMENT = {"AZURE_EXTENSION_USE_DYNAMIC_INSTALL": "no", "AZURE_CORE_NO_COLOR": "true"}
_SET_DEFAULTS = "Run `az devops configure --defaults organization=URL project=NAME`."
_NO_NEW_TAGS = f"You may not create tags. Ask a project member to put the tags {' and '.join(TAGS)} on any item."
_REMEDIES = {
    r"TF401289|create tags?\b": _NO_NEW_TAGS,
    r"'(?:boards|devops)' is misspelled|requires the extension": "Run `az extension add --name azure-devops`.",
    r"--org|--project": _SET_DEFAULTS,
    r"login|credentials|authenticat|authoriz|TF400813|\b401\b": "Run `az login`, or set AZURE_DEVOPS_EXT_PAT.",
    r"TF401347|TF200016|VS800075": "Correct area_path and iteration_path under work_items in manifest.yml.",
}
_UNREACHABLE = r"connection|timed out"
_INSTALL = "Install the Azure CLI and its azure-devops extension."
_REMOTE = re.compile(
    r"(?:dev\.azure|visualstudio)\.com(?::\d+)?[:/]"
    r"(?:v3/[^/\s]+/([^/\s]+)/|[^/\s]+/([^/\s]+)/_git/|(?<=visualstudio\.com/)([^/\s]+)/_git/|\S*?_git/([^/\s]+))"
)


class AzureBoards:
    name = "Azure Boards"

    def __init__(self, folder: str, settings: Settings) -> None:
        self.az = Client("az", folder, _ENVIRONMENT, _REMEDIES, _UNREACHABLE, _INSTALL)
        self.settings = settings
        self.warnings: list[str] = []

    def check(self) -> None:
        self._query(after=0)

    def items(self) -> list[Item]:
        found = page = self._query(after=0)
        while len(page) >= PAGE:
            last = max(record["id"] for record in page)
            page = [record for record in self._query(after=last) if record["id"] > last]
            found = found + page
        return [_item(record) for record in found]

    def create(self, draft: Draft) -> Item:
        body = self.body(draft)
        places = {"project": self.project, "area": self.settings.area_path, "iteration": self.settings.iteration_path}
        options = [_option(name, value) for name, value in {"title": draft.title, **places}.items() if value]
        options += ["--type", "Task", "--fields", f"System.Tags={'; '.join(TAGS)}", "--output", "json"]
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "description.html")
            path.write_text(body, "utf-8", "replace")
            created = self.az.records("boards", "work-item", "create", *options, "--description", f"@{path}", key="id")
        if not created:
            raise self.az.unexpected("")
        return _item(created[0])._replace(title=draft.title, body=body)

    @staticmethod
    def body(draft: Draft) -> str:
        fields = "".join(f"<li><b>{name}</b>: {html.escape(value)}</li>\n" for name, value in draft.fields.items())
        return f"<ul>\n{fields}</ul>\n<p>{FINGERPRINT}: {draft.fingerprints[0]}</p>\n"

    @cached_property
    def project(self) -> str:
        """The project's name, without which a query spans the whole organization. A path starts with it."""
        path = self.settings.area_path or self.settings.iteration_path
        if name := re.split(r"[\\/]", path.lstrip("\\/"))[0] or self._project_of_remote():
            return name
        if default := re.search(r"^project *= *(\S.*)", self.az.run("devops", "configure", "--list"), re.MULTILINE):
            return default[1].strip()
        raise TrackerError("Nothing names the Azure DevOps project", _SET_DEFAULTS)

    def _project_of_remote(self) -> str:
        remotes = os.fsdecode(ask_git(self.az.folder, "remote", "-v") or b"").splitlines()
        remotes.sort(key=lambda line: not line.startswith("origin\t"))
        found = _REMOTE.search("\n".join(remotes).replace("/DefaultCollection/", "/"))
        return unquote(next(filter(None, found.groups()))) if found else ""

    def _query(self, after: int) -> list[dict[str, Any]]:
        """Return a page of our items in every state, since each process has its own name for a finished one."""
        project = self.project.replace("'", "''")
        query = (
            "SELECT [System.Id], [System.Title], [System.Description] FROM WorkItems "
            f"WHERE [System.TeamProject] = '{project}' AND [System.Tags] CONTAINS '{TAGS[-1]}' "
            f"AND [System.Id] > {after} ORDER BY [System.Id]"
        )
        return self.az.records("boards", "query", "--wiql", query, "--output", "json", key="id")


def _option(name: str, value: str) -> str:
    """Return the option joined by `=`, so that its value may start with a dash. `@name` would send that file."""
    if value.startswith("@"):
        raise TrackerError(f"`az` would read the {name} {value!r} as a file", "Correct it in manifest.yml.")
    return f"--{name}={value}"


def _item(record: dict[str, Any]) -> Item:
    fields = object_at(record, "fields")
    page = re.sub("(?i)/_apis/wit/workItems/", "/_workitems/edit/", str(record.get("url") or ""))
    title, body = (str(fields.get(f"System.{name}") or "") for name in ("Title", "Description"))
    return Item(f"AB#{record['id']}", page, title, html.unescape(body))
