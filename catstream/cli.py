"""Finds the command, runs it, and turns its failure into a message and an exit status."""

import gc
import pkgutil
import sys
from importlib import import_module

import typer

from catstream import commands


def build(names: list[str]) -> typer.Typer:
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)

    @app.callback()
    def catstream() -> None:
        """Machine translation that learns from every post-edit, and its test bench."""

    for name in names:
        command = getattr(import_module(f"{commands.__name__}.{name}"), name)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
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
        gc.enable()
        app(prog_name="catstream")
    except CatstreamError as error:
        fail(str(error), error.exit_status)
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        fail(f"{error.filename}: {error.strerror}", 2)


def fail(message: str, status: int) -> None:
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(status)
