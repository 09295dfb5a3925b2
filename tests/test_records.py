"""Nested objects, tables and schemas, through `doceval.score`."""

import datetime
import json
import random
from decimal import Decimal

import pydantic
import pytest
from hypothesis import given
from hypothesis import strategies as st

import doceval


def wrong(card):
    return {field.field: (field.failure_mode, field.cause) for field in card.fields if not field.match}


def counts(card):
    return card.fields_correct, card.fields_total


def test_nested_keys_join_with_dots_on_either_side():
    card = doceval.score({"a": {"b": 1}, "c.d": 2, "__meta__": {"x": 1}}, {"a.b": 1, "c": {"d": 2}})
    assert [(field.field, field.match) for field in card.fields] == [("a.b", True), ("c.d", True)]


def test_a_key_in_another_case_is_that_field_but_serves_only_one():
    assert counts(doceval.score({" Total ": 5}, {"total": 5})) == (1, 1)
    assert counts(doceval.score({"a": 1, "A": 1}, {"a": 1})) == (1, 2)


@pytest.mark.parametrize(
    ("label", "output"),
    [({"a": None}, {"a": {"b": 1}}), ({"a": {"b": "x"}}, {"a": "x"}), ({"a": {"b": None}}, {"a": "x"})],
)
def test_the_wrong_shape_is_wrong(label, output):
    assert counts(doceval.score(label, output)) == (0, 1)


def test_an_unlabelled_key_is_scored_only_if_declared():
    label, output = {"a": 1}, {"a": 1, "b": 2, "c": None}
    assert (counts(doceval.score(label, output)), doceval.score(label, output).unscored) == ((1, 1), ["b", "c"])
    schema = {"properties": {"a": {}, "b": {}, "c": {}}}
    assert wrong(doceval.score(label, output, schema)) == {"b": ("hallucination", None)}


def test_missing_and_invented_rows():
    label = {"items": [{"sku": "A", "n": 1}, {"sku": "B", "n": None}]}
    card = doceval.score(label, {"items": [{"sku": "C", "n": 7, "note": ""}, {"sku": "a", "n": 1}]})
    missed, invented = ("missed_field", "missing_row"), ("hallucination", "invented_row")
    assert wrong(card) == {
        "items[1].sku": missed,
        "items[1].n": missed,
        "items[2].sku": invented,
        "items[2].n": invented,
    }
    assert counts(card) == (2, 6)
    assert counts(doceval.score({"items": []}, label)) == (0, 4)
    assert counts(doceval.score({"items": []}, {"items": [{"sku": None}]})) == (1, 1)


def test_a_key_column_or_an_order_decides_the_pairs():
    label = {"t": [{"id": 1, "a": "x", "b": "x"}, {"id": 2, "a": "y", "b": "y"}]}
    output = {"t": [{"id": 2, "a": "x", "b": "x"}, {"id": 1, "a": "y", "b": "y"}]}
    assert counts(doceval.score(label, output)) == (4, 6)
    assert counts(doceval.score(label, output, {"fields": [{"name": "t", "key": "id"}]})) == (2, 6)
    reverse = {"t": label["t"][::-1]}
    assert counts(doceval.score(label, reverse, {"fields": [{"name": "t", "order": "ordered"}]})) == (0, 6)


def test_other_rows_prove_a_date_order():
    label = {"t": [{"n": 1, "day": "25/12/2024"}, {"n": 2, "day": "03/04/2024"}]}
    assert not wrong(doceval.score(label, {"t": [{"n": 2, "day": "2024-04-03"}, {"n": 1, "day": "2024-12-25"}]}))


class Line(pydantic.BaseModel):
    sku: str = pydantic.Field(json_schema_extra={"x-doceval": {"type": "id"}})
    price: Decimal | None = None
    parts: list["Line"] = []


class Order(pydantic.BaseModel):
    day: datetime.date | None = pydantic.Field(None, alias="orderDay")
    paid: bool = False
    lines: list[Line] = []


@pytest.mark.parametrize("schema", [Order, Order.model_json_schema(by_alias=False)])
def test_rules_come_through_refs_unions_and_recursion(schema):
    label = {"day": "20240315", "paid": "y", "lines": [{"sku": "1", "parts": [{"sku": "1.10", "price": 2}]}]}
    output = Order(orderDay="2024-03-15", paid=True, lines=[Line(sku="1", parts=[Line(sku="1.1", price="2.00")])])
    assert list(wrong(doceval.score(label, output, schema))) == ["lines[0].parts[0].sku"]


def test_a_label_may_use_a_models_aliases():
    assert counts(
        doceval.score({"orderDay": "20240315", "paid": False, 7: None}, Order(orderDay="2024-03-15"), Order)
    ) == (3, 3)


def test_ignoring_an_object_ignores_its_fields():
    schema = {"fields": [{"name": "a", "ignore": True}]}
    assert counts(doceval.score({"a": {"b": 1, "c": 2}, "d": 3}, {"a": {"b": 1}, "d": 3}, schema)) == (1, 1)


def test_a_changed_schema_is_read_again(tmp_path):
    schema, path = {"fields": [{"name": "a"}]}, tmp_path / "s.json"
    for declared, accuracy in (("number", 1), ("id", 0)):
        schema["fields"][0]["type"] = declared
        path.write_text(json.dumps(schema))
        assert [doceval.score({"a": "1.0"}, {"a": "1"}, source).accuracy for source in (schema, path)] == [accuracy] * 2


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        ({"fields": []}, "at least one"),
        ({"fields": [{"name": "a", "type": "int"}]}, "a: type must be one of"),
        ({"fields": [{"name": "a", "tolerence": 1}]}, "did you mean 'tolerance'"),
        ({"fields": [{"name": "a"}, {"name": "A"}]}, "repeated"),
        ({"properties": {"a": {"$ref": "other.json"}}}, "points to nothing"),
        ({"properties": {"a": {"x-doceval": {"fuzzy": 1}}}}, "unknown option"),
        ({"vendor": "string"}, "expected a list of 'fields'"),
    ],
)
def test_a_bad_schema_names_its_fault(schema, cause):
    with pytest.raises(doceval.InputError, match=cause):
        doceval.score({"a": 1}, {"a": 1}, schema)


def test_a_verdict_holds_its_path_and_both_values_as_given():
    label = {"t": [{"n": 1}, {"n": 2, "a": {"b": 1.5}}]}
    verdict = doceval.score(label, {"t": [{"n": 2, "a": {"b": " 2 "}}, {"n": 1}]}).fields[2]
    assert (verdict.path, verdict.output_row, verdict.label, verdict.output) == (
        ("t", 1, "a", "b"),
        ("t", 0),
        1.5,
        " 2 ",
    )
    assert (verdict.field, verdict.column, verdict.expected, verdict.actual) == ("t[1].a.b", "t[].a.b", "1.5", "2")


def right_cells(card):
    return sum(verdict.match for verdict in card.fields if len(verdict.path) > 1)


def brute_force(labels, outputs, schema):
    """The most right cells of any pairing, scoring rows only one against one."""
    weights = [
        [right_cells(doceval.score({"t": [row]}, {"t": [other]}, schema)) for other in outputs] for row in labels
    ]
    best = {frozenset(): 0}
    for row in weights:
        for taken, total in list(best.items()):
            for at in set(range(len(outputs))) - taken:
                best[taken | {at}] = max(best.get(taken | {at}, 0), total + row[at])
    return max(best.values())


SCHEMAS = [
    None,
    {"fields": [{"name": "t[].a", "tolerance": 1}, {"name": "t[].inner[].a", "tolerance": 1}]},
    {"fields": [{"name": "t[].b", "similarity": 0.6}, {"name": "t[].c", "any_of": True}, {"name": "t[].d"}]},
    {"fields": [{"name": "t[].a", "function": lambda label, output: len(str(label)) < len(str(output))}]},
]


def random_table(rng, depth=0):
    pool = rng.choice(
        [[1, 2, 3], [1, "$1", "€1", 2, None], ["abc", "abd", "xbd", "", ["abc", "abd"], [1, 2], [2, 1]], range(12)]
    )
    columns = rng.sample("abcd", rng.randint(1, 4))
    is_sparse, is_nested = rng.random() < 0.3, not depth and rng.random() < 0.25

    def row():
        cells = {column: rng.choice(pool) for column in columns if not is_sparse or rng.random() < 0.8} or {"a": 1}
        return cells | ({"inner": random_table(rng, 1)[0]} if is_nested else {})

    labels = [row() for _ in range(rng.randint(1, 3 if depth else 7))]
    outputs = [rng.choice(labels) | (row() if rng.random() < 0.4 else {}) for _ in range(rng.randint(1, 7))]
    return labels, [
        output | {rng.choice("abcd"): rng.choice(pool)} if rng.random() < 0.5 else output for output in outputs
    ]


def shuffle(rng, rows):
    return [
        row | ({"inner": shuffle(rng, row["inner"])} if "inner" in row else {}) for row in rng.sample(rows, len(rows))
    ]


@pytest.mark.parametrize("schema", SCHEMAS)
def test_pairing_equals_brute_force_and_row_order_changes_no_total(schema):
    rng = random.Random(1)
    for _ in range(300):
        labels, outputs = random_table(rng)
        card = doceval.score({"t": labels}, {"t": outputs}, schema)
        assert right_cells(card) == brute_force(labels, outputs, schema), (labels, outputs)
        shuffled = [{"t": shuffle(rng, rows)} for rows in (labels, outputs)]
        assert counts(doceval.score(*shuffled, schema)) == counts(card), (labels, outputs)
        assert counts(card) == (sum(field.match for field in card.fields), len(card.fields))


JSON = st.recursive(
    st.none() | st.booleans() | st.integers(0, 3) | st.sampled_from(["", "a", "N/A"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner, max_size=3),
    max_leaves=12,
)
RECORDS = st.dictionaries(st.sampled_from("abc"), JSON, min_size=1)


@given(RECORDS, RECORDS)
def test_a_label_matches_itself_and_a_failure_gets_nothing(label, output):
    own, failed, card = (doceval.score(label, answer) for answer in (label, None, output))
    assert own.fields_correct == own.fields_total == failed.fields_total
    assert (
        failed.fields_correct == 0 <= card.fields_correct <= own.fields_total <= card.fields_total == len(card.fields)
    )
