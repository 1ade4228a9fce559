"""What each event asks of the library. Nothing here changes a profile."""

from time import perf_counter, time
from typing import Any

from agents.state.profile_state import EventHandled, ProfileState, ShownSegment
from onlinemt.modes import Mode
from onlinemt.scoring.segment import score_segment
from streams.codec import RefusedError
from streams.events import Addressed, Outcome, PostEdit, Request, SuggestionReply
from streams.limits import MAX_RECENT_SEGMENTS


def check_mode(state: ProfileState, mode: Mode) -> None:
    if mode is Mode.ORACLE:
        raise RefusedError("mode", "Mode oracle knows the post-edits beforehand: experiments only.")
    if state.exists and mode is not state.profile.mode:
        raise RefusedError("mode", f"The profile is in mode {state.profile.mode}, not {mode}.")


def translate(state: ProfileState, request: Request) -> EventHandled:
    started = perf_counter()
    suggestion = state.profile.translate(request.source)
    state.keep_open(request, suggestion)
    reply = SuggestionReply(
        **address(request), segment=request.segment, text=suggestion.text, match=suggestion.match
    )
    return EventHandled(request, reply, translate_ms=milliseconds_since(started))


def learn(state: ProfileState, edit: PostEdit, received: float) -> EventHandled:
    """Score the suggestion that was shown, and work out what its post-edit teaches."""
    started, queued = perf_counter(), max(0.0, time() - received)
    profile, language = state.profile, state.model.target_language
    segment = find_segment(state, edit)
    suggestion = state.translator(edit.translator).open.get(edit.segment)
    if suggestion is None or suggestion.source != segment.source:
        suggestion = profile.translate(segment.source)  # Edited before, or given up for abandoned.
    lesson = profile.study(suggestion, edit.text, edit.translator, edit.segment)
    effect = profile.describe(suggestion, lesson)

    baseline = state.model.translate(segment.source)
    scores = score_segment(baseline, segment.shown, edit.text, language, edit.clean)

    latency = {} if edit.waited_ms is None else {"request": edit.waited_ms}
    latency |= {"queue": queued * 1000, "translate": segment.translate_ms}
    outcome = Outcome(
        **address(edit),
        segment=edit.segment,
        mode=profile.mode,
        kind=segment.kind,
        document=segment.document,
        revision=segment.post_edits,
        source=segment.source,
        baseline=baseline,
        suggestion=segment.shown,
        reference=edit.text,
        baseline_score=scores.baseline,
        suggestion_score=scores.suggestion,
        clean_difference=scores.clean_difference,
        match=segment.match,
        loss=lesson.loss,
        step=lesson.step,
        phrases_added=effect.phrases_added,
        learned=tuple(effect.learned),
        reweighted=tuple(effect.reweighted),
        profile_bytes=profile.nbytes,
        latency_ms=latency | {"learn": milliseconds_since(started)},
    )
    return EventHandled(edit, outcome, lesson)


def find_segment(state: ProfileState, edit: PostEdit) -> ShownSegment:
    translator = state.translator(edit.translator)
    if segment := translator.recent.get(edit.segment):
        return segment
    if edit.source is None:
        raise RefusedError("unknown-segment", f"Segment {edit.segment} has no recent request.")
    late = state.profile.translate(edit.source)
    segment = ShownSegment(edit.source, late.text, late.match, translator.kind, translator.document)
    if len(translator.recent) >= MAX_RECENT_SEGMENTS and edit.segment < translator.segment:
        segment.post_edits = 1  # It may be an old one, which totals have already.
    return segment


def address(event: Addressed) -> dict[str, Any]:
    """The fields that a reply takes from its event."""
    names = "run", "profile", "translator", "seq", "id"
    return {name: getattr(event, name) for name in names} | {"time": time()}


def milliseconds_since(started: float) -> float:
    return (perf_counter() - started) * 1000
