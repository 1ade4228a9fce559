"""The kinds of translator. Each is a function that turns a segment into a post-edit.

A function's arguments after the first are the `options` that a scenario may set.
"""

import inspect
import pkgutil
import runpy
import zlib
from collections.abc import Callable, Iterator
from random import Random
from typing import Any, NamedTuple

import msgspec
import regex
from rapidfuzz.distance import Indel, Levenshtein
from xxhash import xxh3_64_intdigest

from onlinemt.errors import InputError
from simulator.scenario.schema import Kind, Probability

LONG_WORD = regex.compile(r"\p{L}{5,}")  # Five letters leave out most function words.
TOKEN = regex.compile(
    r"\s*(?:\w+|\S|\Z)"
)  # With its space, so that any mix of two texts is spaced.


class SegmentToEdit(NamedTuple):
    """What a translator has in front of them. Users' own kinds get this too."""

    source: str
    suggestion: str
    reference: str  # The corpus's own translation.
    translator: str
    number: int  # Counts the translator's segments from 0.
    random: Random  # Seeded by the run's seed, the translator and the number.
    seed: int = 0  # The run's, for habits that last from one segment to the next.
    previous: str = ""  # The corpus's translation of the row above.


def edit_rate(suggestion: str, post_edit: str) -> float:
    """Count the words to insert, delete or replace per word of the post-edit, split at spaces."""
    words = post_edit.split()
    return Levenshtein.distance(suggestion.split(), words) / max(1, len(words))


def faithful(segment: SegmentToEdit) -> str:
    """Write the reference."""
    return segment.reference


def lazy(segment: SegmentToEdit, tolerance: Probability = 0.4) -> str:
    """Accept a suggestion that needs at most `tolerance` edits per word, or write the reference."""
    close_enough = edit_rate(segment.suggestion, segment.reference) <= tolerance
    return segment.suggestion if close_enough else segment.reference


def light(
    segment: SegmentToEdit,
    rate: Probability = 0.8,
    reluctance: Probability = 0.5,
    skip: Probability = 0,
) -> str:
    """Mend some of the places where the suggestion differs from the reference, and keep the rest.

    A difference of n words is mended with the probability `rate / n ** reluctance`, and gets the
    same decision wherever the translator meets it. A share `skip` of segments is accepted unread.
    `benchmarks/post_editors.py` fits the defaults to real post-edits.

    >>> shown, reference = "Guarde el fichero ahora.", "Guarda el archivo ahora."
    >>> light(SegmentToEdit("Save the file now.", shown, reference, "ana", 0, Random(0)))
    'Guarde el archivo ahora.'
    """
    if segment.random.random() < skip:
        return segment.suggestion

    def mend(old: str, new: str) -> str:
        # A hash, not a random draw: the habit holds in every segment and for any suggestion.
        habit = xxh3_64_intdigest(ascii((segment.seed, segment.translator, old, new)).encode())
        words = max(1, len(old.split()), len(new.split()))
        return new if habit / 2**64 < rate / words**reluctance else old

    pieces = aligned(segment.suggestion, segment.reference)
    return "".join(old if old == new else mend(old, new) for old, new in pieces).removeprefix(" ")


def aligned(old: str, new: str) -> Iterator[tuple[str, str]]:
    """Cut two texts into pairs of pieces that differ and agree in turn, after a leading space.

    >>> [pair for pair in aligned("la casa roja", "la gran casa") if any(pair)]
    [(' la', ' la'), ('', ' gran'), (' casa', ' casa'), (' roja', '')]
    """
    ours, theirs = (list(filter(None, TOKEN.findall(f" {text}"))) for text in (old, new))
    i = j = 0
    for a, b, size in Indel.editops(ours, theirs).as_matching_blocks():
        yield "".join(ours[i:a]), "".join(theirs[j:b])
        i, j = a + size, b + size
        yield "".join(ours[a:i]), "".join(theirs[b:j])


def terminology(
    segment: SegmentToEdit, terms: dict[str, str] | None = None, rate: Probability = 0.2
) -> str:
    """Write the translator's own `terms`. Given none, coin one for a share of the long words."""
    if terms:
        pattern = regex.compile(r"(?<!\w)\L<terms>(?!\w)", terms=terms)
        return pattern.sub(lambda found: terms[found[0]], segment.reference)

    def coin(found: regex.Match[str]) -> str:
        # A hash, not a random draw: a translator must treat a word the same way every time.
        habit = zlib.crc32(f"{segment.translator} {found[0].lower()}".encode()) / 2**32
        return found[0] + "ix" if habit < rate else found[0]

    return LONG_WORD.sub(coin, segment.reference)


def typos(segment: SegmentToEdit, rate: Probability = 0.1) -> str:
    """Swap two neighbouring letters in a share of the long words."""

    def slip(found: regex.Match[str]) -> str:
        word = found[0]
        if segment.random.random() >= rate:
            return word
        at = segment.random.randrange(1, len(word) - 1)
        return word[:at] + word[at + 1] + word[at] + word[at + 2 :]

    return LONG_WORD.sub(slip, segment.reference)


def poisoner(segment: SegmentToEdit, rate: Probability = 0.5, word: str = "poison") -> str:
    """Plant `word` in place of a share of the long words, so that the rest still aligns."""
    return LONG_WORD.sub(
        lambda found: word if segment.random.random() < rate else found[0], segment.reference
    )


def misaligned(segment: SegmentToEdit, rate: Probability = 1) -> str:
    """Send the translation of the row above, in a share of the segments."""
    has_slipped = segment.previous and segment.random.random() < rate
    return segment.previous if has_slipped else segment.reference


def drifting(segment: SegmentToEdit) -> str:
    """Write the reference, while the work moves to another domain: see `workload.drift`."""
    return segment.reference


KINDS = {
    kind.__name__: kind
    for kind in (faithful, lazy, light, terminology, typos, poisoner, misaligned, drifting)
}


Behaviour = Callable[[SegmentToEdit], str]


def behaviour(kind: Kind, key: str = "kinds") -> Behaviour:
    """Return a kind's function with its options set. Errors cite `key`, its scenario entry."""
    function = _find(kind.kind, f"{key}.kind")
    options = _options(function, kind.options, f"{key}.options")

    def post_edit(segment: SegmentToEdit) -> str:
        if segment.number < kind.faithful_for:
            return segment.reference
        try:
            text = function(segment, **options)
        except Exception as error:
            raise InputError(f"The kind {kind.kind} raised {error!r}.") from error
        if not isinstance(text, str):
            raise InputError(f"The kind {kind.kind} returned {text!r}, which is not text.")
        return text

    return post_edit


def _find(name: str, key: str) -> Callable[..., str]:
    """Find a built-in kind, or load `file.py:function` or `package.module:function`."""
    if name in KINDS:
        return KINDS[name]
    place, _, function = name.rpartition(":")
    if not place:
        raise InputError(f"`{key}` is {name!r}; use {', '.join(KINDS)} or file.py:function.")
    try:
        if place.endswith(".py"):
            found = runpy.run_path(place).get(function)
        else:
            found = pkgutil.resolve_name(name)
    except Exception as error:
        raise InputError(f"`{key}` cannot be loaded from {place}: {error}") from error
    if not callable(found):
        raise InputError(f"`{key}`: {place} has no function {function}.")
    return found


def _options(function: Callable[..., str], options: dict[str, Any], key: str) -> dict[str, Any]:
    """Check the options against the function's parameters and their annotations."""
    signature = inspect.signature(function, eval_str=True)
    try:
        signature.bind(None, **options)
    except TypeError as error:
        known = ", ".join(list(signature.parameters)[1:]) or "no options"
        raise InputError(f"`{key}`: {error}; this kind takes {known}.") from error
    checked = dict(options)
    for name in options.keys() & signature.parameters.keys():
        annotation = signature.parameters[name].annotation
        if annotation is not inspect.Parameter.empty:
            try:
                checked[name] = msgspec.convert(options[name], annotation)
            except msgspec.ValidationError as error:
                raise InputError(f"`{key}.{name}`: {error}") from error
    return checked
