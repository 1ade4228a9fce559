"""A model's subword segmentation, by the tokenizers library or by SentencePiece."""

import json
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Protocol

import numpy as np

from onlinemt.arrays.kernels import Array, allocating
from onlinemt.neural.mathematics import maximum
from onlinemt.neural.network import Description

TOKENIZER = "tokenizer.json"
SIDES = ("source", "target")
SPACE = "▁"


class Subwords(Protocol):
    """A model's subword segmentation, by the tokenizers library or by SentencePiece."""

    def split(self, text: str) -> list[tuple[int | None, str]]:
        """Return each subword's token, if it has one, and the text that it stands for."""
        ...

    def piece(self, token: int) -> str | None: ...

    def join(self, pieces: list[str]) -> str: ...


class TokenizerSubwords:
    def __init__(self, path: Path) -> None:
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_file(str(path))
        self._tokenizer.encode_special_tokens = True  # A `</s>` in the text is text.
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()

    def split(self, text: str) -> list[tuple[int | None, str]]:
        found = self._tokenizer.encode(text, add_special_tokens=False)
        spans = zip(found.ids, found.offsets, strict=True)
        return [(token, text[start:end]) for token, (start, end) in spans]

    def piece(self, token: int) -> str | None:
        return self._tokenizer.id_to_token(token)

    def join(self, pieces: list[str]) -> str:
        return self._tokenizer.decoder.decode(pieces)


class SentencePieceSubwords:
    """The subwords of Marian and M2M100, whose file of token numbers may lack some pieces."""

    def __init__(self, model: Path, numbers: Path) -> None:
        from sentencepiece import SentencePieceProcessor

        self._processor = SentencePieceProcessor(model_file=str(model))
        self._tokens: dict[str, int] = json.loads(numbers.read_bytes())
        self._pieces = {token: piece for piece, token in self._tokens.items()}

    def split(self, text: str) -> list[tuple[int | None, str]]:
        pieces = self._processor.encode(text, out_type=str)
        return [(self._tokens.get(piece), piece.replace(SPACE, " ")) for piece in pieces]

    def piece(self, token: int) -> str | None:
        return self._pieces.get(token)

    def join(self, pieces: list[str]) -> str:
        return "".join(pieces).replace(SPACE, " ")


def read_subwords(folder: Path) -> list[Subwords]:
    """Read a converted model's source and target segmentation."""
    if (folder / TOKENIZER).exists():
        return [TokenizerSubwords(folder / TOKENIZER)] * 2
    return [SentencePieceSubwords(folder / f"{s}.spm", folder / f"{s}.json") for s in SIDES]


# Each character to the end of Unicode's Latin blocks has one fallback token. Any other is
# spelled in the 128 high bytes of UTF-8. Profiles store these numbers, so they cannot change.
LATIN = 0x250
FALLBACKS = LATIN + 128
HIGH_BYTE = LATIN - 128  # Added to a byte.
# A fallback's logit is `<unk>`'s, but at least so far below the best. More than a PA margin.
FALLBACK_GAP = 3.0
# Tokenizers flatten these forms, which changes the meaning: 10² would become 102.
FLATTENED = ("<super>", "<sub>", "<fraction>")
PRIVATE_PLANE = 0xF0000  # Added to such a character, to hide it from the tokenizer.
CHARACTERS_CACHED = 10_000


class Vocabulary:
    """Turns text into tokens and back, for one side of a model.

    Tokens below `size` are the model's own. Those from there to `columns` are fallbacks, which
    spell characters that it lacks. The model reads a fallback as `<unk>`, as it did in training.
    """

    def __init__(self, subwords: Subwords, description: Description) -> None:
        self.size, self.columns = description.outputs, description.outputs + FALLBACKS
        self.end, self._unknown = description.end, description.unknown
        self._subwords = subwords
        self._not_text = {None, *description.special}
        unnamed = (token for token in range(self.size) if subwords.piece(token) is None)
        banned = {*description.special, *unnamed} - {self.end}
        self._banned = np.array([token for token in banned if token < self.size], int)
        self._lacks = lru_cache(CHARACTERS_CACHED)(self._lacks_character)

    def lacks(self, text: str) -> bool:
        """Return whether the model cannot read or write some character of the text."""
        return any(map(self._lacks, text))

    def encode(self, text: str) -> list[int]:
        """Turn a target text into tokens, without the end token and never with `<unk>`."""
        hidden = {
            ord(c): ord(c) + PRIVATE_PLANE for c in text if _is_flattened(c) and self._lacks(c)
        }
        shown = {private: code for code, private in hidden.items()}
        tokens = []
        for token, written in self._subwords.split(" ".join(text.split()).translate(hidden)):
            if token is None or token in self._not_text:
                tokens += [self.size + k for c in written.translate(shown) for k in _spelled(c)]
            else:
                tokens.append(token)
        return tokens

    def decode(self, tokens: Iterable[int]) -> str:
        pieces = []
        for is_own, run in groupby(tokens, lambda token: token < self.size):
            if is_own:
                pieces += [self._subwords.piece(t) or "" for t in run if t not in self._not_text]
            else:
                data = b"".join(_bytes(token - self.size) for token in run)
                pieces.append(data.decode(errors="ignore"))
        return " ".join(self._subwords.join(pieces).split())

    def as_source(self, text: str) -> list[int]:
        """Turn a source text into tokens for the encoder, which has no fallbacks."""
        return [self._unknown if t is None else t for t, _ in self._subwords.split(text)]

    def as_inputs(self, tokens: Array) -> Array:
        """Replace fallback tokens by `<unk>`, so that the decoder can read them."""
        return np.where(tokens < self.size, tokens, self._unknown)

    def complete(self, logits: Array, rows: Array) -> Array:
        """Copy rows of the model's logits, with the fallbacks' and without what is not text."""
        return _completed(logits, rows, self._banned, self._unknown)

    def _lacks_character(self, character: str) -> bool:
        if _is_flattened(character):
            character = chr(ord(character) + PRIVATE_PLANE)
        return any(token in self._not_text for token, _ in self._subwords.split(character))


@allocating
def _completed(logits: Array, rows: Array, banned: Array, unknown: int) -> Array:
    size = logits.shape[1]
    completed = np.empty((len(rows), size + FALLBACKS), np.float32)
    for number, row in enumerate(rows):
        given, own = logits[row], completed[number]
        for token in range(size):
            own[token] = given[token]
        own[banned] = -np.inf
        own[size:] = min(given[unknown], maximum(own[:size]) - FALLBACK_GAP)
    return completed


def _is_flattened(character: str) -> bool:
    return unicodedata.decomposition(character).startswith(FLATTENED)


def _spelled(character: str) -> list[int]:
    code = ord(character)
    return [code] if code < LATIN else [HIGH_BYTE + byte for byte in character.encode()]


def _bytes(fallback: int) -> bytes:
    return chr(fallback).encode() if fallback < LATIN else bytes([fallback - HIGH_BYTE])
