"""install, uninstall and link."""

from __future__ import annotations

from typing import Annotated

import typer

from sessionwatch.cli.output import examples, say, warn
from sessionwatch.core.errors import UsageError, did_you_mean
from sessionwatch.hosts import HOSTS

app = typer.Typer()


def _known_host(name: str) -> str:
    if name.lower() in ("cursor", "opencode"):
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


@app.command(epilog=examples("sessionwatch install", "sessionwatch install --host codex"))
def install(host: Host = "claude") -> None:
    """Register the plugin with an agent. Run it again to upgrade."""
    from sessionwatch.install import registration

    done = registration.install(host)
    say(f"Installed for {done.name}, in {done.folder}.", "green")
    if done.command:
        say(f"Wrote {done.command}, which the review skill runs.")
    say(done.next_step, bold=True)


@app.command(epilog=examples("sessionwatch uninstall", "sessionwatch uninstall --host gemini"))
def uninstall(host: Host = "claude") -> None:
    """Remove the plugin from an agent. Lessons stay."""
    from sessionwatch.install import link_script, registration

    had_script = link_script.script().exists()
    name, had_us = registration.uninstall(host)
    if had_script and not link_script.script().exists():
        say(f"Removed {link_script.script()}. After a new install, `link` writes it again.")
    if had_us:
        say(f"Removed from {name}. Lessons stay in each project's .ai-engineering folder.", "green")
    else:
        say(f"It is not installed for {name}, so there was nothing to remove.")


@app.command(epilog=examples("! sessionwatch link    (typed in Claude Code)"))
def link() -> None:
    """Make the plugin's command work in your own terminal."""
    from sessionwatch.install import link_script, registration

    say(f"Wrote {registration.link()}. It follows the plugin's updates.", "green")
    if not link_script.is_on_path():
        warn('Its folder is not on PATH. Add this line to your shell\'s profile: export PATH="$HOME/.local/bin:$PATH"')
