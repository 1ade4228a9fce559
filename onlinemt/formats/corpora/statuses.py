"""What a glossary's statuses and a table's ticked cells say."""

import re

# As people type them and Excel saves them, also in German, Spanish, French, Italian, Dutch and
# Portuguese.
YES = re.compile(
    "true|yes|y|1|x|fuzzy|forbidden|wahr|ja|verdade(ir|r)o|s[iíì]m?|vrai|oui|vero|waar"
)
NO = re.compile("|false|no|n|na|0|falsch|nein|falso|faux|non|onwaar|nee|não")
# TBX's values, as in deprecatedTerm-admn-sts, and those of TBX-Basic and MultiTerm.
FORBIDDEN = re.compile("deprecated|superseded|obsolete|forbidden|notrecommended|donotuse")
PREFERRED = re.compile("preferred|standardized")
DRAFT = re.compile("fuzzy|draft|needs|untranslated|nottranslated")


def is_yes(cell: str) -> bool:
    return bool(cell and YES.fullmatch(plain(cell)))


def is_no(cell: str) -> bool:
    return not cell or bool(NO.fullmatch(plain(cell)))


def is_forbidden(status: str) -> bool:
    return bool(status and FORBIDDEN.match(plain(status)))


def is_preferred(status: str) -> bool:
    return bool(PREFERRED.match(plain(status)))


def is_draft(status: str) -> bool:
    return bool(status and DRAFT.match(plain(status)))


def is_rejected(status: str) -> bool:
    return "rejected" in status.lower()


def plain(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())
