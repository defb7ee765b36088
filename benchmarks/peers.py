"""Fetch the peers from their registries into the tests' cache folder. Only the benchmark needs them."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

TOOLS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sessionwatch-tests"
PEERS = TOOLS / "peers"
NODE = TOOLS / "bin"
RULER = PEERS / "node_modules" / ".bin" / "ruler"
ECC = PEERS / "node_modules" / "ecc-universal"
PEER_PYTHON = PEERS / "python" / "bin"

_TEMPLATES = PEERS / "ai_engineering" / "templates"


def fetch() -> None:
    if (PEERS / "ready").exists():
        return
    PEERS.mkdir(parents=True, exist_ok=True)
    pip = [PEER_PYTHON / "python", "-m", "pip", "--quiet"]
    for command in (
        [sys.executable, "-m", "venv", PEER_PYTHON.parent],
        [*pip, "install", "pyyaml"],
        [*pip, "download", "--no-deps", "ai-engineering==0.13.0"],
        [
            "npm",
            "install",
            "--prefix",
            PEERS,
            "--silent",
            "--ignore-scripts",
            "@intellectronica/ruler@0.3.44",
            "ecc-universal@2.0.0",
        ],
    ):
        subprocess.run(
            command, cwd=PEERS, check=True, env={**os.environ, "PATH": f"{NODE}{os.pathsep}{os.environ['PATH']}"}
        )
    zipfile.ZipFile(next(PEERS.glob("ai_engineering-*.whl"))).extractall(PEERS)
    (PEERS / "ready").touch()


def ai_engineering_hook(project: Path) -> str:
    """Put its hooks in a project, and return the command that it ships."""
    shutil.copytree(_TEMPLATES / ".ai-engineering/scripts/hooks", project / ".ai-engineering/scripts/hooks")
    return _command(_TEMPLATES / "project/.claude/settings.json", "instinct-observe")


def ecc_hook() -> str:
    return _command(ECC / "hooks/hooks.json", "post:observe")


def _command(config: Path, name: str) -> str:
    groups = json.loads(config.read_text())["hooks"]["PostToolUse"]
    hooks = ((group.get("id", ""), hook["command"]) for group in groups for hook in group["hooks"])
    return next(command for group_id, command in hooks if name in group_id or name in command)
