"""A list that moves to disk once it is large, so that memory does not grow with the dataset."""

import tempfile
import weakref
from array import array
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any, TypeVar

from doceval.core.jsontext import encode, own_decoder

T = TypeVar("T")

# In memory, one item in so many is measured.
_SAMPLED = 8


class Spool(Sequence[T]):
    """Keeps its items as they are until their JSON would pass `megabytes`, and then only that JSON, in a file."""

    def __init__(self, kind: Any, items: Iterable[T] = (), *, length: int = 0, megabytes: int = 12) -> None:
        """A spool with a `length` has that many places, to `put` items into in any order."""
        self._kind, self._room = kind, megabytes << 20
        self._puts = self._measured = self._measured_bytes = 0
        self._items: list[Any] = [None] * length
        self._starts, self._sizes = array("q", [0]) * length, array("q", [0]) * length
        self._file: IO[bytes] | None = None
        # Asking the file where it stands would cost a system call for each item.
        self._end, self._is_at_end = 0, True
        for item in items:
            self.append(item)

    def append(self, item: T) -> None:
        self._items.append(None)
        self._starts.append(0)
        self._sizes.append(0)
        self.put(len(self._items) - 1, item)

    def put(self, index: int, item: T) -> None:
        if self._file:
            if not self._is_at_end:
                self._file.seek(self._end)
                self._is_at_end = True
            self._starts[index], self._sizes[index] = self._end, self._file.write(encode(item))
            self._end += self._sizes[index]
            return
        self._items[index] = item
        self._puts += 1
        if self._puts % _SAMPLED == 0:
            self._measured += 1
            self._measured_bytes += len(encode(item))
            if self._measured_bytes * len(self._items) > self._room * self._measured:
                self._move_to_disk()

    def _move_to_disk(self) -> None:
        self._file, self._decode = tempfile.TemporaryFile(), own_decoder(self._kind)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        items, self._items = self._items, [None] * len(self._items)
        for index, item in enumerate(items):
            if item is not None:
                self.put(index, item)

    def simplest(self) -> Sequence[T]:
        """A plain list, if the items are in memory."""
        return self if self._file else self._items

    def __getitem__(self, index: Any) -> Any:
        if not self._file:
            return self._items[index]
        if isinstance(index, slice):
            return [self[at] for at in range(len(self))[index]]
        self._file.seek(self._starts[index])
        self._is_at_end = False
        return self._decode(self._file.read(self._sizes[index]))

    def __iter__(self) -> Iterator[T]:
        return map(self.__getitem__, range(len(self)))

    def __len__(self) -> int:
        return len(self._items)
