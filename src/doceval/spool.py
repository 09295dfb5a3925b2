"""A list that lives on disk once it is large, so that memory does not grow with the dataset."""

import pickle
import tempfile
import weakref
from array import array
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

T = TypeVar("T")

_KEPT_IN_MEMORY = 8 << 20


class Spool(Sequence[T]):
    """Append everything first, then read in any order."""

    def __init__(
        self, encode: Callable[[T], bytes] = pickle.dumps, decode: Callable[[bytes], T] = pickle.loads
    ) -> None:
        self._encode, self._decode = encode, decode
        self._file = tempfile.SpooledTemporaryFile(_KEPT_IN_MEMORY, buffering=1 << 14)  # noqa: SIM115
        self._offsets = array("q", [0])
        self._unwritten = bytearray()
        weakref.finalize(self, self._file.close)

    def append(self, item: T) -> None:
        self.append_encoded(self._encode(item))

    def append_encoded(self, data: bytes) -> None:
        self._unwritten += data
        self._offsets.append(self._offsets[-1] + len(data))
        if len(self._unwritten) > 1 << 18:
            self._flush()

    def encoded(self, index: int) -> bytes:
        if self._unwritten:
            self._flush()
        start = self._offsets[index]
        self._file.seek(start)
        return self._file.read(self._offsets[index + 1] - start)

    def _flush(self) -> None:
        self._file.seek(0, 2)
        self._file.write(self._unwritten)
        self._unwritten.clear()

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[at] for at in range(len(self))[index]]
        return self._decode(self.encoded(index if index >= 0 else range(len(self))[index]))

    def __iter__(self) -> Iterator[T]:
        return map(self._decode, map(self.encoded, range(len(self))))

    def __len__(self) -> int:
        return len(self._offsets) - 1
