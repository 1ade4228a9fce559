"""The steps from a corpus to a model's folder: read, align, estimate and tune."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from sys import intern
from typing import NamedTuple

import numpy as np

from onlinemt.arrays.hashing import word_keys
from onlinemt.arrays.kernels import Array
from onlinemt.errors import MAX_SEGMENT_CHARACTERS, MAX_TRAINING_WORDS, InputError
from onlinemt.phrase_based import features
from onlinemt.phrase_based.alignment.aligner import Aligner, align_corpus
from onlinemt.phrase_based.casing import learn_forms
from onlinemt.phrase_based.corpus import Text
from onlinemt.phrase_based.lm import kneser_ney
from onlinemt.phrase_based.lm.ngrams import MARKERS, compile_ngrams
from onlinemt.phrase_based.model import Parts, PhraseModel, Words
from onlinemt.phrase_based.phrases.estimation import aligned_corpus, estimate_pairs
from onlinemt.phrase_based.phrases.table import build_table
from onlinemt.phrase_based.training.tuning import tune
from onlinemt.profile import model_folder
from onlinemt.profile.model import Model
from onlinemt.text.languages import check_languages
from onlinemt.text.tokens import Sentence, tokenize

SentencePair = tuple[Sentence, Sentence]
Progress = Callable[[str], None]


class Bitext(NamedTuple):
    """A training corpus with its word alignment and phrase pairs."""

    source: Text
    target: Text
    aligner: Aligner
    links: Array
    pairs: Array  # The scored phrase pairs.


def read_pairs(pairs: Iterable[Sequence[str]]) -> list[SentencePair]:
    """Tokenise pairs, leaving out any with a side that is empty or too long for a segment."""
    usable = (p for p in pairs if all(0 < len(s.strip()) <= MAX_SEGMENT_CHARACTERS for s in p[:2]))
    return [(_compact(pair[0]), _compact(pair[1])) for pair in usable]


def _compact(text: str) -> Sentence:
    words, forms = tokenize(text)
    return Sentence(list(map(intern, words)), list(map(intern, forms)))


def is_alignable(pair: SentencePair) -> bool:
    return all(0 < len(side.words) <= MAX_TRAINING_WORDS for side in pair)


def align(pairs: list[SentencePair], target: Text, progress: Progress) -> Bitext:
    """Align the pairs that are short enough. `target` holds the target sides of all `pairs`."""
    kept = np.array([is_alignable(pair) for pair in pairs], bool)
    if not kept.any():
        raise InputError(f"The corpus has no pair of 1 to {MAX_TRAINING_WORDS} words a side.")
    source, target = Text.of(side.words for side, _ in pairs).only(kept), target.only(kept)
    aligner, links = align_corpus(source, target, progress)
    progress("Extracting phrase pairs")
    scored = estimate_pairs(aligned_corpus(source, target, links), source, target)
    return Bitext(source, target, aligner, links, scored)


LM_ORDER = 4
LEAST_WORDS = 10_000
MOST_TUNING_PAIRS = 2_000
LEAST_TUNING_PAIRS = 20  # With fewer, the untuned weights are safer.
HELD_OUT = 0.05


def train(
    pairs: Iterable[Sequence[str]],
    source_language: str,
    target_language: str,
    out: str | Path,
    dev: Iterable[Sequence[str]] | None = None,
    progress: Progress | None = None,
    seed: int = 0,
) -> Model:
    """Train a model on (source, target) pairs, and write it to the folder `out`.

    Without `dev`, the last twentieth of the pairs is held out to tune the weights, and the model
    is then built again from them all.
    """
    check_languages(source_language, target_language)
    progress = progress or (lambda stage: None)
    with model_folder.replacing(Path(out)) as draft:
        progress("Reading the corpus")
        tuning, corpus = read_pairs(dev or ()), read_pairs(pairs)
        if dev is not None and not tuning:
            raise InputError("The development set has no usable pair.")
        held = min(int(HELD_OUT * len(corpus)), MOST_TUNING_PAIRS)
        held = held if dev is None and held >= LEAST_TUNING_PAIRS else 0
        manifest = model_folder.Manifest(
            source_language=source_language,
            target_language=target_language,
            weights=features.named(features.UNTUNED[: features.STATIC]),
        )
        model_folder.write(
            draft, manifest, estimate(corpus[: len(corpus) - held], progress).arrays()
        )
        tuning = [pair for pair in tuning or corpus[len(corpus) - held :] if is_alignable(pair)]
        if len(tuning) >= LEAST_TUNING_PAIRS:
            places = np.linspace(0, len(tuning) - 1, min(len(tuning), MOST_TUNING_PAIRS), dtype=int)
            untuned = PhraseModel(*model_folder.read(draft))
            weights = tune(untuned, [tuning[i] for i in places], seed, progress)
            manifest.weights = features.named(weights[: features.STATIC])
            model_folder.write_manifest(draft, manifest)
        if held:
            model_folder.write(draft, manifest, estimate(corpus, progress).arrays())
    return Model.load(out)


def estimate(corpus: list[SentencePair], progress: Progress) -> Parts:
    """Align a corpus, and estimate its phrase table, language model and truecaser."""
    target = Text.of(side.words for _, side in corpus)
    bitext = align(corpus, target, progress)
    progress("Estimating the language model")
    vocabulary = [*target.vocabulary, *MARKERS]
    keys = word_keys(vocabulary)
    lm = compile_ngrams(kneser_ney.estimate(target, LM_ORDER, LEAST_WORDS), keys)
    progress("Building the phrase table")
    table = build_table(bitext.pairs, bitext.source.ids, bitext.target.ids, keys, lm)
    forms = learn_forms([side for _, side in corpus])
    return Parts(table, lm, bitext.aligner, Words(bitext.source.vocabulary, vocabulary, forms))


@cache
def untrained_parts() -> Parts:
    """Return an aligner and a language model that know no word, for an engine with no corpus."""
    # The estimators need one sentence. A full stop says nothing about any word.
    parts = estimate(read_pairs([(".", ".")]), lambda stage: None)
    parts = parts._replace(table=parts.table.emptied())
    for array in parts.arrays().values():
        array.flags.writeable = False  # As stored ones are, so that both run the same kernels.
    return parts
