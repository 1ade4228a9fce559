"""A profile's backup: the layout of its file, and the API's calls that make and restore one.

The file is gzip, whose checksum covers all of it. Inside are a line of JSON that says what it is,
and then the profile as `Profile.to_bytes` stores it, which has a version of its own.
"""

import asyncio
import gzip
import zlib
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from io import BytesIO
from time import time
from typing import Annotated, Any, Literal
from uuid import uuid4

import msgspec
from msgspec import Meta, Struct
from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_fixed

from agents.gateway import bodies
from agents.gateway.rpc import RETRY_SECONDS, UnavailableError
from agents.gateway.service import Service
from onlinemt.errors import InputError
from onlinemt.text.languages import LanguagePair, matches
from streams import commands
from streams.commands import CHUNK_BYTES
from streams.events import Date
from streams.topics import RUN

VERSION = 1
MAX_HEADER_BYTES = 10_000
COMPRESSION = 3  # Higher levels take several times as long, for a few percent.
ATTEMPTS = 5  # For one call of a long job. A worker that is away for two minutes does not end it.

patiently = retry(
    retry=retry_if_exception_type(UnavailableError),
    stop=stop_after_attempt(ATTEMPTS),
    wait=wait_fixed(RETRY_SECONDS),
    reraise=True,
)


class BackupFormat(Struct):
    """The fields that the header of a backup of any version has."""

    format: Literal["catstream-backup"]
    version: int


class BackupHeader(BackupFormat):
    """The first line of a backup."""

    profile: bodies.Name
    languages: LanguagePair
    time: Date  # When it was made.


def pack(header: BackupHeader, profile: bytes | bytearray) -> bytes:
    return gzip.compress(msgspec.json.encode(header) + b"\n" + profile, COMPRESSION)


@contextmanager
def unpacking(backup: bytes) -> Iterator[tuple[BackupHeader, gzip.GzipFile]]:
    """Yield a backup's header, and a file from which to read its profile."""
    try:
        with gzip.GzipFile(fileobj=BytesIO(backup)) as file:
            line = file.readline(MAX_HEADER_BYTES)
            if (version := msgspec.json.decode(line, type=BackupFormat).version) != VERSION:
                raise InputError(f"The backup has version {version}: upgrade catstream.")
            yield msgspec.json.decode(line, type=BackupHeader), file
    except (gzip.BadGzipFile, EOFError, zlib.error, msgspec.DecodeError, UnicodeError) as error:
        raise InputError(f"The file is not a whole backup of a profile: {error}") from None


class RestoreQuery(Struct, forbid_unknown_fields=True):
    """The query that says whether a backup may replace a profile."""

    overwrite: bool = False


class RestoreBody(Struct):
    """A backup that is uploaded and waits. The profile has not changed yet."""

    id: Annotated[str, Meta(description="Names it in the calls that finish the restore.")]


async def back_up(service: Service, profile: str) -> bytes:
    """Make a backup of a profile as it is at one moment, while its translators work on."""
    data, about = bytearray(), {"profile": profile, "transfer": uuid4().hex}
    while True:
        chunk = await ask(service.ask_existing, commands.ReadBackup, start=len(data), **about)
        data += chunk.data
        if chunk.next is None:
            break
    pair = LanguagePair(*chunk.languages)
    header = BackupHeader("catstream-backup", VERSION, profile, pair, time())
    return await asyncio.to_thread(pack, header, data)


async def upload_backup(
    service: Service, query: RestoreQuery, backup: bytes, profile: str
) -> RestoreBody:
    """Begin to restore a profile, by uploading its backup."""
    with unpacking(backup) as (header, file):
        if not all(map(matches, header.languages, pair := await service.rpc.pair())):
            raise InputError(f"The backup is for {header.languages}, and the model for {pair}.")
        data = await asyncio.to_thread(file.read)
    transfer = uuid4().hex
    about = {"profile": profile, "transfer": transfer, "overwrite": query.overwrite}
    for start in range(0, len(data) or 1, CHUNK_BYTES):
        chunk = data[start : start + CHUNK_BYTES]
        await ask(service.rpc.ask, commands.StageBackup, start=start, data=chunk, **about)
    return RestoreBody(transfer)


async def finish_restore(service: Service, profile: str, restore: str) -> bodies.ProgressBody:
    """Put an uploaded backup in the profile's place. Call again until it is `done`."""
    answer = await service.rpc.ask(commands.Restore(run=RUN, profile=profile, transfer=restore))
    return bodies.ProgressBody(answer.next is None, answer.next or 0, answer.entries)


@patiently
async def ask(
    send: Callable[[Any], Awaitable[commands.Answer]], kind: type, **fields: Any
) -> commands.Answer:
    """Send a command of a transfer, and while the agents are busy, the same with new ids."""
    return await send(kind(run=RUN, **fields))
