"""No credit for padding or invention, and whole items in `by_list`."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import doceval

SPARSE = [{"sku": "A", "discount": None, "note": None}, {"sku": "B", "discount": None, "note": None}]
TRIPLES = [["Ana", "works for", "Harbor"], ["Harbor", "based in", "Cork"], ["Bo", "lives in", "Oslo"]]


def scored(label, output, schema=None):
    return doceval.score_predictions({"d": label}, {"d": output}, schema=schema)


@pytest.mark.parametrize("rule", [{}, {"order": "ordered"}, {"key": "note"}])
@pytest.mark.parametrize("padding", [[{}] * 6, [{"sku": "x"}] * 30, [{"sku": "N/A", "note": ""}], [None]])
def test_padding_earns_nothing(padding, rule):
    assert scored({"t": SPARSE}, {"t": padding}, {"fields": [{"name": "t", **rule}]}).fields_correct == 0


ROWS = st.lists(st.fixed_dictionaries(dict.fromkeys("abc", st.none() | st.integers(0, 2))), max_size=6)


@given(ROWS, ROWS, st.integers(1, 20))
def test_blank_rows_change_no_figure(label, output, count):
    plain, padded = (doceval.score({"t": label}, {"t": rows}) for rows in (output, [{"a": None}] * count + output))
    assert (plain.fields_correct, plain.fields_total) == (padded.fields_correct, padded.fields_total)


@given(ROWS, ROWS)
def test_whole_rows_are_those_that_both_sides_have(label, output):
    filled = [[row for row in rows if set(row.values()) != {None}] for rows in (label, output)]
    shared = sum(min(filled[0].count(row), filled[1].count(row)) / filled[0].count(row) for row in filled[0])
    found = scored({"t": label}, {"t": output}).by_list.get("t")
    assert ((found.correct, found.labelled, found.predicted) if found else (0, 0, 0)) == (
        round(shared),
        *map(len, filled),
    )


@pytest.mark.parametrize(
    ("label", "output", "counts"),
    [
        (["Ana", "Bo", "Cy", "Di", "Ed"], ["di", "Ana", "Bo", "Cy"], (4, 5, 4)),
        (["a", "b"], "a", (1, 2, 1)),
        (["a", "b"], None, (0, 2, 0)),
        (None, ["a"], (0, 0, 1)),
        ([{"text": "Cork", "type": "LOC"}], [{"text": "Oslo", "type": "LOC"}], (0, 1, 1)),
        ([{"a": 1}, {"a": 2, "b": 2}], [{"a": 1, "b": 9}, {"a": 2, "b": 2}], (1, 2, 2)),
        (TRIPLES, TRIPLES[1::-1], (2, 3, 2)),
        (TRIPLES, [triple[::-1] for triple in TRIPLES], (0, 3, 3)),
    ],
)
def test_by_list_counts_whole_items(label, output, counts):
    found, (right, labelled, predicted) = scored({"v": label}, {"v": output}).by_list["v"], counts
    assert (found.correct, found.labelled, found.predicted, found.f1) == (*counts, 2 * right / (labelled + predicted))
    assert (found.precision, found.recall) == (
        right / predicted if predicted else None,
        right / labelled if labelled else None,
    )


def test_lists_in_failed_documents_and_in_rows_count(folder):
    label = {"t": [{"k": 1, "tags": ["a", "b"]}]}
    folder.write("labels.jsonl", [{"filename": name} | label for name in "ab"])
    folder.write("predictions.jsonl", [{"filename": "a"} | label])
    report = folder.score(flags="--output r.md", status=1)
    assert {name: (one["precision"], one["recall"]) for name, one in report["by_list"].items()} == {
        "t": (1, 0.5),
        "t[].tags": (1, 0.5),
    }
    assert "## Whole Items" in folder.text("r.md")


def test_a_list_of_lists_is_a_set_of_tuples():
    assert [
        doceval.score({"t": TRIPLES}, {"t": output}).accuracy
        for output in (TRIPLES[::-1], [one[::-1] for one in TRIPLES])
    ] == [1, 0]
    assert doceval.score({"t": TRIPLES[:1]}, {"t": TRIPLES[0]}).accuracy == 1
    assert (
        doceval.score({"t": TRIPLES}, {"t": TRIPLES[::-1]}, {"fields": [{"name": "t", "order": "ordered"}]}).accuracy
        == 0
    )


ROW = {"name": "tea", "price": {"net": 2}}


@pytest.mark.parametrize("label", [[ROW], ROW])
@pytest.mark.parametrize("output", [ROW, [ROW], json.dumps([ROW]), json.dumps(ROW)])
def test_a_lone_object_or_json_text_is_the_list_that_it_means(label, output):
    card = doceval.score({"a": {"t": label}}, {"a": {"t": output}})
    assert (card.fields_correct, card.fields_total, card.unscored) == (2, 2, [])
    assert doceval.score({"t": ROW}, {"t": [ROW, ROW]}).fields_correct == 0


def test_a_value_under_a_key_that_other_labels_have_is_a_hallucination(folder):
    folder.write(
        "labels.jsonl",
        [{"filename": "a", "total": 5, "off": {"n": 1}}, {"filename": "b", "total": 6}, {"filename": "c", "total": 7}],
    )
    folder.write(
        "predictions.jsonl",
        [
            {"filename": name, "total": total, "off": {"n": off}, "mine": 1}
            for name, total, off in (("a", 5, 1), ("b", 6, 99), ("c", 7, None))
        ],
    )
    report = folder.score(flags="--fail-under off.n=0.99", status=1)
    assert (report["failure_modes"], report["fields_invented"], list(report["unscored_keys"])) == (
        {"hallucination": 1},
        1,
        ["mine"],
    )
    folder.write("s.json", {"partial_labels": True, "fields": [{"name": "off.n"}]})
    output = folder.run(
        "doceval score --labels labels.jsonl --predictions predictions.jsonl --schema s.json --fail-under 1"
    )
    assert "off.n has no label in 2 of 3 documents" in output
