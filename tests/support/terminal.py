"""The real Claude Code in a terminal, as a person uses it. tmux holds the terminal, on a socket of the test's own."""

import json
import tempfile
import time

from support.machine import tool

PATIENCE_SECONDS = 120


class Terminal:
    def __init__(self, claude, *flags):
        self.claude = claude
        self.workspace = claude.workspace
        self.flags = flags
        self.folder = tempfile.TemporaryDirectory()  # a socket's path must be short

    def __enter__(self):
        answered = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [self.workspace.env["ANTHROPIC_API_KEY"]]},
            "projects": {str(self.workspace.root): {"hasTrustDialogAccepted": True}},
        }
        (self.workspace.home / ".claude.json").write_text(json.dumps(answered))
        command = [self.claude.program, "--permission-mode", "default", *self.flags]
        self._tmux("new-session", "-d", "-x", "110", "-y", "200", *command)
        return self

    def __exit__(self, *_):
        self._tmux("kill-server", code=None)
        self.folder.cleanup()

    def type(self, text, turns):
        """Send a prompt, to which the model will answer with `turns`."""
        self.claude.api.turns = list(turns)
        self._tmux("send-keys", "-l", text)
        self.wait_for(text)
        self.press("Enter")

    def press(self, key):
        time.sleep(0.7)  # the client takes a key that comes at once for part of a paste
        self._tmux("send-keys", key)

    def wait_for(self, text):
        """Returns the screen once it shows `text`, on one line."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            screen = self._tmux("capture-pane", "-p").stdout
            words = " ".join(screen.replace("│", " ").split())
            if text in words:
                return words
            assert time.monotonic() < deadline, f"{text!r} never appeared in:\n{screen}"
            time.sleep(0.3)

    def wait_until(self, is_true):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not is_true():
            assert time.monotonic() < deadline, f"It never came true:\n{self._tmux('capture-pane', '-p').stdout}"
            time.sleep(0.3)

    def _tmux(self, *arguments, **options):
        return self.workspace.run(tool("tmux"), "-u", "-S", f"{self.folder.name}/socket", *arguments, **options)
