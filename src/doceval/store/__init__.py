"""The run folder: every answer as it arrives."""
