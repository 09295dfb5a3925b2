"""Validate values against a JSON Schema."""

from functools import lru_cache
from typing import Any

from doceval.core.errors import InputError
from doceval.core.rules import Schema


@lru_cache(maxsize=256)
def validator(schema: Schema, *, with_formats: bool = False) -> Any:
    """The drafts differ on whether `format` binds, so the caller says: a reply must keep to it, and a label needn't."""
    import jsonschema_rs

    try:
        return jsonschema_rs.validator_for(schema.json_schema or {}, validate_formats=with_formats, offline=True)
    except ValueError as error:
        raise InputError(f"the JSON Schema is not valid: {str(error).splitlines()[0]}") from None
