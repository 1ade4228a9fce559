"""A corpus's pairs, also as documents spell them."""

from collections.abc import Iterator
from contextlib import suppress

from onlinemt.errors import InputError
from onlinemt.formats.corpora import Corpus, Pair
from onlinemt.formats.corpora.corpus import tidy
from onlinemt.formats.corpora.files import extension, opened
from onlinemt.formats.documents.document import State
from onlinemt.formats.documents.po import PoDocument


def with_other_spellings(corpus: Corpus) -> Iterator[tuple[Pair, bool]]:
    """Each pair, and whether it is the corpus's own.

    The others have inline codes, or are further plural forms. A profile needs them to give such a
    segment's translation back exactly.
    """
    forms = list(_confirmed_in_catalogues(corpus))
    unseen = {(pair.source, pair.context) for pair in forms}
    for pair in corpus:
        unseen.discard((pair.source, pair.context))
        yield pair, True
        source, target = map(tidy, pair.tagged) if pair.tagged else pair[:2]
        if source != pair.source and target:
            yield Pair(source, target, context=pair.context), False
    yield from ((pair, False) for pair in forms if (pair.source, pair.context) in unseen)


def _confirmed_in_catalogues(corpus: Corpus) -> Iterator[Pair]:
    languages = corpus.source_language, corpus.target_language
    for path in (reader.document for reader in corpus.readers.values()):
        if path and extension(path) == ".po":
            # A corpus may read a file from its target to its source, and a document cannot.
            with opened(path) as file, suppress(InputError):
                for each in PoDocument(str(path), file.read(), *languages).segments:
                    if each.state is State.CONFIRMED:
                        yield Pair(each.source, tidy(each.target), context=each.context)
