"""Answers and labels to verdicts. Nothing here reads or writes a file."""
