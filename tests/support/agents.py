"""Drive the real Codex, Copilot CLI and Gemini CLI, each against a scripted stand-in for its model API.

The model's side is scripted, so a run shows what the client does, never what a real model would decide.
"""

import contextlib
import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from support import model_apis
from support.claude import texts
from support.machine import TOOLS, client, tool


@dataclass
class Run:
    """What one session did."""

    output: str  # what the client showed to the person
    requests: list  # what it sent to the model
    unused_turns: list
    transcript: Path

    def model_saw(self, text):
        return text in texts(self.requests)


class Agent:
    """A client in a workspace. It also goes on that workspace's PATH, for our commands that call it."""

    def __init__(self, workspace):
        tool("node")
        self.workspace = workspace
        self.program = client(self.name)
        self.api = model_apis.ModelApi(self.dialect)
        links = workspace.home / f"{self.name}-bin"
        links.mkdir()
        (links / self.name).symlink_to(self.program)
        (workspace.home / "tmp").mkdir(exist_ok=True)
        self.folder = workspace.home / f".{self.name}"
        self.folder.mkdir()
        workspace.env |= {
            "PATH": f"{links}{os.pathsep}{workspace.env['PATH']}",
            "TMPDIR": str(workspace.home / "tmp"),
            "SHELL": "/bin/bash",
        }
        self.connect()

    def cli(self, *arguments, **options):
        return self.workspace.run(self.program, *arguments, timeout=300, **options)

    def session(self, prompt, turns=(), args=(), resume=False):
        """One prompt, in a new session or the last one."""
        self.api.turns, self.api.requests = list(turns), []
        result = self.cli(*self.arguments(prompt, list(args), resume))
        transcript = max(self.folder.glob(self.transcripts), key=os.path.getmtime)
        return Run(result.stdout + result.stderr, self.api.requests, self.api.turns, transcript)

    def install(self, **options):
        """Run `sessionwatch install`, then do what it asks."""
        result = self.workspace.cli("install", "--host", self.name, **options)
        self.trust_hooks()
        return result

    def trust_hooks(self):
        pass


class Codex(Agent):
    name = "codex"
    dialect = staticmethod(model_apis.responses)
    transcripts = "sessions/*/*/*/rollout-*.jsonl"

    def connect(self):
        (self.folder / "config.toml").write_text(
            'model = "gpt-5.5"\nmodel_provider = "mock"\n'
            f'[model_providers.mock]\nname = "mock"\nwire_api = "responses"\nbase_url = "{self.api.url}/v1"\n'
        )

    def arguments(self, prompt, args, resume):
        sandbox = [] if "--sandbox" in args else ["--sandbox", "danger-full-access"]
        return ["exec", *sandbox, *args, *(["resume", "--last"] if resume else []), prompt]

    def shell(self, command):
        return model_apis.call("exec_command", cmd=command, login=False)

    def write(self, path):
        return model_apis.call("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch\n")

    def replace(self, path, old, new):
        patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch\n"
        return model_apis.call("apply_patch", patch)

    def skill(self, name):
        """Codex has no tool for it: the model reads the file."""
        return self.shell(f"cat .agents/skills/{name}/SKILL.md")

    def fork(self, transcript):
        self.cli("exec", "fork", transcript.stem[-36:], "Once more")

    def hooks(self):
        """What `/hooks` lists."""
        return self._ask("hooks/list", cwds=[str(self.workspace.root)])["data"][0]["hooks"]

    def trust_hooks(self):
        """Send the request that a person's approval under `/hooks` sends."""
        state = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in self.hooks()}
        self._ask("config/batchWrite", edits=[{"keyPath": "hooks.state", "value": state, "mergeStrategy": "upsert"}])

    def _ask(self, method, **params):
        requests = [
            {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "tests", "version": "1"}}},
            {"method": "initialized"},
            {"id": 2, "method": method, "params": params},
        ]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([self.program, "app-server"], env=self.workspace.env, text=True, **pipes) as server:
            print(*map(json.dumps, requests), sep="\n", file=server.stdin, flush=True)
            answer = next(message for message in map(json.loads, server.stdout) if message.get("id") == 2)
            server.communicate()
        return answer["result"]


class Copilot(Agent):
    name = "copilot"
    dialect = staticmethod(model_apis.chat_completions)
    transcripts = "session-state/*/events.jsonl"

    def connect(self):
        self.workspace.env |= {
            "COPILOT_CACHE_HOME": str(TOOLS / "cache" / "copilot"),  # where it unpacks itself, once for all tests
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_BASE_URL": f"{self.api.url}/v1",
            "COPILOT_MODEL": "mock",
        }

    def arguments(self, prompt, args, resume):
        return ["--allow-all-tools", "--allow-all-paths", *args, *(["--continue"] if resume else []), "-p", prompt]

    def shell(self, command):
        return model_apis.call("bash", command=command, description="run")

    def write(self, path):
        return model_apis.call("create", path=str(self.workspace.root / path), file_text="x")

    def replace(self, path, old, new):
        return model_apis.call("edit", path=str(self.workspace.root / path), old_str=old, new_str=new)

    def skill(self, name):
        return model_apis.call("skill", skill=name)

    def fork(self, transcript):
        """Send the request that `/fork` sends."""
        request = {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "sessions.fork",
            "params": {"sessionId": transcript.parent.name},
        }
        body = json.dumps(request).encode()
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": self.workspace.env}
        with subprocess.Popen([self.program, "--headless", "--stdio"], cwd=self.workspace.root, **options) as server:
            server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
            server.stdin.flush()
            assert server.stdout.readline().startswith(b"Content-Length")
            server.stdin.close()
            server.terminate()


class Gemini(Agent):
    name = "gemini"
    dialect = staticmethod(model_apis.generate_content)
    transcripts = "tmp/*/chats/session-*.jsonl"

    def connect(self):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        (self.folder / "settings.json").write_text(json.dumps(settings, indent=2) + "\n")
        self.workspace.env |= {
            "GEMINI_API_KEY": "dummy",
            "GOOGLE_GEMINI_BASE_URL": self.api.url,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }

    def arguments(self, prompt, args, resume):
        return ["--yolo", "--model", "mock", *args, *(["--resume", "latest"] if resume else []), "-p", prompt]

    def shell(self, command):
        return model_apis.call("run_shell_command", command=command)

    def write(self, path):
        return model_apis.call("write_file", file_path=path, content="x")

    def replace(self, path, old, new):
        return model_apis.call("replace", file_path=path, old_string=old, new_string=new, instruction="edit")

    def skill(self, name):
        return model_apis.call("activate_skill", name=name)

    def fork(self, transcript):
        self.session("Once more", args=["--session-file", transcript])


@contextlib.contextmanager
def started(name, workspace):
    """The client of this name, with its stand-in API running. Go offline first."""
    agent = AGENTS[name](workspace)
    try:
        yield agent
    finally:
        agent.api.shutdown()
        agent.api.server_close()


AGENTS = {agent.name: agent for agent in (Codex, Copilot, Gemini)}
