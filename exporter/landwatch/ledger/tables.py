"""The dictionaries that events are folded into, whose older entries stay in the index."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

import msgspec

from landwatch.ledger.index import DamagedIndexError, Index

Value = TypeVar("Value")


class Tables:
    """All the tables of one ledger, and the index behind them if there is one."""

    def __init__(self) -> None:
        self.index: Index | None = None
        self.in_memory: dict[str, dict[str, Any]] = {}
        """By table, the entries that were set or looked up. The latter may have been changed."""
        self._replay: Callable[[Index], Tables]

    def new(self, name: str, kind: type[Value]) -> "Table[Value]":
        return Table(self, name, kind)

    def rest_on(self, index: Index, replay: Callable[[Index], "Tables"]) -> None:
        """Use an index that holds every entry. `replay` makes the same from the ledger itself."""
        self.index, self._replay = index, replay
        for entries in self.in_memory.values():
            entries.clear()

    def drop_index(self) -> None:
        """Go on without it, as it is damaged."""
        assert self.index
        for name, replayed in self._replay(self.index).in_memory.items():
            entries = self.in_memory[name]
            entries |= replayed | entries
        self.index = None


class Table(Mapping[str, Value]):
    """A dictionary that loads an entry when it is first asked for. None is not a value."""

    def __init__(self, tables: Tables, name: str, kind: type[Value]) -> None:
        self._tables = tables
        self._name = name
        self._decode = msgspec.msgpack.Decoder(kind).decode
        self._entries: dict[str, Value] = tables.in_memory.setdefault(name, {})

    def find(self, key: str) -> Value | None:
        value = self._entries.get(key)
        if value is not None or not self._tables.index:
            return value
        try:
            if (saved := self._tables.index.get(self._name, key)) is not None:
                self._entries[key] = self._decode(saved)
        except DamagedIndexError:
            self._tables.drop_index()
        return self._entries.get(key)

    def __getitem__(self, key: str) -> Value:
        if (value := self.find(key)) is None:
            raise KeyError(key)
        return value

    def __setitem__(self, key: str, value: Value) -> None:
        self._entries[key] = value

    def __iter__(self) -> Iterator[str]:
        return iter(list(self._whole()))

    def __len__(self) -> int:
        return len(self._whole())

    def _whole(self) -> dict[str, Value]:
        try:
            for key, saved in self._tables.index.items(self._name) if self._tables.index else ():
                if key not in self._entries:
                    self._entries[key] = self._decode(saved)
        except DamagedIndexError:
            self._tables.drop_index()
        return self._entries
