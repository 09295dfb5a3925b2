"""Values that come with a confidence, a quote or a box: in envelopes, and in vendors' responses."""

import json

import pytest

import doceval


def sure(value, confidence=0.9, **more):
    return {"value": value, "confidence": confidence, **more}


def confidences(card):
    assert card.accuracy == 1, card.feedback
    return {one.field: one.confidence for one in card.fields}


@pytest.mark.parametrize("schema", [None, {"fields": [{"name": "total"}]}, {"properties": {"total": {}}}])
@pytest.mark.parametrize("form", [dict, json.dumps])
def test_confidences_reach_verdicts_at_any_depth(schema, form):
    label = {"total": 6, "to": {"city": "Cork"}, "tags": ["a", "b"], "po": None, "rows": [{"n": "x"}, {"n": "y"}]}
    output = {
        "total": sure(6, 0.1),
        "TO": sure({"city": "Cork"}, 0.2),
        "tags": [sure("a", 0.8), sure("b", 0.3)],
        "po": sure(None, 0.4),
        "rows": [{"n": sure("y", 0.6)}, {"n": sure("x", 0.5)}],
    }
    assert confidences(doceval.score(label, form(output), schema)) == {
        "total": 0.1, "to.city": 0.2, "tags": 0.3, "po": 0.4, "rows[0].n": 0.5, "rows[1].n": 0.6,
    }  # fmt: skip


def test_confidences_follow_aliases_and_lone_rows():
    schema = {"fields": [{"name": "total", "aliases": ["sum"]}]}
    label = {"total": 1, "rows": [{"n": 2}], "to": {"n": 3}}
    output = {"sum": sure(1, 0.1), "rows": {"n": sure(2, 0.2)}, "to": [{"n": sure(3, 0.3)}]}
    assert confidences(doceval.score(label, output, schema)) == {"total": 0.1, "rows[0].n": 0.2, "to.n": 0.3}


@pytest.mark.parametrize(
    ("given", "read"),
    [((95, 1), [0.95, 0.01]), (("80%", "0.5"), [0.8, 0.5]), (("high", -1), [None, None]), ((True, 250), [None, None])],
)
def test_the_scale_of_confidence(given, read):
    card = doceval.score({"a": 1, "b": 2}, {"a": sure(1, given[0]), "b": sure(2, given[1])})
    assert list(confidences(card).values()) == read


def test_a_label_may_have_a_key_named_value():
    label = {"w": {"value": 5, "unit": "kg"}, "rows": [{"value": 1, "confidence": 0.2}]}
    assert set(confidences(doceval.score(label, label)).values()) == {None}
    for weight in sure(label["w"]), {"value": sure(5), "unit": sure("kg")}:
        assert confidences(doceval.score(label, label | {"w": weight}))["w.value"] == 0.9
    assert doceval.score(label, label | {"w": sure(5)}).accuracy < 1


def test_an_empty_value_hides_nothing_beside_it():
    assert doceval.score({"fee": None}, {"fee": sure(None, currency="USD")}).accuracy == 0
    assert doceval.score({"fee": 5}, {"fee": {"value": 5, "unit": "kg"}}).accuracy == 0


def test_quotes_and_boxes_of_predictions_reach_the_report(tmp_path):
    rows = [{"id": "a", "text": "Tea costs 5.", "reference": {"rows": [{"n": "Tea", "cost": 5}]}}]
    cells = {
        "n": sure("Tea", quote="Tea costs", page=2, bbox=[0.1, 0.2, 0.3, 0.4]),
        "cost": sure(5, evidence=["pay 5"]),
    }
    report = tmp_path / "r.json"
    result = doceval.score_predictions(None, {"a": {"rows": [cells]}}, dataset=rows, json_out=report)
    quotes = [(one.field, one.in_source, one.has_value) for one in result.documents[0].quotes]
    assert quotes == [("rows[].n", True, True), ("rows[].cost", False, True)]
    field = json.loads(report.read_text())["documents"][0]["fields"][0]
    assert (field["confidence"], field["page"], field["box"]) == (0.9, 2, [0.1, 0.2, 0.3, 0.4])


REGION = [{"pageNumber": 2, "polygon": [0, 2, 4, 2, 4, 4, 0, 4]}]
TOTAL = {"type": "currency", "valueCurrency": {"amount": 5.5, "currencyCode": "EUR"}, "content": "5,50"}
AZURE = {
    "apiVersion": "2024-11-30",
    "modelId": "prebuilt-invoice",
    "pages": [{"pageNumber": 2, "width": 8, "height": 8}],
    "documents": [{"fields": {
        "Total": TOTAL | {"confidence": 0.75, "boundingRegions": REGION},
        "Items": {"type": "array", "valueArray": [{"type": "object", "valueObject": {"N": {"content": "Tea"}}}]},
    }}],
}  # fmt: skip
FOUND = {
    "Text": "5.50",
    "Confidence": 75,
    "Geometry": {"BoundingBox": {"Left": 0, "Top": 0.25, "Width": 0.5, "Height": 0.25}},
}
EXPENSE = {"ExpenseDocuments": [{
    "SummaryFields": [
        {"Type": {"Text": "Total"}, "ValueDetection": {"Text": "9", "Confidence": 10}},
        {"Type": {"Text": "Total"}, "ValueDetection": FOUND, "PageNumber": 2},
    ],
    "LineItemGroups": [{"LineItems": [{"LineItemExpenseFields": [
        {"Type": {"Text": name}, "ValueDetection": {"Text": "Tea"}} for name in ("ITEM", "EXPENSE_ROW")
    ]}]}],
}]}  # fmt: skip
QUERIES = {"Blocks": [
    {"BlockType": "QUERY", "Id": "q", "Query": {"Text": "How much?", "Alias": "Total"},
     "Relationships": [{"Type": "ANSWER", "Ids": ["a"]}]},
    {"BlockType": "QUERY_RESULT", "Id": "a", "Page": 2, **FOUND},
]}  # fmt: skip
CORNERS = [{"y": 0.25}, {"x": 0.5, "y": 0.25}, {"x": 0.5, "y": 0.5}, {"y": 0.5}]
GOOGLE = {"entities": [
    {"type": "Total", "mentionText": "5,50", "confidence": 0.75,
     "normalizedValue": {"moneyValue": {"units": "5", "nanos": 500_000_000}},
     "pageAnchor": {"pageRefs": [{"page": "1", "boundingPoly": {"normalizedVertices": CORNERS}}]}},
    {"type": "line_item", "properties": [{"type_": "line_item/name", "mention_text": "Tea"}]},
]}  # fmt: skip


@pytest.mark.parametrize(
    ("response", "rest"),
    [
        (AZURE, {"Items": [{"N": "Tea"}]}),
        ({"status": "succeeded", "analyzeResult": AZURE}, {}),
        (EXPENSE, {"LineItems": [{"ITEM": "Tea"}]}),
        (QUERIES, {}),
        (GOOGLE, {"line_item": [{"name": "Tea"}]}),
        ({"document": GOOGLE}, {}),
    ],
)
def test_a_vendors_response_is_read(response, rest):
    label = {"Total": 5.5} | rest
    rows = [{"id": "a", "text": "", "reference": label}]
    ran = doceval.run(lambda data, path: response, dataset=rows, save=False).results[0]
    for card in doceval.score(label, response), ran.documents[0]:
        total = card.fields[0]
        assert (card.accuracy, total.confidence, total.place.page, total.place.box) == (1, 0.75, 2, (0, 0.25, 0.5, 0.5))
    assert doceval.score({"Total": 9}, response).accuracy == 0


def test_the_label_chooses_parts_and_repeats():
    assert doceval.score({"Total": {"amount": 5.5, "currencyCode": "EUR"}}, AZURE).accuracy == 1
    assert doceval.score({"Total": [9, 5.5]}, EXPENSE).accuracy == 1
    assert doceval.score(GOOGLE, GOOGLE).accuracy == 1


@pytest.mark.parametrize(
    "response", [{"status": "failed", "analyzeResult": {}}, {"JobStatus": "FAILED"}, {"ExpenseDocuments": [1]}]
)
def test_a_response_with_no_result_earns_nothing(response):
    card = doceval.score({"Total": None}, response)
    assert card.error and card.accuracy == 0
