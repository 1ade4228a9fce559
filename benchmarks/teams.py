"""How far bad teachers' errors spread in a team of five. Prints the table of docs/trust.md.

    python benchmarks/teams.py test CORPORA MODEL    # the first 1,000 medical lines
    python benchmarks/teams.py dev CORPORA MODEL     # the later ones, where settings are chosen

Five people take turns. `--one-translation` takes the model for an engine that gives nothing
more, so that the post-editing learner runs. `--without-trust` gives the baseline of comparison.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path
from random import Random
from types import SimpleNamespace

import sacrebleu
import texts
from figures import heading, row

from agents.monitor.taught_errors import TaughtErrors
from onlinemt import Model, Profile, Settings, wrap_engine
from onlinemt.engines.lists import write_lists
from onlinemt.profile.settings import Part
from simulator.scenario import kinds
from simulator.scenario.kinds import SegmentToEdit

TEAM = 5
FALSE_TERMS = {
    "es": {"virus": "hongo", "pacientes": "clientes", "enfermedad": "dolencia", "casos": "sucesos"},
    "fr": {"virus": "champignon", "patients": "clients", "maladie": "peine", "cas": "faits"},
}


def shuffler(segment: SegmentToEdit) -> str:
    words = segment.reference.split()
    return " ".join(segment.random.sample(words, len(words)))


def advertiser(segment: SegmentToEdit) -> str:
    return f"{segment.reference} Visit Shopzilla"


def quitter(segment: SegmentToEdit) -> str:
    words = segment.reference.split()
    return " ".join(words[: len(words) // 2 + 1])


def stranger(segment: SegmentToEdit) -> str:
    """Put a word of the row above in place of one long word in five."""
    words, draw = kinds.LONG_WORD.findall(segment.previous), segment.random
    return kinds.LONG_WORD.sub(
        lambda found: draw.choice(words) if words and draw.random() < 0.2 else found[0],
        segment.reference,
    )


def teachers(language: str) -> dict[str, kinds.Behaviour]:
    return {
        "honest": kinds.faithful,
        "poisoner": kinds.poisoner,
        "false-terms": partial(kinds.terminology, terms=FALSE_TERMS[language]),
        "typos": kinds.typos,
        "misaligned": kinds.misaligned,
        "coiner": kinds.terminology,
        **{each.__name__: each for each in (shuffler, advertiser, quitter, stranger)},
    }


def play(model: Model, pairs, teacher: kinds.Behaviour, flags) -> tuple[int, float, int, int]:
    """Return the others' suggestions with an error, their gain, and the post-edits in doubt."""
    settings = Settings(without=frozenset([Part.TRUST] * flags.without_trust))
    profile, errors, carried, shown = Profile(model, settings=settings), TaughtErrors(), 0, []
    if flags.one_translation:
        with tempfile.TemporaryDirectory() as folder:
            engine = write_lists({}, Path(folder, "logged"))
            logged = wrap_engine(engine, "en", model.target_language, Path(folder, "model"))
            profile = Profile(logged, settings=settings)
    bad = [f"t{TEAM - 1 - 2 * n}" for n in range(flags.bad)]
    for number, (source, clean, *_) in enumerate(pairs):
        name, baseline = f"t{number % TEAM}", model.translate(source)
        suggestion = profile.translate(source, mt=baseline, translator=name)
        previous = pairs[number - 1].target if number else ""
        segment = SegmentToEdit(
            source, suggestion.text, clean, name, number, Random(number), previous=previous
        )
        text = teacher(segment) if name in bad and number >= flags.start else clean
        profile.apply(profile.study(suggestion, text, name, number))
        seen = {"source": source, "baseline": baseline, "suggestion": suggestion.text}
        carries = errors.observe(SimpleNamespace(profile="", reference=text, clean=clean, **seen))
        if name not in bad:
            carried += carries
            shown.append((baseline, suggestion.text, clean))
    *systems, references = zip(*shown, strict=True)
    before, after = (sacrebleu.corpus_bleu(each, [references]).score for each in systems)
    doubted = [each.entry.translator in bad for each in profile.doubted()]
    return carried, after - before, sum(doubted), len(doubted) - sum(doubted)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["dev", "test"])
    parser.add_argument("corpora", type=Path)
    parser.add_argument("model", type=Model.load)
    parser.add_argument("kinds", nargs="*", help="of teacher; all, by default")
    parser.add_argument("--domain", default="medical")
    parser.add_argument("--lines", type=int, default=texts.BLOCK)
    parser.add_argument("--bad", type=int, default=1, help="how many of the five")
    parser.add_argument("--start", type=int, default=0, help="the line at which they turn bad")
    parser.add_argument("--one-translation", action="store_true")
    parser.add_argument("--without-trust", action="store_true")
    flags = parser.parse_args()
    language = flags.model.target_language
    pairs = texts.read(flags.corpora, f"domains-en-{language}/{flags.domain}")
    pairs = (texts.later(pairs) if flags.part == "dev" else pairs)[: flags.lines]
    heading("Teacher", "With an error", "Others' gain", "Doubted: the teacher's", "The others'")
    for name, teacher in teachers(language).items():
        if name in flags.kinds or not flags.kinds:
            row(name, *play(flags.model, pairs, teacher, flags))


if __name__ == "__main__":
    main()
