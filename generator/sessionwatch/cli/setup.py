"""Trying us out and setting us up: `demo`, `install`, `uninstall`, `link`, `doctor` and `validate`."""

from pathlib import Path
from tempfile import mkdtemp
from typing import Annotated

import typer

from sessionwatch.cli.output import JsonFlag, current_project, examples, print_json, say, show, styled, warn, wrapped
from sessionwatch.core.errors import UsageError, did_you_mean
from sessionwatch.core.text import counted
from sessionwatch.hosts import HOSTS, PARTIAL_HOSTS, record

app = typer.Typer()


_SIGNS = {"ok": ("✓", "green"), "warning": ("!", "yellow"), "problem": ("✗", "red")}


def _known_host(name: str) -> str:
    if name.lower() == "cursor":
        raise UsageError(
            "Cursor has no install of its own: it can load Claude Code's plugins, so run `sessionwatch install`. "
            "Give it the skills with `sessionwatch sync`."
        )
    if name.lower() in PARTIAL_HOSTS:
        raise UsageError(f"{name} runs no hooks of ours. Give it the skills with `sessionwatch sync`.")
    if name.lower() not in HOSTS:
        raise UsageError(f"There is no host called {name}. {did_you_mean(name, HOSTS)}")
    return name.lower()


Host = Annotated[
    str,
    typer.Option(
        "--host",
        metavar="HOST",
        autocompletion=lambda: list(HOSTS),
        callback=_known_host,
        help=f"The agent: {', '.join(HOSTS)}.",
    ),
]


@app.command(epilog=examples("sessionwatch demo", "sessionwatch demo sample"))
def demo(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="An empty or new folder. Default: a temporary one.")
    ] = None,
) -> None:
    """Run the whole loop in a sample project, offline."""
    from sessionwatch.cli.demo import run_demo

    run_demo(folder or Path(mkdtemp(prefix="sessionwatch-demo-")))


@app.command(
    epilog=examples("sessionwatch install", "sessionwatch install --host codex", "sessionwatch install --project")
)
def install(
    host: Host = "claude",
    for_project: Annotated[
        bool, typer.Option("--project", help="Declare it in this project's .claude/settings.json, for the team.")
    ] = False,
    source: Annotated[
        str,
        typer.Option(
            metavar="PLACE",
            help="With --project, where the team gets it: a git URL, OWNER/REPO or a folder in the project.",
            show_default="where this copy came from",
        ),
    ] = "",
) -> None:
    """Register the plugin with an agent. Run it again to upgrade."""
    if for_project:
        _declare(host, source)
        return
    if source:
        raise UsageError("--source says where teammates get the plugin, so it needs --project.")
    from sessionwatch.hosts.setups import setup_of
    from sessionwatch.setup import registration

    script = registration.install(host)
    say(f"Installed for {record(host).title}, in {registration.copies() / host}.", "green")
    if script:
        say(f"Wrote {script}, which the review skill runs.")
    say(setup_of(host).NEXT_STEP, bold=True)


@app.command(epilog=examples("sessionwatch uninstall", "sessionwatch uninstall --host gemini"))
def uninstall(
    host: Host = "claude",
    for_project: Annotated[bool, typer.Option("--project", help="Undo `install --project`, and nothing else.")] = False,
) -> None:
    """Remove the plugin from an agent. Lessons stay."""
    if for_project:
        _withdraw(host)
        return
    from sessionwatch.setup import link_script, registration

    had_script = link_script.script().exists()
    had_us = registration.uninstall(host)
    if had_script and not link_script.script().exists():
        say(f"Removed {link_script.script()}. After a new install, `link` writes it again.")
    if had_us:
        say(f"Removed from {record(host).title}. Lessons stay in each project's .ai-engineering folder.", "green")
    else:
        say(f"It is not installed for {record(host).title}, so there was nothing to remove.")


@app.command(epilog=examples("! sessionwatch link    (typed in Claude Code)"))
def link() -> None:
    """Make the plugin's command work in your own terminal."""
    from sessionwatch.setup import link_script, registration

    say(f"Wrote {registration.link()}. It follows the plugin's updates.", "green")
    if not link_script.is_on_path():
        warn(f"Its folder is not on PATH. {link_script.how_to_put_on_path()}")


def _declare(host: str, place: str) -> None:
    from sessionwatch.core.git import ignored
    from sessionwatch.hosts.setups import PLUGIN_ID, setup_of
    from sessionwatch.setup.declaration import SETTINGS, declare

    _require_claude(host)
    project = current_project()
    source = declare(project, place)
    say(f"Declared the plugin in {SETTINGS}. Commit that file.", "green")
    if source is None:
        warn(
            "It does not say where to get the plugin, because this copy came from no place that others can reach. "
            "Teammates must install it themselves, and cloud sessions will not have it. To name a place, run "
            "`sessionwatch install --project --source GIT_URL`."
        )
    elif source.get("source") == "directory":
        say("Teammates get it from the repository, once they trust the project's folder.")
    else:
        say("Cloud sessions install it by themselves. On a teammate's machine it takes this, once, in the project:")
        say(f"    claude plugin marketplace add {source.get('repo') or source.get('url')}")
        say(f"    claude plugin install {PLUGIN_ID} --scope project")
    if ignored(project.root, [SETTINGS]):
        warn(f"git ignores {SETTINGS}, so it reaches nobody. Stop ignoring it, or add it with `git add -f {SETTINGS}`.")
    if setup_of(host).registered_hook() is None:
        say("Claude Code on this machine has not loaded the plugin yet. `sessionwatch install` sees to that.")


def _withdraw(host: str) -> None:
    from sessionwatch.setup.declaration import SETTINGS, withdraw

    _require_claude(host)
    if withdraw(current_project()):
        say(f"Removed the plugin from {SETTINGS}. Commit that change.", "green")
    else:
        say(f"{SETTINGS} does not declare it, so there was nothing to remove.")


def _require_claude(host: str) -> None:
    if host != "claude":
        raise UsageError(
            f"--project is for Claude Code alone. Each teammate runs `sessionwatch install --host {host}`."
        )


@app.command(epilog=examples("sessionwatch doctor"))
def doctor(as_json: JsonFlag = False) -> None:
    """Prove that capture works, and check the set-up. Exits 1 on a problem."""
    from sessionwatch.setup.doctor import PROBLEM, examine

    lines = examine(current_project())
    if as_json:
        print_json({"checks": [line._asdict() for line in lines]})
    else:
        for name, status, message in lines:
            show(styled(*_SIGNS[status]), styled(f" {name:<13}", bold=True), wrapped(message, 15))
    if any(line.status == PROBLEM for line in lines):
        raise typer.Exit(1)


@app.command(epilog=examples("sessionwatch validate", "sessionwatch validate .claude/skills/deploy --json"))
def validate(
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="[PATH]...", help="Files or folders. Default: this project's files.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Check our files, skills and plugin manifests. Reports every problem at once."""
    from sessionwatch.setup.validation.files import validate_files, validate_paths

    report = validate_paths(paths) if paths else validate_files(current_project())
    warn(*report.warnings)
    if as_json:
        problems, warnings = ([item.as_json() for item in items] for items in (report.problems, report.warnings))
        print_json({"checked": report.checked, "problems": problems, "warnings": warnings})
    else:
        for problem in report.problems:
            say(problem)
        found = counted(len(report.problems), "problem") if report.problems else "no problems"
        say(f"Checked {counted(len(report.checked), 'file')}: {found}.", "red" if report.problems else "green")
    if report.problems:
        raise typer.Exit(1)
