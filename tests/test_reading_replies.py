import pytest

import doceval

ROWS = [{"a": 1}, {"a": 2}]
PARSER = "def read(text):\n    key, value = text.split('=')\n    return {key: value}\n"


@pytest.mark.parametrize("label", [ROWS, {"rows": ROWS}, {"data": {"rows": ROWS}}])
@pytest.mark.parametrize("reply", [ROWS, ' [{"a": 2}, {"a": 1}]', 'See [1].\n```json\n[{"a": 1}, {"a": 2}]\n```'])
def test_a_bare_list_answers_a_label_of_one_list(label, reply):
    card = doceval.score(label, reply)
    assert (card.accuracy, card.fields_total) == (1, 2)


@pytest.mark.parametrize(
    ("label", "reply"),
    [([], " []"), ([], "<think>[1]</think>[]"), ([1, 2], "The numbers: [1, 2]."), (["x"], '```json\n["x"]\n```')],
)
def test_lists_of_plain_values(label, reply):
    assert doceval.score(label, reply).accuracy == 1
    assert doceval.parse_answer(reply) is None


@pytest.mark.parametrize(
    ("label", "reply"),
    [
        ({"rows": ROWS, "note": ""}, ROWS),
        ({"rows": ROWS, "note": ""}, '[{"a": 1}, {"a": 2}]'),
        (ROWS, '[{"a": 1}, {"a": 2}'),
        ([1], "I can't say, but see [1]"),
        ([1], "[1] Smith and others"),
        ([], "[ ] not done"),
        ([], '{"items": [], "more": [1'),
        ([], '"items": []}'),
        (["x"], '["x"], ["y"]]'),
        (["x"], '["x"] or ["y"]'),
        (["x"], '["x"] or rather ["y", "z'),
    ],
)
def test_what_is_not_one_whole_list_is_unreadable(label, reply):
    card = doceval.score(label, reply)
    assert (card.accuracy, card.error[:10]) == (0, "unreadable")


def test_labels_that_are_lists_load_from_files_and_rows(folder):
    folder.write("labels/a.json", '[{"a": 1}, {"a": 2}]')
    folder.write("outputs/a.json", '[{"a": 2}, {"a": 1}]')
    folder.write("named.jsonl", [{"filename": "a", "rows": ROWS}])
    for labels in (folder / "labels", folder / "named.jsonl", {"a": ROWS}):
        assert doceval.score_predictions(labels, folder / "outputs").overall_accuracy == 1
    dataset = [{"id": "a", "text": "", "reference": ROWS}]
    schema = {"type": "array", "items": {"type": "object", "properties": {"a": {"type": "integer"}}}}
    report = folder / "r.json"
    result = doceval.run(lambda data, path: ROWS, dataset=dataset, save=False, json_out=report).results[0]
    model = doceval.run(adapter=lambda request: ROWS, dataset=dataset, schema=schema, save=False).results[0]
    assert model.reply_metrics["structure_pass_rate"] == 1
    assert [run.accuracy for run in doceval.compare_runs(result, report, model).ranking] == [1, 1, 1]


def test_a_response_is_a_raw_reply_unless_the_label_has_that_field():
    assert doceval.score({"n": 1}, {"response": '{"n": 1}'}).accuracy == 1
    assert doceval.score({"n": ""}, {"response": None}).accuracy == 0
    assert doceval.score({"response": "yes"}, {"response": "yes"}).accuracy == 1


def test_a_parser_reads_replies_and_the_reports_say_why_it_could_not(folder):
    folder.write("mine.py", PARSER)
    folder.write("labels.jsonl", [{"filename": name, "n": 1} for name in "abcd"])
    replies = zip("abcd", ["n=1", "n=1", "no", "nor"], strict=True)
    folder.write("raw.jsonl", [{"filename": name, "response": text} for name, text in replies])
    reason = "the parser raised ValueError: not enough values to unpack (expected 2, got 1)"
    flags = "--labels labels.jsonl --parser mine:read"
    output = folder.run(f"doceval score {flags} --predictions raw.jsonl --output r.md --json-out r.json", 1)
    assert f"2 × {reason}" in output
    assert "2 × the parser raised ValueError" in folder.text("r.md")
    assert folder.json("r.json")["unreadable_reasons"] == {reason: 2}

    folder.run("doceval import-results --input raw.jsonl --output run")
    assert reason in folder.run(f"doceval evaluate {flags} --results run --output out")
    summary = folder.json("out/summary.json")
    assert (summary["variants"][0]["name"], summary["unreadable_reasons"]) == ("raw", {reason: 2})

    for flag, accuracies in (("", [0.5, 0.5, 0]), ("--parser mine:read", [0.5] * 3)):
        folder.run(f"doceval compare r.json out run --json-out c.json {flag}")
        assert [run["accuracy"] for run in folder.json("c.json")["ranking"]] == accuracies
    folder.write("r.json", folder.text("r.json").replace("mine:read", "json:loads"))
    assert "a report may not run it; give --parser" in folder.run("doceval compare r.json out", 2)


def test_a_run_remembers_its_parser(folder):
    folder.write("mine.py", PARSER + "def ask(request):\n    return 'n=1'\n")
    folder.write("d.jsonl", [{"id": "a", "text": "1", "reference": {"n": 1}}])
    folder.run("doceval run --dataset d.jsonl --adapter mine:ask --parser mine:read --run-dir run")
    folder.run("doceval compare run run --json-out c.json")
    assert [run["accuracy"] for run in folder.json("c.json")["ranking"]] == [1, 1]


def test_any_function_may_be_the_parser():
    results = [doceval.score_predictions({"a": {"n": 1}}, {"a": "1"}, parser=lambda text, k=k: {"n": k}) for k in "12"]
    assert [run.accuracy for run in doceval.compare_runs(*results).ranking] == [1, 0]
    for nothing in (None, {}, "text"):
        assert doceval.Scorer(parser=lambda text, found=nothing: found).score({"n": ""}, "?").accuracy == 0


def test_a_reference_may_name_an_anchor():
    schema = {"properties": {"n": {"$ref": "#amount"}}, "$defs": {"x": {"$anchor": "amount", "type": "number"}}}
    assert doceval.score({"n": "007"}, {"n": "7"}, schema).accuracy == 1
    with pytest.raises(doceval.InputError, match="points to nothing"):
        doceval.Scorer({"properties": {"n": {"$ref": "#amount"}}})


@pytest.mark.parametrize(
    "draft", ["http://json-schema.org/draft-07/schema#", "https://json-schema.org/draft/2020-12/schema"]
)
@pytest.mark.parametrize(("day", "rate"), [("2024-12-25", 1), ("25 Dec 2024", 0)])
def test_a_format_binds_replies_under_every_draft(draft, day, rate):
    schema = {"$schema": draft, "properties": {"day": {"type": "string", "format": "date"}}}
    dataset = [{"id": "a", "text": "25/12/2024", "reference": {"day": "25/12/2024"}}]
    result = doceval.run(adapter=lambda request: {"day": day}, dataset=dataset, schema=schema, save=False).results[0]
    assert (result.overall_accuracy, result.reply_metrics["structure_pass_rate"]) == (1, rate)
    assert doceval.check(dataset=dataset, schema=schema).passed
