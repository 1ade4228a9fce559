"""The engine `openai`: any OpenAI-compatible chat server."""

import logging
from collections import Counter
from collections.abc import Sequence
from typing import Annotated

import msgspec

from onlinemt.engines.chat.answers import translation_in
from onlinemt.engines.chat.client import KEY_VARIABLE, ChatClient
from onlinemt.engines.chat.prompt import RESPONSE_FORMAT, Prompt
from onlinemt.engines.http_client import read_options
from onlinemt.engines.interface import Candidate
from onlinemt.engines.masking import Masked
from onlinemt.errors import MAX_SEGMENT_CHARACTERS
from onlinemt.memory.history import HistoryEntry
from onlinemt.terms.term import TermMatch
from onlinemt.text.tokens import CODE, GLUE, TAG, has_words, tokenize

log = logging.getLogger(__name__)

USAGE = (
    "Write the engine as openai:URL,model=NAME[,timeout=SECONDS][,examples=N], with at most "
    f"3,600 seconds and 50 examples. A key goes in {KEY_VARIABLE}."
)
# An answer may have a token for each byte of the source, which is about three times what a
# translation needs, and these for the JSON around it. A model that loops is stopped there.
SPARE_TOKENS = 40
REASONING_TOKENS = 8_000  # More, for a model that used them all before it began its answer.


class ChatOptions(msgspec.Struct, forbid_unknown_fields=True):
    model: Annotated[str, msgspec.Meta(min_length=1)]
    timeout: Annotated[float, msgspec.Meta(gt=0, le=3600)] = 60
    examples: Annotated[int, msgspec.Meta(ge=0, le=50)] = 5  # As Moslem et al. (2023) use.


class ChatEngine:
    takes_masks = True

    def __init__(self, argument: str, source_language: str, target_language: str) -> None:
        url, *settings = argument.split(",")
        self.options = read_options(settings, ChatOptions, USAGE)
        self.examples_in_prompt = self.options.examples
        self._client = ChatClient(url, self.options.model, self.options.timeout)
        self._prompt = Prompt(source_language, target_language)

    def allow_key(self) -> None:
        self._client.key.allow()

    def translate(self, source: str, size: int) -> list[Candidate]:
        """The baseline. Where the model gives no translation, it is the source itself."""
        return [Candidate(self.ask(source) or source, 0.0)]

    def ask(
        self, source: str, examples: Sequence[HistoryEntry] = (), terms: Sequence[TermMatch] = ()
    ) -> str | None:
        """The model's translation, unless its answer is empty or cut off twice."""
        if not has_words(source):
            return source
        messages = self._prompt.messages(source, examples, terms)
        most = len(source.encode(errors="replace")) + SPARE_TOKENS
        for _ in range(2):
            completion = self._client.complete(
                messages, temperature=0, max_tokens=most, response_format=RESPONSE_FORMAT
            )
            text = translation_in(completion, source)
            if 0 < len(text) <= MAX_SEGMENT_CHARACTERS:
                return _with_protected_text(text, source)
            is_reasoning = not completion.text.strip() or "<think>" in completion.text
            most += REASONING_TOKENS if is_reasoning and completion.is_cut_off else most
        log.warning("%s gave an empty or cut-off answer twice.", self.options.model)
        return None


def _with_protected_text(translation: str, source: str) -> str:
    """Puts back the tags, placeholders and URLs that the model dropped, changed or repeated."""
    if _protected(translation) == _protected(source):
        return translation
    masked = Masked(source)
    return masked.restore([Candidate(masked.hide(translation), 0.0)])[0].text


def _protected(text: str) -> Counter[str]:
    tokens = zip(*tokenize(text), strict=True)
    return Counter(form.strip(GLUE) for word, form in tokens if word in (TAG, CODE))
