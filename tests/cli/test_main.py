import typer

from sessionwatch.cli.main import build_app


def commands(called=""):
    return set(typer.main.get_command(build_app(called)).commands)


def test_each_command_is_built_without_the_other_modules():
    everything = commands()
    assert [name for name in everything if not {name} <= commands(name) < everything] == []
