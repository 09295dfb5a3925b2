"""The language that people read. `zh.toml` has the Chinese for each English text.

Reports make their text with `phrase`. Errors and notes are data: they are raised, stored and compared in English, so
that a run reads the same in any language, and `translate` words them where they are shown.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, lru_cache
from pathlib import Path

from doceval.core.errors import InputError
from doceval.core.patterns import regex

LANGUAGES = ("en", "zh")
_language = ContextVar("language", default="en")
current_language = _language.get
# The catalogue's tables that `translate` uses. A heading such as "Field" must never be taken for a user's field.
_MESSAGES = ("notes", "errors")
_PLACEHOLDER = regex(r"(?<!\{)\{(\w+)\}")
_CLAUSE_END = regex(r"""(?<!\w)'[^']*'|"[^"]*"|([:;.] |\.$)""")
_MOST_CLAUSES = 30
_KINDS = {"count": r"[\d,.]+", "quoted": "'.*'|\".*\""}


def check_language(language: str) -> str:
    if language not in LANGUAGES:
        raise InputError(f"the language must be one of {', '.join(LANGUAGES)}")
    return language


@contextmanager
def speaking(language: str) -> Iterator[None]:
    token = _language.set(check_language(language))
    try:
        yield
    finally:
        _language.reset(token)


@cache
def catalogue(language: str) -> dict[str, dict[str, str]]:
    if language == "en":
        return {}
    import tomllib

    return tomllib.loads(Path(__file__).with_name(f"{language}.toml").read_text("utf-8"))


@cache
def _texts(language: str) -> dict[str, str]:
    return {english: text for table in catalogue(language).values() for english, text in table.items()}


def phrase(english: str, /, **values: object) -> str:
    """A text in the reader's language, with each `{name}` filled in."""
    text = _texts(_language.get()).get(english, english)
    if not values:
        return text
    return text.format_map({name: f"{one:,}" if type(one) is int else one for name, one in values.items()})


def phrases(*english: str) -> list[str]:
    return list(map(phrase, english))


def counted(count: int, one: str, many: str, /, **values: object) -> str:
    return phrase(one if count == 1 else many, count=count, **values)


def sentences(*said: str) -> str:
    """One after another, less the empty ones."""
    return ("" if _language.get() == "zh" else " ").join(filter(None, said))


def translate(message: str) -> str:
    """An error or a note in the reader's language. What the catalogue lacks, such as a service's own words, stays."""
    return message if (language := _language.get()) == "en" else _translated(message, language)


@cache
def _templates(language: str) -> list[tuple[list[str], str]]:
    """Each message as its fixed parts and placeholders in turn, with its translation. The wordiest come first."""
    found = [
        (_PLACEHOLDER.split(english.rstrip(".")), text.rstrip("。"))
        for table in _MESSAGES
        for english, text in catalogue(language)[table].items()
    ]
    return sorted(found, key=lambda one: -sum(map(len, one[0][::2])))


@lru_cache(maxsize=4096)
def _translated(message: str, language: str) -> str:
    """Messages are built from clauses, so the fewest that fit a template are translated, and then those around them."""
    ends = [found for found in _CLAUSE_END.finditer(message) if found[1]][:_MOST_CLAUSES]
    starts, stops = [0, *(end.end() for end in ends)], [*(end.start() for end in ends), len(message)]
    spans = sorted(((start, stop) for start in starts for stop in stops if start < stop), key=lambda at: at[1] - at[0])
    marks = _texts(language)
    for parts, text in _templates(language):
        if not all(fixed in message for fixed in parts[::2]):
            continue
        for start, stop in spans:
            if found := _pattern(parts).fullmatch(message, start, stop):
                before, after = message[:start], message[stop:]
                return "".join((
                    before and _translated(before[:-2], language) + marks[before[-2:]],
                    _filled(text, found.groupdict(), language),
                    after and marks[after[:2].ljust(2)] + _translated(after[2:], language),
                ))  # fmt: skip
    return message


def _pattern(parts: list[str]) -> re.Pattern[str]:
    def placeholder(name: str) -> str:
        return f"(?P<{name}>{_KINDS.get(name.rstrip('23'), '.*?')})"

    return re.compile("".join(placeholder(one) if at % 2 else re.escape(one) for at, one in enumerate(parts)), re.S)


def _filled(text: str, values: dict[str, str], language: str) -> str:
    """A `{cause}` is itself a message. Any other value is the user's."""
    return _PLACEHOLDER.sub(
        lambda name: _translated(values[name[1]], language) if name[1].startswith("cause") else values[name[1]], text
    )
