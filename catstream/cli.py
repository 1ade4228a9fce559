"""Finds the command, runs it, and turns its failure into a message and an exit status."""

import gc
import pkgutil
import sys
from collections import Counter
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperCommand

from catstream import commands


class Command(TyperCommand):
    """Checks a command's flags as a whole, so that none is ignored in silence."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        *_, given = self.make_parser(ctx).parse_args(args=list(args))
        for flag, times in Counter(given).items():
            if times > 1 and not (flag.multiple or getattr(flag, "is_flag", False)):
                warning = f"{flag.opts[0]} was given {times} times, and only the last counts."
                print(f"Warning: {warning}", file=sys.stderr)
        rest = super().parse_args(ctx, args)
        if "server" in ctx.params:
            choose_place(ctx, {flag.name for flag in given})
        return rest


def choose_place(ctx: Any, given: set[str]) -> None:
    """Leave a command one place for its profiles. A flag outranks CATSTREAM_SERVER."""
    if without_server := sorted(given & {"data", "kafka", "model"}):
        if "server" in given:
            ctx.fail(f"Give --server or --{without_server[0]}, not both.")
        ctx.params["server"] = None
    if "data" in given and ctx.params.get("kafka", "embedded") not in ("embedded", "local"):
        ctx.fail("A cluster keeps its profiles in Kafka: give --kafka or --data, not both.")


def build(names: list[str]) -> typer.Typer:
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)

    @app.callback()
    def catstream() -> None:
        """Machine translation that learns from every post-edit, and its test bench."""

    for name in names:
        command = getattr(import_module(f"{commands.__name__}.{name}"), name)
        if isinstance(command, typer.Typer):
            for subcommand in command.registered_commands:
                subcommand.cls = Command
            app.add_typer(command, name=name)
        else:
            app.command(name, cls=Command)(command)
    return app


def main() -> None:
    gc.disable()  # What imports make lives for ever, and looking it over slows the start.
    from onlinemt.errors import CatstreamError  # Imports all of onlinemt, so it comes after.

    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    # Importing only the command asked for spares `translate` the start-up of Faust and Matplotlib.
    asked = [name for name in names if [name] == sys.argv[1:2]]
    try:
        app = build(asked or names)
        gc.freeze()
        # A profile that is loaded makes thousands of objects, and soon replaces as many. At the
        # default of 700, each would pass through every generation while its translator waits.
        gc.set_threshold(20_000)
        gc.enable()
        app(prog_name="catstream")
    except CatstreamError as error:
        fail(str(error), error.exit_status)
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        fail(f"{error.filename}: {error.strerror}", 2)


def fail(message: str, status: int) -> None:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(status)
