"""OpenCode. It reads mirrors of skills, and runs no hooks of ours."""

from __future__ import annotations

from sessionwatch.hosts import Host, home_folder


def home() -> str:
    return home_folder("OPENCODE_CONFIG_DIR", ".config", "opencode")


HOST = Host(
    "opencode",
    "OpenCode",
    home=home,
    skills_folder=".opencode/skills",
    protected_paths=(".opencode/plugin",),
)
