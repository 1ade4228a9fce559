"""Who may call a server: its administrator, and people with tokens of their own."""

import fcntl
import hmac
import logging
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from hashlib import sha256
from pathlib import Path
from time import time
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta, Struct

from onlinemt.errors import InputError
from onlinemt.formats.files import write_whole
from onlinemt.memory.history import Role
from onlinemt.profile.model_folder import Versioned
from streams.events import MAX_NAME_CHARACTERS

log = logging.getLogger(__name__)

TOKEN_VARIABLE = "CATSTREAM_TOKEN"
FILE_NAME = "tokens.json"
VERSION = 1  # Of the file.
TOKEN_BYTES = 16  # Too many to guess, so a fast hash without a salt protects them.

Name = Annotated[str, Meta(min_length=1, max_length=MAX_NAME_CHARACTERS)]


class Rank(IntEnum):
    """How much a caller may do. Each rank may do all that the lower ones may."""

    NOBODY = 0
    TRANSLATOR = 1
    REVIEWER = 2
    ADMINISTRATOR = 3


class Caller(NamedTuple):
    """Who made a call. Only the administrator is tied to no name and to no profiles."""

    rank: Rank
    name: str = ""
    profiles: tuple[str, ...] = ()


ADMINISTRATOR, NOBODY = Caller(Rank.ADMINISTRATOR), Caller(Rank.NOBODY)


class Person(Struct, frozen=True, forbid_unknown_fields=True):
    """The name, the profiles and the role that a token is bound to."""

    name: Name
    profiles: Annotated[
        tuple[Name, ...], Meta(min_length=1, description="The first serves a call that names none.")
    ]
    role: Role = Role.TRANSLATOR


class StoredToken(Struct, frozen=True):
    """What is kept of a person's token. Neither the token nor its cookie can be made from it."""

    person: Person
    hash: str
    time: float  # When it was made, in seconds since the epoch.


class StoredTokens(Struct):
    """The layout of the file of tokens."""

    version: int
    tokens: list[StoredToken]


class UnknownPersonError(InputError):
    """Nobody with that name has a token."""


class TokenFile:
    """People's tokens, hashed, in a data folder that commands and servers may share.

    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     people = TokenFile(Path(folder))
    ...     token = people.add(Person("ana", ("legal",)))
    ...     Tokens("the administrator's", people).holder(token).name
    'ana'
    """

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME
        self._data = b""
        self._by_hash: dict[str, StoredToken] = {}

    def read(self) -> dict[str, StoredToken]:
        """Return the tokens by their hashes, as the file has them at this moment."""
        try:
            data = self.path.read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return {}
        if not data or data != self._data:
            self._by_hash, self._data = {each.hash: each for each in self._decode(data)}, data
        return self._by_hash

    def add(self, person: Person) -> str:
        """Make a token for a person, and return it. It cannot be read again."""
        token = secrets.token_hex(TOKEN_BYTES)
        with self._editing() as tokens:
            if person.name in tokens:
                raise InputError(f"{person.name} has a token already: revoke that first.")
            tokens[person.name] = StoredToken(person, digest(cookie_of(token)), time())
        return token

    def revoke(self, name: str) -> None:
        if all(each.person.name != name for each in self.read().values()):
            raise UnknownPersonError(f"{name} has no token.")
        with self._editing() as tokens:
            tokens.pop(name, None)

    @contextmanager
    def _editing(self) -> Iterator[dict[str, StoredToken]]:
        """Yield the tokens by name, and store them. The lock keeps a revoked one from returning."""
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock = self.path.with_suffix(".lock").open("w")
        except OSError as error:
            raise InputError(f"Cannot keep tokens in {self.path}: {error.strerror}.") from None
        with lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            tokens = {each.person.name: each for each in self.read().values()}
            yield tokens
            data = msgspec.json.encode(StoredTokens(VERSION, list(tokens.values())))
            write_whole(self.path, msgspec.json.format(data) + b"\n")

    def _decode(self, data: bytes) -> list[StoredToken]:
        try:
            if (version := msgspec.json.decode(data, type=Versioned).version) != VERSION:
                raise InputError(f"{self.path} has version {version}: upgrade catstream.")
            return msgspec.json.decode(data, type=StoredTokens).tokens
        except (msgspec.DecodeError, UnicodeError) as error:
            raise InputError(f"{self.path} is damaged: {error}") from None


class Tokens(NamedTuple):
    """The tokens that a server accepts. Without the administrator's it asks for none."""

    administrator: str | None = None
    people: TokenFile | None = None

    def holder(self, token: str) -> Caller | None:
        return self.holder_of_cookie(cookie_of(token))

    def holder_of_cookie(self, cookie: str) -> Caller | None:
        hashed, own = digest(cookie), digest(cookie_of(self.administrator or ""))
        if self.administrator and hmac.compare_digest(hashed, own):
            return ADMINISTRATOR
        try:
            found = self.people and self.people.read().get(hashed)
        except (InputError, OSError) as error:
            log.error("Only the administrator's token is accepted. %s", error)
            return None
        if not found:
            return None
        return Caller(Rank[found.person.role.name], found.person.name, found.person.profiles)


def cookie_of(token: str) -> str:
    """Return what a browser keeps in place of a token."""
    return digest(f"cookie {token}")


def digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()
