"""What the bench needs of a system, whether it runs in this process or behind an address."""

from collections.abc import Callable
from typing import NamedTuple, Protocol


class SystemLesson(NamedTuple):
    """A post-edit as a system is taught it."""

    key: str  # Names the segment to a service, for which a repeat then replaces the first.
    source: str
    suggestion: str | None  # A seeded pair has none.
    post_edit: str


class Instance(Protocol):
    """A system as one profile has taught it. Every failure is an `EngineError`."""

    # Under this name a service keeps what it was taught. Empty if nothing outlives the process.
    remote_name: str

    def translate(self, source: str, key: str) -> str: ...

    def learn(self, lesson: SystemLesson) -> None: ...

    def delete(self) -> None:
        """Make the service drop what it was taught."""
        ...


# Given a remote name, it gives that instance again. Given none, one that has learned nothing.
OpenInstance = Callable[[str], Instance]
