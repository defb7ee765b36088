"""Claude Code transcripts of any size, with the shape of real ones and none of their text.

The proportions follow 35 published sessions: about 7 KB of transcript for each tool call, half of the calls shell
commands, one in ten a failure, a prompt for every eleven, one prompt in seven a correction, each output stored twice,
and a row for each content block.
"""

from __future__ import annotations

import json
import random
import uuid
from collections import Counter
from pathlib import Path
from typing import Any, TextIO

CORRECTION = "No, don't use pip here. We always use uv."

_VOCABULARY = """
    account adapter the a with for and when after basket billing cache checkout client config coupon cursor customer
    export gateway handler index invoice ledger loader migration order parser payment price queue refund report router
    schema session shipment stock token total worker returns reads keeps should is not only then → ✓ é
"""
_WORDS = _VOCABULARY.split()
_NOUNS = _WORDS[9:40]
_COMMANDS = (
    "git status --short && git diff --stat -- src/{a}",
    "git log --oneline -{n} -- src/{a}/{b}.ts",
    'cd /home/dev/shop/packages/{a} && grep -rn "{b}\\|{a}" src --include="*.ts" 2>/dev/null | head -{n}',
    'echo "=== {a} ===" && ls -la /home/dev/shop/src/{a}/ && echo "---" && cat src/{a}/{b}.json | head -{n}',
    "cd /home/dev/shop && pnpm run build --filter {a} 2>&1 | tail -{n}",
    "uv run pytest tests/{a}/test_{b}.py -q -k {a}_{n} 2>&1 | tail -30",
    "pnpm run lint && pnpm run typecheck",
    "git add src/{a}/{b}.ts && git commit -m \"$(cat <<'EOF'\n{text}\n\n{text}\nEOF\n)\"",
    "python3 -c \"\nimport json\nrows = json.load(open('data/{a}.json'))\nprint([r['{b}'] for r in rows][:{n}])\n\"",
    "gh pr view {n} --json title,body --jq '.title'",
    "for f in $(find src/{a} -name '*.ts'); do wc -l $f; done | sort -n | tail -{n}",
    "PORT=3{n} ./scripts/{a}.sh --{b} > /tmp/{a}.log 2>&1; sed -n '1,{n}p' /tmp/{a}.log",
)


class Writer:
    def __init__(self, file: TextIO, rng: random.Random, counts: Counter[str], project: str) -> None:
        self.file, self.rng, self.counts = file, rng, counts
        self.project = project
        self.session = self.previous = self._id()
        self.size = 0
        self.prose = "\n".join(self._sentence(rng.randint(4, 14)) for _ in range(1_500))

    def fill(self, size: int) -> None:
        """Write turns up to `size` bytes. The last line is a correction."""
        while self.size < size:
            opening = "No, don't. " if self.rng.random() < 0.15 else ""
            self._prompt(opening + self._request(self.rng.randint(4, 50)))
            self._row("file-history-snapshot", snapshot={"trackedFileBackups": {}, "note": self._text(4)})
            for _ in range(self.rng.randint(2, 19)):
                self._step()
            self._assistant({"type": "text", "text": self._text(6.5)})
        self._prompt(CORRECTION)

    def _step(self) -> None:
        rng = self.rng
        if rng.random() < 0.55:
            thought = {"type": "thinking", "thinking": self._text(5.5), "signature": ""}
            self._assistant(thought if rng.random() < 0.3 else {"type": "text", "text": self._text(4.8)})
        if rng.random() < 0.5:
            self._row("attachment", attachment={"type": "hook_success", "content": self._text(5.5)})
        names = {"a": rng.choice(_NOUNS), "b": rng.choice(_NOUNS), "n": rng.randint(2, 400)}
        path, roll = "/home/dev/shop/src/{a}/{b}.ts".format(**names), rng.random()
        if roll < 0.03:
            error = f"Exit code 1\n{self._text(5.5)}\nModuleNotFoundError: No module named '{names['a']}'"
            self._call("Bash", {"command": "pytest tests/{a}/test_{b}.py".format(**names)}, error, failed=True)
            self._call("Bash", {"command": "uv run pytest tests/{a}/test_{b}.py".format(**names)}, "3 passed")
        elif roll < 0.08:
            self._call("Bash", {"command": "pnpm run lint"}, f"Exit code 1\n{self._text(6.5)}", failed=True)
        elif roll < 0.11:
            self._call("Bash", {"command": "ls /home/dev/{a}".format(**names)}, "Exit code 1", failed=True)
        elif roll < 0.52:
            command = rng.choice(_COMMANDS).format(text=self._text(5), **names)
            self._call("Bash", {"command": command, "description": self._sentence(6)}, self._text(6.3))
        elif roll < 0.72:
            self._call("Edit", {"file_path": path, "old_string": self._text(5), "new_string": self._text(5.7)}, "ok")
        else:
            self._call("Read", {"file_path": path}, self._text(7.9))

    def _call(self, tool: str, arguments: dict[str, str], output: str, failed: bool = False) -> None:
        self.counts.update(tool_calls=1, failures=failed)
        id = f"toolu_{self.rng.getrandbits(96):024x}"
        self._assistant({"type": "tool_use", "id": id, "name": tool, "input": arguments})
        result = {"tool_use_id": id, "type": "tool_result", "content": output, "is_error": failed}
        copy = {"stdout": output, "stderr": "", "interrupted": False, "isImage": False}
        if tool == "Edit":
            copy = {**arguments, "originalFile": self._text(7.9), "structuredPatch": [{"lines": [self._text(5)]}]}
        self._row("user", message={"role": "user", "content": [result]}, toolUseResult=copy)

    def _prompt(self, text: str) -> None:
        self.counts.update(prompts=1)
        self._row("user", message={"role": "user", "content": text})

    def _assistant(self, block: dict[str, Any]) -> None:
        tokens = {"input_tokens": 3, "cache_creation_input_tokens": 812, "cache_read_input_tokens": 51_200}
        caching = {"ephemeral_5m_input_tokens": 0, "ephemeral_1h_input_tokens": 812}
        usage = {**tokens, "output_tokens": 140, "cache_creation": caching, "service_tier": "standard"}
        message = {"model": "model", "id": f"msg_{self._id()}", "type": "message", "role": "assistant"}
        message |= {"content": [block], "stop_reason": None, "stop_sequence": None, "usage": usage}
        self._row("assistant", message=message, requestId=f"req_{self._id()}")

    def _row(self, kind: str, **fields: object) -> None:
        parent, self.previous = self.previous, self._id()
        row = {"parentUuid": parent, "isSidechain": False, "type": kind, **fields, "uuid": self.previous}
        row |= {"timestamp": "2026-03-01T12:00:00.000Z", "userType": "external", "entrypoint": "cli"}
        row |= {"cwd": self.project, "sessionId": self.session, "version": "2.1.150", "gitBranch": "main"}
        self.size += self.file.write(json.dumps(row, ensure_ascii=False, separators=(",", ":")) + "\n")

    def _text(self, log_length: float) -> str:
        start = self.rng.randrange(len(self.prose) // 2)
        return self.prose[start : start + 1 + int(self.rng.lognormvariate(log_length, 1))]

    def _sentence(self, length: int) -> str:
        return " ".join(self.rng.choices(_WORDS, k=length))

    def _request(self, length: int) -> str:
        """Prompts use a far wider range of words, and the cues of a correction only now and then."""
        names = ("".join(self.rng.choices(_NOUNS, k=2))[:7] for _ in range(length))
        return " ".join(self.rng.choice(_WORDS) if self.rng.random() < 0.3 else name for name in names)

    def _id(self) -> str:
        return str(uuid.UUID(int=self.rng.getrandbits(128), version=4))


def write_sessions(
    folder: Path, megabytes: float, files: int, project: str = "/home/dev/shop", seed: int = 1
) -> Counter[str]:
    """Write the files, and return how many prompts, tool calls and failures they hold."""
    folder.mkdir(parents=True, exist_ok=True)
    rng, counts = random.Random(seed), Counter[str]()
    shares = [rng.lognormvariate(0, 1) for _ in range(files)]
    for number, share in enumerate(shares):
        with (folder / f"session-{seed}-{number}.jsonl").open("w", encoding="utf-8") as file:
            Writer(file, rng, counts, project).fill(int(megabytes * 1e6 * share / sum(shares)))
    return counts
