"""How often translations fail the checks. Prints the tables of docs/checks.md.

    python benchmarks/checks.py CORPORA --es MODEL [--development] [--only PART]

Each translation is judged with the terms that the profile has at its segment.
"""

import argparse
from collections import Counter
from pathlib import Path

import texts
from figures import heading, row
from texts import BLOCK, DOMAINS

from onlinemt import Model, Profile
from onlinemt.checks import Check, Checker
from onlinemt.corpora import Pair
from onlinemt.text.negation import Negations, negation_words

SYSTEMS = "Post-edits", "static", "full"
REFERENCES = [
    *("europarl-en-es/test", *(f"domains-en-es/{name}" for name in DOMAINS)),
    *("europarl-en-fr/test", *(f"domains-en-fr/{name}" for name in DOMAINS)),
    "domains-en-de/legal",
]


def block(corpora: Path, name: str, is_development: bool) -> list[Pair]:
    if not is_development:
        return texts.read(corpora, name)[:BLOCK]
    pairs = texts.read(corpora, name.replace("/test", "/dev"))
    return (texts.later(pairs) if name.startswith("domains") else pairs)[:BLOCK]


def failed(check: Checker, translation: str) -> set[str]:
    return {failure.check for failure in check(translation)}


def alarms(pairs: list[Pair], language: str) -> list[float]:
    """Return the percentages of references that fail each check, and of planted errors found."""
    english, words = negation_words("en"), negation_words(language)
    counts, lost, added = Counter(), [], []
    for source, reference, _ in pairs:
        check = Checker(source, "en", language)
        counts.update(failed(check, reference))
        if not Negations(reference, words).explicit:
            added.append(Check.NEGATION in failed(check, f"{words.negations[0]}, {reference}"))
        elif Negations(source, english).explicit:
            plain = words.explicit.sub(
                lambda found: "" if found[1] else found[0], reference.lower()
            )
            lost.append(Check.NEGATION in failed(check, plain))
    rates = [100 * counts[check] / len(pairs) for check in Check if check is not Check.TERMS]
    return [*rates, *(100 * sum(found) / len(found) for found in (lost, added))]


def failures(model: Model, pairs: list[Pair]) -> dict[str, Counter]:
    """Count for each of `SYSTEMS` how many segments fail each check."""
    profile, counts = Profile(model), {system: Counter() for system in SYSTEMS}
    for number, (source, post_edit, _) in enumerate(pairs):
        suggestion, check = profile.translate(source), profile.checker(source)
        translations = post_edit, model.translate(source), suggestion.text
        for system, translation in zip(SYSTEMS, translations, strict=True):
            counts[system].update(failed(check, translation))
        profile.apply(profile.study(suggestion, post_edit, segment=number))
    return counts


def show_alarms(asked: argparse.Namespace) -> None:
    heading("References", "Numbers, %", "Protected text", "Negation", "Found if lost", "If added")
    for name in REFERENCES:
        pairs = block(asked.corpora, name, asked.development)
        row(name, *alarms(pairs, name.partition("/")[0][-2:]))


def show_failures(asked: argparse.Namespace, domain: str) -> None:
    pairs = block(asked.corpora, f"domains-en-es/{domain}", asked.development)
    heading(domain, *Check, "Total")
    for system, counts in failures(Model.load(asked.es), pairs).items():
        row(system, *(counts[check] for check in Check), counts.total())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--es", type=Path, required=True)
    parser.add_argument("--development", action="store_true", help="for choosing settings")
    parser.add_argument("--only", choices=["references", *DOMAINS])
    asked = parser.parse_args()
    if asked.only in (None, "references"):
        show_alarms(asked)
    for domain in DOMAINS:
        if asked.only in (None, domain):
            show_failures(asked, domain)


if __name__ == "__main__":
    main()
