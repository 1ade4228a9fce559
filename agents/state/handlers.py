"""Handles a translator's events: puts them in order, drops repeats, translates and learns."""

from collections.abc import Callable, Iterator
from functools import partial, wraps
from time import perf_counter, time
from typing import Any, TypeVar

from msgspec.structs import replace

from agents.state.profile_state import ProfileState, ShownSegment, TranslatorState
from agents.state.steps import EventHandled, EventHeld, as_refusal
from onlinemt import InputError, Suggestion
from onlinemt.errors import NoTranslationError, check_length
from onlinemt.profile.learner import Effect
from onlinemt.profile.settings import Mode
from onlinemt.scoring.totals import score_segment
from streams.codec import RefusedError
from streams.commands import Delete, Migrate, Mutation, Restore
from streams.events import (
    MAX_EARLY_EVENTS,
    NEXT,
    Event,
    Notice,
    Outcome,
    PostEdit,
    Request,
    SessionEnd,
    SessionStart,
    SuggestionReply,
)


def in_order(state: ProfileState, event: Event | Mutation) -> Iterator[Event | Mutation]:
    """Return the events that are due now that `event` has come.

    An early event is held and a repeated one is dropped, so there may be none. The caller must
    handle each event before it takes the next.
    """
    check_usable(state, event)
    if not isinstance(event, Event):
        return iter([event])  # A command has no `seq`.
    translator = state.translator(event.translator)
    if is_duplicate(state, translator, event):
        answer_duplicate(state, translator, event)
    elif event.seq != NEXT and event.seq > translator.seq:
        hold(state, translator, event)
    else:
        return with_held_events(state, event)
    return iter([])


def with_held_events(state: ProfileState, event: Event) -> Iterator[Event]:
    """Yield `event`, and then the early events that were waiting for it."""
    due: Event | None = event
    while due is not None:
        yield numbered(due, state.translator(event.translator))
        translator = state.translator(event.translator)
        due = translator.early.get(translator.seq)


def check_usable(state: ProfileState, event: Event | Mutation) -> None:
    """Refuse an event for a profile that cannot run here, unless it replaces or deletes it."""
    is_remedy = isinstance(event, Delete | Restore) or (
        isinstance(event, Migrate) and state.is_readable
    )
    if state.refusal and not is_remedy:
        raise state.refusal


def is_duplicate(state: ProfileState, translator: TranslatorState, event: Event) -> bool:
    if event.seq == NEXT:
        return event.id in state.ids
    return event.seq < translator.seq or event.seq in translator.early


def answer_duplicate(state: ProfileState, translator: TranslatorState, event: Event) -> None:
    """Send a notice of a duplicate, and repeat its reply if that was the translator's last."""
    record, last = state.record, translator.last_reply
    notice = Notice(run=event.run, time=record.time, kind="duplicate", id=record.id)
    state.step.replies.append(notice)
    if last and (last.id == event.id if event.seq == NEXT else last.seq == event.seq):
        state.step.replies.append(last)


def hold(state: ProfileState, translator: TranslatorState, event: Event) -> None:
    if len(translator.early) >= MAX_EARLY_EVENTS:
        reason = f"Event {translator.seq} has not come, and {MAX_EARLY_EVENTS} later ones wait."
        raise RefusedError("gap", reason)
    state.apply(EventHeld(event))


def numbered(event: Event, translator: TranslatorState) -> Event:
    """Return the event with the translator's next numbers in place of NEXT."""
    if event.seq == NEXT:
        event = replace(event, seq=translator.seq)
    if isinstance(event, Request | PostEdit) and event.segment == NEXT:
        event = replace(event, segment=translator.segment)
    return event


E = TypeVar("E", bound=Event)
Handler = Callable[[ProfileState, E], EventHandled]


def handler(work: Handler[E]) -> Handler[E]:
    """Apply the change that `work` returns. If it fails, the change is the event's rejection."""

    @wraps(work)
    def handle(state: ProfileState, event: E) -> EventHandled:
        try:
            change = work(state, event)
        except Exception as error:
            change = EventHandled(event, state.record.reject_event(event, as_refusal(error)))
        state.apply(change)
        return change

    return handle


@handler
def translate(state: ProfileState, request: Request) -> EventHandled:
    """Make the suggestion for a request, and keep it until its post-edit comes."""
    started, queued_ms = perf_counter(), milliseconds_queued(state)
    check_session(state, request)
    suggestion = state.suggest(request)
    translate_ms = milliseconds_since(started)
    baseline = state.profile.baseline(suggestion) if request.with_baseline else None
    state.keep_open(request, suggestion)
    reply = SuggestionReply(
        **address(request),
        segment=request.segment,
        text=suggestion.text,
        match=suggestion.match,
        warnings=suggestion.warnings,
        memory=suggestion.memory,
        latency_ms={"queue": queued_ms, "translate": translate_ms},
        baseline=baseline,
        baseline_ms=milliseconds_since(started) - translate_ms if request.with_baseline else 0.0,
    )
    has_details = suggestion.has_details
    kept = suggestion if has_details and state.model.manifest.engine else None
    size = state.profile.history_size
    return EventHandled(request, reply, None, translate_ms, has_details, kept, size)


@handler
def learn(state: ProfileState, edit: PostEdit) -> EventHandled:
    """Score the suggestion that was shown, and work out what its post-edit teaches."""
    started, queued_ms = perf_counter(), milliseconds_queued(state)
    check_session(state, edit)
    for text in edit.baseline, edit.baseline_post_edit:
        check_length(text or "")
    profile, language = state.profile, state.model.target_language
    try:
        segment, suggestion = find_suggestion(state, edit)
        # This may fail, so it comes first: a user's system cannot take back what `study` teaches.
        baseline = profile.baseline(suggestion) if edit.baseline is None else edit.baseline
    except NoTranslationError as error:
        return learn_unscored(state, edit, error)
    if segment.shown and not segment.post_edits:
        suggestion = replace(suggestion, text=segment.shown)  # One made again may differ from it.
    lesson = profile.study(suggestion, edit.text, edit.translator, edit.segment, state.record.time)
    lesson, is_repeat = segment.stamp(lesson, edit), profile.is_repeat(lesson)
    effect = Effect() if is_repeat else profile.describe(suggestion, lesson)
    # For a segment's second post-edit, this is what its first was made from.
    shown = lesson.entry.suggestion or segment.shown

    check = profile.checker(segment.source, segment.context).with_given_terms()
    clean = None if edit.clean == edit.text else edit.clean
    scores = score_segment(
        baseline, shown, edit.text, language, clean, check, edit.baseline_post_edit
    )
    origins = profile.origins(suggestion, baseline, segment.history_size, edit.translator)

    latency = {} if edit.waited_ms is None else {"request": edit.waited_ms}
    latency |= {"queue": queued_ms, "translate": segment.translate_ms}
    outcome = Outcome(
        **address(edit),
        segment=edit.segment,
        mode=profile.mode,
        kind=segment.kind,
        document=segment.document,
        revision=max(segment.post_edits, int(profile.is_revision(lesson))),
        source=segment.source,
        baseline=baseline,
        suggestion=shown,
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
        terms=tuple((c.source, c.target) for c in lesson.entry.corrections if c.is_certain),
        origins=tuple(origins),
        shown_at=segment.shown_at,
        altered=clean is not None,
        clean=clean,
        method=edit.method,
    )
    return EventHandled(
        edit, outcome, None if is_repeat else lesson, has_details=segment.has_details
    )


def learn_unscored(state: ProfileState, edit: PostEdit, error: NoTranslationError) -> EventHandled:
    """Learn a segment that the engine will not translate, as sending it again would not help."""
    segment = state.translator(edit.translator).recent.get(edit.segment)
    if segment is None:
        segment = ShownSegment(edit.source or "", "", 0, "", "")
        segment.context = edit.context
    profile, now = state.profile, state.record.time
    shown = Suggestion(segment.source, segment.shown, segment.match, context=segment.context)
    lesson = profile.study(shown, edit.text, edit.translator, edit.segment, now)
    refusal = as_refusal(NoTranslationError(f"The post-edit is learned, but not scored. {error}"))
    new = None if profile.is_repeat(lesson) else segment.stamp(lesson, edit)
    return EventHandled(edit, state.record.reject_event(edit, refusal), new)


@handler
def track_session(state: ProfileState, session: SessionStart | SessionEnd) -> EventHandled:
    """Accept a session, unless its mode or settings are not the profile's."""
    if isinstance(session, SessionStart):
        check_mode(state, session.mode)
        if state.exists and session.settings not in (None, state.profile.settings):
            raise RefusedError("mode", "The profile learns with other settings than the session's.")
    return EventHandled(session)


def check_mode(state: ProfileState, mode: Mode) -> None:
    if mode is Mode.ORACLE:
        raise RefusedError("mode", "Mode oracle knows the post-edits beforehand: experiments only.")
    try:
        state.model.check_mode(mode)
    except InputError as error:
        raise RefusedError("mode", str(error)) from None
    if state.exists and mode is not state.profile.mode:
        raise RefusedError("mode", f"The profile is in mode {state.profile.mode}, not {mode}.")


def check_session(state: ProfileState, event: Request | PostEdit) -> None:
    if reason := state.translator(event.translator).refusal:
        raise RefusedError("mode", reason)


def find_suggestion(state: ProfileState, edit: PostEdit) -> tuple[ShownSegment, Suggestion]:
    """Return what was shown for a post-edit's segment, and the suggestion to learn from."""
    translator = state.translator(edit.translator)
    suggest = partial(state.profile.translate, translator=edit.translator)
    if segment := translator.recent.get(edit.segment):
        kept = translator.open.get(edit.segment)
        if kept is not None and (kept.source, kept.context) == (segment.source, segment.context):
            return segment, kept
        if segment.has_details:  # The details went with an earlier post-edit, or were dropped.
            return segment, suggest(segment.source, segment.context)
        shown = Suggestion(segment.source, segment.shown, segment.match, context=segment.context)
        return segment, shown
    if edit.source is None:
        raise RefusedError("unknown-segment", f"Segment {edit.segment} has no recent request.")
    late = suggest(edit.source, edit.context)
    segment = ShownSegment(edit.source, late.text, late.match, translator.kind, translator.document)
    segment.has_details, segment.history_size = late.has_details, state.profile.history_size
    segment.context, segment.warnings = edit.context, len(late.warnings)
    return segment, late


def address(event: Event) -> dict[str, Any]:
    """Return the fields that a reply copies from its event."""
    names = "run", "profile", "translator", "seq", "id"
    return {name: getattr(event, name) for name in names} | {"time": time()}


def milliseconds_queued(state: ProfileState) -> float:
    return max(0.0, time() - state.record.time) * 1000


def milliseconds_since(started: float) -> float:
    return (perf_counter() - started) * 1000
