"""`catstream profile report`"""

from typing import Annotated

from typer import Option

from agents.gateway import bodies
from agents.gateway.client import Connection
from catstream.connected import Name, connected, printable, run
from catstream.console import write_now
from onlinemt.scoring.control import Saving
from onlinemt.scoring.weeks import Week, as_csv
from streams.topics import RUN

REPORT_HEADINGS = (
    *("Translator", "Week", "Segments", "Accepted", "Edits/word", "Seconds/word", "Warnings"),
    *("Control", "Edits saved", "Time saved"),
)
WITH_CONTROL = "A saving has its 95% interval: one that includes 0% may be chance."
WITHOUT_CONTROL = "No saving can be measured without a control: see `serve --control`."


@connected
def report(
    connection: Connection,
    name: Name,
    csv: Annotated[bool, Option("--csv", help="Write CSV, for a spreadsheet.")] = False,
    of_run: Annotated[str, Option("--run", help="A simulation's run on the same cluster.")] = RUN,
) -> None:
    """Show the editing by week and translator, and the saving where there is a control."""
    weeks = run(connection, lambda client: client.report(name, bodies.ReportQuery(of_run))).weeks
    if csv:
        write_now("".join(as_csv(weeks)))
    else:
        print_report(weeks)


def print_report(weeks: list[Week]) -> None:
    has_control = any(week.control_segments for week in weeks)
    rows = [REPORT_HEADINGS, *map(report_cells, weeks)]
    columns = list(zip(*rows, strict=True))[: None if has_control else -3]
    widths = [max(map(len, column)) for column in columns]
    for whose, *cells in rows:
        print(whose.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), sep="  ")
    print("\nA dash is unknown.", WITH_CONTROL if has_control else WITHOUT_CONTROL)


def report_cells(week: Week) -> tuple[str, ...]:
    def cell(value: float | Saving | None, form: str = "") -> str:
        if isinstance(value, Saving):
            return f"{value.share:.0%} ({value.low:.0%} to {value.high:.0%})"
        return "-" if value is None else format(value, form)

    return (
        "(everyone)" if week.translator is None else printable(week.translator),
        week.week,
        cell(week.segments, ","),
        cell(week.accepted, ".0%"),
        cell(week.edits_per_word, ".3f"),
        cell(week.seconds_per_word, ".1f"),
        cell(week.warnings, ","),
        cell(week.control_segments, ","),
        cell(week.edits_saved),
        cell(week.seconds_saved),
    )
