"""The files that a command names. Their content shapes its answers, unless it writes them itself."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from doceval.core.config import ModelConfig
from doceval.core.files import sha256
from doceval.core.usercode import is_users_file
from doceval.extractors.imports import module_files, with_imports

# A larger file, such as a model's weights, goes by its size and time.
_MOST_BYTES_READ = 64 << 20


class CommandFiles:
    """Files go by a hash of their name, as an argument may be a key."""

    def __init__(self, config: ModelConfig) -> None:
        folder, words = Path(config.cwd or ""), list(_words(config.command))
        named = {folder / word for word in words if word}
        scripts = [one for path in named for one in (path, path / "__main__.py") if _is_python(one)]
        for before, word in pairwise(["", *words]):
            if word.startswith("-m") or before == "-m":
                scripts += module_files(f"{word.removeprefix('-m')}.__main__", [folder])
            elif before in ("import", "from") or re.fullmatch(r"[\w.]+:\w+", word):
                scripts += module_files(word.partition(":")[0], [folder])
        program = Path(shutil.which(config.command[0]) or folder / config.command[0])
        scripts += [program] * _is_python(program)
        code = with_imports(scripts, [folder, *(script.parent for script in scripts)])
        if _first_line(program).startswith(b"#!") and is_users_file(str(program)):
            code.add(program)
        self.hashes = {_key(path): _content_hash(path) for path in named | code}
        never_written = set(map(_key, code))
        self._watched = {path: _stamp(path) for path in named if _key(path) not in never_written}
        self._is_first_look = True

    def newly_written(self) -> list[str]:
        """Call this as answers arrive. A person may edit a file meanwhile, so one change doesn't prove it written."""
        written = []
        for path, before in list(self._watched.items()):
            now = self._watched[path] = _stamp(path)
            if now != before and (before is None or not self._is_first_look):
                written.append(_key(path))
                del self._watched[path]
            elif now == before and self._is_first_look:
                del self._watched[path]
        self._is_first_look = False
        return written


def _words(command: list[str]) -> Iterator[str]:
    """An argument may be an option with its value, or a whole line for a shell."""
    for argument in command:
        words = [argument, *re.findall(r"""[^\s'"`;|&<>(),=@]+""", argument)]
        with suppress(ValueError):
            words += shlex.split(argument)
        yield from dict.fromkeys([*words, *(word.partition("=")[2] for word in words if "=" in word)])


def _key(path: Path) -> str:
    return sha256(os.fsencode(os.path.abspath(path).removeprefix(os.getcwd())))[:16]


def _stamp(path: Path) -> tuple[int, int] | None:
    return (os.path.getsize(path), os.stat(path).st_mtime_ns) if os.path.isfile(path) else None


def _content_hash(path: Path) -> str:
    """Empty for a word that names no file."""
    if not (stamp := _stamp(path)):
        return ""
    with suppress(OSError):
        if stamp[0] <= _MOST_BYTES_READ:
            return sha256(path.read_bytes())
    return repr(stamp)


def _first_line(path: Path) -> bytes:
    with suppress(OSError):
        if os.path.isfile(path):
            with path.open("rb") as file:
                return file.readline(200)
    return b""


def _is_python(path: Path) -> bool:
    is_script = path.suffix == ".py" or re.match(rb"#!.*python", _first_line(path))
    return bool(is_script) and os.path.isfile(path) and is_users_file(str(path))
