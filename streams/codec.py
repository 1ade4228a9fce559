"""Messages as JSON, and the key that sends a profile's events to one partition."""

from typing import Any
from urllib.parse import quote, unquote

import msgspec

from onlinemt.errors import InputError
from streams.commands import Answer, Command
from streams.events import MAX_EVENT_BYTES, MAX_NAME_CHARACTERS, VERSION, Event, Message, Reply

INPUTS = msgspec.json.Decoder(Event | Command)
OUTPUTS = msgspec.json.Decoder(Reply | Answer)
UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)
# The causes of a rejection after which the same event may succeed.
ENGINE, DISK = "engine", "disk"


class RefusedError(InputError):
    """The refusal of an event or a command: a cause for metrics, and a reason for people."""

    def __init__(self, cause: str, reason: str, retry_after: float = 0.0) -> None:
        super().__init__(reason)
        self.cause, self.retry_after = cause, retry_after


class MessageVersion(msgspec.Struct):
    """The one field that a message of any version has."""

    version: int = VERSION


def encode(message: Message) -> bytes:
    try:
        return msgspec.json.encode(message)
    except UnicodeEncodeError as error:
        raise RefusedError("malformed", f"The text is not Unicode: {error.reason}.") from None


def decode_event(payload: bytes) -> Event | Command:
    if len(payload) > MAX_EVENT_BYTES:
        raise RefusedError("too-large", f"An event may have at most {MAX_EVENT_BYTES:,} bytes.")
    return decode(INPUTS, payload)


def decode_reply(payload: bytes) -> Reply | Answer:
    return decode(OUTPUTS, payload)


def decode(decoder: msgspec.json.Decoder, payload: bytes) -> Any:
    try:
        # The version comes first, because a later one may have any other fields.
        check_version(msgspec.json.decode(payload, type=MessageVersion).version)
        return decoder.decode(payload)
    except UNREADABLE as error:
        raise RefusedError("malformed", f"The message cannot be read: {error!s:.200}") from None


def check_version(version: int) -> None:
    if version != VERSION:
        reason = f"The message has version {version!s:.20}, and this catstream reads {VERSION}."
        raise RefusedError("version", reason)


def profile_key(run: str, profile: str) -> bytes:
    """Make the Kafka key of a profile's events.

    >>> profile_key("monday", "legal/es")
    b'monday/legal/es'
    """
    return f"{quote(run, safe='')}/{profile}".encode()


def key_of(event: Event | Command) -> bytes:
    return profile_key(event.run, event.profile)


def split_key(key: bytes) -> tuple[str, str]:
    """Return the run and the profile that a key names. Any bytes are accepted."""
    run, _, profile = key.decode(errors="replace").partition("/")
    return unquote(run)[:MAX_NAME_CHARACTERS], profile[:MAX_NAME_CHARACTERS]
