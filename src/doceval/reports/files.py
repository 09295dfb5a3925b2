"""Write a report whole or not at all, and never over an input."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from doceval.core.errors import InputError


def check_outputs(
    outputs: Iterable[Path | None], inputs: Iterable[str], label_folders: Iterable[Path | None] = ()
) -> None:
    """Make each output's folder and try writing there, so that a bad path is refused before any work."""
    seen: set[Path] = set()
    existing = {}
    for path in filter(None, outputs):
        try:
            if path.is_dir():
                raise InputError(f"{path}: a folder, where a file to write was expected")
            if _is_device(path):
                continue
            target = path.resolve()
            if target in seen:
                raise InputError(f"{path}: two reports can't share one file")
            if path.suffix.lower() == ".json" and any(
                folder and folder.resolve() == target.parent for folder in label_folders
            ):
                raise InputError(f"{path}: a report in this folder would be read as input next time")
            seen.add(target)
            target.parent.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=target.parent).close()
            if target.exists():
                existing[_identity(target)] = path
        except OSError as error:
            raise InputError(f"{path}: cannot write here ({error.strerror})") from None
    suffixes = tuple({path.resolve().suffix.lower() for path in existing.values()})
    for number, source in enumerate(inputs if existing else ()):
        with suppress(OSError):
            # Among thousands of documents, only those of a report's own type are worth a look at the disk.
            if (number < 1000 or source.lower().endswith(suffixes)) and (clash := existing.get(_identity(source))):
                raise InputError(f"{clash}: this is an input, and a report must not replace it")


def _identity(path: str | Path) -> tuple[int, int]:
    info = os.stat(path)
    return info.st_dev, info.st_ino


def _is_device(path: Path) -> bool:
    """Such as /dev/null or /dev/stdout, which can be written but not replaced."""
    return path.exists() and (not path.is_file() or path.as_posix().startswith(("/dev/std", "/dev/fd/")))


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    target = path.resolve()
    draft = path if _is_device(path) else target.with_name(f".doceval-{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "ab", buffering=1 << 18) as file:
            yield file
        if draft != path:
            if target.exists():
                shutil.copymode(target, draft)
            os.replace(draft, target)
    except OSError as error:
        raise InputError(f"{path}: cannot write ({error.strerror})") from None
    finally:
        if draft != path:
            draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode("utf-8", "backslashreplace"))
