"""Brings tags, placeholders and URLs through an engine that would garble them.

Each is replaced by a number that the source lacks, for engines copy numbers well.
"""

import re
from itertools import count

from onlinemt.engines.interface import Candidate
from onlinemt.text.tokens import CODE, GLUE, SLOTS, TAG, detokenize, tokenize

FIRST_MASK = 71
LOSS = 10.0  # What a candidate's score loses for each mask that it drops or repeats.


class Masked:
    """
    >>> masked = Masked("Save <b>%s</b>.")
    >>> masked.text
    'Save 71.'
    >>> masked.restore([Candidate("Guardar 71.", 0.0)])[0].text
    'Guardar <b>%s</b>.'
    """

    def __init__(self, source: str) -> None:
        words, forms = tokenize(source)
        self.has_words = any(w not in SLOTS and any(map(str.isalpha, w)) for w in words)
        masks = (mask for mask in map(str, count(FIRST_MASK)) if mask not in source)
        self._hidden: dict[str, list[str]] = {}  # Each mask stands for a run of forms.
        self._tags: list[str] = []  # The masks that must keep their order.
        shown: list[str] = []
        for i, (word, form) in enumerate(zip(words, forms, strict=True)):
            if word not in (TAG, CODE):
                shown.append(form)
                continue
            if i == 0 or words[i - 1] not in (TAG, CODE):
                shown.append(next(masks))
            self._hidden.setdefault(shown[-1], []).append(form)
            if word == TAG and shown[-1] not in self._tags:
                self._tags.append(shown[-1])
        self._places = {mask: shown.index(mask) / max(1, len(shown) - 1) for mask in self._hidden}
        self.text = detokenize(shown) if self._hidden else source

    def restore(self, candidates: list[Candidate]) -> list[Candidate]:
        if not self._hidden:
            return candidates
        return sorted(map(self._restore, candidates), key=lambda candidate: -candidate.score)

    def _restore(self, candidate: Candidate) -> Candidate:
        spaced = re.sub(rf"(?<!\d)({'|'.join(self._hidden)})(?!\d)", r"{\1}", candidate.text)
        forms, faults = [], 0
        marks = {f"{{{mask}}}": mask for mask in self._hidden}
        for form in tokenize(spaced).forms:
            mask = marks.get(form.strip(GLUE))
            if mask and mask in forms:
                faults += 1
            else:
                forms.append(mask or form)
        for mask, place in self._places.items():
            if mask not in forms:
                forms.insert(round(place * len(forms)), mask)
                faults += 1
        tags = iter(self._tags)
        ordered = (next(tags) if form in self._tags else form for form in forms)
        text = detokenize([each for form in ordered for each in self._hidden.get(form, [form])])
        return Candidate(text, candidate.score - LOSS * faults)
