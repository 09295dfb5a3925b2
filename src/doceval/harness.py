"""The types of document that a run takes. Add to the set to take others."""

from doceval.core.formats import SUPPORTED_EXTENSIONS

__all__ = ["SUPPORTED_EXTENSIONS"]
