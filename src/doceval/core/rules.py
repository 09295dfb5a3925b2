"""Scoring rules, whichever schema format they came from."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Any

TYPES = (
    "string", "string_list", "number", "boolean", "id", "money", "percent",
    "date", "datetime", "time", "phone", "email", "url",
)  # fmt: skip
# Never read as numbers or dates.
TEXT_TYPES = ("id", "boolean", "phone", "email", "url")
DATE_ORDERS = ("DMY", "MDY", "YMD")
DECIMAL_MARKS = (".", ",")
LIST_ORDERS = ("set", "counted", "ordered")
# A field takes these from the top level, unless it has its own.
TEXT_OPTIONS = ("ignore_punctuation", "case_sensitive")
MISSING_VALUES = ("not_stated", "N/A")
# Holds a field's options in a JSON Schema.
KEYWORD = "x-doceval"


def fold_name(name: str) -> str:
    """Names that differ only in case or surrounding space are one name."""
    return ".".join(part.strip() for part in name.casefold().split("."))


@dataclass(eq=False, frozen=True)
class Rule:
    """How one field is compared. An object's or table's rule holds the rules of its fields."""

    name: str = ""
    type: str = "string"
    is_list: bool = False
    evidence: bool = True
    description: str = ""
    aliases: tuple[str, ...] = ()
    ignore: bool = False
    tolerance: Decimal | None = None
    relative_tolerance: Decimal | None = None
    similarity: float | None = None
    equivalents: tuple[tuple[Any, ...], ...] = ()
    # None leaves these two to the schema's top level.
    ignore_punctuation: bool | None = None
    case_sensitive: bool | None = None
    any_of: bool = False
    function: Callable[[Any, Any], object] | None = None
    key: str | None = None
    order: str | None = None
    currency: str | None = None
    fraction: bool = False
    date_order: str | None = None
    decimal: str | None = None
    # The options as their author wrote them, for reports.
    options: Mapping[str, Any] = field(default_factory=dict)
    # By folded name, with "*" for any other name. A recursive schema makes this a graph with cycles.
    children: Mapping[str, Rule] = field(default_factory=dict)

    def child(self, folded_name: str) -> Rule | None:
        return self.children.get(folded_name) or self._by_alias.get(folded_name) or self.children.get("*")

    @cached_property
    def _by_alias(self) -> dict[str, Rule]:
        return {fold_name(alias): rule for rule in reversed(list(self.children.values())) for alias in rule.aliases}

    def walk(self) -> Iterator[tuple[str, Rule]]:
        """Yield every rule below this one once, with its column name."""
        seen, pending = {self}, [("", self)]
        for prefix, parent in pending:
            for rule in parent.children.values():
                yield prefix + rule.name, rule
                if rule not in seen:
                    seen.add(rule)
                    pending.append((prefix + rule.name + ("[]." if rule.is_list else "."), rule))


@dataclass(eq=False, frozen=True)
class Schema:
    root: Rule = field(default_factory=Rule)
    missing_values: tuple[str, ...] = MISSING_VALUES
    date_order: str | None = None
    decimal: str | None = None
    ignore_punctuation: bool = False
    case_sensitive: bool = False
    # Whether a label that omits a key says nothing about it, rather than that it is empty.
    partial_labels: bool = False
    # From fields.json: the fields that an answer gives in a value/status/evidence envelope.
    fields: Mapping[str, Rule] = field(default_factory=dict)
    # A private copy of the fields.json or JSON Schema that this was read from.
    source: dict[str, Any] | None = None
    # Sentences on what the source holds that has no effect.
    notes: tuple[str, ...] = ()

    @property
    def json_schema(self) -> dict[str, Any] | None:
        return None if self.fields else self.source

    def statements(self) -> list[str]:
        """The rules that differ from the defaults, in words."""
        lines = []
        if self.missing_values != MISSING_VALUES:
            lines.append(f"empty words: {', '.join(map(repr, self.missing_values)) or 'none'}")
        if self.partial_labels:
            lines.append("labels are partial")
        if self.ignore_punctuation:
            lines.append("punctuation is ignored")
        if self.case_sensitive:
            lines.append("letter case counts")
        if self.date_order:
            lines.append(f"date order: {self.date_order}")
        if self.decimal:
            lines.append(f"decimal mark: {self.decimal!r}")
        for column, rule in self.root.walk():
            parts = [rule.type] if rule.type != "string" else []
            parts += [name if value is True else f"{name} {value}" for name, value in rule.options.items() if value]
            parts += [f"not {name}" for name in TEXT_OPTIONS if getattr(self, name) and getattr(rule, name) is False]
            if parts:
                lines.append(f"{column}: {', '.join(parts)}")
        return lines


# One schema for all cases, or one for each case id.
Schemas = Schema | dict[str, Schema]
