"""Puts a term into a translation by alignment, for an engine that cannot be made to use it."""

import numpy as np

from onlinemt.arrays.kernels import Array
from onlinemt.phrase_based.alignment.online import OnlineAligner
from onlinemt.terms.capitals import capitalised
from onlinemt.terms.term import TermMatch
from onlinemt.text.morphology import folded
from onlinemt.text.tokens import SLOTS, Sentence, detokenize, tokenize

# Set by hand: what a link counts for against the lexicon alone, and the least that is no guess.
LINKED_ODDS, LEAST_SCORE = 10.0, 0.05


def with_term(source: Sentence, text: str, match: TermMatch, aligner: OnlineAligner) -> str:
    """The term takes the place of the words that translate its source, or else stands near them."""
    target = tokenize(text)
    partners = _partners(source, target, aligner)
    words, is_content = folded(target), match.morphology.is_content
    inside = np.flatnonzero((match.start <= partners) & (partners < match.end)).tolist()
    own = [j for j in inside if is_content(words[j]) and target.words[j] not in SLOTS]
    earlier = np.flatnonzero(partners < match.start).tolist()
    place = own[0] if own else max((j + 1 for j in earlier if words[j].isalnum()), default=0)
    between = range(place, own[-1]) if own else ()
    gone = {*own, *(j for j in between if words[j].isalpha() and not is_content(words[j]))}
    rest = [form for j, form in enumerate(target.forms) if j >= place and j not in gone]
    written = capitalised(match.target) if not place and text[:1].isupper() else match.target
    return detokenize([*target.forms[:place], written, *rest])


def _partners(source: Sentence, target: Sentence, aligner: OnlineAligner) -> Array:
    """For each target word, the likeliest source word, by the lexicon and by the alignment."""
    scores, links = aligner.probabilities(source, target), aligner.align(source, target)
    scores[links[:, 0], links[:, 1]] *= LINKED_ODDS
    partners, is_known = scores.argmax(axis=0), scores.max(axis=0) >= LEAST_SCORE
    # A word that the lexicon lacks goes with the nearest source word that nothing else translates.
    free = [
        i for i, word in enumerate(source.words) if word.isalnum() and i not in partners[is_known]
    ]
    for j in np.flatnonzero(~is_known) if free else ():
        place = j * len(source.words) / len(target.words)
        partners[j] = free[np.abs(np.array(free) - place).argmin()]
    return partners
