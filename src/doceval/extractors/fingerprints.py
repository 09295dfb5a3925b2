"""Tell one function of the user's from another, in a way that holds across processes and machines."""

import datetime as dt
import dis
import functools
import inspect
import os
import pickle
import random
import re
import sys
import time
from collections import ChainMap
from collections.abc import Iterable
from contextlib import suppress
from itertools import pairwise
from pathlib import Path, PurePath
from types import BuiltinMethodType, CellType, CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

from doceval.core.files import sha256
from doceval.core.usercode import is_users_file
from doceval.extractors.imports import imported_files, nested, with_imports
from doceval.extractors.secrets import credentials_in_environment

_READS = "LOAD_GLOBAL", "LOAD_NAME", "LOAD_DEREF", "LOAD_CLASSDEREF", "LOAD_FROM_DICT_OR_DEREF"
_PLAIN = str, int, float, complex, type(None), type(...)
# A library's object that is made of more objects than this is machinery, not data.
_MOST_PARTS = 2000
_RECENT_SECONDS = 3600
# For a function as a run left it, its fingerprint from before: what its own calls change makes it no other function.
_before_calls: dict[str, str] = {}


def fingerprint(function: Any) -> str:
    """Of its code, the values that it holds or refers to, and the user's files behind it."""
    now = _as_it_is(function)
    return _before_calls.get(now, now)


def keep_fingerprint(function: Any, before: str) -> None:
    """Call this once a run has called the function in this process."""
    _before_calls[_as_it_is(function)] = before


def _as_it_is(function: Any) -> str:
    reader = _Reader()
    try:
        digest = reader.digest(function)
        if inspect.isfunction(inner := inspect.unwrap(function)):
            # Its own module counts, even if it is installed as a library.
            reader.add_file(inner.__globals__)
        return _joined([digest, *sorted(sha256(file.read_bytes()) for file in with_imports(reader.files))])
    except Exception:
        # The user's objects may raise anything. What can't be read is never taken for unchanged.
        return os.urandom(32).hex()


def _joined(parts: Iterable[str]) -> str:
    return sha256(repr(list(parts)).encode())


def _is_own(namespace: dict[str, Any]) -> bool:
    """Whether a module's names are the user's. A notebook has no file."""
    if file := namespace.get("__file__"):
        return is_users_file(file)
    return namespace.get("__spec__") is None or is_users_file(next(iter(namespace.get("__path__", ())), __file__))


def _is_own_class(kind: type) -> bool:
    """A debugger may run the user's code as `__main__`, and a loader may leave its module unlisted."""
    if module := sys.modules.get(kind.__module__):
        return kind.__module__ == "__main__" or _is_own(vars(module))
    return any(isinstance(member, FunctionType) and _is_own(member.__globals__) for member in vars(kind).values())


class _NotData(Exception):
    """A library's object holds a lock, a connection or the like."""


class _Reader:
    def __init__(self) -> None:
        self.files: set[Path] = set()
        # Each value is kept, so that no other takes its id.
        self._seen: dict[int, tuple[Any, str]] = {}
        self._credentials, self._folder = credentials_in_environment(), os.getcwd()
        self._parts = 0

    def add_file(self, namespace: dict[str, Any]) -> None:
        if file := namespace.get("__file__"):
            self.files.add(Path(file))

    def digest(self, value: Any) -> str:
        if isinstance(value, (float, dt.datetime)):
            moment = value if isinstance(value, float) else value.year > 1970 and value.timestamp()
            if 0 <= time.time() - moment < _RECENT_SECONDS:
                return "a reading of the clock"
        if isinstance(value, (str, PurePath)):
            # On a cluster, the code is in another folder.
            text = str(value)
            return "a key" if text in self._credentials else repr(text.removeprefix(self._folder))
        if isinstance(value, _PLAIN):
            return repr(value)
        if isinstance(value, bytes | bytearray):
            return sha256(bytes(value))
        if id(value) not in self._seen:
            self._seen[id(value)] = value, "itself"
            self._seen[id(value)] = value, _joined([type(value).__name__, *map(self.digest, self._contents(value))])
        return self._seen[id(value)][1]

    def _contents(self, value: Any) -> Iterable[Any]:
        if isinstance(value, FunctionType):
            return self._function(value)
        if isinstance(value, type):
            return self._class(value)
        if type(value) not in (dict, list, tuple) and _is_own_class(type(value)):
            items = value.items() if isinstance(value, dict) else value if isinstance(value, list | tuple | set) else ()
            return type(value), object.__getstate__(value), list(items)
        match value:
            case list() | tuple():
                return value
            case dict() | MappingProxyType():
                return [part for item in list(value.items()) for part in item]
            case set() | frozenset():
                return sorted(map(self.digest, value))
            case CodeType():
                return value.co_code, value.co_consts, value.co_names, value.co_varnames
            case ModuleType():
                if _is_own(vars(value)):
                    self.add_file(vars(value))
                return [value.__name__]
            case MethodType():
                return value.__func__, value.__self__
            case BuiltinMethodType():
                return value.__qualname__, value.__self__
            case functools.partial() | functools.partialmethod():
                return value.func, value.args, value.keywords
            case property():
                return [value.fget]
            case functools.cached_property():
                return [value.func]
            case staticmethod() | classmethod():
                return [value.__func__]
            case re.Pattern():
                return value.pattern, value.flags
            case random.Random() | os._Environ():
                return ()
        return [self._library_object(value)]

    def _function(self, function: FunctionType) -> Iterable[Any]:
        code, namespace = function.__code__, function.__globals__
        cells = dict(zip(code.co_freevars, map(_held, function.__closure__ or ()), strict=True))
        if not _is_own(namespace):
            # A library's decorator holds the user's function.
            return function.__module__, code.co_qualname, cells
        self.add_file(namespace)
        self.files.update(imported_files(code, Path(namespace.get("__file__") or "notebook").absolute()))
        steps = [step for part in nested(code) for step in dis.get_instructions(part)]
        # A variable that the function sets, or a list that it only adds to, is a counter, a cache or a log.
        state = {step.argval for step in steps if step.opname in ("STORE_GLOBAL", "STORE_DEREF")}
        values = ChainMap(cells, namespace)
        used = {
            step.argval
            for step, after in pairwise(steps)
            if step.opname in _READS and step.argval in values
            if not (after.argval == "append" and type(values[step.argval]) is list)
        }
        held = [(name, values[name]) for name in sorted(used - state)]
        names = sorted({name for part in nested(code) for name in part.co_names})
        modules = [value for _, value in held if isinstance(value, ModuleType) and _is_own(vars(value))]
        for module in modules:
            members = {name: vars(module)[name] for name in names if name in vars(module)}
            held += members.items()
            inner = (one for one in members.values() if isinstance(one, ModuleType) and _is_own(vars(one)))
            modules += [one for one in inner if one not in modules]
        return code, function.__defaults__, function.__kwdefaults__, vars(function), held

    def _class(self, kind: type) -> Iterable[Any]:
        if not _is_own_class(kind):
            return kind.__module__, kind.__qualname__
        self.add_file(getattr(sys.modules.get(kind.__module__), "__dict__", {}))
        # Python and libraries keep their own books in a class, under names like these.
        members = {
            name: member
            for name, member in vars(kind).items()
            if isinstance(member, FunctionType) or not name.startswith(("__", "_abc_"))
        }
        fields = repr([vars(kind).get(name) for name in ("__doc__", "__annotations__", "__pydantic_fields__")])
        return kind.__qualname__, kind.__bases__, members, re.sub(r" at 0x\w+", "", fields)

    def _library_object(self, value: Any) -> str:
        """Data, such as a table or a fitted model, counts whole. Of a client, only its public settings do."""
        attributes = getattr(value, "__dict__", {})
        if "__wrapped__" in attributes:
            return self.digest(attributes["__wrapped__"])
        if hasattr(type(value), "data_ptr"):
            # A tensor's pickle holds its address.
            return repr(value)
        is_outermost, known, files = not self._parts, len(self._seen), set(self.files)
        self._parts += 1
        try:
            if self._parts > _MOST_PARTS:
                raise _NotData
            return self.digest(_pickled_parts(value))
        except (_NotData, RecursionError):
            if not is_outermost:
                raise
        finally:
            self._parts *= not is_outermost
        while len(self._seen) > known:
            self._seen.popitem()
        self.files = files
        if hasattr(type(value), "__array__"):
            return sha256(pickle.dumps(value))
        return self.digest({name: one for name, one in attributes.items() if name[:1] != "_" and _is_setting(one)})


def _is_setting(value: Any) -> bool:
    if isinstance(value, dict | list | tuple):
        return all(map(_is_setting, value.values() if isinstance(value, dict) else value))
    return isinstance(value, (*_PLAIN, FunctionType)) or _is_own_class(type(value))


def _pickled_parts(value: Any) -> list[Any]:
    try:
        parts = value.__reduce_ex__(4)
        return [parts] if isinstance(parts, str) else [*parts[:3], *(list(items or ()) for items in parts[3:5])]
    except Exception:
        raise _NotData from None


def _held(cell: CellType) -> Any:
    with suppress(ValueError):
        return cell.cell_contents
