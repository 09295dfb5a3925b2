"""Import something of the user's by name."""

import functools
import importlib
import os
import sys
from typing import Any

from doceval.errors import InputError, describe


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
