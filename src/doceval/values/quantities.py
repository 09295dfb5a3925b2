"""Numbers with a unit: durations, and units whose letter case matters."""

from decimal import Decimal

from doceval.core.patterns import regex
from doceval.values.locales import currency_named

_COUNT = r"(\d{1,9}(?:\.\d{1,9})?)"
_ISO_DURATION = regex(
    rf"p(?!0\d)(?:{_COUNT}y)?(?:{_COUNT}m)?(?:{_COUNT}w)?(?:{_COUNT}d)?(?:t(?=\d)(?:{_COUNT}h)?(?:{_COUNT}m)?(?:{_COUNT}s)?)?"
)
_PERIODS = (
    "years?|yrs?", "months?|mos?|mths?", "weeks?|wks?", "days?", "hours?|hrs?|h", "minutes?|mins?", "seconds?|secs?",
)  # fmt: skip
# "1.500 hours" may be fifteen hundred, and "0900 hours" is a time of day.
_SPELLED_DURATION = regex(
    "".join(rf"(?:(?!0\d)(\d{{1,9}}(?:\.\d\d?)?)[ -]?(?:{names})(?:(?:,? and |, ?| )?(?=\d)|$))?" for names in _PERIODS)
)
_PERIOD = rf"\d{{1,9}}(?:\.\d\d?)?[ -]?(?:{'|'.join(_PERIODS)})(?![a-z])"
# What could be a duration, in a longer text.
DURATIONS = regex(rf"\bp[\dt][\d.ymwdths]*[ymwdhs]|(?<![\d.]){_PERIOD}(?:(?:,? and |, ?| )?{_PERIOD})*")
# Both the milli and the mega of these are in use. No one means megalitres by ML, or megametres by MM.
_MILLI_OR_MEGA = "W Wh Wp J V VA A N Hz Pa Ω Ohm ohm eV Bq T".split()
_CASED_UNITS = {
    **{f"M{unit.upper()}": f"M{unit}" for unit in _MILLI_OR_MEGA},
    **{prefix + unit: prefix + unit.replace("ohm", "Ohm") for prefix in "mM" for unit in _MILLI_OR_MEGA},
    **{prefix + unit: prefix.upper() + unit for prefix in "kKMGT" for unit in ("b", "B", "bps", "Bps")},
    **{unit: unit for unit in "mm mM nm nM Nm μm μM ms mS".split()},
} | {"MOHM": "MOhm"}
_CASED_UNIT = regex(r"\d[ -]?([mMkKGTnNμ][^\W\d]{1,3})\b")
_UNITS = frozenset(
    """g kg mg μg t lb lbs oz gram grams kilogram kilograms ton tons tonne tonnes pound pounds ounce ounces
    m km cm mm μm nm mi in ft yd inch inches foot feet mile miles meter meters metre metres m2 m3 ft2 cm2 cm3 km2 ha
    l ml cl dl gal liter liters litre litres gallon gallons cup cups tsp tbsp pc pcs % ‰ °c °f ¢ cent cents
    s ms sec secs second seconds min mins minute minutes h hr hrs hour hours day days week weeks month months year years
    w kw mw gw wh kwh mwh v kv mv ma mah j kj mj cal kcal hz khz mhz ghz pa kpa mpa bar psi kb mb gb tb mph km/h
    克 千克 公斤 斤 吨 米 厘米 毫米 公里 升 毫升 年 个月 天 小时 分钟""".split()
)
_QUANTITY = regex(r"(\d[\d.,]*) ?(\D{1,12}[23]?)?")


def read_duration(text: str) -> str | None:
    """One spelling for `P1Y6M` and `1 year, 6 months`. Only hours, minutes and seconds have fixed lengths."""
    parts = (_ISO_DURATION if text[:1] == "p" else _SPELLED_DURATION).fullmatch(text)
    if not parts or not parts.lastindex:
        return None
    *calendar, hours, minutes, seconds = map(Decimal, parts.groups("0"))
    counts = zip(
        (*calendar, hours * 3600 + minutes * 60 + seconds), ("years", "months", "weeks", "days", "seconds"), strict=True
    )
    return " ".join(f"{count.normalize():f} {period}" for count, period in counts if count) or "0 seconds"


def cased_units(text: str) -> str:
    """The units in a text that would be other units in another letter case, such as mW and MW."""
    found = _CASED_UNIT.findall(text)
    return " ".join(dict.fromkeys(_CASED_UNITS[unit] for unit in found if unit in _CASED_UNITS)) if found else ""


def differ_in_unit(one: str, other: str) -> bool:
    """Whether two folded texts are the same amount, each with a known unit or none."""
    left, right = _QUANTITY.fullmatch(one), _QUANTITY.fullmatch(other)
    if not left or not right or left[1] != right[1] or left[2] == right[2]:
        return False
    return all(not unit or unit in _UNITS or currency_named(unit, False) for unit in (left[2], right[2]))
