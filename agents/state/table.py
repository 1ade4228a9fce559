"""The profiles as a Faust table, whose changelog partitions move with those of the events."""

from collections.abc import Iterator
from typing import Any

import faust
from faust.stores.base import SerializedStore
from faust.types import TP

from agents.state.store import ProfileStore


class TableStore(SerializedStore):
    """What Faust asks of a store."""

    def __init__(self, table: faust.Table, store: ProfileStore) -> None:
        super().__init__("sqlite:", table.app, table, key_serializer="raw", value_serializer="raw")
        self.store = store

    def persisted_offset(self, tp: TP) -> int | None:
        offset = self.store.offsets.get(tp.partition)
        return None if offset is None else offset - 1

    def _get(self, key: bytes) -> bytes | None:
        return self.store.read([key]) or None

    def _contains(self, key: bytes) -> bool:
        return self._get(key) is not None

    def _iterkeys(self) -> Iterator[bytes]:
        return iter(self.store.all_keys())

    def _itervalues(self) -> Iterator[bytes]:
        return (value for _, value in self._iteritems())

    def _iteritems(self) -> Iterator[tuple[bytes, bytes]]:
        return ((key, self.store.read([key])) for key in self._iterkeys())

    def _size(self) -> int:
        return len(self.store.all_keys())

    def _refuse(self, *args: Any, **kwargs: Any) -> Any:
        raise TypeError("Faust would not wait for the changelog: write through a `Processor`.")

    _set = _del = _clear = reset_state = restore_backup = backup_partition = _refuse


class ProfileTable(faust.Table):
    """Takes its `ProfileStore` as the option `store`."""

    def _new_store(self) -> TableStore:
        return TableStore(self, (self.options or {})["store"])
