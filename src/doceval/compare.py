"""Compare two dicts field by field."""

from typing import Any

from doceval.harness import score
from doceval.types import FieldResult


def compare_dicts(expected: dict[str, Any], actual: dict[str, Any]) -> list[FieldResult]:
    return score(expected, actual).fields
