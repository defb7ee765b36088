"""Lay out a public project's history as a scratch project's own, and read the answer key that goes with it."""

from __future__ import annotations

import csv
import json
import os
import re
import subprocess
import sys
import tarfile
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from checkout import REPOSITORY

HISTORIES = REPOSITORY.parent / "shared" / "data" / "histories"
NAMES = ("cli", "code-insights", "context-evaluator", "git-sync")

_RECORDED_FOLDER = b"/home/dev/project"


@dataclass(frozen=True)
class PastSession:
    id: str
    started: str
    source: Path


class ScratchProject:
    """An empty git project and home folder under `folder`. `add` gives it the history's sessions."""

    def __init__(self, name: str, folder: Path, data: Path = HISTORIES) -> None:
        self.name = name
        self.data = data
        self.home = folder.resolve() / "home"
        self.root = self.home / "project"
        self.transcripts = self.home / ".claude" / "projects" / re.sub("[^A-Za-z0-9]", "-", str(self.root))
        self.env = {"HOME": str(self.home), "PATH": os.defpath, "LANG": "C.UTF-8"}
        self.transcripts.mkdir(parents=True)
        with tarfile.open(data / f"{name}.tar.xz") as archive:
            archive.extractall(folder, filter="data")
        unpacked = folder / name
        if (unpacked / "project").is_dir():
            (unpacked / "project").rename(self.root)
        subprocess.run(["git", "init", "-q", "-b", "main", str(self.root)], env=self.env, check=True)
        self.sessions = _sessions(unpacked)

    def add(self, sessions: list[PastSession]) -> None:
        for session in sessions:
            target = self.transcripts / session.source.name
            target.write_bytes(session.source.read_bytes().replace(_RECORDED_FOLDER, os.fsencode(self.root)))
            started = datetime.fromisoformat(session.started.replace("Z", "+00:00")).timestamp()
            os.utime(target, (started, started))

    def run(self, *arguments: str, stdin: str = "", source: Path = REPOSITORY / "generator") -> str:
        """What `sessionwatch` prints in this project."""
        command = [sys.executable, "-m", "sessionwatch", *arguments]
        env = {**self.env, "PYTHONPATH": str(source)}
        done = subprocess.run(command, input=stdin, cwd=self.root, env=env, capture_output=True, encoding="utf-8")
        if done.returncode:
            raise RuntimeError(f"sessionwatch {' '.join(arguments[:2])} failed: {done.stderr}")
        return done.stdout

    def answer_key(self) -> list[dict[str, Any]]:
        """The model-labelled lessons of this history, without the borderline ones."""
        lines = (self.data / "lessons.jsonl").read_text(encoding="utf-8").splitlines()
        lessons = [json.loads(line) for line in lines]
        return [lesson for lesson in lessons if lesson["repo"].endswith(f"/{self.name}") and not lesson["borderline"]]


def _sessions(unpacked: Path) -> list[PastSession]:
    """Oldest first."""
    sessions = []
    with open(unpacked / "sessions.tsv", encoding="utf-8", newline="") as table:
        for row in csv.DictReader(table, delimiter="\t"):
            sessions.append(
                PastSession(row["session"], row["started"], unpacked / "sessions" / f"{row['session']}.jsonl")
            )
    return sessions
