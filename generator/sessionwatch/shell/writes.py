"""The files that a command plainly changes, and the text that it plainly puts in them."""

from __future__ import annotations

import os
import posixpath

from sessionwatch.shell import programs
from sessionwatch.shell.command import Command
from sessionwatch.shell.flow import Flow
from sessionwatch.shell.places import Place

# Programs that change files, each with its options that take a value.
_VALUE_OPTIONS = {
    "rm": "",
    "rmdir": "",
    "unlink": "",
    "tee": "",
    "touch": "-d -r -t -A --date --reference",
    "truncate": "-r -s --reference --size",
    "cp": "-t -S --target-directory --suffix",
    "mv": "-t -S --target-directory --suffix",
    "ln": "-t -S --target-directory --suffix",
    "sed": "-e -f -l -i? --expression --file",
    "perl": "-e -E -i? -M? -m? -I? -F?",
}


class Write:
    def __init__(self, path: str, text: str = "", removes: bool = False) -> None:
        self.path = path
        self.text = text
        self.removes = removes  # it goes, with all that is below it


def writes_of(command: Command, flow: Flow) -> list[Write]:
    """Return what the command changes, by absolute path."""
    place = flow.places[command]
    feeder = flow.feeders.get(command)
    text = _output(command, _output(feeder) if feeder else "")
    targets = [] if command.program == "[[" else command.writes  # there `>` compares
    found = _each(place, targets, text)
    words = command.words
    if command.program == "git":
        words = programs.arguments(words)
        if words[:1] not in (["rm"], ["mv"]) or not {"--cached", "--dry-run", "-n"}.isdisjoint(words):
            return found
    if words and words[0] in _VALUE_OPTIONS:
        found += _by_program(words, place.of(command), text)
    return found


def _by_program(words: list[str], place: Place, text: str) -> list[Write]:
    program = words[0]
    if program in ("sed", "perl"):
        return _in_place(words, place)
    options, operands = programs.split_options(words[1:], _VALUE_OPTIONS[words[0]])
    if program in ("cp", "mv", "ln"):
        return _transfers(program, dict(options), operands, place)
    return _each(place, operands, text, removes=program in ("rm", "rmdir", "unlink"))


def _each(place: Place, words: list[str], text: str = "", removes: bool = False) -> list[Write]:
    return [Write(path, text, removes) for word in words for path in place.paths(word)]


def _transfers(program: str, options: dict[str, str], operands: list[str], place: Place) -> list[Write]:
    folder = options.get("-t") or options.get("--target-directory")
    sources = operands if folder else operands[:-1]
    if not sources:
        return []
    target = folder or operands[-1]
    found = _each(place, sources, removes=True) if program == "mv" else []
    for path in place.paths(target):
        if folder or len(sources) > 1 or target.endswith(("/", "\\", ".")) or os.path.isdir(path):
            names = [posixpath.basename(source.replace("\\", "/").rstrip("/")) for source in sources]
            found += [Write(posixpath.normpath(f"{path}/{name}")) for name in names]
        else:
            found.append(Write(path))
    return found


def _in_place(words: list[str], place: Place) -> list[Write]:
    """Return what `sed -i` and `perl -i` change."""
    if "-i" in words[:-1]:  # BSD's sed takes the backup's ending as a word of its own, most often an empty one
        at = words.index("-i") + 1
        if not words[at] or (words[at].startswith(".") and words[at][1:].isalnum()):
            words = words[:at] + words[at + 1 :]
    options, operands = programs.split_options(words[1:], _VALUE_OPTIONS[words[0]])
    if not any(name in ("-i", "--in-place") for name, _ in options):
        return []
    scripts = [value for name, value in options if name in ("-e", "--expression", "-f", "--file")]
    if not scripts:
        scripts, operands = operands[:1], operands[1:]
    return _each(place, operands, "\n".join(map(_replacement, scripts)))


def _replacement(script: str) -> str:
    """Return NEW of `s/OLD/NEW/`, which is what the script adds."""
    if not script.startswith("s") or len(script) < 2:
        return ""
    divider = script[1]
    parts = script.replace("\\" + divider, "\0").split(divider)
    return parts[2].replace("\0", divider) if len(parts) > 3 else ""


def _output(command: Command, piped_in: str = "") -> str:
    """Return what the command plainly prints."""
    if command.program in ("echo", "printf"):
        return " ".join(command.words[1:])
    if command.program not in ("cat", "tee"):
        return ""
    return "\n".join(command.inputs) if command.inputs else piped_in
