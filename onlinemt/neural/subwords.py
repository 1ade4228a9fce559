"""A model's subword segmentation, by the tokenizers library or by SentencePiece."""

import json
from pathlib import Path
from typing import Protocol

TOKENIZER = "tokenizer.json"
SIDES = ("source", "target")
SPACE = "▁"


class Subwords(Protocol):
    def split(self, text: str) -> list[tuple[int | None, str]]:
        """Each subword's token, if it has one, and the text that it stands for."""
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
    """Marian and M2M100 number the pieces in a file of their own, which may lack some."""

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


def read(folder: Path) -> list[Subwords]:
    """The source's and the target's."""
    if (folder / TOKENIZER).exists():
        return [TokenizerSubwords(folder / TOKENIZER)] * 2
    return [SentencePieceSubwords(folder / f"{s}.spm", folder / f"{s}.json") for s in SIDES]
