"""Answers the live page's two questions: what is on view now, and all of a run for it to keep."""

from typing import Annotated

import msgspec

from agents.monitor import translator_views, views
from agents.monitor.aggregator import Aggregator
from agents.monitor.translator_views import SORT_KEYS


class PageQuery(msgspec.Struct):
    """The parameters of `/state`: the run, the page of the table and the translator on view."""

    run: str | None = None  # By default, and in place of an unknown one, the first of `runs`.
    sort: str = "clean_difference"
    descending: bool = False
    search: str = ""
    page: Annotated[int, msgspec.Meta(ge=0)] = 0
    profile: str = ""
    translator: str | None = None  # By default, the table's first.
    segment: Annotated[int, msgspec.Meta(ge=0)] | None = None  # The last one to list.
    reader: str = ""  # The id of a page that wants a copy before the server stops.

    def __post_init__(self) -> None:
        if self.sort not in SORT_KEYS:
            raise ValueError(f"`sort` is one of {', '.join(SORT_KEYS)}")


class CopyQuery(msgspec.Struct):
    """The parameters of `/copy`."""

    run: str
    text: bool = False  # Whether to include the segments.
    reader: str = ""  # The id of a page that then needs the server no longer.


def page_state(aggregator: Aggregator, query: PageQuery) -> views.View:
    """The body of `/state`."""
    runs = views.newest_first(aggregator)
    listing = {
        "runs": [each.name for each in runs],
        "statuses": [aggregator.diagnose(each).status for each in runs],
        "starts": [each.timeline.start for each in runs],
        "reachable": aggregator.cluster.is_reachable,
    }
    if not runs:
        return listing | {"run": None}
    run = next((each for each in runs if each.name == query.run), runs[0])
    table = translator_views.table(run, query.sort, query.descending, query.search, query.page)
    asked = [(query.profile, query.translator), *((r["profile"], r["name"]) for r in table["rows"])]
    chosen = next((run.translators[key] for key in asked if key in run.translators), None)
    return listing | {
        "run": views.overview(aggregator, run),
        "table": table,
        "translator": chosen and translator_views.detail(run, chosen, query.segment),
    }


def run_copy(aggregator: Aggregator, query: CopyQuery) -> views.View:
    """The body of `/copy`, from which a page that is paused, or has lost its server, goes on."""
    run = aggregator.runs[query.run]
    return {
        "run": views.overview(aggregator, run),
        "translators": list(translator_views.copies(run, query.text)),
        "page_size": translator_views.PAGE_SIZE,
        "listed_segments": translator_views.LISTED_SEGMENTS,
    }
