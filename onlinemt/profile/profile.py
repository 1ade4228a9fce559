"""All that has been learned on top of a model."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import chain, filterfalse
from typing import cast

from msgspec.structs import replace

from onlinemt.arrays.packed import PackedList
from onlinemt.arrays.storable import encode_state, parts
from onlinemt.checks import Checker, choose
from onlinemt.errors import (
    MAX_PROFILE_SEGMENTS,
    CatstreamError,
    InputError,
    NoTranslationError,
    UnknownPostEditError,
    check_length,
)
from onlinemt.memory.history import (
    BLANK,
    UNNUMBERED,
    History,
    HistoryEntry,
    PairKind,
    Review,
    Role,
    Selection,
    TermAction,
)
from onlinemt.memory.translation_memory import Matches
from onlinemt.profile import storage
from onlinemt.profile.forgetting import kept_entries
from onlinemt.profile.learner import (
    LEARNERS,
    Effect,
    Learner,
    LearnerConfig,
    OracularTable,
    Translation,
    Update,
)
from onlinemt.profile.lessons import (
    Lesson,
    Suggestion,
    describe_protected,
    protected_texts,
    with_texts,
)
from onlinemt.profile.model import Model
from onlinemt.profile.origins import Explanation, Origin, Tracer, find_origins
from onlinemt.profile.settings import Mode, Part, Settings
from onlinemt.profile.shared_layer import Added, SharedLayer
from onlinemt.profile.storage import StoredHistory, StoredUpdates
from onlinemt.team.trust import DoubtedEntry
from onlinemt.terms.term import Term, TermMatch, violated

LESSONS_AT_ONCE = 2_000  # That a learner is given. It bounds the memory that a replay takes.


class Profile:
    """Translates on top of a model, and learns from each post-edit.

    A profile has three layers: the history, which is only text; the memory, terms, trust and number
    formats, which serve every kind of model; and a learner, which the model and the mode choose.

        source -> protect -> memory, terms -> learner -> restore -> check -> habits -> suggestion

    `learn` is `study`, which works out a `Lesson` and changes nothing, and then `apply`.
    A caller that must lose nothing stores the lesson in between.

    >>> from onlinemt.systems import SystemSpec
    >>> profile = Profile(SystemSpec("onlinemt.examples:WordForWord", "en", "es").load())
    >>> for source, post_edit in ("a cat", "un gato"), ("my cat", "mi gato"):
    ...     lesson = profile.learn(profile.translate(source), post_edit)
    >>> profile.translate("cat").text, profile.segments
    ('gato', 2)
    """

    def __init__(
        self,
        model: Model,
        mode: Mode | str = Mode.FULL,
        settings: Settings | None = None,
        oracle: OracularTable | None = None,
    ) -> None:
        if mode not in list(Mode):
            raise InputError(f"{mode!r} is not a mode: choose from {', '.join(Mode)}.")
        self.model, self.mode, self.settings = model, Mode(mode), settings or Settings()
        if self.mode is not Mode.ORACLE:
            oracle = None
        elif not oracle:
            raise InputError("The mode oracle is for experiments only.")
        self._config = LearnerConfig(model, self.mode, self.settings, oracle)
        self._suited = [learner for learner in LEARNERS if learner.suits(model, self.mode)]
        self._clear()

    def _clear(self) -> None:
        self._shared = SharedLayer(self._config)
        self._learner: Learner = self._suited[0](self._config)
        self._updates = PackedList(Update)  # One for each entry of the history.
        self.replayed = 0  # How many lessons it took to load it, for want of a stored state.

    @property
    def segments(self) -> int:
        return len(self._shared.history)

    @property
    def lessons(self) -> Iterator[Lesson]:
        """The lessons, oldest first, without those that a second post-edit replaced."""
        return map(self._lesson_at, self._shared.history.positions())

    @property
    def history(self) -> list[HistoryEntry]:
        """The entries of the history, oldest first, the replaced ones too."""
        return list(self._shared.history.entries)

    @property
    def indexed_history(self) -> History:
        """The history itself, which is read without a copy. It must not be changed."""
        return self._shared.history

    @property
    def history_size(self) -> int:
        return len(self._updates)

    @property
    def is_outdated(self) -> bool:
        """Whether the profile keeps a stored learner, where a new profile would get another."""
        return type(self._learner) is not self._suited[0]

    @property
    def nbytes(self) -> int:
        return self._shared.nbytes + self._updates.nbytes + self._learner.nbytes

    @property
    def roles(self) -> dict[str, Role]:
        """The people who have another role than a translator's."""
        return dict.fromkeys(sorted(self._shared.history.reviewers), Role.REVIEWER)

    def doubted(self) -> list[DoubtedEntry]:
        """Return the post-edits that do not reach their authors' colleagues, oldest first."""
        return self._shared.trust.doubted()

    def terms(self, search: str = "") -> list[Term]:
        """Return the terms in force that have `search` in their source or target."""
        return self._shared.termbase.search(search)

    def terms_in(self, source: str) -> list[TermMatch]:
        """Return what the terms ask of a translation of `source`, even in a mode without terms."""
        return list(self._shared.terms_in(source))

    def translate(
        self, source: str, context: str = "", mt: str | None = None, translator: str = ""
    ) -> Suggestion:
        """Suggest a translation to a translator, and change nothing.

        `context` chooses among the remembered translations of one source. If the engine gives one
        translation and the caller has that already, as a log does, `mt` is used in place of a call.
        """
        matches, check = self._shared.matches(source), self.checker(source, context)
        memory = self._shared.best_match(source, matches, context)
        check_length(mt or "")
        baseline = mt if self.model.gives_one_translation else None
        exact = self._shared.remembered(source, context, translator)
        if exact and (exact.is_given or self._learner.trusts_memory):
            best, warnings, update_format = Translation(exact.text), tuple(check(exact.text)), ""
        else:
            if baseline is None and self._keeps_baseline:
                baseline = self.model.translate(source)
            candidates = self._candidates(source, matches, baseline)
            best, warnings = choose(candidates, lambda each: check(each.text))
            update_format = self._learner.update_format
        text = best.text
        if not (exact and exact.is_given):
            text = self._shared.in_own_wording(source, text, translator, check)
        if text != best.text:  # An inferred term that the person does without is no fault.
            warnings = tuple(each for each in check(text) if each in warnings)
        return Suggestion(
            source,
            text,
            matches.best,
            best.details,
            update_format,
            warnings,
            memory,
            context,
            baseline,
        )

    def baseline(self, suggestion: Suggestion) -> str:
        """Return what would have been shown without learning. It costs no second call."""
        given = suggestion.baseline
        return self.model.translate(suggestion.source) if given is None else given

    def checker(self, source: str, context: str = "") -> Checker:
        """Return the checks that give a suggestion for `source` its warnings."""
        return self._shared.checker(source, context)

    def learn(self, suggestion: Suggestion, post_edit: str) -> Lesson:
        """Learn from the post-edit of a suggestion, and return the lesson."""
        lesson = self.study(suggestion, post_edit)
        self.apply(lesson)
        return lesson

    def study(
        self,
        suggestion: Suggestion,
        post_edit: str,
        translator: str = "",
        segment: int | None = None,
        time: float | None = None,
    ) -> Lesson:
        """Work out what a post-edit teaches, and change nothing.

        A later lesson with the same `translator` and `segment` replaces this one's text. In a mode
        with a memory, a segment that has no number is known by its source.
        """
        if segment is None and self._config.uses(Part.MEMORY):
            segment = UNNUMBERED
        entry = HistoryEntry(
            suggestion.source, post_edit, translator, segment, suggestion.text, time
        )
        entry = self._shared.history.as_first_shown(replace(entry, context=suggestion.context))
        if self._keeps_baseline:
            mt = ""  # An engine that fails now must not cost the post-edit.
            with suppress(CatstreamError):
                mt = self.baseline(suggestion)
            entry = entry if mt == entry.suggestion else replace(entry, baseline=mt)
        entry = self._shared.with_corrections(entry, suggestion.warnings, self._learner.align)
        entry = self._shared.with_evidence(entry, suggestion.warnings)
        return self._study(entry, self._translation(suggestion))

    def study_pair(
        self,
        source: str,
        target: str,
        translator: str = "",
        time: float | None = None,
        context: str = "",
        segment: int | None = None,
        kind: PairKind | str | None = None,
    ) -> Lesson:
        """Work out what a memory's or a glossary's pair teaches. `segment` is as for `study`."""
        entry = HistoryEntry(source, target, translator, segment, time=time, context=context)
        return self._study(replace(entry, kind=PairKind(kind)) if kind else entry, None)

    def study_term(
        self,
        action: TermAction | str,
        source: str,
        target: str = "",
        translator: str = "",
        time: float | None = None,
    ) -> Lesson:
        """Return a lesson that adds, removes or forbids a term."""
        entry = HistoryEntry(source, target, translator, time=time)
        return self._study(self._shared.termbase.with_action(entry, action), None)

    def study_role(self, translator: str, role: Role | str, time: float | None = None) -> Lesson:
        """Return a lesson that gives a translator a role, for their earlier work too."""
        if role not in list(Role):
            raise InputError(f"{role!r} is not a role: choose from {', '.join(Role)}.")
        return self._study(HistoryEntry("", "", translator, time=time, role=Role(role)), None)

    def study_review(
        self, id: str, is_accepted: bool, reviewer: str, time: float | None = None
    ) -> Lesson:
        """Return a lesson by which the post-edit with this `id` teaches everyone, or nobody."""
        entry = self._shared.history.find(id)
        if entry is None or not entry.is_post_edit:
            raise UnknownPostEditError(f"The profile has no post-edit {id!r}.")
        return self._study(replace(entry, review=Review(reviewer, is_accepted, time)), None)

    def is_repeat(self, lesson: Lesson) -> bool:
        """Return whether the segment has this very post-edit, so that `apply` changes nothing."""
        return self._shared.history.is_repeat(lesson.entry)

    def is_revision(self, lesson: Lesson) -> bool:
        """Return whether the lesson's segment has had a post-edit before, however long ago."""
        return self._shared.history.revised_by(lesson.entry) is not None

    def restudy(self, entry: HistoryEntry) -> Lesson:
        """Study an entry of another profile's history, as if it had been taught to this one."""
        if entry.suggestion is None or not self._learner.update_format:
            return self._study(entry, None)
        shown = self.translate(entry.source, entry.context, translator=entry.translator)
        return self._study(entry, self._translation(shown))

    def study_all(self, entries: Sequence[HistoryEntry]) -> list[Lesson]:
        """Study seeded pairs in bulk, which is several times quicker than one by one."""
        updates, protected = [Update()] * len(entries), {}
        for number, entry in enumerate(entries):
            if self._is_for_study(entry, number):
                protected[number] = protected_texts(self._shared.protect(entry.source), entry)
        taught = [with_texts(entries[number], texts) for number, texts in protected.items()]
        for number, update in zip(protected, self._learner.study_all(taught), strict=True):
            updates[number] = replace(update, texts=protected[number])
        return [
            Lesson(*each, self._learner.update_format)
            for each in zip(entries, updates, strict=True)
        ]

    def _study(self, entry: HistoryEntry, translation: Translation | None) -> Lesson:
        update = Update()
        if self._is_for_study(entry):
            texts = protected_texts(self._shared.protect(entry.source), entry)
            update = replace(
                self._learner.study(with_texts(entry, texts), translation), texts=texts
            )
        return Lesson(entry, update, self._learner.update_format)

    def _is_for_study(self, entry: HistoryEntry, waiting: int = 0) -> bool:
        """Return whether the learner makes an update of an entry. Refuse one beyond a limit."""
        if self._shared.history.is_repeat(entry):
            return False
        if len(self._updates) + waiting >= MAX_PROFILE_SEGMENTS:
            raise InputError(f"The profile is full: it holds {MAX_PROFILE_SEGMENTS:,} segments.")
        check_length(entry.source)
        check_length(entry.post_edit)
        return bool(self._learner.update_format) and self._shared.is_for_learner(entry)

    def apply(self, lesson: Lesson) -> None:
        """Take a lesson in."""
        self.apply_all([lesson])

    def apply_all(self, lessons: Iterable[Lesson]) -> None:
        """Take lessons in, in bulk, with the same result as one by one."""
        taught: list[tuple[HistoryEntry, bytes]] = []

        def teach() -> None:
            batch, taught[:] = taught[:], []
            if batch:
                self._learner.apply_all(*zip(*batch, strict=True))

        try:
            for lesson in filterfalse(self.is_repeat, lessons):
                if lesson.update_format != self._learner.update_format:
                    teach()
                    lesson = self._in_own_format(lesson)
                added = self._shared.add(lesson.entry)
                if added.retired or len(taught) == LESSONS_AT_ONCE:
                    teach()
                for position in added.retired:
                    self._learner.retire(position)
                taught.append(self._keep(lesson.entry, lesson.update, added))
        finally:
            teach()

    def _keep(
        self, entry: HistoryEntry, update: Update, added: Added
    ) -> tuple[HistoryEntry, bytes]:
        """Keep an entry's update, and return what the learner is to be given."""
        self._updates.append(update)
        return (with_texts(entry, update.texts), update.data) if added.is_taught else (BLANK, b"")

    def describe(self, suggestion: Suggestion, lesson: Lesson) -> Effect:
        """Return what `lesson` will change once it is applied, for people to read."""
        protected, shown = self._shared.protect(lesson.source), self._translation(suggestion)
        return describe_protected(self._learner, protected, lesson.entry, shown, lesson.update)

    def explain(self, suggestion: Suggestion, translator: str = "") -> Explanation:
        """List each difference of a suggestion from its baseline, with the entries behind it."""
        baseline, positions = self.baseline(suggestion), range(self.history_size)
        suggestion = replace(suggestion, match=self._shared.matches(suggestion.source).best)
        return Tracer(self._shared, suggestion, baseline, translator, positions).explanation()

    def origins(
        self, suggestion: Suggestion, baseline: str, history_size: int, translator: str = ""
    ) -> list[Origin]:
        """Say in brief who taught what `suggestion` used, given the history's size at the time."""
        if suggestion.text == baseline or not history_size:
            return []
        return find_origins(self._shared, suggestion, baseline, translator, history_size)

    def forget(self, translator: str | Selection) -> int:
        """Take out one translator's lessons, or a selection, and return how many there were."""
        selection = Selection(translator) if isinstance(translator, str) else translator
        shared, learner, updates = self._shared, self._learner, self._updates
        kept = kept_entries(self.history, selection, shared.termbase, self._keeps_baseline)
        if len(kept) == len(updates):
            return 0
        self._clear()
        taught, retired = list[tuple[HistoryEntry, bytes]](), list[int]()
        for position, entry in kept.items():
            added = self._shared.add_again(entry, shared, position)
            taught.append(self._keep(entry, learner.redacted(updates[position], entry), added))
            retired += added.retired
        if kept:
            self._learner, (entries, data) = type(learner)(self._config), zip(*taught, strict=True)
            self._learner.apply_again(entries, data, learner, list(kept))
        for position in retired:
            self._learner.retire(position)
        self._learner.supersede(learner)
        return len(shared.history) - self.segments

    def to_bytes(self) -> bytes:
        entries, learner, state = self._shared.history.entries, self._learner, None
        if entries and (of_learner := learner.state()) is not None:
            state = memoryview(encode_state([self._shared.state(), of_learner]))
        return storage.encode(
            StoredHistory(self.model.fingerprint, self.mode, self.settings, entries),
            StoredUpdates(learner.update_format, self._updates, state),
        )

    @classmethod
    def from_bytes(cls, model: Model, data: bytes | memoryview) -> "Profile":
        stored, learned = storage.read(data)
        if stored.model != model.fingerprint:
            raise InputError(f"The profile is for model {stored.model}, not {model.fingerprint}.")
        profile = cls(model, stored.mode, stored.settings)
        profile._load(stored.entries, learned)
        return profile

    def _load(self, entries: Sequence[HistoryEntry], learned: StoredUpdates) -> None:
        reader = self._reader_of(learned.update_format)
        if not (learned.state and reader):
            stored = zip(entries, learned.updates, strict=True)
            self.apply_all(Lesson(*each, learned.update_format) for each in stored)
            self.replayed = len(entries)
            return
        shared, of_learner = parts(learned.state)
        self._shared.restore(shared, cast(PackedList[HistoryEntry], entries))
        self._learner, self._updates = (
            reader(self._config),
            cast(PackedList[Update], learned.updates),
        )
        self._learner.restore(of_learner, self._updates)

    def _reader_of(self, update_format: str) -> type[Learner] | None:
        """Return the learner that reads stored updates, if one is needed and there is one."""
        candidates = self._suited if self._suited[0].update_format else self._suited[:1]
        return next((each for each in candidates if each.update_format == update_format), None)

    @property
    def _keeps_baseline(self) -> bool:
        return self.model.gives_one_translation or self._learner.edits_baseline

    def _candidates(self, source: str, matches: Matches, mt: str | None) -> Iterator[Translation]:
        """Yield the learner's translations, restored and mended, and then the baseline."""

        first: Translation | None = None

        @cache
        def baseline() -> str:
            try:
                return self.model.translate(source) if mt is None else mt
            except NoTranslationError:  # A chat model may manage only with the profile's examples.
                if first is None:
                    raise
                return restored(first.text)

        protected = self._shared.protect(source)
        context = self._shared.context(source, matches, baseline)
        first = self._learner.translate(protected.text, context)
        removed = self._shared.removed_wordings(source, baseline)
        mended = self._shared.guard(source, matches, baseline, self._learner.shares_baseline)
        restored = partial(protected.restore, formats=self._shared.formats) if mt is None else str
        for each in chain([first], first.alternatives):
            if not violated(removed, each.text):
                yield Translation(mended(restored(each.text)), each.details)
        if not self.model.is_verbatim:
            yield Translation(baseline())

    def _in_own_format(self, lesson: Lesson) -> Lesson:
        """Return `lesson`, or its entry studied again if the learner cannot read its update.

        A stored profile keeps the learner that made its first lesson, for as long as that exists.
        """
        if self._learner.update_format in ("", lesson.update_format):
            return lesson
        if not self._updates and (reader := self._reader_of(lesson.update_format)):
            self._learner = reader(self._config)
            return lesson
        return self.restudy(lesson.entry)

    def _translation(self, suggestion: Suggestion) -> Translation:
        is_readable = suggestion.update_format == self._learner.update_format
        return Translation(suggestion.text, suggestion.details if is_readable else b"")

    def _lesson_at(self, position: int) -> Lesson:
        entry, update = self._shared.history.entries[position], self._updates[position]
        return Lesson(entry, update, self._learner.update_format)


def prepare_together(requests: Iterable[tuple[Profile, str]]) -> None:
    """Let profiles of one model share the work for a source that each is about to translate."""
    batches: defaultdict[type[Learner], list[tuple[Learner, str]]] = defaultdict(list)
    for profile, source in requests:
        check_length(source)
        if profile._shared.remembered(source) is None:
            text = profile._shared.protect(source).text
            batches[type(profile._learner)].append((profile._learner, text))
    for learner, batch in batches.items():
        learner.prepare(batch)
