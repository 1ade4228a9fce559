import msgspec
import pytest

from agents.monitor import aggregator as limits
from agents.monitor.views import CopyQuery, PageQuery, page_state, run_copy
from onlinemt.profile.origins import Origin, OriginKind
from tests.agents.monitor.helpers import aggregator_of
from tests.replies import error, notice, outcome


def listed(aggregator, translator, **query):
    query = PageQuery(translator=translator, **{"profile": translator} | query)
    return page_state(aggregator, query)["translator"]["latest"]


def test_any_segment_of_a_long_curve_can_be_opened():
    aggregator = aggregator_of(outcome(seq=n, source=f"Item {n + 1}") for n in range(1000))
    for number in 1, 333, 1000:
        first = listed(aggregator, "ana", segment=number)[0]
        assert (first["number"], first["source"]) == (number, f"Item {number}")


def test_an_origin_names_the_number_of_a_segment_whose_id_is_a_hash():
    origins = Origin(OriginKind.MATCH, "ana", 987654), Origin(OriginKind.TERM, "cy")
    lessons = [outcome(seq=n, segment=987653 + n, profile="team") for n in range(3)]
    aggregator = aggregator_of([*lessons, outcome("bo", profile="team", origins=origins)])
    (segment,) = listed(aggregator, "bo", profile="team")
    assert [(o["translator"], o["number"]) for o in segment["origins"]] == [
        ("ana", 2),
        ("cy", None),
    ]


@pytest.mark.parametrize(("translator", "left"), [("ana", 3), (None, 2)])
@pytest.mark.parametrize("place", [0, 6])
def test_erased_text_leaves_everything_and_still_counts(translator, left, place):
    taught = (Origin(OriginKind.PAIR, "ana", 0, "secret", "secreto"),)
    replies = [
        outcome(profile="team", source="A secret"),
        outcome(seq=1, segment=0, revision=1, profile="team", reference="Otro secreto"),
        error(1, profile="team", reason="Cannot translate 'A secret'"),
        outcome("bo", profile="team", origins=taught, suggestion="Un secreto"),
        outcome(profile="other"),
        outcome(seq=3, profile="team"),
    ]
    replies.insert(place, notice("erasure", 2, profile="team", translator=translator))
    aggregator = aggregator_of(replies)

    copy = run_copy(aggregator, CopyQuery("monday", text=True))
    assert b"secret" not in msgspec.json.encode(copy)
    assert b"secret" not in repr(vars(aggregator.runs["monday"].segments)).encode()
    assert sum(len(each["latest"]) for each in copy["translators"]) == left
    assert (copy["run"]["totals"]["segments"], copy["run"]["errors"]) == (4, 1)


@pytest.mark.parametrize("translator", ["ana", None])
@pytest.mark.parametrize("place", [0, 3])
def test_a_forgotten_name_and_its_wording_leave_the_page(translator, place):
    replies = [
        outcome(profile="team"),
        outcome("bo", profile="team", suggestion="Un secreto", reweighted=(("a", "secreto", 1),)),
        outcome("cy"),
    ]
    replies.insert(place, notice("erasure", 9, profile="team", translator=translator))
    aggregator = aggregator_of([*replies, outcome(profile="team")])  # Kafka repeats one.

    copy = run_copy(aggregator, CopyQuery("monday", text=True))
    pages = msgspec.json.encode([copy, page_state(aggregator, PageQuery("monday", "name"))])
    assert (b'"ana"' in pages, b"secreto" in pages) == (False, False)
    assert copy["run"]["totals"]["segments"] == 3
    assert len(copy["translators"]) == (2 if translator else 1)


def test_past_the_limit_the_largest_run_loses_its_oldest_text(monkeypatch):
    monkeypatch.setattr(limits, "MAX_SEGMENT_BYTES", 50_000)
    aggregator = aggregator_of([outcome(run="serve"), *(outcome(seq=n) for n in range(500))])
    assert 45_000 < sum(run.segments.nbytes for run in aggregator.runs.values()) <= 50_000
    assert len(listed(aggregator, "ana", run="serve")) == 1
    assert len(listed(aggregator, "ana", run="monday")) == 10
    assert not listed(aggregator, "ana", run="monday", segment=400)
    assert aggregator.runs["monday"].segments.number_of("ana", "ana", 0) is None
