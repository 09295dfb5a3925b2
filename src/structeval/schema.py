"""Read a schema for `evaluate_records`."""

from doceval.load.schemas import load_schema

__all__ = ["load_schema"]
