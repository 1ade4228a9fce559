"""A record of the events topic: decoding it, and rejecting it."""

from typing import Any, NamedTuple

from streams import codec
from streams.codec import RefusedError
from streams.commands import Answer, Command, ListProfiles
from streams.events import Event, Rejection
from streams.topics import partition_of


class InputRecord(NamedTuple):
    partition: int
    offset: int
    time: float  # When the broker appended it.
    key: bytes
    payload: bytes

    @property
    def id(self) -> str:
        return f"{self.partition}:{self.offset}"

    def decode(self, partitions: int) -> Event | Command:
        """Its event, if that is valid and under the right key on the right partition."""
        event = codec.decode_event(self.payload)
        if self.key != codec.key_of(event):
            raise RefusedError("malformed", "The key is not the event's run and profile.")
        home = partition_of(self.key, partitions)
        if self.partition != home and not isinstance(event, ListProfiles):
            # Two workers would each own a part of the profile.
            reason = f"The key belongs on partition {home}. Use the murmur2 partitioner."
            raise RefusedError("partition", reason)
        return event

    def reject(self, refusal: RefusedError) -> Rejection | Answer:
        """The reply to this record, addressed as closely as its payload allows."""
        try:
            event = codec.decode_event(self.payload)
        except RefusedError:
            run, profile = codec.split_key(self.key)
            return self._rejection(refusal, run=run, profile=profile, id=self.id)
        if isinstance(event, Event):
            return self.reject_event(event, refusal)
        return event.answer(error=str(refusal), cause=refusal.cause)

    def reject_event(self, event: Event, refusal: RefusedError) -> Rejection:
        """`event` is this record's, or one that was held until this record came."""
        about = {"run": event.run, "profile": event.profile, "translator": event.translator}
        return self._rejection(refusal, **about, seq=event.seq, id=event.id or self.id)

    def _rejection(self, refusal: RefusedError, **address: Any) -> Rejection:
        cause, reason, wait = refusal.cause, str(refusal), refusal.retry_after
        return Rejection(**address, time=self.time, cause=cause, reason=reason, retry_after=wait)
