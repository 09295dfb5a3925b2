"""Figures as text. Everything before this is exact, so each figure is rounded once."""

import datetime as dt
import math
from decimal import Decimal
from functools import lru_cache

Interval = tuple[float, float]


def ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def _hundredths(share: float) -> Decimal:
    """Less the noise of binary arithmetic, which would decide which way a half is rounded."""
    return Decimal(f"{share * 100:.9f}")


# A run has a line and a row for each document, and few different shares.
@lru_cache(maxsize=1024)
def percent(share: float | None, places: int = 1) -> str:
    if share is None or math.isnan(share):
        return "–"
    # Only all right may show as 100%.
    return f"{_hundredths(min(share, 1 - 10 ** -(places + 2)) if share < 1 else share):.{places}f}%"


def span(interval: Interval) -> str:
    return f"{percent(interval[0])[:-1]}–{percent(interval[1])}"


def points(difference: float) -> str:
    return f"{_hundredths(difference):+.1f}"


def dollars(amount: float | None) -> str:
    if amount is None:
        return "–"
    return f"${amount:.6f}" if 0 < amount < 0.00005 else f"${amount:.4f}"


def seconds(amount: float | None) -> str:
    return "–" if amount is None else f"{amount:.2f}s"


def local_time(time: str) -> str:
    return f"{dt.datetime.fromisoformat(time).astimezone():%Y-%m-%d %H:%M}"


def p_value(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.3f}"
