"""Give verdicts the confidences and places that came with their values, and check the quotes that did."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from doceval.core.rules import Rule, fold_name
from doceval.core.scorecard import Quote
from doceval.core.verdict import FieldPath, Verdict, row_of
from doceval.outputs.claims import Claim
from doceval.outputs.envelope import Opened
from doceval.scoring.matching import Matcher
from doceval.scoring.search import occurs
from doceval.scoring.structure import HasQuote
from doceval.values.text import fold


def attach_claims(matcher: Matcher, verdicts: list[Verdict], claims: Sequence[tuple[FieldPath, Claim]]) -> None:
    """A list has one verdict, so it is as sure as its least sure item, and stands where its first one does."""
    root = matcher.columns.rule
    by_field = defaultdict(list)
    for path, claim in claims:
        by_field[_address(root, _field_of(path))].append(claim)
    for verdict in verdicts:
        if verdict.output_row is None:
            continue
        own_path = (
            verdict.output_row + verdict.path[len(row_of(verdict.path)) :] if verdict.output_row else verdict.path
        )
        for claim in by_field.get(_address(root, own_path), ()):
            verdict.place = verdict.place or claim.place
            if claim.confidence is not None and (verdict.confidence is None or claim.confidence < verdict.confidence):
                verdict.confidence = claim.confidence


def _field_of(path: FieldPath) -> FieldPath:
    return _field_of(path[:-1]) if path and type(path[-1]) is int else path


@lru_cache(maxsize=4096)
def _address(rule: Rule | None, path: FieldPath) -> FieldPath:
    """One for all the spellings of a path that are scored alike. A lone object is a table's first row."""
    address: list[str | int] = []
    for part in path:
        if isinstance(part, int):
            address += [part] if part else []
            continue
        for name in fold_name(str(part)).split("."):
            rule = rule and rule.child(name)
            address.append(fold_name(rule.name) if rule and rule.aliases else name)
    return tuple(address)


def other_quotes(matcher: Matcher, opened: Opened, checked: list[Quote], has_quote: HasQuote) -> Iterator[Quote]:
    """The answer's quotes that are not among those `checked` with its structure."""
    root = matcher.columns.rule
    known = {(_address(root, (quote.field,)), quote.text) for quote in checked}
    for path, value, texts in opened.quotes:
        if texts := [text for text in texts if (_address(root, path), text) not in known]:
            column = matcher.columns.at(_field_of(path))
            is_told = type(value) is not dict and not matcher.is_empty(column, value)
            has_value = occurs(matcher, column, value, fold(" | ".join(texts))) if is_told else None
            yield from (Quote(column.name, text, has_quote(text), has_value) for text in texts)
