"""Whether one correction of a term wins at its next occurrence. Prints the table of docs/terms.md.

    python benchmarks/terms.py CORPORA MODEL [--terms 240] [--development]

A term is a run of one to three content words that two sentences of a stream have, and whose
translation on its own stands once in the first one's suggestion. A translator replaces that by a
wording of one to three words that recurs in software text, and the second sentence must get all of
it. A leak is one of those words in the suggestion for a sentence that lacks the term: the one
that has most words in common with the first.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from itertools import cycle, islice
from pathlib import Path
from random import Random
from typing import NamedTuple

import regex
import texts
from figures import heading, machine, row

from onlinemt import Model, Profile
from onlinemt.corpora import Pair
from onlinemt.text.morphology import morphology_of

LENGTHS = 1, 2, 3
SENTENCE_WORDS = range(6, 31)
RECURRING = 5  # How often a wording must occur in its own text.
AGE = 300  # Segments.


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
    model: Model, pairs: list[Pair], length: int, wordings: Iterator[str]
) -> Iterator[Trial]:
    pairs = list({p.source: p for p in pairs if len(p.source.split()) in SENTENCE_WORDS}.values())
    having, is_content = defaultdict(list), morphology_of(model.target_language).is_content
    for pair in pairs:
        for term in dict.fromkeys(phrases(pair.source, "en", length)):
            having[term].append(pair)
    for term in Random(0).sample(list(having), len(having)):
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("--terms", type=int, default=240)
    parser.add_argument("--rows", type=int, default=4, help="how many of the table's to play")
    parser.add_argument("--development", action="store_true", help="in place of the test text")
    asked = parser.parse_args()
    model = Model.load(asked.model)
    chosen, earlier = choose(asked.corpora, model, asked.terms, asked.development)
    print(machine())
    heading("The term is corrected", "Terms", "Right next time, %", "Leaks, %")
    for name, age, correct in [
        ("Alone", 0, alone),
        ("Beside one to three other changes", 0, beside_other_changes),
        ("In a sentence that is rewritten as its reference", 0, in_the_reference),
        (f"Alone, after {AGE} references", AGE, alone),
    ][: asked.rows]:
        profile = Profile(model)
        for source, target, _ in earlier[:age]:
            profile.learn(profile.translate(source), target)
        found = sum((play(profile, trial, correct) for trial in chosen), Counter())
        row(name, found["terms"], *(100 * found[n] / found["terms"] for n in ("right", "leaks")))


def choose(
    corpora: Path, model: Model, size: int, is_development: bool
) -> tuple[list[Trial], list[Pair]]:
    """As many terms of each length from Europarl and from medical text, and text to come before."""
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
    return chosen, europarl[:AGE]


if __name__ == "__main__":
    main()
