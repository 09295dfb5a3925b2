"""The canonical form of a text, and what a field's rules forgive in it."""

import re
from collections.abc import Callable, Iterable
from itertools import accumulate

from doceval.core.patterns import regex
from doceval.values.text import CJK

_MARK = r"[!-/:-@\[-`{-~。、·•¡¿「」『』【】《》]"
# A space stays where a number depends on it: "1, 5" is not "1,5", nor "at -5" "at-5".
_SPACE_BESIDE_MARK = regex(
    rf" (?:(?<={_MARK} )(?!(?:(?<=\d[.,] )|(?<=\d [.,] )|(?<=^[.,] ))\d|(?<=\d' )\d{{3}})"
    rf"|(?={_MARK})(?!(?<=\w )[-.]\d|(?<=\d ),\d))"
)
_FULL_STOPS = ".。।۔։"
# Not the marks that say something: the &, % and @ signs, the sharp of C#, and feet and inches.
_PUNCTUATION = r"""[-!(),./:;?\[\\\]_`{|}*。、·•¡¿「」『』【】《》।۔،؛؟]|(?<!\d)['"]|(?<![^\W\d])\#"""
_NUMBER = r"(?:(?<!\w)-)?(?:(?<![\w.])\.)?\d+(?:[.,]\d+)*"
_NUMBER_OR_GAP = regex(rf"({_NUMBER}(?:[/:]{_NUMBER})*)|{_PUNCTUATION}")
_NEEDLESS_GAP = regex(r"\0(?<!\d\0)|\0(?![-.]?\d)")
_GAPS = regex(r"([ \0]+)")
_NO_LETTERS = regex(r"[\W_]+")
_ASCII_NO_LETTERS = bytes(code for code in range(128) if not chr(code).isalnum())
_LETTER = rf"[^\W{CJK}]"

numbers_in = re.compile(rf"{_NUMBER}|[〇零一二两三四五六七八九十百千万亿壹贰叁肆伍陆柒捌玖拾佰仟]+").findall


def letters_of(text: str) -> str:
    """Only the letters and digits."""
    return text.encode().translate(None, _ASCII_NO_LETTERS).decode() if text.isascii() else _NO_LETTERS.sub("", text)


def tidy(text: str) -> str:
    """Drop the spaces beside punctuation, and a final full stop."""
    if " " in text and not text.replace(" ", "").isalnum():
        text = _SPACE_BESIDE_MARK.sub("", text)
    return text[:-1] if text[-1:] in _FULL_STOPS and text[-2:-1] not in _FULL_STOPS else text


def without_punctuation(text: str) -> str:
    """A tidy text's letters and numbers. Each number keeps its sign and inner marks, and stays apart from the next."""
    return _NEEDLESS_GAP.sub("", _GAPS.sub("\0", _blank_punctuation(text))).replace("\0", " ") or text


def have_same_words(one: str, other: str) -> bool:
    """For texts with the same letters: `co-op` may be `co op` or `coop`, but `now here` is not `nowhere`."""
    if one == other:
        return True
    (spaces, gaps), (other_spaces, other_gaps) = _breaks(one), _breaks(other)
    return spaces <= other_gaps and other_spaces <= gaps


def _blank_punctuation(text: str) -> str:
    return _NUMBER_OR_GAP.sub(lambda found: found[1] or "\0", text)


def _breaks(text: str) -> tuple[set[int], set[int]]:
    """After how many characters a text has a bare space, and any gap."""
    parts = _GAPS.split(_blank_punctuation(text))
    gaps = list(zip(accumulate(map(len, parts[::2])), parts[1::2], strict=False))
    return {at for at, gap in gaps if gap == " "}, {at for at, _ in gaps}


def word_replacer(groups: Iterable[list[str]], ignore_punctuation: bool) -> Callable[[str], str]:
    """Return the function that respells each word or phrase of a group as one member of it."""
    heads: dict[str, str] = {}
    for group in groups:
        joined = {heads[word] for word in group if word in heads}
        heads |= dict.fromkeys([*group, *(word for word, head in heads.items() if head in joined)], group[0])
    words = sorted(heads, key=len, reverse=True)
    # An abbreviation takes its dot with it.
    pattern = re.compile("|".join(rf"({_whole(word, ignore_punctuation)})\.?" for word in words))
    return lambda text: pattern.sub(lambda found: f" {heads[words[(found.lastindex or 1) - 1]]} ", text)


def _whole(word: str, ignore_punctuation: bool) -> str:
    body = re.escape(word)
    if ignore_punctuation and not re.search(r"\d", word) and word[0].isalpha():
        body = f"(?:{_PUNCTUATION}| )?".join(map(re.escape, without_punctuation(word)))
    before = rf"(?<!{_LETTER})" * bool(re.match(_LETTER, word)) + r"(?<!\d[.,])" * word[0].isdigit()
    after = rf"(?!{_LETTER})" * bool(re.match(_LETTER, word[-1])) + r"(?![.,]\d)" * word[-1].isdigit()
    return before + body + after
