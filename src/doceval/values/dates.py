"""Read a whole string as a date, a month, a time or both, or not at all."""

import datetime as dt
import re
from collections.abc import Hashable
from functools import lru_cache
from typing import NamedTuple

from doceval.core.patterns import regex
from doceval.values.locales import month_number, weekday_number
from doceval.values.text import shape_of

# The key under which a spelling that fits every date order is returned.
ANY_ORDER = ""


class Month(NamedTuple):
    year: int
    month: int


class Moment(NamedTuple):
    """A time of day on a date, or on `NO_DAY`. With a zone, equal instants are equal."""

    clock: dt.datetime
    fraction: str


NO_DAY = dt.date(2, 1, 1)
# A date cell that has lost its format shows the days since this one.
SPREADSHEET_EPOCH = dt.date(1899, 12, 30)

_NUMERIC = regex(r"(\d{1,4})([-/. ]|\. )(\d{1,2})\2(\d{1,4})\.?")
_COMPACT = regex(r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)")
_NAME = r"(?P<name>[^\d\s.,/'()-]{2,})"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|o|°)?"
_GAP = r"(?:[.,]? (?:of |day of |the |de |del |d')?|[-/.,]|)"
_YEAR = r"'?(?P<year>\d{4}|\d\d)(?: ?(?:г|года|р|r)\.?)?"
_CJK_DIGIT = "[\\d〇○零一二三四五六七八九十]"
_SPELLED = [
    regex(pattern)
    for pattern in (
        rf"(?P<year>{_CJK_DIGIT}{{4}})[年년](?P<month>{_CJK_DIGIT}{{1,2}})[月월](?:(?P<day>{_CJK_DIGIT}{{1,3}})[日号일]?)?"
        r"(?:,?\(?(?:星期|周)?(?P<weekday>(?<=[期周])[一二三四五六天]|[月火水木金土日])(?:曜日)?\)?)?",
        rf"(?:the |den |le )?{_DAY}{_GAP}{_NAME}{_GAP}{_YEAR}",
        rf"{_NAME}{_GAP}{_DAY}(?!\d){_GAP}{_YEAR}",
        rf"{_NAME}{_GAP}'?(?P<year>\d{{4}}|(?<=')\d\d)",
        rf"(?P<year>\d{{4}}){_GAP}{_NAME}(?:{_GAP}{_DAY}\.?)?",
        r"(?P<year>\d{4})[-/](?P<month>\d\d)",
        r"(?P<month>\d\d?)[-/](?P<year>\d{4})",
    )
]
_WEEKDAY_FIRST = regex(r"([^\d\s.,]{2,})\.?,? ")
_CJK_WEEKDAYS = {name: day for names in ("一二三四五六天", "月火水木金土日") for day, name in enumerate(names)}
_CLOCK = regex(
    r"(?:(?P<day>.{6,}?)(?:t|,? (?:at |um |à |- )?|(?<=[日일])))??(?P<half>上午|下午|晚上|午前|午後)?"
    r"(?P<hour>\d\d?)(?:[:点时時h](?:(?P<minute>\d\d)分?(?::?(?<!\d)(?P<second>\d\d)秒?(?:[.,](?P<fraction>\d+))?)?)?)?"
    r"(?<!:)(?: ?(?P<meridiem>[ap])\.? ?m\.?)?"
    r" ?(?P<zone>z|(?:utc|gmt)(?:[-+]\d\d?(?::?\d\d)?)?|[-+]\d\d(?::?\d\d)?)?"
)
_HAS_CLOCK = regex(r"\d(?::\d|h\d\d|[点时時]| ?[ap]\.? ?m\b)")
CLOCK_WORDS = {"noon": "12:00", "midday": "12:00", "midnight": "00:00"}


class _DayLayout(NamedTuple):
    """One way to find a date in a text of one shape."""

    order: str
    year: slice
    month: slice | int
    day: slice | None
    weekday: int | None = None


def read_moment(text: str, shape: bytes, declared: str) -> dict[str, Hashable]:
    """Read folded text. Returns its value under each date order that fits it."""
    if declared == "date" and shape == b"11111":
        return {ANY_ORDER: SPREADSHEET_EPOCH + dt.timedelta(int(text))}
    layouts = _layouts(shape, declared)
    if layouts is not None:
        return _read_day(text, layouts) if layouts else {}
    parts = _CLOCK.fullmatch(text)
    clock = parts and _read_clock(parts)
    if not parts or not clock:
        return {}
    fraction = (parts["fraction"] or "").rstrip("0")
    days: dict[str, Hashable] = {ANY_ORDER: NO_DAY}
    if parts["day"]:
        days = _read_day(parts["day"], _layouts(shape_of(parts["day"]), declared) or ())
    is_padding = declared == "date" and parts["day"] and not (clock.hour or clock.minute or clock.second or fraction)
    return {
        order: day if is_padding else Moment(dt.datetime.combine(day, clock), fraction)
        for order, day in days.items()
        if isinstance(day, dt.date)
    }


def _read_clock(parts: re.Match[str]) -> dt.time | None:
    hour, zone = int(parts["hour"]), parts["zone"]
    if parts["meridiem"] or (parts["half"] and hour <= 12):
        # 晚上1点 is after midnight, on a day that it doesn't say.
        earliest = 5 if parts["half"] == "晚上" else 1
        if not earliest <= hour <= 12 or (hour == 12 and parts["half"] not in (None, "下午")):
            return None
        hour = hour % 12 + (12 if parts["meridiem"] == "p" or parts["half"] in ("下午", "晚上", "午後") else 0)
    # "09:00-17:00" is a range, not a time in a zone.
    if zone and zone[0] == "-" and not parts["day"]:
        return None
    try:
        return dt.time(hour, int(parts["minute"] or 0), int(parts["second"] or 0), tzinfo=_read_zone(zone))
    except ValueError:
        return None


def _read_zone(zone: str | None) -> dt.tzinfo | None:
    if zone is None:
        return None
    offset = zone.lstrip("zutcgm").replace(":", "") or "+0"
    hours, minutes = (offset[1:-2], offset[-2:]) if len(offset) > 3 else (offset[1:], "0")
    length = dt.timedelta(hours=int(hours), minutes=int(minutes))
    return dt.timezone(-length if offset[0] == "-" else length)


def _read_day(text: str, layouts: tuple[_DayLayout, ...]) -> dict[str, Hashable]:
    days: dict[str, Hashable] = {}
    to_number = int if text.isascii() else _cjk_number
    for order, year_at, month, day_at, weekday in layouts:
        try:
            year = to_number(text[year_at])
            if year_at.stop - year_at.start == 2:
                year += 1900 if year >= 69 else 2000
            number = month if isinstance(month, int) else to_number(text[month])
            day = dt.date(year, number, to_number(text[day_at]) if day_at else 1)
        except ValueError:
            continue
        # Year 1 is the "no date" of many databases. Other odd years make a code, not a date.
        if day_at and (year >= 1000 or year == 1) and (weekday is None or weekday == day.weekday()):
            days[order] = day
        elif not day_at and weekday is None and 1000 <= year < 3000:
            days[order] = Month(year, number)
    return days


def _cjk_number(text: str) -> int:
    if text.isdecimal():
        return int(text)
    import cn2an

    return int(cn2an.cn2an(text.replace("○", "零"), "normal"))


@lru_cache(maxsize=4096)
def _layouts(shape: bytes, declared: str) -> tuple[_DayLayout, ...] | None:
    """None for a text with a time of day."""
    text, is_declared = shape.decode(), declared in ("date", "datetime")
    if _HAS_CLOCK.search(text):
        return None
    layouts = _find_day(text, 0, is_declared)
    if not layouts and (parts := _WEEKDAY_FIRST.match(text)) and (dated := _find_day(text, parts.end(), is_declared)):
        weekday = weekday_number(parts[1])
        layouts = [layout._replace(weekday=weekday) for layout in dated if weekday is not None]
    return tuple(layouts)


def _at(parts: re.Match[str], group: int | str) -> slice:
    return slice(*parts.span(group))


def _find_day(text: str, start: int, is_declared: bool) -> list[_DayLayout]:
    if parts := _NUMERIC.fullmatch(text, start):
        return _find_numeric(parts, is_declared)
    for pattern in (*_SPELLED, *([_COMPACT] if is_declared else ())):
        if parts := pattern.fullmatch(text, start):
            found = parts.groupdict()
            # With no day beside it, PRO-2020 is more likely a code than a Czech December.
            is_sure = is_declared or bool(found.get("day"))
            month = month_number(found["name"], is_sure) if "name" in found else _at(parts, "month")
            weekday = _CJK_WEEKDAYS.get(found.get("weekday") or "")
            day = _at(parts, "day") if found.get("day") else None
            return [_DayLayout(ANY_ORDER, _at(parts, "year"), month, day, weekday)] if month else []
    return []


def _find_numeric(parts: re.Match[str], is_declared: bool) -> list[_DayLayout]:
    first, mark, second, third = parts.groups()
    orders = {"DMY": (4, 3, 1), "MDY": (4, 1, 3)}
    if len(first) == 4:
        orders = {ANY_ORDER: (1, 3, 4)} if len(third) <= 2 else {}
    elif len(first) > 2 or len(third) not in (2, 4):
        orders = {}
    elif len(third) == 2 and not is_declared and (mark == " " or (mark == "." and len(first + second) < 4)):
        orders = {}  # 1.2.10 is a version.
    elif len(first) == len(third) == 2:
        orders["YMD"] = (1, 3, 4)
    return [
        _DayLayout(order, _at(parts, year), _at(parts, month), _at(parts, day))
        for order, (year, month, day) in orders.items()
    ]
