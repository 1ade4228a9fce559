"""Whether an XLIFF segment is finished, by the standard's states and by each tool's own."""

from onlinemt.formats.corpora.markup import Element, inherited, local_name
from onlinemt.formats.corpora.pair import Skip
from onlinemt.formats.corpora.statuses import is_rejected

# A state that is not listed is a finished one.
STANDARD = {
    **dict.fromkeys(["new", "needs-translation"], Skip.UNTRANSLATED),
    **dict.fromkeys(["initial", "needs-adaptation", "needs-l10n"], Skip.UNCONFIRMED),
    **dict.fromkeys(
        ["needs-review-translation", "needs-review-adaptation", "needs-review-l10n"],
        Skip.UNCONFIRMED,
    ),
}
PROPOSALS = {"mt-suggestion", "tm-suggestion", "leveraged-mt", "fuzzy-match"}  # Qualifiers.
TRADOS = {
    "Unspecified": Skip.UNTRANSLATED,
    "Draft": Skip.UNCONFIRMED,
    **dict.fromkeys(["RejectedTranslation", "RejectedSignOff"], Skip.REJECTED),
}
MEMOQ = {
    "NotStarted": Skip.UNTRANSLATED,
    **dict.fromkeys(
        ["PreTranslated", "MachineTranslated", "AssembledFromFragments", "PartiallyEdited"],
        Skip.UNCONFIRMED,
    ),
    "Rejected": Skip.REJECTED,
}
MEMOQ_STATUS = "{MQXliff}status"
PHRASE_CONFIRMED = "{http://www.memsource.com/mxlf/2.0}confirmed"


def is_translatable(unit: Element) -> bool:
    return inherited(unit, "translate") != "no"


def why_unfinished(unit: Element, segment: Element | None) -> Skip | None:
    """`segment` is XLIFF 2's <segment>, or in XLIFF 1.2 a <mrk> if the unit is segmented."""
    if not is_translatable(unit):
        return Skip.NOT_TRANSLATABLE
    if (trados := trados_segment(unit, segment)) is not None:
        return TRADOS.get(trados.get("conf", "Unspecified"))
    if status := unit.get(MEMOQ_STATUS):
        return MEMOQ.get(status)
    if unit.get(PHRASE_CONFIRMED) in ("0", "false"):
        return Skip.UNCONFIRMED
    holder = segment if local_name(unit) == "unit" else unit.find("{*}target")
    return None if holder is None else by_standard(holder, unit.get("approved") == "yes")


def by_standard(holder: Element, is_approved: bool) -> Skip | None:
    state, detail = (
        holder.get("state", ""),
        holder.get("state-qualifier") or holder.get("subState", ""),
    )
    if is_rejected(state) or is_rejected(detail):
        return Skip.REJECTED
    reason = Skip.UNCONFIRMED if not state and detail in PROPOSALS else STANDARD.get(state)
    return None if is_approved and reason is Skip.UNCONFIRMED else reason


def trados_segment(unit: Element, mark: Element | None) -> Element | None:
    """Trados keeps each segment's state beside the text. A split segment's id has a space."""
    name = "" if mark is None else mark.get("mid", "").replace("_x0020_", " ")
    definitions = unit.iterfind("{*}seg-defs/{*}seg")
    return next((each for each in definitions if name in ("", each.get("id"))), None)
