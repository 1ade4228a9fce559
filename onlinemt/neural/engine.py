"""The engine `huggingface:MODEL`: an encoder-decoder model whose search a learner can steer."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from onlinemt.arrays.kernels import Array
from onlinemt.engines.interface import Candidate
from onlinemt.errors import InputError
from onlinemt.neural.cache import BatchCache
from onlinemt.neural.int8.transformer import Int8Network, read_weights
from onlinemt.neural.languages import Direction
from onlinemt.neural.loading import EngineSettings, converted, fetch
from onlinemt.neural.network import DESCRIPTION, Description, Network, Output, Tokens
from onlinemt.neural.search import BeamSearch, BeamSettings, Hook, Hypothesis, Job
from onlinemt.neural.vocabulary import Vocabulary, read_subwords
from onlinemt.protection.masks import NumberSpelling
from onlinemt.text import sentences
from onlinemt.text.languages import is_unspaced
from onlinemt.text.tokens import has_words

# Imported only where they are used, so that the rest of catstream runs without them.
EXTRA = ("filelock", "sentencepiece", "tokenizers", "torch", "transformers")
MOST_SUBWORDS = 200  # A longer sentence is translated in halves, so that 512 positions suffice.
BASELINES_CACHED = 1_000  # Sentences. A baseline is asked for soon after its suggestion.
MASK_PENALTY = 10.0  # What a score loses for each mask that a hypothesis drops or repeats.


class SourceSentence(NamedTuple):
    """A sentence as the model reads it."""

    spelling: NumberSpelling
    has_words: bool  # A sentence without words is copied.
    tokens: Tokens  # With the task's prefix and the special tokens.

    @property
    def text(self) -> str:
        return self.spelling.text


class SentencePair(NamedTuple):
    """A sentence and its post-edit, ready to be forced through the model."""

    source: SourceSentence
    text: str  # The post-edit, with the source's masks.
    target: list[int]  # Its tokens, and the end token.


Hooks = Callable[[SourceSentence], Hook | None]


class HuggingFace:
    """Translates a segment sentence by sentence with an encoder-decoder model and a beam search.

    A learner steers the search through hooks, and studies a post-edit through `pairs` and `force`.
    The model reads masks as numbers.
    """

    uses_kernels = takes_masks = True
    events_in_batch = 16
    event_seconds = 0.4  # About what t5-small takes for a sentence alone, on a slow core.

    def __init__(self, argument: str, source_language: str, target_language: str) -> None:
        settings = EngineSettings.parse(argument)
        if not all(map(find_spec, EXTRA)):
            raise InputError("The engine huggingface needs an extra: pip install '.[neural]'")
        try:
            folder = converted(settings.name, settings.revision)
            model = msgspec.json.decode((folder / DESCRIPTION).read_bytes(), type=Description)
            direction = Direction(settings.name, model, source_language, target_language)
            sides = [Vocabulary(side, model) for side in read_subwords(folder)]
            self._source_vocabulary, self.vocabulary = sides
            self._frame = direction.frame(self._source_vocabulary, settings.prefix)
            self._network = _network(settings, model, folder)
        except InputError:
            raise
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot load {settings.name}: {str(error).splitlines()[0]}") from None
        self.beam, self.width, self._positions = settings.beam, model.width, model.positions
        self._beam = BeamSettings(settings.beam, settings.is_pruned)
        self._source_language, self._target_language = source_language, target_language
        self._baselines = BatchCache[Tokens, list[Hypothesis]](BASELINES_CACHED)

    def translate(self, source: str, size: int, hooks: Hooks | None = None) -> list[Candidate]:
        """Return scored translations, best first. `hooks` gives each sentence's search its hook."""
        return self.translate_together([(source, hooks)], size)[0]

    def translate_together(
        self, requests: Sequence[tuple[str, Hooks | None]], size: int
    ) -> list[list[Candidate]]:
        """Translate several sources in batches, which share each reading of the weights."""
        segments = [[(part, self._read(part)) for part in self._parts(s)] for s, _ in requests]
        jobs = [
            Job(sentence.tokens, hooks(sentence) if hooks else None)
            for segment, (_, hooks) in zip(segments, requests, strict=True)
            for _, sentence in segment
            if sentence.has_words
        ]
        found = iter(self._with_baselines(jobs))
        return [self._joined(segment, found, size) for segment in segments]

    def _joined(
        self,
        segment: list[tuple[str, SourceSentence]],
        found: Iterator[list[Hypothesis]],
        size: int,
    ) -> list[Candidate]:
        """Join a segment's best translations. Each sentence with words takes an item of `found`."""
        whole, gap = [Candidate("", 0.0)], ""
        for part, sentence in segment:
            own = [Candidate(part.strip(), 0.0)]
            if sentence.has_words:
                own = self.candidates(sentence, next(found))
            joined = (
                Candidate(a.text + gap + b.text, a.score + b.score) for a in whole for b in own
            )
            whole = sorted(joined, key=lambda each: -each.score)[: min(size, self.beam)]
            gap = self._gap_after(part)
        return whole

    def sentences(self, source: str) -> list[SourceSentence]:
        """Return the sentences of a source that the model is given to translate."""
        return [each for each in map(self._read, self._parts(source)) if each.has_words]

    def pairs(self, source: str, post_edit: str) -> list[SentencePair]:
        """Pair the texts by sentence if both have as many, or else whole. Drop overlong pairs."""
        sources = sentences.split(source, self._source_language)
        targets = sentences.split(post_edit, self._target_language)
        if len(sources) != len(targets):
            sources, targets = [source], [post_edit]
        pairs = []
        for sentence, written in zip(map(self._read, sources), targets, strict=True):
            text = sentence.spelling.write(written)
            target = [*self.vocabulary.encode(text), self.vocabulary.end]
            longest = max(len(sentence.tokens), len(self._frame.before_target) + len(target))
            if sentence.has_words and len(target) > 1 and longest <= self._positions:
                pairs.append(SentencePair(sentence, text, target))
        return pairs

    def force(self, source: Tokens, target: Sequence[int]) -> Output:
        """Return the state and the logits before each token of the target."""
        start = self._frame.before_target
        inputs = self.vocabulary.as_inputs(np.array([*start, *target[:-1]]))
        states, logits = self._network.force(source, tuple(inputs.tolist()))
        rows = np.arange(len(start) - 1, len(states))
        return Output(states[rows], self.vocabulary.complete(logits, rows))

    def search(
        self, jobs: Sequence[Job], beam: BeamSettings | None = None
    ) -> list[list[Hypothesis]]:
        """Return each job's hypotheses, best first. `beam` replaces the engine's own."""
        search = BeamSearch(
            self._network, self.vocabulary, self._frame.before_target, self._positions
        )
        return search(jobs, beam or self._beam)

    def candidates(self, sentence: SourceSentence, hypotheses: list[Hypothesis]) -> list[Candidate]:
        """Return the texts of a sentence's hypotheses, best first."""
        length = len(hypotheses[0].tokens)  # Makes the mean scores like a sentence's, in order.
        found = []
        for hypothesis in hypotheses:
            answer = self.vocabulary.decode(hypothesis.tokens)
            penalty = MASK_PENALTY * sentence.spelling.errors(answer)
            found.append(
                Candidate(sentence.spelling.read(answer), hypothesis.score * length - penalty)
            )
        return sorted(found, key=lambda candidate: -candidate.score)

    def output_embeddings(self, tokens: Array) -> Array:
        """Return the vectors whose products with a state are the logits of the model's tokens."""
        return self._network.output_embeddings(tokens)

    def with_network(self, network: Network) -> "HuggingFace":
        """Return a copy of this engine with other weights."""
        other = copy(self)
        other._network, other._baselines = network, BatchCache(BASELINES_CACHED)
        return other

    def _with_baselines(self, jobs: Sequence[Job]) -> list[list[Hypothesis]]:
        """Search, and also find and cache each source's baseline while that is cheap."""
        steered, found = [job for job in jobs if job.hook], list[list[Hypothesis]]()

        def search_beside(sources: list[Tokens]) -> list[list[Hypothesis]]:
            found.extend(self.search([*steered, *map(Job, sources)]))
            return found[len(steered) :]

        baselines = self._baselines.get([job.source for job in jobs], search_beside)
        return [found.pop(0) if job.hook else own for job, own in zip(jobs, baselines, strict=True)]

    def _parts(self, source: str) -> list[str]:
        most = min(MOST_SUBWORDS, self._positions // 2)

        def fits(part: str) -> bool:
            return len(self._source_vocabulary.as_source(self._read(part).text)) <= most

        whole = sentences.split(source, self._source_language)
        return [part for sentence in whole for part in sentences.shortened(sentence, fits)]

    def _read(self, sentence: str) -> SourceSentence:
        vocabulary, (before, after, _) = self._source_vocabulary, self._frame
        spelling = NumberSpelling(sentence, vocabulary.lacks)
        tokens = (*before, *vocabulary.as_source(spelling.text), *after)
        return SourceSentence(spelling, has_words(spelling.text), tokens)

    def _gap_after(self, part: str) -> str:
        """Return the space after a sentence: its line break, or the target language's space."""
        gap = part[len(part.rstrip()) :]
        if "\n" in gap:
            return gap
        return "" if is_unspaced(self._target_language) else " "


def _network(settings: EngineSettings, model: Description, folder: Path) -> Network:
    device = "cpu" if settings.device == "cpu" else _best_device(settings.device)
    if device == "cpu" and model.is_quantized:
        return Int8Network(read_weights(folder, settings.threads))
    from onlinemt.neural.torch_network import TorchNetwork

    return TorchNetwork(fetch(settings.name, model.revision), device, settings.threads)


def _best_device(asked: str) -> str:
    import torch

    if torch.cuda.is_available():
        return "cuda"
    if asked == "cuda":
        raise InputError("PyTorch finds no GPU: use device=cpu, or device=auto for either.")
    return "cpu"
