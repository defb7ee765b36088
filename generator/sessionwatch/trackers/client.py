"""Run a tracker's command line, so that it can neither ask a question nor keep us waiting."""

import json
import re
from typing import Any, NamedTuple

from sessionwatch.core import processes
from sessionwatch.core.errors import SessionwatchError
from sessionwatch.core.redaction import excerpt

TIMEOUT_SECONDS = 30.0

_UNREACHABLE = "Check your connection. Inside an agent's sandbox, use your own terminal."


class TrackerError(SessionwatchError):
    """A tracker refused or failed."""

    def __init__(
        self, cause: str, remedy: str, *, is_general: bool = True, is_unreachable: bool = False, complaint: str = ""
    ) -> None:
        super().__init__(f"{cause.rstrip('.')}. {remedy}")
        self.is_general = is_general  # the next call would fail in the same way
        self.is_unreachable = is_unreachable
        self.complaint = complaint  # the program's own words, whole and unredacted: never show them


class Client(NamedTuple):
    program: str
    folder: str
    environment: dict[str, str]
    remedies: dict[str, str]  # by a pattern that the program's complaint matches
    unreachable: str  # the pattern of a complaint about the connection
    how_to_install: str

    def run(self, *arguments: str, stdin: str = "") -> str:
        code, output, complaint = self._call(arguments, stdin)
        if not code:
            return output
        said = excerpt(complaint or output, 240) or f"exit code {code}"
        cause = f"`{self.program}` failed: {said}"
        for pattern, remedy in self.remedies.items():
            if re.search(pattern, complaint, re.IGNORECASE):
                raise TrackerError(cause, remedy, complaint=complaint)
        if re.search(self.unreachable, complaint, re.IGNORECASE):
            raise TrackerError(cause, _UNREACHABLE, is_unreachable=True)
        raise TrackerError(cause, "`sessionwatch doctor` checks the tracker.", is_general=False, complaint=complaint)

    def records(self, *arguments: str, key: str) -> list[dict[str, Any]]:
        """Return the objects in a JSON reply, each with a whole number under `key`. `az` prints nothing for none."""
        output = self.run(*arguments)
        try:
            reply = json.loads(output.strip() or "[]")
        except ValueError:
            raise self.unexpected(output) from None
        records = reply if isinstance(reply, list) else [reply]
        if not all(isinstance(record, dict) and isinstance(record.get(key), int) for record in records):
            raise self.unexpected(output)
        return records

    def unexpected(self, output: str) -> TrackerError:
        cause = f"`{self.program}` gave a reply that we cannot read: {excerpt(output, 80) or '(empty)'}"
        return TrackerError(cause, f"Update `{self.program}`.")

    def _call(self, arguments: tuple[str, ...], stdin: str) -> tuple[int, str, str]:
        executable = processes.find_program(self.program)
        if not executable:
            raise TrackerError(f"`{self.program}` is not installed", self.how_to_install)
        if processes.is_batch_file(executable):  # as `az` is on Windows
            arguments = tuple(word.replace("%", "％") for word in arguments)
        try:
            done = processes.run(
                [executable, *arguments],
                stdin=stdin.encode("utf-8", "replace"),
                cwd=self.folder,
                env=self.environment,
                timeout=TIMEOUT_SECONDS,
            )
        except processes.LateError:
            cause = f"`{self.program}` gave no answer in {TIMEOUT_SECONDS:g} seconds"
            raise TrackerError(cause, _UNREACHABLE, is_unreachable=True) from None
        return done.returncode, done.stdout.decode("utf-8-sig", "replace"), done.stderr.decode("utf-8", "replace")
