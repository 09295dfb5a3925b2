"""Read numbers, dates and text into canonical forms."""
