"""One direct test for each small rule that a larger test would let slip."""

import json
import sqlite3

import pytest
from conftest import chat

import doceval

RUN = "structeval run --dataset texts.jsonl --prompts p.txt --fields fields.json --adapter openai --adapter-config c.json --output run"
EVALUATE = "doceval evaluate --dataset texts.jsonl --fields fields.json --results run --output out"


def matches(expected, actual, **rule):
    return doceval.score({"f": expected}, {"f": actual}, {"fields": [{"name": "f", **rule}]}).accuracy == 1


def scored(folder, labels, **runs):
    """A result for each list of values of the field `f`."""
    for name, values in ({"labels": labels} | runs).items():
        folder.write(f"{name}.jsonl", [{"filename": f"d{n}", "f": value} for n, value in enumerate(values)])
    return [doceval.score_predictions(folder / "labels.jsonl", folder / f"{name}.jsonl") for name in runs]


@pytest.fixture
def texts(folder, service):
    folder.write("texts.jsonl", [{"id": f"t{n}", "text": f"number {n}", "reference": {"n": n}} for n in range(10)])
    folder.write("fields.json", {"fields": [{"name": "n", "type": "number"}]})
    folder.write("p.txt", "{{schema}}\n{{text}}")
    folder.write(
        "c.json", {"base_url": service.url, "model": "m", "prices": {"input": 1, "output": 10, "cached_input": 0.1}}
    )


def test_a_gap_that_is_real_alone_may_be_chance_among_many(folder):
    ones = [1] * 40
    others = {f"x{at}": [1] * (7 * at) + [0] * 6 + [1] * (34 - 7 * at) for at in range(1, 5)}
    runs = scored(folder, ones, a=ones, b=[0] * 7 + ones[7:], **others)
    alone, among = (doceval.compare_runs(*some).gaps[0] for some in (runs[:2], runs))
    assert (alone.real, among.real) == (True, False)
    assert among.adjusted_p_value > among.p_value == alone.p_value


def test_a_few_documents_that_all_moved_alike_are_not_certain(folder):
    assert doceval.compare_runs(*scored(folder, [1] * 3, a=[1] * 3, b=[0] * 3)).p_value > 0.05


def test_a_suspect_label_needs_a_majority(folder):
    runs = scored(folder, ["x"], a=["y"], b=["y"], c=["x"], d=["x"])
    assert [doceval.compare_runs(*runs[:count]).suspect_label_count for count in (3, 4)] == [1, 0]


def test_invented_cells_lower_precision_and_leave_recall(folder):
    (result,) = scored(folder, [[{"n": 1}]], a=[[{"n": 1}, {"n": 2}]])
    assert (result.precision, result.recall) == (0.5, 1)


def test_a_gate_does_not_round(folder):
    scored(folder, [1] * 3, a=[1, 1, 0])
    for gate, status in (("0.66666", 0), ("0.66667", 1)):
        assert folder.score(predictions="a.jsonl", flags=f"--fail-under {gate}", status=status)["fields_correct"] == 2


def test_a_tolerance_does_not_bridge_per_cent_and_a_bare_number():
    assert (matches("15%", "15.5%", tolerance=1), matches("15%", 15.5, tolerance=1)) == (True, False)


def test_a_relative_tolerance_is_a_share_of_the_label():
    assert (matches(100, 90, relative_tolerance=0.1), matches(90, 100, relative_tolerance=0.1)) == (True, False)


@pytest.mark.parametrize(("quote", "rate"), [("number", 1), (" ", 0), ("", 0)])
def test_a_blank_quote_is_no_evidence(folder, texts, quote, rate):
    reply = {"n": {"value": 0, "status": "stated", "evidence": [quote]}}
    folder.write("a.jsonl", [{"id": "t0", "prompt_id": "p", "model": "m", "response": reply}])
    folder.run("doceval import-results --input a.jsonl --output run")
    folder.run(f"{EVALUATE} --limit 1")
    assert folder.json("out/summary.json")["evidence_pass_rate"] == rate


def test_the_first_final_answer_stands(folder, texts):
    folder.write("a.jsonl", [{"id": "t0", "prompt_id": "p", "model": "m", "response": {"n": 0}}])
    folder.run("doceval import-results --input a.jsonl --output run")
    database = sqlite3.connect(folder / "run/run.sqlite")
    database.executescript(
        "INSERT INTO answers SELECT * FROM answers; UPDATE answers SET response = '{\"n\": 9}' WHERE rowid = 2"
    )
    database.close()
    folder.run(f"{EVALUATE} --limit 1")
    assert folder.json("out/report.json")["fields_correct"] == 1


@pytest.mark.parametrize(
    "schema",
    [
        lambda description, rule: {"fields": [{"name": "n", "description": description, **rule}]},
        lambda description, rule: {"properties": {"n": {"description": description, "x-doceval": rule}}},
    ],
)
def test_the_schemas_words_shape_an_answer_and_its_scoring_rules_do_not(folder, service, texts, schema):
    calls = []
    for description, rule in (("a count", {}), ("a count", {"tolerance": 7}), ("a sum", {"tolerance": 7})):
        folder.write("fields.json", schema(description, rule))
        folder.run(f"{RUN} --limit 1")
        calls.append(len(service.requests))
    assert calls == [1, 1, 2]
    assert "tolerance" not in json.dumps(service.requests[1].body)


def test_cached_tokens_have_their_own_price(folder, service, texts):
    usage = {"prompt_tokens": 1000, "completion_tokens": 100, "prompt_tokens_details": {"cached_tokens": 800}}
    service.respond = lambda request: chat('{"n": 0}') | {"usage": usage}
    folder.run(f"{RUN} --limit 1")
    folder.run(f"{EVALUATE} --limit 1")
    assert folder.json("out/summary.json")["total_cost_usd"] == pytest.approx((200 + 80 + 1000) / 1e6)


def test_a_budget_counts_what_the_run_has_already_cost(folder, service, texts):
    for _ in range(2):
        folder.run(f"{RUN} --max-cost 0.006", 1)
        assert len(service.requests) == 3


def test_an_error_in_a_predictions_metadata_fails_its_document(folder):
    folder.write("labels.jsonl", [{"filename": "a", "n": 1}])
    folder.write("predictions.jsonl", [{"filename": "a", "n": 1, "__meta__": {"error": "boom"}}])
    report = folder.score(status=1)
    assert (report["fields_correct"], report["errors"]) == (0, [{"filename": "a", "error": "boom"}])
