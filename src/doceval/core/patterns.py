"""Regular expressions that are compiled when they are first used. Compiling them all would slow every start."""

import re
from typing import Any, cast


class _Uncompiled:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, found := getattr(re.compile(self.pattern, self._flags), name))
        return found


def regex(pattern: str, flags: int = 0) -> re.Pattern[str]:
    return cast(re.Pattern[str], _Uncompiled(pattern, flags))
