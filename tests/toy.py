"""A small made-up stretch of English and Spanish, with agreement and reordering."""

import random
from pathlib import Path

from onlinemt import wrap_engine
from onlinemt.engines.lists import write_lists

NOUNS = {
    "sitting": "la sesión",
    "report": "el informe",
    "committee": "la comisión",
    "council": "el consejo",
    "proposal": "la propuesta",
    "budget": "el presupuesto",
    "question": "la pregunta",
    "market": "el mercado",
    "law": "la ley",
    "debate": "el debate",
    "house": "la casa",
    "file": "el archivo",
}
ADJECTIVES = {
    "new": "nuev",
    "old": "viej",
    "long": "larg",
    "short": "cort",
    "public": "públic",
    "open": "abiert",
    "closed": "cerrad",
}
VERBS = {
    "supports": "apoya",
    "changes": "cambia",
    "rejects": "rechaza",
    "needs": "necesita",
    "follows": "sigue",
    "explains": "explica",
}
ENDINGS = {"": "", " today": " hoy", " here": " aquí", " now": " ahora", " too": " también"}


def noun_phrase(rng, nouns):
    noun = rng.choice(list(nouns))
    if rng.random() < 0.5:
        return f"the {noun}", nouns[noun]
    adjective = rng.choice(list(ADJECTIVES))
    return f"the {adjective} {noun}", f"{nouns[noun]} {agreeing(adjective, nouns[noun])}"


def agreeing(adjective, noun):
    return ADJECTIVES[adjective] + ("a" if noun.startswith("la") else "o")


def pair(rng, nouns=NOUNS):
    (source, target), ending = noun_phrase(rng, nouns), rng.choice(list(ENDINGS))
    if rng.random() < 0.2:
        adjective = rng.choice(list(ADJECTIVES))
        source, target = f"{source} is {adjective}", f"{target} está {agreeing(adjective, target)}"
    else:
        verb, other = rng.choice(list(VERBS)), noun_phrase(rng, nouns)
        source, target = f"{source} {verb} {other[0]}", f"{target} {VERBS[verb]} {other[1]}"
    return f"{source}{ending}.".capitalize(), f"{target}{ENDINGS[ending]}.".capitalize()


def pairs(count, seed=0):
    rng = random.Random(seed)
    return [pair(rng) for _ in range(count)]


def document(number, segments=25):
    """Pairs in which three terms recur that no training text holds."""
    rng = random.Random(1_000 + number)

    def word(consonants):
        return "".join(rng.choice(consonants) + rng.choice("aiou") for _ in range(3))

    terms = {word("bdgkw"): f"el {word('lmnrs')}" for _ in range(3)}
    nouns = dict(rng.sample(sorted(NOUNS.items()), 4)) | terms
    return [pair(rng, nouns) for _ in range(segments)]


def write(prefix, text, documents=None):
    sources, targets = zip(*text, strict=True)
    for suffix, lines in {"en": sources, "es": targets, "docs": documents}.items():
        if lines:
            Path(f"{prefix}.{suffix}").write_text("".join(f"{x}\n" for x in lines), "utf-8")
    return prefix


def model_of(engine, folder, pairs=None, languages=("en", "es")):
    """A model whose translations come from this object."""
    model = wrap_engine(write_lists({}, folder / "none"), *languages, folder / "model", pairs)
    model.engine = engine
    return model
