"""The engines `deepl`, `google` and `libretranslate`, which ask a service for one translation."""

import html
import os
import re
from abc import ABC, abstractmethod
from concurrent.futures import Future
from contextlib import suppress
from threading import BoundedSemaphore, Lock
from typing import Annotated, Any, ClassVar, NamedTuple

import msgspec

from onlinemt.engines.http_client import (
    REFUSING_STATUSES,
    ApiKey,
    HttpClient,
    read_options,
    split_address,
    wants_key,
)
from onlinemt.errors import EngineError, InputError
from onlinemt.protection.spans import PLACEHOLDER, ProtectedSpan, SpanKind, protected_spans
from onlinemt.text.languages import closest, matches, primary

SYNTAX = re.compile(r"[{}\\]")  # In a break: ICU's braces, or an escaped line end.
# Services reorder attributes and add their own, so a mark is known by its `id` alone.
MARK = re.compile(
    r"""<span\b[^<>]*\bid="x(?P<kept>\d+)"[^<>]*>.*?</span>
      | \ *<br\b[^<>]*\bid="x(?P<break>\d+)"[^<>]*>\ *
      | <span\b[^<>]*\bid="g(?P<opening>\d+)"[^<>]*>
      | </span>""",
    re.VERBOSE | re.DOTALL,
)
ENVELOPE_BYTES = 500  # Ample for all of a request but its texts.


class MarkedSource:
    """A source as a service gets it, and the way back from that service's answer.

    A source with no tag or placeholder goes as it is. Any other goes as HTML, in which each
    service keeps an element in its place and leaves alone what has `translate="no"`.

    >>> marked = MarkedSource("Save <b>%s</b> & quit")
    >>> marked.text
    'Save <span id="g0"><span id="x1" translate="no">%s</span></span> &amp; quit'
    >>> marked.unmarked(marked.text.replace("Save", "L&#39;ouvrir"))
    "L'ouvrir <b>%s</b> & quit"
    """

    def __init__(self, source: str) -> None:
        spans = [span for span in protected_spans(source) if _needs_mark(span, source)]
        self.is_html = any(
            kind is not SpanKind.BREAK or SYNTAX.search(source, start, end)
            for start, end, kind in spans
        )
        self._pieces: list[str] = []  # What each mark stands for, by its number.
        self._closings = _closings(spans)
        self.text = self._as_html(source, spans) if self.is_html else source

    def unmarked(self, answer: str, is_escaped: bool = True) -> str:
        """Undo the marking and the escaping, and change nothing else."""
        if not self.is_html:
            return answer
        unescape = html.unescape if is_escaped else str
        parts, done, unclosed = [], 0, list[int]()
        for mark in MARK.finditer(answer):
            parts.append(unescape(answer[done : mark.start()]))
            done = mark.end()
            if mark.lastgroup:
                number = int(mark[mark.lastgroup])
                unclosed += [number] if mark["opening"] else []
            else:
                number = self._closings.get(unclosed.pop(), -1) if unclosed else -1
            parts += self._pieces[number : number + 1] if number >= 0 else []
        return "".join([*parts, unescape(answer[done:])])

    def _as_html(self, source: str, spans: list[ProtectedSpan]) -> str:
        parts, done, closing = [], 0, set(self._closings.values())
        for number, (start, end, kind) in enumerate(spans):
            if kind is SpanKind.BREAK:  # HTML does not keep the spaces beside a line break.
                start = done + len(source[done:start].rstrip(" "))
                end = len(source) - len(source[end:].lstrip(" "))
                end = min([end, *(span.start for span in spans[number + 1 : number + 2])])
                mark = f'<br id="x{number}"/>'
            elif number in self._closings:
                mark = f'<span id="g{number}">'
            elif number in closing:
                mark = "</span>"
            else:  # LibreTranslate unescapes its answer, in which a `<` would start a tag.
                shown = html.escape(source[start:end].replace("<", ""), quote=False)
                mark = f'<span id="x{number}" translate="no">{shown}</span>'
            parts += [html.escape(source[done:start], quote=False), mark]
            self._pieces.append(source[start:end])
            done = end
        return "".join([*parts, html.escape(source[done:], quote=False)])


def _needs_mark(span: ProtectedSpan, source: str) -> bool:
    start, end, kind = span
    if kind is SpanKind.BREAK:  # A run of spaces inside a sentence must not end that sentence.
        return bool(source[start:end].strip(" ")) or start == 0 or end == len(source)
    return (
        kind is not SpanKind.WORD
        or source[start] == "&"
        or bool(PLACEHOLDER.match(source, start, end))
    )


def _closings(spans: list[ProtectedSpan]) -> dict[int, int]:
    """Return, by the number of each opening span, the number of the span that closes it."""
    closings, unclosed = {}, []
    for number, span in enumerate(spans):
        if span.kind is SpanKind.OPENING:
            unclosed.append(number)
        elif span.kind is SpanKind.CLOSING and unclosed:
            closings[unclosed.pop()] = number
    return closings


class TranslationOptions(msgspec.Struct, forbid_unknown_fields=True):
    timeout: Annotated[float, msgspec.Meta(gt=0, le=3600)] = 30
    concurrency: Annotated[int, msgspec.Meta(ge=1, le=256)] = 4


class WaitingSource(NamedTuple):
    marked: MarkedSource
    size: int  # Its bytes in a request.
    answer: Future[str]


class TranslationService(ABC):
    """An engine that asks a service for its one translation. A subclass gives the service's API.

    Threads may share it. A source is sent at once if fewer than `concurrency` calls are under way.
    Sources that had to wait go together in the next call.
    """

    title: ClassVar[str]
    key_variable: ClassVar[str]
    providers: ClassVar[tuple[str, ...]]  # The service's own addresses.
    path: ClassVar[str]
    most_texts: ClassVar[int]  # In one request.
    most_bytes: ClassVar[int]
    # The varieties that the plain language's code does not give, each with the service's own code
    # after `=` if that differs. A language without a region gets the first of its varieties.
    varieties: ClassVar[str]
    escapes_html: ClassVar[bool] = True

    events_in_batch, event_seconds = 1, 0.0  # A call only waits, so the next may start at once.

    def __init__(self, argument: str, source_language: str, target_language: str) -> None:
        settings = list(filter(None, argument.split(",")))
        url = settings.pop(0) if settings and "://" in settings[0] else self._default_url()
        usage = (
            f"{self.title} takes [URL][,timeout=SECONDS][,concurrency=N], with at most 3,600 "
            f"seconds and 256 calls. A key goes in {self.key_variable}."
        )
        options = read_options(settings, TranslationOptions, usage)
        url = split_address(url, self.title, self.key_variable).geturl().rstrip("/")
        self._key = ApiKey(self.key_variable, url.removesuffix(self.path), self.providers)
        self._http = HttpClient(self._key, options.timeout, concurrency=options.concurrency)
        self._source = self._code(source_language) or primary(source_language)
        self._target = self._code(target_language)
        if not self._target:
            raise InputError(f"{self.title} does not write the script of {target_language}.")
        self._slots, self._lock = BoundedSemaphore(options.concurrency), Lock()
        self._waiting: list[WaitingSource] = []

    def allow_key(self) -> None:
        self._key.allow()

    def translate(self, source: str) -> str:
        if not source.strip():
            return source
        marked = MarkedSource(source)
        own = WaitingSource(marked, len(msgspec.json.encode(marked.text)) + 1, Future())
        if own.size + ENVELOPE_BYTES > self.most_bytes:
            raise InputError(f"A segment of {own.size:,} bytes is too long for {self.title}.")
        with self._lock:
            self._waiting.append(own)
        with self._slots:
            if batch := self._take_batch(own):
                self._answer(batch)
        return marked.unmarked(own.answer.result(), self.escapes_html)

    def _headers(self) -> dict[str, str]:
        return {}

    def _body(self, texts: list[str], is_html: bool) -> dict[str, Any]:
        """Return a request's JSON. This is Google's form, which LibreTranslate has too."""
        kind = "html" if is_html else "text"
        return {"q": texts, "source": self._source, "target": self._target, "format": kind}

    @abstractmethod
    def _translations(self, reply: Any) -> Any:
        """Return the list of translations in a reply's JSON."""

    def _default_url(self) -> str:
        return self.providers[0]

    def _code(self, language: str) -> str:
        """Return the service's code for a language, or nothing if it has only another script."""
        codes = dict(each.partition("=")[::2] for each in self.varieties.split())
        if variety := closest(language, codes):
            return codes[variety] or variety
        return primary(language) if matches(language, primary(language)) else ""

    def _take_batch(self, own: WaitingSource) -> list[WaitingSource]:
        """Take a source and those that can go with it, unless another thread has taken it."""
        with self._lock:
            if own not in self._waiting:
                return []
            self._waiting.remove(own)
            batch, room = [own], self.most_bytes - ENVELOPE_BYTES - own.size
            for other in list(self._waiting):
                fits = len(batch) < self.most_texts and other.size <= room
                if fits and other.marked.is_html == own.marked.is_html:
                    self._waiting.remove(other)
                    batch.append(other)
                    room -= other.size
            return batch

    def _answer(self, batch: list[WaitingSource]) -> None:
        try:
            answers = self._call([each.marked.text for each in batch], batch[0].marked.is_html)
        except BaseException as error:  # Each thread raises it, this one too.
            for each in batch:
                each.answer.set_exception(error)
        else:
            for each, answer in zip(batch, answers, strict=True):
                each.answer.set_result(answer)

    def _call(self, texts: list[str], is_html: bool) -> list[str]:
        if self._key.url in self.providers and not self._key.value:
            raise EngineError(f"{self.title} needs a key: set {self.key_variable}.")
        headers = self._headers() | {"Content-Type": "application/json"}
        # The HTTP library would write each character beyond ASCII in six bytes or more.
        body = msgspec.json.encode(self._body(texts, is_html))
        response = self._http.send("POST", self.path, headers=headers, data=body)
        if response.status_code in REFUSING_STATUSES and not wants_key(response):
            raise InputError(self._http.complaint(response))
        reply = self._http.decode(response, object)
        with suppress(LookupError, TypeError, msgspec.ValidationError):
            if len(found := msgspec.convert(self._translations(reply), list[str])) == len(texts):
                return found
        raise EngineError(f"{self._key.url} did not answer as {self.title} does.")


class DeepL(TranslationService):
    """DeepL's API, on the free or the paid host as the key says."""

    title, key_variable = "DeepL", "DEEPL_AUTH_KEY"
    providers, path = ("https://api.deepl.com", "https://api-free.deepl.com"), "/v2/translate"
    most_texts, most_bytes = 50, 128 * 1024
    varieties = "en-US en-GB es-ES=es es-419 fil=tl nb pt-PT pt-BR zh-Hans zh-Hant"

    def _default_url(self) -> str:
        paid, free = self.providers
        return free if os.environ.get(self.key_variable, "").strip().endswith(":fx") else paid

    def _headers(self) -> dict[str, str]:
        return self._key.header(prefix="DeepL-Auth-Key ")

    def _body(self, texts: list[str], is_html: bool) -> dict[str, Any]:
        source = self._source.partition("-")[0]  # Only a target has varieties.
        body = {"text": texts, "source_lang": source.upper(), "target_lang": self._target.upper()}
        tags = {"tag_handling": "html", "tag_handling_version": "v2"} if is_html else {}
        return body | tags

    def _translations(self, reply: Any) -> Any:
        return [each["text"] for each in reply["translations"]]


class GoogleTranslation(TranslationService):
    """Google Cloud Translation's Basic API (v2), which is the one that takes an API key."""

    title, key_variable = "Google Cloud Translation", "GOOGLE_TRANSLATE_API_KEY"
    providers, path = ("https://translation.googleapis.com",), "/language/translate/v2"
    most_texts, most_bytes = 128, 100_000
    varieties = "fr-FR=fr fr-CA mni-Mtei ms ms-Arab nb=no pa pa-Arab pt-BR=pt pt-PT zh-CN zh-TW"

    def _headers(self) -> dict[str, str]:
        return self._key.header("X-Goog-Api-Key", "")

    def _translations(self, reply: Any) -> Any:
        return [each["translatedText"] for each in reply["data"]["translations"]]


class LibreTranslate(TranslationService):
    """A LibreTranslate server: your own, or the hosted one."""

    title, key_variable = "LibreTranslate", "LIBRETRANSLATE_API_KEY"
    providers, path = ("https://libretranslate.com",), "/translate"
    # Each server sets its own limits, and counts every text of a batch as a request.
    most_texts, most_bytes = 1, 1_000_000
    # These are the codes of its models, which its API takes as well as the standard ones.
    varieties = "fil=tl nb pt-PT=pt pt-BR=pb zh-Hans=zh zh-Hant=zt"
    escapes_html = False

    def _body(self, texts: list[str], is_html: bool) -> dict[str, Any]:
        key = {"api_key": self._key.value} if self._key.value else {}
        return super()._body(texts, is_html) | key

    def _translations(self, reply: Any) -> Any:
        return reply["translatedText"]
