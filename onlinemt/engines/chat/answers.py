"""Finds the translation in a chat model's answer, by taking off only what is certainly not part.

Every rule looks at the source too, which may itself be JSON, a list or a line with a label.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from onlinemt.text import sentences
from onlinemt.text.languages import LanguagePair, locale_of, primary

FIELD = "translation"
REASONING = re.compile(r"\A.*</think(?:ing)?>|<think(?:ing)?>.*", re.DOTALL)
FENCED = re.compile(r"```\w*\n(.*?)```", re.DOTALL)
OBJECT_START = re.compile(r'\{\s*"')
# The one field that was asked for, with quotes or backslashes that are not escaped.
BROKEN_OBJECT = re.compile(rf'\{{\s*"{FIELD}"\s*:\s*"((?:(?!"\s*[,:]\s*").)*)"\s*\}}', re.DOTALL)
ESCAPE = re.compile(r'\\(?:["\\/nt]|u[0-9a-fA-F]{4})')
# "Translation" in the languages that most text is in. A model labels its answer in any of them.
TRANSLATION = (
    r"translat|tradu[cçzi]|übersetz|vertal|översätt|overs[æe]t|käännö|tłumacz|p[řr]eklad|prevod"
    r"|prijevod|fordít|çeviri|tõlge|vertim|tulkoj|terjemah|bản dịch|перевод|переклад|превод|μετάφρ"
    r"|ترجم|תרגום|अनुवाद|คำแปล|翻[译譯訳]|[译譯]文|번역"
)
LABEL = re.compile(r"\A([^:：\n{}\[\"]{1,80})[:：][*_]*\s*")
INTRODUCTION = re.compile(
    r"(?i)\b(?:sure|certainly|of course|here(?: is|'s| you)|answer|reply|response|output|assistant"
    r"|respuesta|resposta|risposta|réponse|antwoo?rt|antwoord)\b"
)
EXCUSE = re.compile(r"(?i)n['’]t\b|not\b|\b(?:no|não|non|ne|nicht)\b|unable|sorry|err|fail|fehl")
AFTERWORD = re.compile(r"(?is)\n[\s(*_]*(note(?=:)|explanation(?=:)|let me know|(?:I )?hope\b).*")
# Chat templates end a turn with such a token, and a server with the wrong template passes it on.
END_OF_TURN = re.compile(r"(?:<[|｜]\w+[|｜]>|</s>|<end_of_turn>|\[/INST\])\Z")
# A list of one, a heading or a block quotation. In many languages "1." is also "first".
BLOCK_MARK = re.compile(r"(?:[-*•>]|#+|1\)|1\.(?= \w+ .*[.!?]\Z)) (?=[^\sa-z])")
ORDINAL = re.compile(r"(?i)\d|first|\bone\b|erste|prim|premi|[一첫]")
QUOTED = re.compile(r"""(?s)"([^"]*)"|“([^“”]*)”|«([^«»]*)»|'([^']*)'|`([^`]*)`|\*\*([^*]*)\*\*""")


class AnswerReader:
    """Reads the answers to prompts for one pair of languages.

    >>> reader = AnswerReader(LanguagePair("en", "es"))
    >>> reader.read('Sure! {"text": "Traducción: Hola."} Anything else?', "Hello.")
    'Hola.'
    >>> reader.read('{"text": "Hola."}', '{"text": "Hello."}')
    '{"text": "Hola."}'
    """

    def __init__(self, languages: LanguagePair) -> None:
        self._languages, target = languages, primary(languages.target)
        names = {locale_of(each).languages.get(target, target) for each in ("en", *languages)}
        language = "|".join(rf"\b{re.escape(name)}\b" for name in sorted(names))
        self._label_word = re.compile(f"(?i){TRANSLATION}|{language}")
        self._code = re.compile(rf"(?i)[\W_]*{target}(?:[-_]\w+)?[\W_]*")
        self._key = re.compile(rf"(?i){TRANSLATION}|{language}|^(?:text|target|output|{target})$")

    def read(self, answer: str, source: str) -> str:
        """Return the answer without its reasoning, JSON and chatter. What is doubtful stays."""
        source = source.strip()
        text = answer if "<think" in source or "</think" in source else REASONING.sub("", answer)
        if "```" not in source and len(fenced := FENCED.findall(text)) == 1:
            text = fenced[0]
        while (inner := self._unwrapped(text, source)) is not None:
            text = inner
        text = _without_marks(self._without_labels(text.strip(), source), source)
        if (after := AFTERWORD.search(text)) and self._is_afterword(after, source):
            text = text[: after.start()].rstrip()
        if (
            (quoted := QUOTED.fullmatch(text))
            and source[:1].isalnum()
            and source[-1] not in "\"”»'"
        ):
            text = "".join(quoted.groups("")).strip()
        # An escape in JSON may be half of a surrogate pair.
        return self._on_one_line(text, source).encode(errors="ignore").decode()

    def _unwrapped(self, text: str, source: str) -> str | None:
        """Return the one translation in the text's JSON, unless that JSON is the source's own."""
        fields = [field for fields in _objects(text) for field in fields]
        if not fields and (broken := BROKEN_OBJECT.fullmatch(text.strip())):
            fields = [(FIELD, _unescaped(broken[1]))]
        strings = {
            value
            for key, value in fields
            if self._key.search(key)
            and isinstance(value, str)
            and (f'"{key}"' not in source or f'"{key}"' in value)
        }
        if OBJECT_START.search(source):  # Then only a field that holds JSON can be a wrapper.
            strings = set(filter(OBJECT_START.search, strings))
        translations = strings - {source} or strings  # Some models repeat the request first.
        return translations.pop() if len(translations) == 1 else None

    def _without_labels(self, text: str, source: str) -> str:
        """Take off openings such as "Traducción:" and "Sure! Here you are:"."""
        while (label := LABEL.match(text)) and _colons(text) > _colons(source):
            if EXCUSE.search(label[1]):  # What follows "Translation failed:" is no translation.
                break
            mentions = [len(self._label_word.findall(each)) for each in (text, source)]
            names_it = self._label_word.search(label[1]) and mentions[0] > mentions[1]
            introduces = INTRODUCTION.search(label[1]) and not INTRODUCTION.search(source)
            # In English, such words may be the translation's own, unless they have a line.
            is_certain = primary(self._languages.target) != "en" or "\n" in label[0]
            if not (names_it or (introduces and is_certain) or self._code.fullmatch(label[1])):
                break
            text = text[label.end() :]
        return text

    def _is_afterword(self, found: re.Match[str], source: str) -> bool:
        is_extra = len(lines_of(found.string[: found.start()])) >= len(lines_of(source))
        is_foreign = primary(self._languages.target) != "en"
        return is_extra and is_foreign and found[1].lower() not in source.lower()

    def _on_one_line(self, text: str, source: str) -> str:
        """Join the lines of an answer that gave each of the source's sentences its own."""
        if len(lines := lines_of(text)) == 1 or len(lines_of(source)) > 1:
            return text
        found = sentences.split(text, self._languages.target)
        expected = sentences.split(source, self._languages.source)
        return " ".join(lines) if len(found) == len(expected) else text


def lines_of(text: str) -> list[str]:
    """Return the lines that are not blank."""
    return list(filter(None, map(str.strip, text.split("\n"))))


def _without_marks(text: str, source: str) -> str:
    """Take off the end of a turn, and Markdown's mark before a single line."""
    if (end := END_OF_TURN.search(text)) and end[0] not in source:
        text = text[: end.start()].rstrip()
    may_be_ordinal = text.startswith("1") and ORDINAL.search(source)
    if may_be_ordinal or "\n" in text or not source[:1].isalpha():
        return text
    mark = BLOCK_MARK.match(text)
    return text[mark.end() :] if mark else text


def _colons(text: str) -> int:
    return text.count(":") + text.count("：")


def _objects(text: str) -> Iterator[list[tuple[str, object]]]:
    """Yield the fields of each outermost JSON object, with any that it repeats."""
    decoder, end = json.JSONDecoder(strict=False, object_pairs_hook=list), 0
    while start := OBJECT_START.search(text, end):
        end = len(text)  # What lies within a broken object is no answer.
        with suppress(ValueError, RecursionError):
            fields, end = decoder.raw_decode(text, start.start())
            yield fields


def _unescaped(string: str) -> str:
    """Read a broken JSON string. One stray backslash, as in a path, makes them all literal."""
    if "\\" in ESCAPE.sub("", string):
        return string
    return ESCAPE.sub(lambda found: json.loads(f'"{found[0]}"'), string)
