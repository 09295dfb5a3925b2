"""A list that moves to disk once it is large, so that memory does not grow with the dataset."""

import tempfile
import weakref
from array import array
from collections.abc import Callable, Iterator, Sequence
from typing import IO, Any, TypeVar

from doceval.jsontext import decode_own, encode

T = TypeVar("T")

_KEPT_IN_MEMORY = 12 << 20


class Spool(Sequence[T]):
    """Holds its items as JSON. Append everything first, then read in any order."""

    def __init__(self, decode: Callable[[bytes], T] = decode_own) -> None:
        self._decode = decode
        self._offsets = array("q", [0])
        self._file: IO[bytes] | None = None
        self._written = 0
        self._newest = bytearray()

    def append(self, item: T) -> None:
        self.append_encoded(encode(item))

    def append_encoded(self, data: bytes) -> None:
        self._newest += data
        self._offsets.append(self._written + len(self._newest))
        if len(self._newest) > _KEPT_IN_MEMORY:
            if self._file is None:
                self._file = tempfile.TemporaryFile(buffering=1 << 14)  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            self._file.seek(self._written)
            self._written += self._file.write(self._newest)
            del self._newest[:]

    def encoded(self, index: int) -> bytes:
        start, end = self._offsets[index], self._offsets[index + 1]
        if self._file is None or start >= self._written:
            return self._newest[start - self._written : end - self._written]  # type: ignore[return-value]
        self._file.seek(start)
        return self._file.read(end - start)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[at] for at in range(len(self))[index]]
        return self._decode(self.encoded(index if index >= 0 else range(len(self))[index]))

    def __iter__(self) -> Iterator[T]:
        return map(self._decode, map(self.encoded, range(len(self))))

    def __len__(self) -> int:
        return len(self._offsets) - 1
