"""Row pairing and the search of a source must agree with the verdict on a single value."""

import random

import pytest

from doceval.schemas import load_schema
from doceval.scoring.cells import Cells
from doceval.scoring.columns import Columns
from doceval.scoring.conventions import Conventions
from doceval.scoring.matching import Matcher
from doceval.scoring.search import occurs
from doceval.values.text import fold

# fmt: off
VALUES = [
    "a b", "a-b", "ab", "A b.", "a、b", ["a、b"], ["a", "b"], ["b", "a", "a"], ["a b"], ["ab"], ["a-b", "ab"], "a", ["a", ""],
    "5 mW", "5 MW", "5 mw", ["5 mw", "5 MW"], 1, [1], [1, 2], [2, 1], "$1", ["€1"], None, [], [["a"]], "P1Y", "1 year",
]
RULES = [
    {}, {"ignore_punctuation": True}, {"case_sensitive": True}, {"type": "string_list"}, {"order": "ordered"},
    {"order": "set", "ignore_punctuation": True}, {"equivalents": [["a", "b"]]}, {"similarity": 0.6, "ignore_punctuation": True},
]
SOURCES = [
    ("Quay Road, Cork.", "at 12 Quay Road ,Cork today", {}, True), ("P1Y6M", "for 1 year and 6 months.", {}, True),
    ("4 years", "term: P4Y", {}, True), ("P4M", "for 4 years", {}, False), ("#4821", "Invoice 4821", {"type": "id"}, True),
    (1450, "Rs. 1,450/- only", {}, True), (0.45, "rate ,45 each", {}, True), (45, "a,45", {}, True),
    (3e7, "共3000万元人民币", {}, True), ("Acme Limited", "from Acme Ltd. of Cork", {"equivalents": [["Ltd", "Limited"]]}, True),
    ("AB Sdn Bhd", "A.B. SDN. BHD.", {"ignore_punctuation": True}, True), ("lot 1 5", "lot 1.5", {"ignore_punctuation": True}, False),
]
# fmt: on


def matcher_and_column(rule):
    schema = load_schema({"fields": [{"name": "f", **rule}]})
    columns = Columns(schema, schema.root)
    return Matcher(columns, Conventions(columns, [])), columns["f"]


@pytest.mark.parametrize("rule", RULES, ids=str)
def test_a_columns_keys_and_ceilings_are_true(rule):
    rng, (matcher, column), rows = random.Random(1), matcher_and_column(rule), [0, 1]
    for _ in range(600):
        cells = Cells(matcher, column, rng.choices(VALUES, k=2), rng.choices(VALUES, k=2))
        ceiling = cells.ceiling(rows, rows)
        for row in rows:
            for other in rows:
                is_right, pair = cells.is_right(row, other), (cells.labels[row], cells.outputs[other])
                assert ceiling[row, other] >= is_right, pair
                if cells.is_exact:
                    assert (cells.label_keys[row] == cells.output_keys[other]) == is_right, pair


@pytest.mark.parametrize(("value", "text", "rule", "is_there"), SOURCES)
def test_a_value_is_found_in_any_spelling_that_matches(value, text, rule, is_there):
    assert occurs(*matcher_and_column(rule), value, fold(text)) is is_there


@pytest.mark.parametrize(
    ("label", "output", "rule", "counts"),
    [
        (["a", "a", "b"], ["A", "c", ""], {}, (1, 3, 2)),
        (["a", "a", "b"], "a; a", {"type": "string_list"}, (1, 2, 1)),
        (["$1", "$2"], ["€1", 2], {}, (1, 2, 2)),
        ([1, 2], 2.1, {"tolerance": 0.2}, (1, 2, 1)),
        (None, ["a"], {}, (0, 0, 1)),
    ],
)
def test_shared_items_are_counted_one_to_one(label, output, rule, counts):
    matcher, column = matcher_and_column(rule)
    assert matcher.shared_items(column, matcher.read(column, label), matcher.read(column, output)) == counts
