"""`catstream profile`, whose commands are in a file for each topic."""

from typer import Typer

from catstream.commands.profile import contents, moving, report, team, terms

profile = Typer(
    help="Seed, inspect, review, back up and delete the profiles that `serve` uses, "
    "manage their terms and roles, and report their weeks.",
    no_args_is_help=True,
)

profile.command("list")(contents.list_profiles)
for command in (
    *(contents.seed, contents.inspect, contents.export, report.report),
    *(terms.terms, terms.add_term, terms.forbid_term, terms.remove_term),
    *(team.role, team.doubts, team.review, terms.review_term),
    *(team.forget, team.delete, moving.backup, moving.restore, moving.migrate),
):
    profile.command()(command)
