"""What training estimates from a corpus, and its layout as a model's arrays."""

from typing import NamedTuple

import msgspec
import numpy as np

from onlinemt.arrays.kernels import Array
from onlinemt.phrase_based import features
from onlinemt.phrase_based.alignment.aligner import Aligner
from onlinemt.phrase_based.decoding.adaptive_options import USUAL_ORIENTATIONS
from onlinemt.phrase_based.decoding.decoder import Decoder
from onlinemt.phrase_based.decoding.inputs import Search, System
from onlinemt.phrase_based.decoding.structure import StructureOf, no_structure
from onlinemt.phrase_based.lm.ngrams import LanguageModel
from onlinemt.phrase_based.phrases.table import PhraseTable


class Words(msgspec.Struct):
    """The two vocabularies, and the truecaser's forms."""

    source: list[str]
    target: list[str]
    forms: dict[str, str]


class Parts(NamedTuple):
    """All that a model's folder holds besides its manifest."""

    table: PhraseTable
    lm: LanguageModel
    aligner: Aligner
    words: Words

    def arrays(self) -> dict[str, Array]:
        words = np.frombuffer(msgspec.json.encode(self.words), np.uint8)
        return self.table._asdict() | self.lm._asdict() | self.aligner._asdict() | {"words": words}

    @classmethod
    def of(cls, arrays: dict[str, Array]) -> "Parts":
        return cls(
            PhraseTable(*map(arrays.__getitem__, PhraseTable._fields)),
            LanguageModel(*map(arrays.__getitem__, LanguageModel._fields)),
            Aligner(*map(arrays.__getitem__, Aligner._fields)),
            msgspec.json.decode(arrays["words"].data, type=Words),
        )

    def decoder(
        self, is_imported: bool = False, structure_of: StructureOf = no_structure
    ) -> Decoder:
        """An imported model gives a copied word no reordering scores, as Moses does."""
        copy_scores = np.zeros(features.STORED, np.float32)
        if not is_imported:
            copy_scores[features.BEFORE :] = np.log(USUAL_ORIENTATIONS * 2)
        return Decoder(
            System(self.table, self.lm, copy_scores), self.words.target, Search(), structure_of
        )
