"""The learner of mode `full` on a Hugging Face model, which adjusts each step of the search."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import cache
from typing import NamedTuple, cast

import msgspec
import numpy as np

from onlinemt.arrays.kernels import Array
from onlinemt.arrays.storable import parts
from onlinemt.engines.interface import Candidate, SteerableEngine
from onlinemt.engines.model import EngineModel, engine_declares
from onlinemt.memory.history import HistoryEntry
from onlinemt.neural.engine import HuggingFace, SentencePair, SourceSentence
from onlinemt.neural.learning import features as f
from onlinemt.neural.learning.alignment import word_aligner
from onlinemt.neural.learning.datastore import (
    TOKEN,
    UPDATE_FORMAT,
    VALUE,
    Datastore,
    Example,
    NeuralUpdate,
)
from onlinemt.neural.learning.evidence import Evidence, EvidenceFinder
from onlinemt.neural.learning.gate import Choices, Gate, LogitAdjuster
from onlinemt.neural.learning.passive_aggressive import (
    AGGRESSIVENESS,
    StateMap,
    TokenSteps,
    token_steps,
)
from onlinemt.neural.learning.vectors import pack_keys, vector_space
from onlinemt.neural.search import Hook
from onlinemt.profile.learner import Context, Effect, Learner, LearnerConfig, Translation, Update
from onlinemt.profile.model import Model
from onlinemt.profile.settings import Mode
from onlinemt.terms.edits import Link
from onlinemt.terms.enforcement import translate_with_terms
from onlinemt.terms.term import violated
from onlinemt.text.tokens import Sentence

# A token that the model already prefers by this margin gets no key. That saves about four keys in
# ten, and costs under 0.1 of next-token accuracy on development text.
SAFE_MARGIN = 4.5
DESCRIBED = 8


class StudiedSentence(NamedTuple):
    example: Example
    choices: Choices
    loss: float


class NeuralLearner(Learner):
    """Learns from post-edits without changing the model's weights.

    `study` forces the decoder through a post-edit, and keeps its hidden states as keys, each with a
    passive-aggressive step. To translate, the `Datastore` retrieves similar sentences, an
    `EvidenceFinder` turns their keys into candidate tokens with features, and the `Gate` weighs
    those into bonuses on the logits. docs/neural.md has the method and an example.
    """

    update_format = UPDATE_FORMAT

    def __init__(self, config: LearnerConfig) -> None:
        self._config = config
        self._engine = cast(HuggingFace, cast(EngineModel, config.model).engine)
        self._space = vector_space(self._engine)
        self._datastore, self._state_map = Datastore(), StateMap(self._space)
        self._gate = Gate(config)
        self._starts = [0]  # Where each entry's examples start in the datastore.
        self._prepared: dict[str, list[Candidate]] = {}  # Valid until the next update.

    @staticmethod
    def suits(model: Model, mode: Mode) -> bool:
        return mode is Mode.FULL and engine_declares(model, SteerableEngine)

    @property
    def nbytes(self) -> int:
        return self._datastore.nbytes + self._state_map.nbytes

    def translate(self, source: str, context: Context) -> Translation:
        @cache
        def search(text: str) -> list[str]:
            return [candidate.text.strip() for candidate in self._search(text)]

        def search_on(text: str) -> Iterator[str]:
            """Start with the baseline's beam, if what was learned leads to a banned wording.

            The rest of the learner's beam would have words that only begin as that wording does.
            """
            if violated(bans, search(text)[0]):
                yield from (c.text.strip() for c in self._engine.translate(text, self._engine.beam))
            yield from search(text)

        bans = [match for match in context.terms if match.term.is_forbidden]
        beam = (Translation(other) for other in search(source) if not has_loop(other))
        best = translate_with_terms(source, context.terms, search_on, is_free=True)
        return Translation(best, alternatives=beam)

    @staticmethod
    def prepare(requests: Sequence[tuple["NeuralLearner", str]]) -> None:
        engine = requests[0][0]._engine
        hooked = [(source, learner.hook) for learner, source in requests]
        found = engine.translate_together(hooked, engine.beam)
        for (learner, source), candidates in zip(requests, found, strict=True):
            learner._prepared = {source: candidates}

    def _search(self, source: str) -> list[Candidate]:
        """Search with what has been learned, or without it if the bonuses sustain a loop."""
        engine = self._engine
        found = self._prepared.get(source) or engine.translate(source, engine.beam, self.hook)
        if has_loop(found[0].text) and not has_loop(source):
            return engine.translate(source, engine.beam)
        return found

    def hook(self, sentence: SourceSentence) -> Hook | None:
        """Return the hook that steers one sentence's search, or None if nothing is learned."""
        if not self._datastore.examples:
            return None
        finder, end = self._finder(sentence), self._engine.vocabulary.end
        return LogitAdjuster(finder, self._space, self._gate.weights, end)

    def align(self, source: Sentence, target: Sentence, wanted: Sequence[int]) -> list[Link]:
        model = self._config.model
        aligner = word_aligner(self._engine, model.source_language, model.target_language)
        return aligner(source, target, wanted)

    def study(self, entry: HistoryEntry, translation: Translation | None) -> Update:
        """Work out a post-edit's update. Its loss and step are means over the tokens."""
        if not (studied := self.study_sentences(entry)):
            return Update()
        examples = [each.example for each in studied]
        gate = self._gate.study(Choices.joined([each.choices for each in studied]))
        tokens = sum(len(example.target) for example in examples)
        return Update(
            NeuralUpdate(examples, memoryview(gate)).to_bytes(),
            loss=sum(each.loss for each in studied) / tokens,
            step=sum(float(example.values["step"].sum()) for example in examples) / tokens,
        )

    def study_sentences(self, entry: HistoryEntry) -> list[StudiedSentence]:
        return list(map(self._study, self._engine.pairs(entry.source, entry.post_edit)))

    def apply(self, entry: HistoryEntry, data: bytes) -> None:
        update, self._prepared = NeuralUpdate.from_bytes(data), {}
        for example in update.examples:
            self._datastore.add(example)
            self._state_map.add(example)
        self._gate.apply(update.gate)
        self._starts.append(len(self._datastore.examples))

    def retire(self, position: int) -> None:
        self._prepared = {}
        for number in range(self._starts[position], self._starts[position + 1]):
            self._datastore.retire(number)
            self._state_map.add(self._datastore.examples[number], sign=-1)

    def state(self) -> object:
        return [self._datastore, self._state_map, self._gate]

    def restore(self, state: msgspec.Raw, updates: Sequence[Update]) -> None:
        own = self._datastore, self._state_map, self._gate
        for part, stored in zip(own, parts(state), strict=True):
            part.restore(stored)
        for update in updates:
            self._datastore.examples += NeuralUpdate.from_bytes(update.data).examples
            self._starts.append(len(self._datastore.examples))

    def describe(self, entry: HistoryEntry, translation: Translation, data: bytes) -> Effect:
        """List the wordings that were replaced, and the tokens that gain most over a rival."""
        edits = replacements(translation.text, entry.post_edit) if data else []
        pairs = [(" ".join(old), " ".join(new)) for _, old, new in edits if old and new]
        decode = self._engine.vocabulary.decode
        changes = [
            (decode([int(key["rival"])]), decode([int(token)]), float(key["step"]))
            for each in NeuralUpdate.from_bytes(data).examples
            for key, token in zip(each.values, each.target[each.values["position"]], strict=True)
        ]
        shown = [(old, new, step) for old, new, step in changes if step and "" != old != new != ""]
        return Effect(
            len(pairs),
            sorted(pairs, key=lambda pair: len(pair[0] + pair[1]))[:DESCRIBED],
            sorted(shown, key=lambda change: -change[2])[:DESCRIBED],
        )

    def _finder(self, sentence: SourceSentence) -> EvidenceFinder:
        retrieved, vocabulary = self._datastore.retrieve(sentence.tokens), self._engine.vocabulary
        return EvidenceFinder(retrieved, self._state_map, vocabulary, self._space.width)

    def _study(self, pair: SentencePair) -> StudiedSentence:
        source, target = np.array(pair.source.tokens, TOKEN), np.array(pair.target, TOKEN)
        states, logits = self._engine.force(pair.source.tokens, pair.target)
        queries, positions = self._space.queries(states), np.arange(len(target))
        prefixes = np.tile(np.roll(target, 1), (len(target), 1))  # The end token comes first.
        evidence = self._finder(pair.source)(queries, logits, prefixes, positions + 1)
        own, offered = logits[positions, target], evidence.select(logits)
        margins = own - np.where(evidence.tokens == target[:, None], -np.inf, offered).max(axis=1)
        gaps = np.maximum(0, offered[:, 0] - own)
        rivals, losses, steps = self._steps(queries, evidence, target, own, offered)
        values = np.rec.fromarrays([positions, gaps, rivals, steps], VALUE)
        kept = (margins < SAFE_MARGIN) | (steps > 0)
        example = Example.of(source, target, values[kept], pack_keys(queries[kept]))
        return StudiedSentence(example, Choices.of(evidence, logits, target), float(losses.sum()))

    def _steps(
        self, queries: Array, evidence: Evidence, target: Array, own: Array, offered: Array
    ) -> TokenSteps:
        """Take the PA steps on the logits plus earlier updates, whatever the gate's weights."""
        (tokens, features), is_own = evidence, evidence.tokens == target[:, None]
        linear, kernel = self._gate.in_use[[f.LINEAR, f.KERNEL]]
        scores = offered + linear * features[:, :, f.LINEAR] + kernel * features[:, :, f.KERNEL]
        own = own + linear * self._state_map.scores(queries, target.reshape(-1, 1))[:, 0]
        own += kernel * (features[:, :, f.KERNEL] * is_own).sum(axis=1)
        c = self._config.settings.aggressiveness or AGGRESSIVENESS
        return token_steps(own, tokens, scores, target, c)


# Up to eight words, four times in a row: more than prose does.
LOOP = re.compile(r"(?<!\S)((?:\S+ ){1,8}?)\1{3}")


def has_loop(text: str) -> bool:
    """Return whether a translation has got stuck, repeating the same few words.

    >>> has_loop("Il a été a été a été a été lu."), has_loop("Non, non, non, il a été lu.")
    (True, False)
    """
    return bool(LOOP.search(f"{text} "))


class Replacement(NamedTuple):
    start: int  # In the post-edit's words.
    old: list[str]
    new: list[str]


def replacements(suggestion: str, post_edit: str) -> list[Replacement]:
    """List the edits between a suggestion and its post-edit, by words.

    >>> replacements("Ouvrez le fichier ici", "Ouvrez le document ici")
    [Replacement(start=2, old=['fichier'], new=['document'])]
    """
    old, new = suggestion.split(), post_edit.split()
    edits = SequenceMatcher(None, old, new).get_opcodes()
    return [Replacement(c, old[a:b], new[c:d]) for kind, a, b, c, d in edits if kind != "equal"]
