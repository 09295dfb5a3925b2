"""Verdicts to totals, intervals and comparisons. Nothing here reads or writes a file."""
