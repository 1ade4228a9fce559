"""The finished work in a corpus's PO and XLIFF files, as their documents spell it."""

from collections.abc import Iterator
from contextlib import suppress

from onlinemt.corpora import Corpus, Pair
from onlinemt.corpora.corpus import tidy
from onlinemt.corpora.files import extension, opened
from onlinemt.documents.document import State
from onlinemt.documents.formats import BILINGUAL
from onlinemt.errors import InputError


def confirmed_pairs(corpus: Corpus) -> Iterator[Pair]:
    """Unlike the corpus's own pairs, these have all their inline codes and plural forms.

    A profile needs them to give such a segment's translation back exactly.
    """
    languages = corpus.source_language, corpus.target_language
    for path in filter(None, (reader.document for reader in corpus.readers.values())):
        if kind := BILINGUAL.get(extension(path)):
            # A corpus may read a file from its target to its source, and a document cannot.
            with opened(path) as file, suppress(InputError):
                for each in kind(str(path), file.read(), *languages).segments:
                    if each.state is State.CONFIRMED:
                        yield Pair(each.source, tidy(each.target), context=each.context)
