"""The API's call that says why a suggestion differs from its baseline, and who taught that."""

from typing import Annotated, Any, cast

from msgspec import Meta, Struct
from msgspec.structs import asdict

from agents.gateway import bodies
from agents.gateway.history import EntryBody
from agents.gateway.service import Service
from onlinemt.profile.origins import Cause, Explanation, OriginKind, TracedChange
from streams import commands
from streams.topics import RUN


class WhyBody(Struct, kw_only=True, forbid_unknown_fields=True):
    """A source whose suggestion is to be explained. Nothing is stored."""

    source: bodies.Text
    suggestion: (
        Annotated[
            bodies.OptionalText, Meta(description="What was shown. Or else a new one is made.")
        ]
        | None
    ) = None
    translator: bodies.Name = bodies.DEFAULT_TRANSLATOR
    profile: bodies.Name | None = None
    context: bodies.Context = ""

    def __post_init__(self) -> None:
        bodies.check_text(self.source, "source")
        bodies.check_name(self.translator)
        bodies.check_name(self.profile)


class CauseBody(Struct):
    """An entry of the history that is behind a change. Deleting the entry undoes it."""

    kind: OriginKind
    wording: Annotated[str, Meta(description="The words that it accounts for.")]
    term: Annotated[str, Meta(description="The term's source, if it is a term.")]
    entry: EntryBody

    @classmethod
    def of(cls, cause: Cause) -> "CauseBody":
        return cls(cause.kind, cause.wording, cause.term, EntryBody.of(cause.entry))


class ChangeBody(Struct):
    """One difference from the baseline. It has no causes if no single entry is behind it."""

    before: Annotated[str, Meta(description="The baseline's words.")]
    after: Annotated[str, Meta(description="The suggestion's words.")]
    start: Annotated[int, Meta(description="Where `after` is in the suggestion, in code points.")]
    causes: Annotated[list[CauseBody], Meta(description="The likeliest first.")]
    others: Annotated[int, Meta(description="At least so many more entries have the wording.")]

    @classmethod
    def of(cls, change: TracedChange) -> "ChangeBody":
        causes = list(map(CauseBody.of, change.causes))
        return cls(change.before, change.after, change.start, causes, change.others)


class ExplanationBody(Struct):
    """A suggestion, its baseline, and each change from the one to the other."""

    suggestion: str
    baseline: str
    changes: list[ChangeBody]


async def explain(service: Service, body: WhyBody) -> ExplanationBody:
    """List a suggestion's differences from its baseline, with the entries that taught each."""
    fields: dict[str, Any] = asdict(body) | {"profile": body.profile or body.translator}
    changes: list[ChangeBody] = []
    while True:
        answer = await service.rpc.ask(commands.Explain(run=RUN, start=len(changes), **fields))
        page = cast(Explanation, answer.explanation)
        changes += map(ChangeBody.of, page.changes)
        if answer.next is None:
            return ExplanationBody(page.suggestion, page.baseline, changes)
        fields["suggestion"] = page.suggestion  # The profile may learn between two pages.
