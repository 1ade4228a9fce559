"""The learner of mode `full` on a Hugging Face model, which adjusts each step of the search."""

from typing import NamedTuple, cast

import numpy as np

from onlinemt.engines.model import EngineModel
from onlinemt.history import HistoryEntry
from onlinemt.kernels import Array, kernel
from onlinemt.learner import Context, Effect, Learner, LearnerConfig, Translation, Update
from onlinemt.model import Model
from onlinemt.modes import Mode
from onlinemt.neural.engine import HuggingFace, SentencePair, SourceSentence
from onlinemt.neural.learning import features as f
from onlinemt.neural.learning.corrections import mark_corrections, replacements
from onlinemt.neural.learning.datastore import Datastore
from onlinemt.neural.learning.evidence import EvidenceFinder
from onlinemt.neural.learning.gate import Choices, Gate
from onlinemt.neural.learning.passive_aggressive import AGGRESSIVENESS, token_steps
from onlinemt.neural.learning.state_map import StateMap
from onlinemt.neural.learning.terms import translate_with_terms
from onlinemt.neural.learning.updates import (
    NO_TOKEN,
    TOKEN,
    UPDATE_FORMAT,
    VALUE,
    Example,
    NeuralUpdate,
)
from onlinemt.neural.learning.vectors import VectorSpace, pack_keys, vector_space
from onlinemt.neural.search import Hook, Step
from onlinemt.settings import Part

# A token that the model already prefers by this margin gets no key. That saves four keys in ten,
# for 0.05 of next-token accuracy on development text.
SAFE_MARGIN = 4.5
CANDIDATE_BONUS = 10.0  # The gate compares candidates only, so all go ahead of the other tokens.
DESCRIBED = 8


class StudiedSentence(NamedTuple):
    example: Example
    choices: Choices
    loss: float


class NeuralLearner(Learner):
    update_format = UPDATE_FORMAT

    def __init__(self, config: LearnerConfig) -> None:
        self._config = config
        self._engine = cast(HuggingFace, cast(EngineModel, config.model).engine)
        self._space = vector_space(self._engine)
        self._datastore, self._state_map = Datastore(), StateMap(self._space)
        self._gate = Gate(config)
        self._starts = [0]  # Where each entry's examples start in the datastore.

    @staticmethod
    def suits(model: Model, mode: Mode) -> bool:
        return mode is Mode.FULL and model.manifest.engine.startswith("huggingface:")

    @property
    def nbytes(self) -> int:
        return self._datastore.nbytes + self._state_map.nbytes

    def translate(self, source: str, context: Context) -> Translation:
        engine, terms = self._engine, context.terms if self._config.uses(Part.TERMS) else []
        text = translate_with_terms(
            source, terms, lambda s: engine.translate(s, engine.beam, self.hook)
        )
        return Translation(text.strip())

    def hook(self, sentence: SourceSentence) -> Hook | None:
        """What steers the search for one sentence."""
        if not self._datastore.examples:
            return None
        finder, end = self._finder(sentence), self._engine.vocabulary.end
        return LogitAdjuster(finder, self._space, self._gate.weights, end)

    def study(self, entry: HistoryEntry, translation: Translation | None) -> Update:
        """The loss and the step are means over the post-edit's tokens."""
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
        pairs = self._engine.pairs(entry.source, entry.post_edit)
        shown = self._engine.pairs(entry.source, entry.suggestion or "")
        suggestions = {pair.source.tokens: pair.text for pair in shown}
        return [self._study(pair, suggestions.get(pair.source.tokens, "")) for pair in pairs]

    def apply(self, entry: HistoryEntry, data: bytes, replaces: int | None) -> None:
        update = NeuralUpdate.from_bytes(data)
        if replaces is not None:
            for number in range(self._starts[replaces], self._starts[replaces + 1]):
                self._datastore.retire(number)
                self._state_map.add(self._datastore.examples[number], sign=-1)
        for example in update.examples:
            self._datastore.add(example)
            self._state_map.add(example)
        self._gate.apply(update.gate)
        self._starts.append(len(self._datastore.examples))

    def describe(self, entry: HistoryEntry, translation: Translation, data: bytes) -> Effect:
        """The wordings that were replaced, and the tokens that gain most over a rival."""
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

    def _study(self, pair: SentencePair, suggestion: str) -> StudiedSentence:
        vocabulary, target = self._engine.vocabulary, np.array(pair.target, TOKEN)
        states, logits = self._engine.force(pair.source.tokens, pair.target)
        queries, positions = self._space.queries(states), np.arange(len(target))
        prefixes = np.tile(np.roll(target, 1), (len(target), 1))
        tokens, features = evidence = self._finder(pair.source)(
            queries, logits, prefixes, positions + 1
        )
        model = np.where(tokens == NO_TOKEN, -np.inf, logits[positions[:, None], tokens])
        own, is_own = logits[positions, target], tokens == target[:, None]
        is_safe = own - np.where(is_own, -np.inf, model).max(axis=1) >= SAFE_MARGIN

        gaps = np.maximum(0, model[:, 0] - own)

        linear, kernel = self._gate.in_use[[f.LINEAR, f.KERNEL]]
        scores = model + linear * features[:, :, f.LINEAR] + kernel * features[:, :, f.KERNEL]
        own += linear * self._state_map.scores(queries, target[:, None].copy())[:, 0]
        own += kernel * (features[:, :, f.KERNEL] * is_own).sum(axis=1)
        c = self._config.settings.aggressiveness or AGGRESSIVENESS
        rivals, losses, steps = token_steps(own, tokens, scores, target, c)

        replaced, offsets = mark_corrections(suggestion, pair.text, len(target), vocabulary)
        values = np.rec.fromarrays([positions, gaps, rivals, steps, replaced, offsets], VALUE)
        kept = ~is_safe | (steps > 0)
        source = np.array(pair.source.tokens, TOKEN)
        fields = (
            source.tobytes(),
            target.tobytes(),
            values[kept].tobytes(),
            pack_keys(queries[kept]),
        )
        example = Example(*(memoryview(field) for field in fields))
        return StudiedSentence(example, Choices.of(evidence, logits, target), float(losses.sum()))


class LogitAdjuster:
    """The hook of one search. It follows the hypotheses, and adds the gate's bonuses."""

    def __init__(
        self, finder: EvidenceFinder, space: VectorSpace, weights: Array, end: int
    ) -> None:
        self._finder, self._space, self._weights = finder, space, weights
        self._prefixes = np.array([[end]], TOKEN)

    def __call__(self, step: Step) -> None:
        if step.position:
            last = step.tokens[:, None].astype(TOKEN)
            self._prefixes = np.concatenate([self._prefixes[step.parents], last], axis=1)
        queries, lengths = (
            self._space.queries(step.states),
            np.full(len(step.states), step.position + 1),
        )
        evidence = self._finder(queries, step.logits, self._prefixes, lengths)
        _add_bonuses(step.logits, *evidence, self._weights)


@kernel
def _add_bonuses(logits: Array, tokens: Array, features: Array, weights: Array) -> None:
    for row in range(len(logits)):
        for slot, token in enumerate(tokens[row]):
            if token != NO_TOKEN:
                bonus = CANDIDATE_BONUS
                for feature in range(f.COUNT):
                    bonus += weights[feature] * features[row, slot, feature]
                logits[row, token] += bonus
