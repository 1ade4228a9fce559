"""The wordings that a post-edit replaced, for people to read."""

from difflib import SequenceMatcher
from typing import NamedTuple


class Replacement(NamedTuple):
    start: int  # In the post-edit's words.
    old: list[str]
    new: list[str]


def replacements(suggestion: str, post_edit: str) -> list[Replacement]:
    """Every edit, by words.

    >>> replacements("Ouvrez le fichier ici", "Ouvrez le document ici")
    [Replacement(start=2, old=['fichier'], new=['document'])]
    """
    old, new = suggestion.split(), post_edit.split()
    edits = SequenceMatcher(None, old, new).get_opcodes()
    return [Replacement(c, old[a:b], new[c:d]) for kind, a, b, c, d in edits if kind != "equal"]
