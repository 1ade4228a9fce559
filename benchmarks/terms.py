"""Whether corrections become the right terms. Prints the tables of docs/terms.md.

    python benchmarks/terms.py CORPORA MODEL [PART ...] [--terms 360] [--development]

`corrected`: a run of one to three content words stands in two sentences of a stream. A translator
replaces its translation in the first by a wording that recurs in software text, and the second
must get all of that. A leak is one of those words in the suggestion for the most similar sentence
without the term.

`unknown`: each line of terms_nouns.txt is a source and a post-edit, with a noun that the model does
not know in brackets. Two later sentences must get its wording, and no other word of the post-edit.

`inferred`: samples the terms that streams lead to, and counts their labels in terms_labels.tsv.
Those that have none are printed, with their segments.
"""

import argparse
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from itertools import cycle, islice
from pathlib import Path
from random import Random
from typing import NamedTuple
from zlib import crc32

import regex
import texts
from figures import heading, row

from onlinemt import Model, Profile
from onlinemt.corpora import Pair
from onlinemt.memory.history import HistoryEntry
from onlinemt.protection.typography import plain_forms
from onlinemt.terms.corrections import ENTRIES_READ, find_corrections
from onlinemt.terms.edits import link_alike
from onlinemt.terms.termbase import Termbase
from onlinemt.text.morphology import morphology_of
from onlinemt.text.tokens import tokenize

LENGTHS = 1, 2, 3
SENTENCE_WORDS = range(6, 31)
RECURRING = 5  # How often a wording must occur in its own text.
AGE = 300  # Segments.
# A word is taken for a noun if its stream has it in the first frame, and never in the second.
NOUN_FRAME = regex.compile(r"\b(?:the|an?) (\w+)(?= (?:of|is|in|for|to)\b|[.,])")
VERB_FRAME = regex.compile(r"\b(?:to|we|i|they|not|will|can|must|be|is|are|very|more) (\w+)")
NOUNS, LABELS = (Path(__file__).with_name(f"terms_{name}") for name in ("nouns.txt", "labels.tsv"))
LATER_SENTENCES = "Nobody has seen the {}.", "The {} is very important."
LOGS = """en-es/news-0 en-es/news-1 en-es/software en-fr/nlp-a en-fr/nlp-b en-fr/support
en-de/software en-de/products en-de/wikipedia ja-en/municipal""".split()  # noqa: SIM905
SAMPLE = 200


class Trial(NamedTuple):
    term: str
    first: Pair
    second: str
    neighbour: str
    old: str  # The model's translation of the term.
    new: str


Correct = Callable[[Trial, str], str | None]  # From a suggestion to its post-edit, if there is one.


def words_of(text: str) -> list[str]:
    return regex.findall(r"\w+", text.lower())


def places(phrase: str, text: str) -> list[tuple[int, int]]:
    pattern = rf"(?<![\w-]){regex.escape(phrase)}(?![\w-])"
    return [found.span() for found in regex.finditer(pattern, text, regex.IGNORECASE)]


def phrases(text: str, language: str, length: int) -> Iterator[str]:
    """Those in lower case that start and end with a content word, outside any markup."""
    is_content, words = morphology_of(language).is_content, regex.sub(r"`.*`", "`", text).split()
    for start in range(len(words) - length + 1):
        run = words[start : start + length]
        is_plain = all(word.isalpha() and word.islower() and len(word) > 1 for word in run)
        if is_plain and is_content(run[0]) and is_content(run[-1]):
            yield " ".join(run)


def replaced(text: str, old: str, new: str) -> str | None:
    if len(found := places(old, text)) != 1:
        return None
    start, end = found[0]
    return text[:start] + (new.capitalize() if text[start].isupper() else new) + text[end:]


def trials(
    model: Model,
    pairs: list[Pair],
    length: int,
    wordings: Iterator[str],
    only: set[str] | None = None,
) -> Iterator[Trial]:
    pairs = list({p.source: p for p in pairs if len(p.source.split()) in SENTENCE_WORDS}.values())
    having, is_content = defaultdict(list), morphology_of(model.target_language).is_content
    for pair in pairs:
        for term in dict.fromkeys(phrases(pair.source, "en", length)):
            having[term].append(pair)
    for term in Random(0).sample(list(having), len(having)):
        if only is not None and term not in only:
            continue
        if len(having[term]) < 2 or len(places(term, having[term][0].source)) > 1:
            continue
        (first, second, *_), alone = having[term], model.translate(term).lower().split()
        content = [k for k, word in enumerate(alone) if is_content(word)]
        old = " ".join(alone[content[0] : content[-1] + 1]) if content else ""
        if old and len(places(old, model.translate(first.source))) == 1:
            own, others = set(words_of(first.source)), set(words_of(term))
            lacking = (
                p.source for p in pairs if not any(w[:4] in p.source.lower() for w in others)
            )
            neighbour = max(lacking, key=lambda source: len(own.intersection(words_of(source))))
            yield Trial(term, first, second.source, neighbour, old, next(wordings))


def alone(trial: Trial, shown: str) -> str | None:
    return replaced(shown, trial.old, trial.new)


def beside_other_changes(trial: Trial, shown: str) -> str | None:
    """Up to three of the edits that lead from the suggestion to the reference are made too."""
    if not alone(trial, shown):
        return None
    words, reference, old = shown.split(), trial.first.target.split(), set(words_of(trial.old))
    edits = [
        (a, b, reference[c:d])
        for kind, a, b, c, d in SequenceMatcher(None, words, reference).get_opcodes()
        if kind != "equal" and max(b - a, d - c) <= max(LENGTHS)
        if old.isdisjoint(words_of(" ".join(words[a:b] + reference[c:d])))
    ]
    for a, b, new in sorted(Random(trial.term).sample(edits, min(3, len(edits))), reverse=True):
        words[a:b] = new
    return alone(trial, " ".join(words)) if edits else None


def in_the_reference(trial: Trial, shown: str) -> str | None:
    return replaced(trial.first.target, trial.old, trial.new) if alone(trial, shown) else None


def play(profile: Profile, trial: Trial, correct: Correct) -> Counter[str]:
    """It leaves the profile as it was."""
    profile = Profile.from_bytes(profile.model, profile.to_bytes())
    suggestion = profile.translate(trial.first.source)
    if (post_edit := correct(trial, suggestion.text)) is None:
        return Counter()
    before = words_of(profile.translate(trial.neighbour).text)
    profile.learn(suggestion, post_edit)
    is_content = morphology_of(profile.model.target_language).is_content
    gained = set(words_of(profile.translate(trial.neighbour).text)).difference(before)
    return Counter(
        terms=1,
        right=len(places(trial.new, profile.translate(trial.second).text)) > 0,
        leaks=any(is_content(word) and word in gained for word in trial.new.split()),
    )


def choose(
    corpora: Path, model: Model, size: int, is_development: bool
) -> tuple[list[Trial], list[Trial], list[Pair]]:
    """Choose runs of each length and nouns, from Europarl and medical text, and earlier text."""
    language = model.target_language
    europarl, medical, software = (
        texts.read(corpora, name.format(language))
        for name in (
            "europarl-en-{}/dev" if is_development else "europarl-en-{}/test",
            "domains-en-{}/medical",
            "domains-en-{}/software",
        )
    )
    medical = texts.later(medical) if is_development else medical[: texts.BLOCK]
    counts = (
        Counter(each for pair in software[:10_000] for each in phrases(pair.target, language, n))
        for n in LENGTHS
    )
    pools = ([each for each, count in found.items() if count >= RECURRING] for found in counts)
    mixed = zip(*(Random(0).sample(pool, len(pool)) for pool in pools), strict=False)
    wordings = cycle(wording for three in mixed for wording in three)
    share = size // (2 * len(LENGTHS))
    chosen = [
        trial
        for pairs in (europarl[AGE:], medical)
        for length in LENGTHS
        for trial in islice(trials(model, pairs, length, wordings), share)
    ]
    nouns = []
    for pairs in europarl[AGE:], medical:
        text = " ".join(pair.source.lower() for pair in pairs)
        words = set(NOUN_FRAME.findall(text)).difference(VERB_FRAME.findall(text))
        nouns += islice(trials(model, pairs, 1, wordings, words), size // 2)
    return chosen, nouns, europarl[:AGE]


def show_corrected(corpora: Path, model: Model, size: int, is_development: bool) -> None:
    runs, nouns, earlier = choose(corpora, model, size, is_development)
    heading("The correction", "Nouns", "Right, %", "Leaks, %", "Any words", "Right, %", "Leaks, %")
    for name, age, correct in [
        ("Alone", 0, alone),
        (f"Alone, after {AGE} references", AGE, alone),
        ("Beside one to three other changes", 0, beside_other_changes),
        ("In a sentence that is rewritten as its reference", 0, in_the_reference),
    ]:
        profile, cells = Profile(model), list[float]()
        for source, target, _ in earlier[:age]:
            profile.learn(profile.translate(source), target)
        for chosen in nouns, runs:
            found = sum((play(profile, trial, correct) for trial in chosen), Counter())
            cells += found["terms"], *(100 * found[n] / found["terms"] for n in ("right", "leaks"))
        row(name, *cells)


def show_unknown(model: Model) -> None:
    is_content, found = morphology_of(model.target_language).is_content, Counter[str]()
    for line in NOUNS.read_text("utf-8").splitlines():
        noun, wording = regex.findall(r"\[(.*?)\]", line)
        source, post_edit = regex.sub(r"[][]", "", line).split("|")
        profile, others = Profile(model), set(words_of(post_edit)).difference(words_of(wording))
        profile.learn(profile.translate(source), post_edit)
        later = [sentence.format(noun) for sentence in LATER_SENTENCES]
        shown = [profile.translate(each).text for each in later]
        usual = words_of(" ".join(map(model.translate, later)))
        along = others.intersection(words_of(" ".join(shown))).difference(usual)
        is_right = all(places(wording, text) for text in shown)
        found.update(nouns=1, right=is_right, along=any(map(is_content, along)))
    heading("Unknown nouns", "Right next time", "With a neighbour")
    row(found["nouns"], found["right"], found["along"])


def learned_from_references(model: Model, pairs: list[Pair]) -> Iterator[HistoryEntry]:
    for start in range(0, len(pairs), texts.BLOCK):
        profile = Profile(model)
        for source, target, _ in pairs[start : start + texts.BLOCK]:
            yield profile.learn(profile.translate(source), target).entry


def learned_from_log(prefix: Path) -> Iterator[HistoryEntry]:
    """Yield a log's post-edits, with the corrections of its own MT that need no aligner."""
    languages = prefix.parent.name.split("-")[1:]
    files = (Path(f"{prefix}.{suffix}") for suffix in (languages[0], "mt", languages[1]))
    termbase, entries = Termbase(*languages), list[HistoryEntry]()
    for source, shown, post_edit in zip(*(f.read_text("utf-8").split("\n") for f in files)):  # noqa: B905
        earlier = [each for each in entries[-ENTRIES_READ:] if each.source != source]
        sentences = (tokenize(plain_forms(text)) for text in (source, shown, post_edit))
        found = find_corrections(
            *sentences, termbase, link_alike, lambda _, read=earlier: read[::-1]
        )
        entries.append(HistoryEntry(source, post_edit, suggestion=shown, corrections=found))
        termbase.add(entries[-1])
    yield from entries


def show_inferred(corpora: Path, model: Model) -> None:
    """Sample as many terms from references as from real post-edits."""
    references = [texts.read(corpora, "europarl-en-es/test")]
    references += (texts.read(corpora, f"domains-en-es/{n}")[: texts.BLOCK] for n in texts.DOMAINS)
    streams = {
        "References": (learned_from_references(model, pairs) for pairs in references),
        "Real post-edits": (learned_from_log(corpora / f"postedits-{name}") for name in LOGS),
    }
    lines = (line.split("\t") for line in LABELS.read_text("utf-8").splitlines()[1:])
    labels = {(source, target): label for source, target, label in lines}
    heading("Stream", "Terms inferred", "Sampled", "Wrong", "Not labelled")
    for name, played in streams.items():
        entries = (entry for stream in played for entry in stream)
        terms = {(c.source, c.target): e for e in entries for c in e.corrections if c.is_certain}
        # By hash, so that most of the sample stays when some terms come or go.
        sample = sorted(terms, key=lambda t: crc32(" = ".join(t).encode()))[
            : SAMPLE // len(streams)
        ]
        for term in (each for each in sample if each not in labels):
            print(*term, terms[term].source, terms[term].post_edit, sep="\t", file=sys.stderr)
        found = Counter(map(labels.get, sample))
        row(name, len(terms), len(sample), found["wrong"], found[None])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", type=Path)
    parser.add_argument("model", type=Model.load)
    parser.add_argument("parts", nargs="*", default=["corrected", "unknown", "inferred"])
    parser.add_argument("--terms", type=int, default=360)
    parser.add_argument("--development", action="store_true", help="for `corrected`")
    asked = parser.parse_args()
    parts = {
        "corrected": lambda: show_corrected(
            asked.corpora, asked.model, asked.terms, asked.development
        ),
        "unknown": lambda: show_unknown(asked.model),
        "inferred": lambda: show_inferred(asked.corpora, asked.model),
    }
    for part in asked.parts:
        parts[part]()


if __name__ == "__main__":
    main()
