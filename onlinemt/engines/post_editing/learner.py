"""The post-editing learner: it edits an engine's one translation where the evidence earns that."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from typing import NamedTuple, cast

import msgspec
import numpy as np

from onlinemt.arrays.kernels import Array
from onlinemt.arrays.storable import Storable
from onlinemt.engines.post_editing.gate import (
    MOST_EDITS,
    ChangeGate,
    GatePriors,
    features,
    stored_priors,
)
from onlinemt.engines.post_editing.precedents import Precedents, unfinished_sides
from onlinemt.engines.post_editing.rules import (
    AFTER_NUMBER,
    Change,
    Rule,
    RuleBook,
    TokenizedText,
    Wording,
)
from onlinemt.errors import InputError
from onlinemt.memory.history import HistoryEntry
from onlinemt.profile.learner import Context, Learner, LearnerConfig, Translation, Update
from onlinemt.profile.model import Model
from onlinemt.profile.settings import Mode
from onlinemt.terms.enforcement import (
    missing,
    unmet,
    with_copies_replaced,
    with_term_capitals,
    with_terms_written_in,
)
from onlinemt.terms.term import TermMatch

# Chosen on the development logs, by `benchmarks/post_editing.py dev`.
LEAST_CHANCE = 0.55  # At 0.5 a change is expected to save as many edits as it costs.
MEMORY_CREDIT = 10.0  # How many edits exact matches may cost, on balance, before they are doubted.
RULES_SAVE = 0.3  # About how many edits the rules would save in place of an exact match.
MEMORY_DECAY = 0.99  # For each exact match.
# These bound a segment's time.
MOST_TOKENS = 300  # A longer segment is edited, but teaches no rules.
MOST_CHANGES = 100
MOST_REPLAYED = 200  # Segments. Forgetting keeps a longer history's gate, and is ten times quicker.
RULE_BYTES = 450  # Roughly what Python takes for a pattern and its rules.


class Proposals(NamedTuple):
    """The changes that the rules would make in one draft, and the evidence for each."""

    draft: TokenizedText
    rules: dict[Change, list[Rule]]
    features: Array
    has_support: Array  # Whether each would have saved edits, over all its precedents.
    is_unfinished: Array  # As `unfinished_sides` gives it.


class PostEditor(Storable):
    """Learns to edit an engine's translations, which it calls drafts, as its people do.

    Each change in a post-edit becomes a rule. Where a rule fits a new draft, every earlier draft
    that it fitted is evidence, for it if that post-edit went the same way and against it if not.
    The gate weighs that evidence, and itself learns from every post-edit.

    >>> editor = PostEditor(stored_priors())
    >>> for it in "disk", "file", "page":
    ...     editor.learn(f"Email the {it}", f"Envíe {it} por email", f"Envíe {it} por correo")
    >>> proposals = editor.propose("No email", "No hay email")
    >>> proposals.draft.changed(editor.choose(proposals))
    'No hay correo'
    """

    _rules: RuleBook
    _precedents: Precedents
    _gate: ChangeGate
    _effort: float
    _size: int
    # The edits that a source's previous post-edit would lately have saved over the draft. Those of
    # many people, who each change what they happen to dislike, cost more than they save.
    memory_balance: float

    def __init__(self, priors: GatePriors) -> None:
        self._rules, self._precedents, self._gate = RuleBook(), Precedents(), ChangeGate(priors)
        self._effort, self._size = 0.15, 0  # Recent edits for each token, and segments so far.
        self.memory_balance = MEMORY_CREDIT
        self._latest: tuple[tuple[str, str], Proposals] | None = None  # Learning asks again.

    @property
    def nbytes(self) -> int:
        return RULE_BYTES * len(self._rules) + self._precedents.nbytes + self._gate.nbytes

    def propose(self, source: str, text: str) -> Proposals:
        """Find the changes that fit the engine's `text`, and gather the evidence for each."""
        if self._latest is None or self._latest[0] != (source, text):
            draft = TokenizedText.of(text)
            found = self._rules.proposals(draft).items()
            safe = (each for each in found if not _loses_code(source, draft, each[0]))
            rules = dict(sorted(safe, key=lambda each: -each[1][0].credit)[:MOST_CHANGES])
            evidence = [np.zeros(0)] * 3
            if rules:
                precedents, usage = self._precedents.of(_vocabulary(source), draft, [*rules])
                rows = features(source, draft, [*rules], precedents, usage, self._effort)
                # A corrected word is put in even if its article is then left to the translator.
                is_unfinished = unfinished_sides(precedents, usage) & (rows[:, -1:] == 0)
                evidence = [rows, precedents["gain"].sum(axis=1) > 0, is_unfinished]
            self._latest = (source, text), Proposals(draft, rules, *evidence)
        return self._latest[1]

    def choose(
        self, proposals: Proposals, terms: Sequence[TermMatch] = ()
    ) -> dict[Change, Wording]:
        """Return the changes to make, the most valuable first."""
        draft, rules, rows, has_support, is_unfinished = proposals
        if not rules:
            return {}
        changes, chosen = list(rules), dict[Change, Wording]()
        margins = self._gate.chances(rows) - LEAST_CHANCE
        values = margins * np.where(margins > 0, [max(b - a, len(keys)) for a, b, keys in rules], 1)
        likely = [change for change, value in zip(changes, values, strict=True) if value > 0]
        lacking = len(unmet(terms, draft.changed({}))) if terms else 0
        for k in np.argsort(-values, kind="stable"):
            change = changes[k]
            is_earned = values[k] > 0 and not _leaves_a_misfit(
                draft, change, is_unfinished[k], likely
            )
            # A term earns a change that the gate doubts, and none may cost a term.
            if (is_earned or (lacking and has_support[k])) and not any(map(change.touches, chosen)):
                more = chosen | {change: rules[change][0].wording}
                left = len(unmet(terms, draft.changed(more))) if terms else 0
                if left < lacking + is_earned:
                    chosen, lacking = more, left
        return chosen

    def learn(self, source: str, text: str, post_edit: str) -> None:
        """Learn from a segment. One without a draft shows only how these people write."""
        words, draft, goal = segment = _tokenized(source, text, post_edit)
        if draft.keys:
            _, rules, rows, *_ = self.propose(source, text)
            edits = draft.distance(goal)
            if (from_memory := self._precedents.edits_from_previous(words, goal)) is not None:
                saved = max(-MOST_EDITS, min(MOST_EDITS, edits - from_memory))
                cost = RULES_SAVE * bool(edits or from_memory)
                self.memory_balance = MEMORY_DECAY * self.memory_balance + saved - cost
            if rules:
                self._gate.learn(rows, gains := draft.gains(rules, goal))
                for unhelpful, gain in zip(rules.values(), gains, strict=True):
                    for rule in unhelpful if gain <= 0 else ():
                        rule.credit -= 1
            self._size += 1
            rate = edits / len(draft.keys)
            self._effort += (rate - self._effort) * max(0.02, 1 / (self._size + 3))
        self._add(*segment)

    def relearn(self, segments: Iterable[tuple[str, str, str]], previous: "PostEditor") -> None:
        """Make the rules and precedents of these segments, and take the rest from `previous`.

        The rest is a few numbers that weigh kinds of evidence, and holds nobody's words.
        """
        self._gate, self._effort = deepcopy(previous._gate), previous._effort
        self._size, self.memory_balance = previous._size, previous.memory_balance
        for each in segments:
            self._add(*_tokenized(*each))

    def _add(self, words: TokenizedText, draft: TokenizedText, goal: TokenizedText) -> None:
        if draft.keys:
            self._rules.add(draft, goal)
        self._precedents.add(words, draft, goal)
        self._latest = None

    def retire(self, segment: int) -> None:
        """Count the segment with this number, from 0, as evidence no more."""
        self._precedents.retire(segment)
        self._latest = None


def _tokenized(source: str, text: str, post_edit: str) -> tuple[TokenizedText, ...]:
    """Return a segment's three texts. Its draft has no keys if it can teach no rules."""
    draft, goal, none = (
        TokenizedText.of(text),
        TokenizedText.of(post_edit),
        TokenizedText([], [], []),
    )
    if max(len(goal.keys), len(draft.keys)) > MOST_TOKENS:
        return _vocabulary(""), none, TokenizedText.of("")
    return _vocabulary(source), draft if text.strip() and post_edit.strip() else none, goal


def _leaves_a_misfit(
    draft: TokenizedText, change: Change, sides: Array, others: list[Change]
) -> bool:
    """Return whether a word beside a change should change with it, and none of `others` does so."""
    neighbours = zip(sides, (change.start - 1, change.end), strict=True)
    return any(
        is_unfinished
        and draft.keys[k].isalpha()
        and not any(other.start <= k < other.end and not other.touches(change) for other in others)
        for is_unfinished, k in neighbours
    )


def _loses_code(source: str, draft: TokenizedText, change: Change) -> bool:
    """Return whether a change alters a code of the source, such as AB12345 or the GB of 8GB."""
    for key in draft.keys[change.start : change.end]:
        code = key.removeprefix(AFTER_NUMBER)
        is_code = code.isalnum() and (code != key or not code.isalpha())
        if is_code and code in source and key not in change.keys and code not in change.keys:
            return True
    return False


def _vocabulary(source: str) -> TokenizedText:
    """Return a source's distinct words in lower case, by which sources are compared."""
    words = list(dict.fromkeys(TokenizedText.of(source.lower()).keys[1:-1]))[:MOST_TOKENS]
    return TokenizedText(words, [""] * len(words), words)


class PostEditingLearner(Learner):
    """Puts a `PostEditor` after an engine that gives one translation.

    It stores no updates. The history has each draft, so forgetting costs no call.
    """

    def __init__(self, config: LearnerConfig) -> None:
        self._model, self._editor = config.model, PostEditor(stored_priors())

    @staticmethod
    def suits(model: Model, mode: Mode) -> bool:
        return model.gives_one_translation and mode is not Mode.STATIC

    @property
    def nbytes(self) -> int:
        return self._editor.nbytes

    @property
    def trusts_memory(self) -> bool:
        return self._editor.memory_balance > 0

    def translate(self, source: str, context: Context) -> Translation:
        draft = context.baseline()
        texts = self._edited(source, draft, context.terms)
        best = next(texts)
        if lacking := missing([each for each in context.terms if each.term.is_given], best):
            with suppress(InputError):  # A log has no MT for another source.
                draft = with_terms_written_in(source, draft, lacking, self._model.translate)
            texts = self._edited(source, with_copies_replaced(draft, lacking), context.terms)
            best = next(texts)
        return Translation(best, alternatives=map(Translation, texts))

    def _edited(self, source: str, draft: str, terms: Sequence[TermMatch]) -> Iterator[str]:
        """Yield the draft with all the chosen changes, and then without each in turn."""
        proposals = self._editor.propose(source, draft)
        chosen = self._editor.choose(proposals, terms)
        given = [match for match in terms if match.term.is_given]
        inferred = [match for match in terms if not match.term.is_given]
        for left_out in None, *reversed(chosen):
            kept = {change: wording for change, wording in chosen.items() if change != left_out}
            text = with_copies_replaced(proposals.draft.changed(kept), inferred)
            yield with_term_capitals(text, given)

    def apply(self, entry: HistoryEntry, data: bytes) -> None:
        self._editor.learn(entry.source, entry.draft or "", entry.post_edit)

    def apply_again(
        self,
        entries: Sequence[HistoryEntry],
        data: Sequence[bytes],
        previous: Learner,
        positions: Sequence[int],
    ) -> None:
        if len(entries) <= MOST_REPLAYED:
            self.apply_all(entries, data)
        else:
            segments = ((each.source, each.draft or "", each.post_edit) for each in entries)
            self._editor.relearn(segments, cast(PostEditingLearner, previous)._editor)

    def retire(self, position: int) -> None:
        self._editor.retire(position)

    def state(self) -> object:
        return self._editor

    def restore(self, state: msgspec.Raw, updates: Sequence[Update]) -> None:
        self._editor.restore(state)
