"""Import something of the user's by name."""

import functools
import importlib
import os
import sys
import sysconfig
from pathlib import Path
from typing import Any

from doceval.core.errors import InputError, describe


def import_named(spec: str, role: str) -> Any:
    """Import `module:name` or `path/to/file.py:name`. The current folder is importable."""
    module_name, _, attribute = spec.rpartition(":")
    if not module_name or not attribute:
        raise InputError(f"the {role} {spec!r} must be written as module:name")
    folders = [os.getcwd()]
    if module_name.endswith(".py"):
        folder, module_name = os.path.split(module_name.removesuffix(".py"))
        folders.insert(0, os.path.abspath(folder))
    sys.path[:0] = [folder for folder in folders if folder not in sys.path[:2]]
    try:
        found = functools.reduce(getattr, attribute.split("."), importlib.import_module(module_name))
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot import the {role} {spec}: {describe(error)}") from error
    if not callable(found):
        raise InputError(f"the {role} {spec} is not callable")
    return found


def import_own(spec: str, role: str) -> Any:
    """For names in a report, which anyone may have written: only what a file in the current folder defines."""
    module = spec.rpartition(":")[0]
    file = Path(module if module.endswith(".py") else f"{module.replace('.', '/')}.py").resolve()
    if file.is_relative_to(Path.cwd()) and file.is_file() and is_users_file(str(file)):
        found = import_named(spec, role)
        if getattr(sys.modules.get(getattr(found, "__module__", "")), "__file__", None) == str(file):
            return found
    raise InputError(f"the {role} {spec} is not in the current folder, so a report may not run it; give --schema")


def is_users_file(path: str) -> bool:
    """As against Python's own, an installed library's, or doceval's."""
    return not os.path.abspath(path).startswith(_library_folders()) and "site-packages" not in path


@functools.cache
def _library_folders() -> tuple[str, ...]:
    folders = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib", "scripts")]
    return tuple(os.path.join(folder, "") for folder in (*folders, str(Path(__file__).parent.parent)))


def forget_users_modules() -> None:
    """The next import of each reads its file again."""
    for name, module in list(sys.modules.items()):
        if name != "__main__" and (file := getattr(module, "__file__", None)) and is_users_file(file):
            del sys.modules[name]
    importlib.invalidate_caches()
