"""Imports and exports models in the text formats of Moses and KenLM.

A Moses model is four files: a language model in the ARPA format, whose logarithms are decimal; a
phrase table and a reordering table, whose lines are `source ||| target ||| probabilities`; and the
weights in `moses.ini`.
"""

import re
from array import array
from collections.abc import Callable, Iterator
from math import log
from pathlib import Path
from typing import NamedTuple

import numpy as np

from onlinemt.arrays.hashing import SEED, Sums, find, mixed, table_of, word_keys
from onlinemt.arrays.kernels import Array, record
from onlinemt.errors import InputError
from onlinemt.formats.files import lines
from onlinemt.phrase_based import features
from onlinemt.phrase_based.alignment.aligner import Aligner, make_aligner
from onlinemt.phrase_based.alignment.lexicon import ANY, NOTHING, stem_keys
from onlinemt.phrase_based.lm.ngrams import (
    MARKERS,
    NGRAM,
    ROOT,
    START,
    UNKNOWN,
    LanguageModel,
    compile_ngrams,
)
from onlinemt.phrase_based.model import Parts, PhraseModel, Words
from onlinemt.phrase_based.phrases.table import (
    LONGEST_SOURCE,
    LONGEST_TARGET,
    PAIR,
    SCALE,
    PhraseTable,
    build_table,
)
from onlinemt.profile import model_folder
from onlinemt.profile.model import Model
from onlinemt.text.languages import check_languages

ESCAPES = str.maketrans(
    {"&": "&amp;", "|": "&#124;", "<": "&lt;", ">": "&gt;", "[": "&#91;", "]": "&#93;"}
)


class MosesVocabulary(dict[str, int]):
    """Numbers each word when it is first asked for."""

    def __missing__(self, word: str) -> int:
        return self.setdefault(word, len(self))


def escaped(words: list[str]) -> list[str]:
    """Escape the characters that have a meaning in Moses's files."""
    return [word if word in MARKERS else word.translate(ESCAPES) for word in words]


DECIMAL = log(10)
NEVER = -99.0  # The customary score of the start marker, and of an `<unk>` that a file lacks.
FIELD = re.compile(r"[^ \t]+")


def read_arpa(path: Path, vocabulary: MosesVocabulary) -> LanguageModel:
    """Read a language model, and add its words to `vocabulary`."""
    rows: list[tuple[int, int, int, float, float]] = [(0, ROOT, ROOT, 0.0, 0.0)]
    places: dict[tuple[int, ...], int] = {(): ROOT}

    def add(words: tuple[int, ...], log_p: float, back_off: float) -> None:
        suffix = words[1:]
        while suffix not in places:  # Pruning can take an n-gram's suffix and leave the n-gram.
            suffix = suffix[1:]
        row = words[-1], places[words[:-1]], places[suffix], log_p * DECIMAL, back_off * DECIMAL
        places[words] = len(rows)
        rows.append(row)

    for number, order, fields in _arpa_entries(path):
        try:
            log_p, back_off = float(fields[0]), float([*fields, "0"][order + 1])
            add(tuple(map(vocabulary.__getitem__, fields[1 : order + 1])), log_p, back_off)
        except (ValueError, IndexError):
            raise InputError(f"{path}, line {number}: not a {order}-gram with its score") from None
        except KeyError:
            raise InputError(f"{path}, line {number}: the n-gram's context is missing") from None
    if (vocabulary[UNKNOWN],) not in places:
        add((vocabulary[UNKNOWN],), NEVER, 0.0)
    return compile_ngrams(np.array(rows, NGRAM), word_keys(vocabulary))


def _arpa_entries(path: Path) -> Iterator[tuple[int, int, list[str]]]:
    """Yield the line number, order and fields of each n-gram in an ARPA file."""
    order = 0
    for number, line in enumerate(lines(path), 1):
        fields = FIELD.findall(line)
        if fields == ["\\end\\"] and order:
            return
        if fields == [f"\\{order + 1}-grams:"]:
            order += 1
        elif fields and order:
            yield number, order, fields
    raise InputError(f"{path} is {'cut off before its end' if order else 'not an ARPA file'}")


def arpa_lines(lm: LanguageModel, keys: Array, vocabulary: list[str]) -> Iterator[str]:
    """Write a language model as ARPA. `keys` are its words' hashes, `vocabulary` their text."""
    words, contexts = lm.spellings["word"][1:], lm.spellings["context"][1:]
    log_ps = find(lm.arcs, mixed(contexts, keys[words]))["log_p"] / DECIMAL
    back_offs = np.pad(lm.states["back_off"], (0, len(lm.spellings) - len(lm.states)))[1:] / DECIMAL
    spellings: list[tuple[str, ...]] = [()]
    for word, context in zip(words.tolist(), contexts.tolist(), strict=True):
        spellings.append((*spellings[context], vocabulary[word]))
    orders: dict[int, list[str]] = {}
    for ngram, log_p, back_off in zip(spellings[1:], log_ps, back_offs, strict=True):
        line = f"{NEVER if ngram == (START,) else log_p:.7g}\t{' '.join(ngram)}"
        orders.setdefault(len(ngram), []).append(f"{line}\t{back_off:.7g}" if back_off else line)
    yield "\\data\\"
    yield from (f"ngram {order}={len(ngrams)}" for order, ngrams in orders.items())
    for order, ngrams in orders.items():
        yield f"\n\\{order}-grams:"
        yield from ngrams
    yield "\n\\end\\"


# Each of Moses's features: its first place among ours, how many it may fill, and its sign there.
PLACES = {
    "TranslationModel0": (0, features.BEFORE, 1),
    "LexicalReordering0": (features.BEFORE, features.STORED - features.BEFORE, 1),
    "PhrasePenalty0": (features.PHRASES, 1, 1),
    "WordPenalty0": (features.WORDS, 1, -1),
    "UnknownWordPenalty0": (features.COPIED, 1, -100),
    "Distortion0": (features.DISTORTION, 1, -1),
    "LM0": (features.LANGUAGE_MODEL, 1, 1),
}
TEMPLATE = """\
[input-factors]
0

[mapping]
0 T 0

[distortion-limit]
{distortion_limit}

[search-algorithm]
1

[feature]
UnknownWordPenalty
WordPenalty
PhrasePenalty
PhraseDictionaryMemory name=TranslationModel0 num-features={scores} path=phrase-table {factors}
LexicalReordering name=LexicalReordering0 num-features=6 type={type} path=reordering-table {factors}
Distortion
KENLM name=LM0 factor=0 path=lm.arpa

[weight]
"""


def read_weights(path: Path) -> Array:
    """Read the weights of a moses.ini, in the order and on the scale of our features."""
    weights, section = np.zeros(features.COUNT, np.float32), ""
    for number, line in enumerate(map(str.strip, lines(path)), 1):
        if line.startswith("["):
            section = line
        elif section == "[weight]" and line and not line.startswith("#"):
            name, _, values = line.partition("=")
            if name not in PLACES:
                raise InputError(f"{path}, line {number}: {name} is none of {', '.join(PLACES)}")
            first, most, sign = PLACES[name]
            try:
                given = sign * np.asarray_chkfinite(values.split(), float)
                weights[first : first + min(most, len(given))] = given
            except ValueError:
                raise InputError(f"{path}, line {number}: expected up to {most} numbers") from None
    if not weights.any():
        raise InputError(f"{path} has no weights under [weight]")
    weights = features.normalised(weights)
    # A word that must be copied is so on every path.
    weights[features.COPIED] = features.UNTUNED[features.COPIED]
    return weights


def configuration(weights: Array, distortion_limit: int) -> str:
    """Return the moses.ini of an exported model."""
    return TEMPLATE.format(
        distortion_limit=distortion_limit,
        scores=features.BEFORE,
        type="wbe-msd-bidirectional-fe-allff",
        factors="input-factor=0 output-factor=0",
    ) + "".join(
        f"{name}= {' '.join(f'{weight / sign:.6g}' for weight in weights[first : first + size])}\n"
        for name, (first, size, sign) in PLACES.items()
    )


FLOOR = -100.0  # Moses's least log probability.
USUAL_COUNT = 10.0  # Of a source phrase, where a table gives no counts.
ORIENTED = record(key=np.int64, scores=(np.float32, features.STORED - features.BEFORE))


class ParsedTable(NamedTuple):
    pairs: Array  # Of `PAIR`, with the file's scores first and zeros after them.
    source_text: Array
    target_text: Array
    width: int  # How many scores a line has.
    skipped: int  # Pairs too long for a model's table.


def read_table(
    path: Path, source: MosesVocabulary, target: MosesVocabulary, widths: range
) -> ParsedTable:
    texts, lengths = (array("i"), array("i")), (array("B"), array("B"))
    scores, counts, skipped, width = array("f"), array("f"), 0, 0
    for number, line in enumerate(filter(str.strip, lines(path)), 1):
        fields = [field.split(" ") for field in map(str.strip, line.split("|||"))]
        try:
            width = width or len(fields[2])
            if width not in widths or len(fields[2]) != width or [""] in fields[:2]:
                raise ValueError
            if len(fields[0]) > LONGEST_SOURCE or len(fields[1]) > LONGEST_TARGET:
                skipped += 1
                continue
            scores.extend(map(float, fields[2]))
            counts.append(float(fields[4][1]) if fields[4:] and fields[4][1:] else USUAL_COUNT)
        except (ValueError, IndexError):
            wanted = " to ".join(map(str, sorted({widths[0], widths[-1]})))
            raise InputError(
                f"{path}, entry {number}: expected source ||| target ||| {wanted} probabilities"
            ) from None
        for side, vocabulary in enumerate((source, target)):
            texts[side].extend(map(vocabulary.__getitem__, fields[side]))
            lengths[side].append(len(fields[side]))
    probabilities = np.array(scores).reshape(len(counts), width)
    if not len(counts) or not (np.isfinite(probabilities) & (probabilities >= 0)).all():
        raise InputError(f"{path} holds no table of probabilities")
    pairs = np.zeros(len(counts), PAIR)
    pairs["scores"][:, :width] = np.log(probabilities.clip(np.exp(FLOOR)))
    pairs["source_count"] = np.ceil(counts)
    for side, (name, vocabulary) in enumerate({"source": source, "target": target}.items()):
        sizes = pairs[f"{name}_length"] = np.array(lengths[side], np.int64)
        starts = pairs[f"{name}_start"] = np.cumsum(sizes) - sizes
        pairs[f"{name}_key"] = _phrase_keys(
            word_keys(vocabulary)[np.array(texts[side])], starts, sizes
        )
    return ParsedTable(pairs, np.array(texts[0]), np.array(texts[1]), width, skipped)


def _phrase_keys(words: Array, starts: Array, sizes: Array) -> Array:
    keys = np.full(len(starts), SEED)
    for position in range(sizes.max()):
        longer = sizes > position
        keys[longer] = mixed(keys[longer], words[starts[longer] + position])
    return keys


def add_reordering(pairs: Array, path: Path) -> None:
    """Add the scores of an msd-bidirectional-fe table. A pair that it lacks scores zero."""
    width = features.STORED - features.BEFORE
    found = read_table(path, MosesVocabulary(), MosesVocabulary(), range(width, width + 1)).pairs
    oriented = np.zeros(len(found), ORIENTED)
    oriented["key"] = mixed(found["source_key"], found["target_key"])
    oriented["scores"] = found["scores"][:, :width]
    keys = mixed(pairs["source_key"], pairs["target_key"])
    pairs["scores"][:, features.BEFORE :] = find(table_of(oriented), keys)["scores"]


def table_lines(
    table: PhraseTable, source: list[str], target: list[str]
) -> Iterator[tuple[str, str]]:
    """Yield each pair's lines for the phrase and reordering tables, sorted by source."""
    source_text, target_text = table.source_text.tolist(), table.target_text.tolist()
    scores_format = " ".join(["%.6g"] * features.BEFORE)
    orientations_format = " ".join(["%.6g"] * (features.STORED - features.BEFORE))
    sources = table.sources[table.sources["key"] != 0]
    runs = sorted(
        (" ".join([source[word] for word in source_text[start : start + length]]) + " |||", *run)
        for start, length, *run in sources[["start", "length", "first", "size", "count"]].tolist()
    )
    for phrase, first, size, count in runs:
        entries = table.entries[first : first + size]
        rows = np.exp(entries["scores"] / SCALE).tolist()
        for (start, length), row in zip(entries[["start", "length"]].tolist(), rows, strict=True):
            words = " ".join([target[word] for word in target_text[start : start + length]])
            scores = scores_format % tuple(row[: features.BEFORE])
            orientations = orientations_format % tuple(row[features.BEFORE :])
            pair = f"{phrase} {words} |||"
            yield f"{pair} {scores} ||| ||| 0 {count} 0", f"{pair} {orientations}"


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
    """Make a model's folder from Moses's files.

    The model does not tokenise. It reads and writes words between spaces, prepared in the same way
    as its tables' training text.
    """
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


def _aligner(read: ParsedTable, words: Words) -> Aligner:
    """Make a word aligner without a corpus, from the table's pairs of single words."""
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
