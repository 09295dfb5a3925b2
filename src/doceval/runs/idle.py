"""Find the rules of a schema that no label gives anything to judge."""

from collections.abc import Iterable, Iterator
from typing import Any

from doceval.core.rules import KEYWORD, Rule, Schema, Schemas, fold_name
from doceval.core.units import Case


def idle_rules(schemas: Schemas, cases: Iterable[Case]) -> list[str]:
    """The columns that have a rule of the user's, and that no label has."""
    each = [schemas] if isinstance(schemas, Schema) else schemas.values()
    stated = {rule: name for schema in each for name, rule in _stated(schema)}
    idle = dict.fromkeys(stated.values())
    for case in cases:
        if not idle:
            break
        used: set[Rule] = set()
        _visit((schemas if isinstance(schemas, Schema) else schemas[case.id]).root, case.label, used)
        for rule in used & stated.keys():
            idle.pop(stated[rule], None)
    return list(idle)


def _stated(schema: Schema) -> Iterator[tuple[str, Rule]]:
    # A JSON Schema often gives the types of optional fields that no label uses, so only our own keyword counts there.
    typed = set(_typed_keys(schema.json_schema))
    for name, rule in schema.root.walk():
        has_type = rule.type != "string" and (schema.json_schema is None or rule.name in typed)
        # Ignoring a field acts on outputs too, and a model's aliases are not the user's rules.
        if not rule.ignore and (has_type or rule.options.keys() - {"aliases"}):
            yield name, rule


def _typed_keys(node: Any) -> Iterator[str]:
    for key, child in node.items() if type(node) is dict else enumerate(node) if type(node) is list else ():
        if type(child) is dict and type(options := child.get(KEYWORD)) is dict and "type" in options:
            yield str(key)
        yield from _typed_keys(child)


def _visit(rule: Rule, value: Any, used: set[Rule]) -> None:
    if type(value) is list:
        for item in value if rule.children else ():
            _visit(rule, item, used)
    elif type(value) is dict:
        for key, item in value.items():
            inner = rule
            for part in fold_name(key).split("."):
                if (child := inner.child(part)) is None:
                    break
                inner = child
                # These order rows or items, so they do nothing for a single value.
                if not (child.key or child.order) or child.is_list or type(item) is list:
                    used.add(child)
            else:
                _visit(inner, item, used)
