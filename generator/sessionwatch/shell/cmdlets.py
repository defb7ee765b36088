"""Read a PowerShell cmdlet as the POSIX command that does the same, so that one guard covers both."""

from __future__ import annotations

from sessionwatch.shell.command import Command, program_name, template_of, word_from

# Each cmdlet, with its aliases, its POSIX twin, and the parameters that may go without their names, in order.
_CMDLETS = {
    "Set-Location": ("cd chdir sl", "cd", "Path"),
    "Push-Location": ("pushd", "pushd", "Path"),
    "Pop-Location": ("popd", "popd", ""),
    "Remove-Item": ("rm ri del erase rd rmdir", "rm", "Path"),
    "Copy-Item": ("cp copy cpi", "cp", "Path Destination"),
    "Move-Item": ("mv move mi", "mv", "Path Destination"),
    "Rename-Item": ("ren rni", "mv", "Path NewName"),
    "New-Item": ("ni", "tee", "Path"),
    "Set-Content": ("", "tee", "Path Value"),
    "Add-Content": ("ac", "tee", "Path Value"),
    "Clear-Content": ("clc", "tee", "Path"),
    "Out-File": ("", "tee", "Path Encoding"),
    "Tee-Object": ("tee", "tee", "Path"),
    "Export-Csv": ("epcsv", "tee", "Path"),
    "Write-Output": ("echo write", "echo", ""),
    "Write-Host": ("", "echo", ""),
    "Get-Content": ("cat gc type", "cat", "Path"),
    "Get-ChildItem": ("ls dir gci", "ls", "Path"),
    "Select-String": ("sls", "grep", ""),
    "Invoke-Expression": ("iex", "Invoke-Expression", ""),
    "Start-Process": ("saps start", "", "Path ArgumentList"),
}
_BY_NAME = {name.lower(): cmdlet for cmdlet, (aliases, _, _) in _CMDLETS.items() for name in (cmdlet, *aliases.split())}
# A parameter may be cut short, and the first of these that it starts is meant.
_SWITCHES = "Recurse Force WhatIf Confirm Append NoNewline NoNewWindow NoClobber Wait Raw Verbose".split()
_VALUED = (
    "Path LiteralPath FilePath Destination Value Name NewName ItemType Type InputObject Encoding Filter Include "
    "Exclude ErrorAction EA ArgumentList WorkingDirectory Width Variable StackName Tail TotalCount Delimiter"
).split()
_SAME_PARAMETER = {"LiteralPath": "Path", "FilePath": "Path", "InputObject": "Value", "Type": "ItemType"}


def forward_slashes(word: str) -> str:
    return word_from(template_of(word).replace("\\", "/"))


def translate(command: Command, arguments: list[list[str]]) -> None:
    """Give the command its words. A cmdlet's own spellings are kept beside those of its twin."""
    typed = [word_from(",".join(map(template_of, argument))) for argument in arguments]
    cmdlet = _BY_NAME.get(typed[0].lower())
    if cmdlet is None:
        command.words = [typed[0].lower().removesuffix(".ps1"), *typed[1:]]
        if typed[0].lower().endswith(".ps1"):
            command.spellings.append([program_name(typed[0]), *typed[1:]])
        return
    _, twin, positional = _CMDLETS[cmdlet]
    given, rest = _parameters(arguments[1:], positional.split())
    command.spellings += [typed, [cmdlet, *map(_in_full, typed[1:])]]
    if "WhatIf" in given:
        command.spellings.clear()
    elif cmdlet == "Start-Process":
        command.words = given.get("Path", [])[:1] + " ".join(given.get("ArgumentList", [])).split()
    elif positional:
        command.words = _twin_words(cmdlet, twin, given, rest)
        command.inputs += given.get("Value", [])
    else:
        command.words = [twin, *rest]


def _parameters(arguments: list[list[str]], positional: list[str]) -> tuple[dict[str, list[str]], list[str]]:
    """Return the values by their parameters' full names, and the words that belong to none."""
    given: dict[str, list[str]] = {}
    unnamed = []
    remaining = iter(arguments)
    for argument in remaining:
        if not argument[0].startswith("-") or argument[0] == "-":
            unnamed.append(argument)
            continue
        flag, _, value = template_of(argument[0]).partition(":")
        name = _in_full(flag)[1:]
        if name in _VALUED:
            values = [word_from(value), *argument[1:]] if value else next(remaining, [])
            given[_SAME_PARAMETER.get(name, name)] = values
        elif "$false" not in value:
            given[name] = []
    for name in positional:
        if name not in given and unnamed:
            given[name] = unnamed.pop(0)
    return given, [word for argument in unnamed for word in argument]


def _in_full(word: str) -> str:
    if word.startswith("-") and len(word) > 1:
        for name in _SWITCHES + _VALUED:
            if name.lower().startswith(word[1:].lower()):
                return f"-{name}"
    return word


def _twin_words(cmdlet: str, twin: str, given: dict[str, list[str]], rest: list[str]) -> list[str]:
    paths = [forward_slashes(path) for path in given.get("Path", [])]
    if cmdlet == "Remove-Item":
        flags = [flag for flag, name in (("-r", "Recurse"), ("-f", "Force")) if name in given]
        return [twin, *flags, *paths, *rest]
    if cmdlet == "New-Item":
        if given.get("Name"):
            paths = [_joined(folder, given["Name"][0]) for folder in paths or ["."]]
        is_folder = "".join(given.get("ItemType", [])).lower().startswith("d")
        return ["mkdir" if is_folder else twin, *paths]
    if cmdlet == "Rename-Item" and paths and given.get("NewName"):
        return [twin, paths[0], _joined(paths[0], "..", given["NewName"][0])]
    if twin in ("cp", "mv"):
        return [twin, *paths, *map(forward_slashes, given.get("Destination") or ["."])]
    return [twin, *paths]


def _joined(*parts: str) -> str:
    return forward_slashes(word_from("/".join(map(template_of, parts))))
