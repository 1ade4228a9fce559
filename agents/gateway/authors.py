"""Names the author of a seeded file, so that files of one name can be forgotten apart.

A file's pairs get ids that begin with a hash of its path. Their segments' numbers are made from
those ids, so the profile itself shows whether an author is this very file.
"""

import os

from xxhash import xxh3_64_hexdigest

from agents.gateway import bodies
from agents.gateway.client import GatewayClient
from agents.gateway.history import EntryBody, PageOfPeriod
from agents.gateway.service import segment_number
from onlinemt.corpora import Corpus
from streams.events import MAX_NAME_CHARACTERS


async def author_of(client: GatewayClient, profile: str, corpus: Corpus) -> tuple[str, str]:
    """Return the name under which a corpus teaches a profile, and the start of its pairs' ids.

    The name is the file's own, with as many of its folders as tell it from other authors.
    """
    paths = [str(path.resolve()) for path in corpus.paths]
    origin = xxh3_64_hexdigest(b"\0".join(map(os.fsencode, sorted(paths))))
    folders = corpus.path.resolve().parts[1:-1]
    names = ["/".join([*folders[start:], corpus.name]) for start in range(len(folders), -1, -1)]
    names = [name for name in names if len(name) <= MAX_NAME_CHARACTERS] + [origin]
    exists = profile in await client.profiles()
    taken = (await client.inspect(profile)).translators if exists else {}
    for name in filter(taken.__contains__, names):
        entries = (await client.work(profile, name, PageOfPeriod())).entries
        pairs = [entry for entry in entries if entry.kind == "pair"]
        if any(is_from(origin, pair) for pair in pairs):
            return name, origin
        # The path is unknown of a file that has only bans, or was seeded by its name alone.
        if name == corpus.name and (not pairs or any(is_from("", pair) for pair in pairs)):
            return name, ""
    return next(name for name in names if name not in taken or name == origin), origin


def is_from(origin: str, pair: EntryBody) -> bool:
    """Return whether a seeded pair has the number that this origin gives it, or has none."""
    if pair.segment is None:
        return not origin
    body = bodies.PairBody(pair.source, pair.target, pair.context, origin)
    return pair.segment == segment_number(body)
