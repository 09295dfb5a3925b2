"""Read a whole string as a date, a month, a time or both, or not at all."""

import datetime as dt
import re
from collections.abc import Hashable
from typing import NamedTuple

from doceval.scoring.locales import month_number, weekday_number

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

_NUMERIC = re.compile(r"(\d{1,4})([-/. ]|\. )(\d{1,2})\2(\d{1,4})\.?")
_NUMERIC_MONTH = re.compile(r"([12]\d{3})[-/](\d\d)|(\d\d?)[-/]([12]\d{3})")
_COMPACT = re.compile(r"([12]\d{3})(\d\d)(\d\d)")
_WORD = r"[^\d\s.,/'()-]{2,}"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|o|°)?"
_GAP = r"(?:[.,]? (?:of |de |del |d')?|[-/.,]|)"
_YEAR = r"(?P<year>\d{4}|'?\d\d)(?: ?(?:г|года|р|r)\.?)?"
_NAMED = [
    re.compile(pattern).fullmatch
    for pattern in (
        rf"(?:the |den |le )?{_DAY}{_GAP}(?P<month>{_WORD}){_GAP}{_YEAR}",
        rf"(?P<month>{_WORD}){_GAP}{_DAY}(?!\d){_GAP}{_YEAR}",
        rf"(?P<month>{_WORD}){_GAP}(?P<day>)(?P<year>[12]\d{{3}}|'\d\d)",
        rf"(?P<year>\d{{4}}){_GAP}(?P<month>{_WORD})(?:{_GAP}{_DAY}\.?)?",
    )
]
_WEEKDAY_FIRST = re.compile(r"([^\d\s.,]{2,})\.?,? (.*\d.*)")
_CJK_NUMBER = "[\\d〇○零一二三四五六七八九十]"
_CJK = re.compile(
    rf"({_CJK_NUMBER}{{4}})[年년]({_CJK_NUMBER}{{1,2}})[月월](?:({_CJK_NUMBER}{{1,3}})[日号일]?)?"
    r"(?:,?\(?(?:(?:星期|周)([一二三四五六日天])|([月火水木金土日])(?:曜日)?)\)?)?"
)
_CLOCK = re.compile(
    r"(?:(?P<day>.{6,}?)(?:t|,? (?:at |um |à |- )?|(?<=[日일])))??(?P<half>上午|下午|晚上|午前|午後)?"
    r"(?P<hour>\d\d?)(?:[:点时時](?:(?P<minute>\d\d)分?(?::?(?<!\d)(?P<second>\d\d)秒?(?:[.,](?P<fraction>\d+))?)?)?)?"
    r"(?<!:)(?: ?(?P<meridiem>[ap])\.? ?m\.?)?"
    r" ?(?P<zone>z|(?:utc|gmt)(?:[-+]\d\d?(?::?\d\d)?)?|[-+]\d\d(?::?\d\d)?)?"
)
_HAS_CLOCK = re.compile(r"\d(?::\d|[点时時]| ?[ap]\.? ?m\b)")
CLOCK_WORDS = {"noon": "12:00", "midday": "12:00", "midnight": "00:00"}


def read_moment(text: str, declared: str) -> dict[str, Hashable]:
    """Read folded text. Returns its value under each date order that fits it."""
    is_declared = declared in ("date", "datetime")
    if not _HAS_CLOCK.search(text):
        return dict(_read_day(text, is_declared))
    parts = _CLOCK.fullmatch(text)
    clock = parts and _read_clock(parts)
    if not parts or not clock:
        return {}
    fraction = (parts["fraction"] or "").rstrip("0")
    days = _read_day(parts["day"], is_declared) if parts["day"] else {ANY_ORDER: NO_DAY}
    is_padding = declared == "date" and parts["day"] and not (clock.hour or clock.minute or clock.second or fraction)
    return {
        order: day if is_padding else Moment(dt.datetime.combine(day, clock), fraction)
        for order, day in days.items()
        if isinstance(day, dt.date)
    }


def _read_clock(parts: re.Match[str]) -> dt.time | None:
    hour, zone = int(parts["hour"]), parts["zone"]
    if parts["meridiem"] or (parts["half"] and hour <= 12):
        if not 1 <= hour <= 12 or (hour == 12 and parts["half"] not in (None, "下午")):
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


def _read_day(text: str, is_declared: bool) -> dict[str, dt.date | Month]:
    if parts := _NUMERIC.fullmatch(text):
        return _read_numeric(parts, is_declared)
    day = _read_spelled(text, is_declared)
    if day is None and (parts := _WEEKDAY_FIRST.fullmatch(text)) and (days := _read_day(parts[2], is_declared)):
        weekday = weekday_number(parts[1])
        return {order: day for order, day in days.items() if isinstance(day, dt.date) and day.weekday() == weekday}
    return {ANY_ORDER: day} if day else {}


def _read_numeric(parts: re.Match[str], is_declared: bool) -> dict[str, dt.date | Month]:
    first, mark, second, third = parts.groups()
    if len(first) == 4:
        orders = {ANY_ORDER: (first, second, third)} if len(third) <= 2 else {}
    elif len(first) > 2 or len(third) not in (2, 4):
        orders = {}
    elif len(third) == 2 and not is_declared and (mark == " " or (mark == "." and len(first + second) < 4)):
        orders = {}  # 1.2.10 is a version.
    else:
        orders = {"DMY": (third, second, first), "MDY": (third, first, second)}
        if len(first) == len(third) == 2:
            orders["YMD"] = (first, second, third)
    return {order: day for order, (year, month, number) in orders.items() if (day := _date(year, int(month), number))}


def _read_spelled(text: str, is_declared: bool) -> dt.date | Month | None:
    for pattern in _NAMED:
        if parts := pattern(text):
            month = month_number(parts["month"])
            return _date(parts["year"].lstrip("'"), month, parts["day"]) if month else None
    if parts := _NUMERIC_MONTH.fullmatch(text):
        return _date(parts[1] or parts[4], int(parts[2] or parts[3]), None)
    if is_declared and (parts := _COMPACT.fullmatch(text)):
        return _date(parts[1], int(parts[2]), parts[3])
    if parts := _CJK.fullmatch(text):
        return _read_cjk(parts)
    return None


def _read_cjk(parts: re.Match[str]) -> dt.date | Month | None:
    try:
        year, month, number = (part and _cjk_number(part) for part in parts.group(1, 2, 3))
    except ValueError:
        return None
    day = _date(year, int(month), number)
    if weekday := parts[4] or parts[5]:
        stated = ("一二三四五六日" if parts[4] else "月火水木金土日").find(weekday) % 7
        return day if isinstance(day, dt.date) and day.weekday() == stated else None
    return day


def _cjk_number(text: str) -> str:
    if text.isdecimal():
        return text
    import cn2an

    return str(int(cn2an.cn2an(text.replace("○", "零"), "normal")))


def _date(year: str, month: int, day: str | None) -> dt.date | Month | None:
    number = int(year)
    if len(year) == 2:
        number += 1900 if number >= 69 else 2000
    try:
        date = dt.date(number, month, int(day or 1))
    except ValueError:
        return None
    return None if number < 1000 and number != 1 else date if day else Month(number, month)
