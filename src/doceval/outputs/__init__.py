"""A reply or an envelope to bare values."""
