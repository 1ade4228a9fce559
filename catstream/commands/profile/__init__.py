"""`catstream profile`"""

from typer import Typer

from catstream.commands.profile import management, terms

profile = Typer(
    help="Seed, list, inspect, export, migrate and delete the profiles that `serve` uses, "
    "and manage their terms.",
    no_args_is_help=True,
)
profile.registered_commands += management.commands.registered_commands
profile.registered_commands += terms.commands.registered_commands
