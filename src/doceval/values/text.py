"""Values as text, and folding away the differences between two texts that change no meaning."""

import re
import unicodedata

from doceval.core.patterns import regex

CJK = "\u1100-\u11ff\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003134f"

_ASCII = regex(r"[\0-\x7f]+")
_INVISIBLE = regex("[\u00ad\u061c\u200b-\u200f\u202a-\u202e\u2060\u2066-\u2069\ufe0e\ufe0f\ufeff]")
_PUNCTUATION = {
    **dict.fromkeys("‘’‚‛ʼ′׳", "'"),
    **dict.fromkeys("“”„‟«»״", '"'),
    **dict.fromkeys("‐‑‒–—―−־", "-"),
    "⁄": "/", "٫": ".", "٬": ",", "٪": "%",
}  # fmt: skip
_RESPELLED = regex(f"[{''.join(_PUNCTUATION)}]|[^\\D0-9]")
_SPACE_BESIDE_CJK = regex(f" (?:(?<=[{CJK}] )|(?=[{CJK}]))")
# NFKC makes plain digits of these, which would run into the digits beside them: 10² is not 102.
_RAISED, _LOWERED, _FRAMED = "⁰¹²³⁴-⁹⁺⁻", "₀-₋", "¼-¾⅐-⅟①-⑳⓪㉑-㉟㊱-㊿"
_SMALL_DIGITS = regex(f"([{_RAISED}]+)|([{_LOWERED}]+)|[{_FRAMED}]")
_ALL_ONES = bytes.maketrans(b"0123456789", b"1" * 10)


def fold(text: str) -> str:
    if text.isascii():
        # Splitting a long text into words is slow, and seldom needed.
        return text.lower().strip() if text.isprintable() and "  " not in text else " ".join(text.lower().split())
    return normalise(text).casefold()


def shape_of(text: str) -> bytes:
    """The text with every digit made 1. A column's values have few shapes, so each shape is parsed only once."""
    return text.encode("utf-8", "replace").translate(_ALL_ONES)


def normalise(text: str) -> str:
    """Fold everything but letter case."""
    if text.isascii():
        return " ".join(text.split())
    # Each pass is slow, and most texts have only a few characters that are not ASCII, which show if it is needed.
    if _INVISIBLE.search(unusual := _ASCII.sub("", text)) or _SMALL_DIGITS.search(unusual):
        text = _SMALL_DIGITS.sub(_set_apart, _INVISIBLE.sub("", text))
    text = unicodedata.normalize("NFKC", text)
    if _RESPELLED.search(unusual := _ASCII.sub("", text)):
        text = _RESPELLED.sub(_respell, text)
    text = " ".join(text.split())
    return _SPACE_BESIDE_CJK.sub("", text) if max(unusual, default="") >= CJK[0] else text


def _set_apart(match: re.Match[str]) -> str:
    text, start, end = match.string, match.start(), match.end()
    mark = "^" if match[1] else "_" if match[2] else " "
    before = mark if text[start - 1 : start].isdigit() else ""
    return before + match[0] + (" " if text[end : end + 1].isdigit() else "")


def _respell(match: re.Match[str]) -> str:
    return _PUNCTUATION.get(match[0]) or str(unicodedata.decimal(match[0]))
