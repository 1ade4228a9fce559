"""Tells a translation from the other things that a chat model writes in its place.

These rules judge what kind of text an answer is, and not whether it translates well. Each compares
the answer with its source, so a source that is a refusal, a list, JSON or a name can be translated.
"""

from enum import StrEnum
from itertools import combinations

import regex
from rapidfuzz.fuzz import ratio

from onlinemt.engines.chat.answers import EXCUSE, TRANSLATION, lines_of
from onlinemt.engines.chat.language import NOT_LATIN, WORD, LanguageCheck
from onlinemt.errors import MAX_SEGMENT_CHARACTERS
from onlinemt.text import sentences
from onlinemt.text.languages import LanguagePair, function_words, primary, script_of
from onlinemt.text.negation import negations_in


class Fault(StrEnum):
    """Why an answer is not used. Each completes "The answer", for the user and for the model."""

    EMPTY = "was empty"
    UNFINISHED = "was cut off"
    REFUSAL = "was a refusal"
    STRUCTURE = "was not one translation in the form that was asked for"
    SEVERAL = "had more lines or alternatives than the source"
    COMMENT = "had a comment"
    SOURCE = "repeated the source"
    MAYBE_SOURCE = "was the source, which is right only for a name or for code"
    LANGUAGE = "was in the wrong language"
    SHORT = "was much too short"
    LONG = "was much too long"


STRUCTURE = regex.compile(
    r"""\{\s*["'“]|\{\s*\w+\s*:\s|["”]\s*\}$|```|</?(?:think|translation)|<\|"""
)
NO_VALUE = regex.compile(r"(?i)null|none|nil|undefined|\[[\w ]++\]|error\W*+\d*+")
JSON_START = regex.compile(r"""[{\[]\s*["'“{]""")
TAG_START = regex.compile(r"<\p{L}")
COMMENT = regex.compile(rf"(?i){TRANSLATION}|[.(]\s*not[ae]:")
ABOUT_WORDING = regex.compile(rf"(?i){TRANSLATION}|\bnot[aei]|hinweis|convert|interpret|mean")
ASIDE = regex.compile(r"""[:：(（\[=]|(?<!\S)["“«]""")
ASKS_FOR_TEXT = regex.compile(rf"(?i)te[xs]t(?:[eo]\b)? (?:\w++ ){{1,3}}(?:{TRANSLATION})")
# How a model begins to address its user, and what an English source has if it does so itself.
OPENING = regex.compile(
    r"(?i)\W*(?:(?:I'm |je suis )?(?:sorry|désolé)|lo siento|d[ie]sculp[ae]\b|mi dispiace|извин"
    r"|(?:es )?tut mir leid|抱歉|申し訳|죄송|error:|sure,"
    r"|(?:sure|claro|por supuesto|bien sûr|natürlich) ?!)"
)
POLITE = regex.compile(r"(?i)!|sorry|apolog|regret|afraid|unfortun|excuse|pardon|forgiv|sure|cours")
QUESTION = regex.compile(r"[?？؟]")
ITEM = regex.compile(r"(?:^|\s)(?:\(?[12][.)]|\p{L}+ [12]:)\s")  # As in "1. " and "Option 2: ".
ALTERNATIVES = regex.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\s[/|]\s|\s\(")
SLASH_AFTER_SENTENCE = regex.compile(r"\w{4}[.!?] / ")
NEARLY_SAME = 70  # Percent of their characters, for two wordings of one sentence.

# A model says that it will not help in English, or in the language that it was to write.
REFUSALS = {
    "en": r"\bI(?: ?can(?:not|'t| not)| won't| will not|(?:'m| am) (?:\w+ )?(?:unable|not able) to"
    r"| must| have to) (?:\w+ ){0,3}(?:help|assist|translat|compl[ye]|fulfil|provide|process|declin"
    r"|refus|continue|answer|do that)|\bas an AI\b|^(?:sorry, )?(?:unable to|cannot) translate",
    "es": r"\bno (?:\w+ )?puedo (?:ayud|asist|traduc|cumpl|proporcion|proces|realiz|hacer eso)",
    "pt": r"\bnão (?:posso|consigo) (?:\w+ )?(?:ajud|auxili|traduz|atend|cumpr|fornec)",
    "fr": r"\bje ne (?:peux|suis) pas (?:\w+ ){0,4}(?:aider|assister|traduire|répondre|fournir)",
    "it": r"\bnon (?:posso|sono in grado di) (?:aiut|assist|tradur|soddisf|forni)",
    "de": r"\b(?:ich kann|kann ich) [^.]{0,40}nicht (?:\w*helfen|übersetzen|erfüllen|behilflich)",
    "nl": r"\b(?:ik kan|kan ik) [^.]{0,40}niet [^.]{0,30}(?:helpen|vertalen|voldoen)",
    "pl": r"\bnie mogę (?:\w+ ){0,3}(?:pomóc|przetłumaczyć|spełnić)",
    "ru": r"\bне могу (?:\w+ ){0,3}(?:помочь|перевести|выполнить)",
    "zh": r"我(?:无法|無法|不能).{0,4}(?:帮|幫|协助|協助|翻译|翻譯|提供|满足|滿足)",
    "ja": r"(?:お手伝い|お応え|翻訳)(?:することは)?(?:できません|できかねます)",
    "ko": r"(?:도와|번역해) ?드릴 수 없",
}
# What a source has if its translation may read as a refusal, besides a negation.
SPEAKER = regex.compile(r"(?i)\b(?:I|me|my|we|AI)\b|sorry|help|assist|translat|able\b")
REGRET = regex.compile(
    r"(?i)\b(?:AI|IA|KI|ИИ)\b|able\b|impossib|declin|refus|ません|ない|かね|없|못"
)
STOCK_REFUSAL = regex.compile(r"(?i)request|with that|translat|\bAI\b")

MARKUP = regex.compile(r"\{[^{}\s]*\}|<[^<>]*>|%\S+|\S+[_/\\=@]\S+")
QUOTATION = regex.compile(r'"[^"]*"|[“„«「][^“”«»」]*[“”»」]|`[^`]*`|\*[^*]+\*|\([^()]*\)')
SENTENCE = regex.compile(r"\p{Lu}.*\s\p{Ll}{3,}[.!?]")
ENDED = regex.compile(r"[.!?。！？]$")
MOST_NAME_WORDS, MOST_NAME_LETTERS = 5, 25  # In lower case, and in scripts other than Latin.
DENSE = regex.compile(r"[\p{Han}\p{Hangul}]")  # Each says about as much as three letters.
# The lengths that a translation can have, as shares of its source's. They are wide enough for the
# references in the development text.
SHORTEST, SHORTEST_WITH_LOSS, LONGEST, DOUBLE = 0.2, 0.4, 3.0, 1.7
PHRASE = 60  # Characters. A shorter text may become an abbreviation, or be written out.


class FaultFinder:
    """Finds why an answer cannot be the translation of its source, for one pair of languages.

    >>> find = FaultFinder(LanguagePair("en", "es"))
    >>> print(find("The vase is new.", "No puedo ayudar con eso."))
    was a refusal
    >>> print(find("I cannot help with that.", "No puedo ayudar con eso."))
    None
    """

    def __init__(self, languages: LanguagePair) -> None:
        self._source, self._target = map(primary, languages)
        self._source_words, self._target_words = map(function_words, languages)
        self._language = LanguageCheck(languages)
        scripts = [script_of(each) for each in languages]
        self._must_romanize = scripts[0] != scripts[1] == "Latn"

    def __call__(self, source: str, answer: str) -> Fault | None:
        if not WORD.search(answer) and not regex.search(r"\d", answer):
            return Fault.EMPTY
        if len(answer) > MAX_SEGMENT_CHARACTERS:
            return Fault.LONG
        source, answer = (each.strip().replace("’", "'") for each in (source, answer))
        if _has_structure(source, answer):
            return Fault.STRUCTURE
        if _words(answer.lower()) == _words(source.lower()):
            return self._as_copy(source)
        if self._is_refusal(source, answer):
            return Fault.REFUSAL
        if self._has_alternatives(source, answer):
            return Fault.SEVERAL
        # A title may be quoted in its own language, and a whole sentence may not.
        rest = answer if ENDED.search(source) else QUOTATION.sub("", answer)
        if source in rest and self._as_copy(source) is Fault.SOURCE:
            return Fault.SOURCE
        if self._language.is_foreign(source, QUOTATION.sub("", MARKUP.sub(" ", answer))):
            return Fault.LANGUAGE
        if self._has_comment(source, answer):
            return Fault.COMMENT
        return self._by_length(source, answer)

    def _as_copy(self, source: str) -> Fault | None:
        """Judge an answer that is its source. A name stays the same, and running text does not."""
        if self._source == self._target:  # They are two varieties of one language.
            return None
        text = MARKUP.sub(" ", source).strip()
        words, not_latin = _words(text), len(NOT_LATIN.findall(text))
        common = [w for w in words if w.islower() and len(w) > 2 and w not in self._source_words]
        is_prose = not_latin > (0 if self._must_romanize else MOST_NAME_LETTERS)
        if "en" in (self._source, self._target):  # Close languages can share a short sentence.
            own = {w.lower() for w in words if len(w) > 1} & self._source_words - self._target_words
            is_prose |= bool(own and common and len(words) > 2)
            is_prose |= bool(SENTENCE.fullmatch(text) or (len(own) > 1 and ENDED.search(text)))
        if is_prose or (len(common) > MOST_NAME_WORDS and text[0].isupper()):
            return Fault.SOURCE
        return Fault.MAYBE_SOURCE if common else None

    def _is_refusal(self, source: str, answer: str) -> bool:
        def refuses(text: str, language: str) -> bool:
            return language in REFUSALS and bool(regex.search(f"(?i){REFUSALS[language]}", text))

        if self._target != "en" and refuses(QUOTATION.sub("", answer), "en"):
            return True
        if not refuses(answer, self._target) or refuses(source, self._source):
            return False
        negations = negations_in(source, self._source)
        if negations is None and self._source not in REFUSALS:  # We cannot read the source.
            return bool(STOCK_REFUSAL.search(answer))
        is_negative = (negations and negations.explicit) or REGRET.search(source)
        return not (is_negative and (self._source != "en" or SPEAKER.search(source)))

    def _has_alternatives(self, source: str, answer: str) -> bool:
        if len(lines_of(answer)) > len(lines_of(source)):
            return True
        if "/" not in source and SLASH_AFTER_SENTENCE.search(answer):
            return True
        # A number in words may become digits, as in German "am 1. Mai", but seldom these two.
        if len(ITEM.findall(answer)) > 1 and not regex.search(r"\d", source):
            return True
        parts = [part for part in ALTERNATIVES.split(answer) if len(part) > len(source) / 3]
        are_alike = (ratio(*two) > NEARLY_SAME for two in combinations(parts, 2))
        return _is_double(source, answer) and any(are_alike)

    def _has_comment(self, source: str, answer: str) -> bool:
        """Return whether the answer speaks of the task, reports an error or addresses the user."""
        has_aside = len(ASIDE.findall(answer)) > len(ASIDE.findall(source))
        if (has_aside and COMMENT.search(answer)) or ASKS_FOR_TEXT.search(answer):
            return not ABOUT_WORDING.search(source)
        if self._source == "en" and OPENING.match(answer):
            return not (POLITE.search(source) or EXCUSE.search(source) or ":" in source)
        asks = QUESTION.match(answer[-1]) and not QUESTION.search(source)
        return (
            bool(asks) and _is_double(source, answer) and self._sentences_added(source, answer) > 0
        )

    def _sentences_added(self, source: str, answer: str) -> int:
        before, after = map(sentences.split, (source, answer), (self._source, self._target))
        return len(after) - len(before)

    def _by_length(self, source: str, answer: str) -> Fault | None:
        expected, found = _length(source), _length(answer)
        if found > LONGEST * expected + PHRASE:
            return Fault.LONG
        if expected < PHRASE and not (ENDED.search(source) and not ENDED.search(answer)):
            return None
        # A grammar ends the JSON string at the first quote that the model does not escape.
        lost_quotes = '"' in source and not regex.search(r"\p{Quotation_Mark}", answer)
        has_loss = lost_quotes or self._sentences_added(source, answer) < 0
        shortest = SHORTEST_WITH_LOSS if has_loss else SHORTEST
        return Fault.SHORT if found < shortest * expected else None


def _has_structure(source: str, answer: str) -> bool:
    """Return whether the answer is data or markup, where its source is not."""
    if NO_VALUE.fullmatch(answer) and len(source.split()) > 2 and ENDED.search(source):
        return not EXCUSE.search(source)  # "There is no value." may well be "None".
    is_json = JSON_START.match(answer) and not source.startswith(("{", "["))
    is_markup = TAG_START.match(answer) and source[:1].isalnum() and "<" not in source
    return bool(is_json or is_markup or (STRUCTURE.search(answer) and not STRUCTURE.search(source)))


def _is_double(source: str, answer: str) -> bool:
    return _length(answer) > DOUBLE * _length(source) and " " in source


def _words(text: str) -> list[str]:
    return WORD.findall(text)


def _length(text: str) -> int:
    return len(" ".join(text.split())) + 2 * len(DENSE.findall(text))
