"""What each plural form of a PO entry translates."""

from functools import lru_cache
from typing import NamedTuple

from onlinemt.formats.corpora.plurals import PluralForms
from onlinemt.formats.documents.po_formats import same_arguments
from onlinemt.formats.documents.po_syntax import Entry

COUNTS = range(1_001)  # Those that msgfmt tries...
OFTEN = 5  # ...and how many of them a form must serve for it to need the number's placeholder.


class Form(NamedTuple):
    """One `msgstr` of an entry."""

    number: int
    source: str
    context: str
    note: str = ""
    is_rare: bool = False  # It serves so few counts that it may spell them out.


def plural_forms_of(entry: Entry, rule: PluralForms) -> list[Form]:
    """Forms with one source differ in their contexts, so that a memory keeps each.

    The two that a corpus pairs with `msgid` and `msgid_plural` have the entry's own context.
    """
    singular, plural = entry.msgid, entry.msgid_plural or entry.msgid
    forms = []
    for number in range(rule.total):
        counts = _counts(rule, number)
        is_rare = len(counts) < OFTEN
        # "One file" will not do for a form that also serves 21 and 31.
        fits = is_rare or same_arguments(entry.flags, singular, plural)
        source = singular if number == rule.singular != rule.plural and fits else plural
        is_usual = number == rule.plural or source != plural
        context = entry.context if is_usual else f"{entry.context} [form {number}]".lstrip()
        shown = ", ".join(map(str, counts[: OFTEN - 1])) + ("" if is_rare else "…")
        note = f"Plural form {number + 1} of {rule.total}, for {shown or 'fractions'}"
        forms.append(Form(number, source, context, note, is_rare))
    return forms


@lru_cache
def _counts(rule: PluralForms, form: int) -> list[int]:
    try:
        return [count for count in COUNTS if rule.form_of(count) == form]
    except ZeroDivisionError:
        return []
