"""structeval's commands and functions, on doceval's engine."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from structeval.api import evaluate_records, parse_json_object

__all__ = ["evaluate_records", "parse_json_object"]


def __getattr__(name: str) -> Any:
    """Import on first use, so that `--help` is quick."""
    if name not in __all__:
        raise AttributeError(f"module 'structeval' has no attribute {name!r}")
    from structeval import api

    return getattr(api, name)
