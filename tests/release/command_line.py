"""The command line in this process. This is the folder's only use of a name that is not public."""

import pkgutil
import shlex
from functools import cache

import typer
from typer.testing import CliRunner

from catstream import commands
from catstream.cli import build


@cache
def application():
    return build([module.name for module in pkgutil.iter_modules(commands.__path__)])


def invoke(line, input=None, env=None):
    """Runs `catstream LINE`, and returns its standard output. A failure is raised."""
    result = CliRunner().invoke(application(), shlex.split(line), input, env, False)
    assert result.exit_code == 0, result.output
    return result.stdout


def all_commands():
    """Each command by its full name, such as `profile seed`."""
    found = {}
    for name, command in typer.main.get_command(application()).commands.items():
        beneath = getattr(command, "commands", {"": command})
        found |= {f"{name} {second}".strip(): each for second, each in beneath.items()}
    return found
