"""From Moses's files to a model's folder, and back."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from onlinemt.arrays.hashing import Sums, mixed, word_keys
from onlinemt.errors import InputError
from onlinemt.phrase_based import features
from onlinemt.phrase_based.alignment.aligner import Aligner, make_aligner
from onlinemt.phrase_based.alignment.lexicon import ANY, NOTHING, stem_keys
from onlinemt.phrase_based.model import PhraseModel
from onlinemt.phrase_based.moses.arpa import arpa_lines, read_arpa
from onlinemt.phrase_based.moses.configuration import configuration, read_weights
from onlinemt.phrase_based.moses.tables import Read, add_reordering, read_table, table_lines
from onlinemt.phrase_based.moses.vocabulary import MosesVocabulary, escaped
from onlinemt.phrase_based.parts import Parts, Words
from onlinemt.phrase_based.phrases.table import build_table
from onlinemt.profile import model_folder
from onlinemt.profile.model import Model
from onlinemt.text.languages import check_languages

UNLINKED_SHARE = 0.1  # Of a word's occurrences. A phrase table does not say.


def import_model(
    table: Path,
    lm: Path,
    source_language: str,
    target_language: str,
    out: Path,
    reordering: Path | None = None,
    ini: Path | None = None,
    progress: Callable[[str], None] = lambda stage: None,
) -> Model:
    """The model reads and writes words between spaces, prepared as its tables' were."""
    check_languages(source_language, target_language)
    weights = read_weights(ini) if ini else features.UNTUNED
    with model_folder.replacing(out) as draft:
        source, target = MosesVocabulary(), MosesVocabulary()
        progress("Reading the language model")
        language_model = read_arpa(lm, target)
        progress("Reading the phrase table")
        read = read_table(table, source, target, range(4, features.BEFORE + 1))
        if read.skipped:
            progress(f"Pairs skipped for their length: {read.skipped:,}")
        if reordering:
            progress("Reading the reordering table")
            add_reordering(read.pairs, reordering)
        words = Words(list(source), list(target), forms={})
        texts = read.source_text, read.target_text
        built = build_table(read.pairs, *texts, word_keys(target), language_model, weights)
        manifest = model_folder.Manifest(
            source_language=source_language,
            target_language=target_language,
            tokenized=True,
            weights=features.named(weights[: features.STATIC]),
        )
        parts = Parts(built, language_model, _aligner(read, words), words)
        model_folder.write(draft, manifest, parts.arrays())
    return Model.load(out)


def _aligner(read: Read, words: Words) -> Aligner:
    """Takes the pairs of single words for the counts that aligning the corpus would have left."""
    pairs = read.pairs[(read.pairs["source_length"] == 1) & (read.pairs["target_length"] == 1)]
    source = stem_keys(words.source)[read.source_text[pairs["source_start"]]]
    target = stem_keys(words.target)[read.target_text[pairs["target_start"]]]
    counts = pairs["source_count"] * np.exp(pairs["scores"][:, features.DIRECT_PHRASE])
    any_, nothing, lexicon = np.full(len(pairs), ANY), np.full(len(pairs), NOTHING), Sums()
    for left, right in (source, target), (source, any_), (any_, target), (any_, any_):
        lexicon.add(mixed(left, right), counts)
    for left, right in (source, nothing), (any_, nothing), (nothing, target), (nothing, any_):
        lexicon.add(mixed(left, right), UNLINKED_SHARE * counts)
    return make_aligner(lexicon.slots)


def export_model(model: Model, out: Path) -> None:
    """Write phrase-table, reordering-table, lm.arpa and, last, moses.ini into a new folder."""
    if not isinstance(model, PhraseModel):
        raise InputError("This model translates with another engine, which Moses cannot run.")
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out} is not empty: choose a new folder.")
    out.mkdir(parents=True, exist_ok=True)
    table, lm, _, words = model.parts
    source, target = words.source, words.target
    if not model.manifest.tokenized:
        source, target = escaped(source), escaped(target)
    with (
        (out / "phrase-table").open("w", encoding="utf-8") as phrases,
        (out / "reordering-table").open("w", encoding="utf-8") as orientations,
        (out / "lm.arpa").open("w", encoding="utf-8") as ngrams,
    ):
        for phrase, orientation in table_lines(table, source, target):
            print(phrase, file=phrases)
            print(orientation, file=orientations)
        ngrams.writelines(f"{line}\n" for line in arpa_lines(lm, table.target_keys, target))
    limit = model.decoder.settings.distortion_limit
    (out / "moses.ini").write_text(configuration(model.weights, limit), encoding="utf-8")
