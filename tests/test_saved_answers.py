"""`import-results`, `export-results`, `evaluate` and `scan-overlap`."""

import csv
import json
import math
import sqlite3

import pytest
from conftest import TESTS, chat

import doceval

EVALUATE = "structeval evaluate --dataset dataset.jsonl --fields fields.json --output out --results"
IMPORT = "structeval import-results --language en --input answers.jsonl --output run"


@pytest.fixture(autouse=True)
def fixture(folder):
    folder.copy_fixture("text")


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def assert_expected(folder):
    summary = folder.json("out/summary.json")
    for key, value in folder.json("expected/summary.json").items():
        assert summary[key] == summary["variants"][0][key] == pytest.approx(value)
    for name in ("units.csv", "fields.csv"):
        for row, expected in zip(table(folder / "out" / name), table(folder / "expected" / name), strict=True):
            for worded in ("parse_error", "issues"):
                assert bool(row.pop(worded, "")) == bool(expected.pop(worded, ""))
            assert {key: row[key] for key in expected} == expected


def test_imported_answers_give_the_expected_figures(folder):
    assert json.loads(folder.run(IMPORT)) == {"written": 12, "skipped": 0}
    assert json.loads(folder.run(IMPORT)) == {"written": 0, "skipped": 12}
    path, warning = folder.run(f"{EVALUATE} run").splitlines()
    assert path == str(folder / "out/summary.md")
    assert warning.endswith("1 × 回答中没有 JSON 对象。")
    assert_expected(folder)
    assert "JSON 可读取率：91.67%" in folder.text("out/summary.md")
    unsupported = [
        (row["record_id"], row["repeat"])
        for row in table(folder / "out/fields.csv")
        if row["quote_contains_value"] == "False"
    ]
    assert unsupported == [("A03", "2"), ("A05", "2")]


def test_unit_files_give_them_too_and_are_left_as_they_were(folder):
    before = sorted((folder / "results").iterdir())
    folder.run(f"{EVALUATE} results".replace("structeval", "doceval"))
    assert_expected(folder)
    assert "Readable JSON: 91.67%" in folder.text("out/summary.md")
    assert sorted((folder / "results").iterdir()) == before
    evaluation = doceval.evaluate(folder / "results", dataset=folder / "dataset.jsonl", schema=folder / "fields.json")
    assert (evaluation.summary["structure_pass_rate"], evaluation.to_rows()[3]["label"]) == (
        0.75,
        ["储能柜", "充电模块"],
    )


def test_exported_answers_import_as_they_were(folder):
    folder.run("doceval export-results --results results --output answers.jsonl")
    folder.run(IMPORT)
    folder.run(f"{EVALUATE} run")
    assert_expected(folder)


def test_a_run_folder_of_format_1_opens(folder):
    (folder / "run").mkdir()
    database = sqlite3.connect(folder / "run/run.sqlite")
    database.executescript((TESTS / "fixtures/format-1/imported.sql").read_text("utf-8"))
    database.close()
    folder.run(f"{EVALUATE} run")
    assert_expected(folder)


def test_a_run_on_unit_files_stops_before_paying_and_they_can_be_imported(folder):
    folder.write("c.json", {"command": ["touch", "called"]})
    flags = "--dataset dataset.jsonl --fields fields.json --prompts prompts --adapter command --adapter-config c.json"
    assert "import-results --input results" in folder.run(f"structeval run {flags} --output results", 2)
    assert not (folder / "called").exists()
    assert json.loads(folder.run("structeval import-results --input results --output run"))["written"] == 12
    folder.run(f"{EVALUATE} run")
    assert_expected(folder)


def test_missing_answers_count_as_wrong_and_unknown_ids_are_named(folder):
    folder.write("answers.jsonl", folder.text("answers.jsonl").replace('"A01"', '"Z9"'))
    folder.run(IMPORT)
    output = folder.run(f"{EVALUATE} run", 1)
    assert "2 个单元没有回答" in output
    assert "Z9" in output
    assert folder.json("out/summary.json")["field_accuracy_end_to_end"] == 43 / 60
    assert "no such folder" in folder.run(f"{EVALUATE} nowhere --language en", 2)


def test_plain_objects_are_scored_and_lists_are_sets(folder):
    row = {"id": "A01", "prompt_id": "p", "model": "m"}
    replies = [{"company": "松岭电气", "products": order} for order in (["储能柜", "充电模块"], ["充电模块", "储能柜"])]
    folder.write("answers.jsonl", [row | {"repeat": n, "response": reply} for n, reply in enumerate(replies, 1)])
    folder.run(IMPORT)
    folder.run(f"{EVALUATE} run --limit 1")
    summary = folder.json("out/summary.json")
    assert [
        summary[key] for key in ("field_accuracy_end_to_end", "repeat_field_consistency", "structure_pass_rate")
    ] == [0.4, 1, 0]


def test_a_broken_import_saves_nothing(folder):
    first = json.loads(folder.text("answers.jsonl").splitlines()[0])
    folder.write("answers.jsonl", [first, first | {"response": "other"}])
    assert "answers.jsonl, line 2: line 1 has a different answer" in folder.run(IMPORT, 2)
    assert not (folder / "run").exists()


def test_csv_cells_are_never_formulas(folder):
    reply = {"company": "=1+1", "city": " @cmd", "amount_wan": "-5.5", "products": "-1+2"}
    folder.write("answers.jsonl", [{"id": "A01", "prompt_id": "+p", "model": "m", "response": reply}])
    folder.run(IMPORT)
    folder.run(f"{EVALUATE} run --limit 1")
    rows = table(folder / "out/fields.csv")
    assert [row["actual"] for row in rows] == ["'=1+1", "' @cmd", "-5.5", "'-1+2", ""]
    assert (rows[0]["prompt_id"], (folder / "out/fields.csv").read_bytes()[:3]) == ("'+p", b"\xef\xbb\xbf")


def test_overlap_finds_equal_near_and_contained_examples(folder):
    command = "structeval scan-overlap --examples snippets.jsonl --tests dataset.jsonl --output new/found.json"
    assert json.loads(folder.run(command)) == {"findings": 2}
    assert folder.json("new/found.json") == folder.json("expected/overlap.json")
    folder.write(
        "snippets.jsonl",
        [{"id": 1, "text": "签订拖轮和趸船建造合同"}, {"id": 2, "text": "公告"}, {"id": 3, "text": ""}],
    )
    folder.run(command)
    assert [(found["test_id"], found["contained"]) for found in folder.json("new/found.json")["findings"]] == [
        ("A05", True)
    ]


TEXTS = [{"id": "a", "text": "7", "reference": {"n": 7}}]
REPLY = '{"n": 7}'


def tokens(logprob):
    return [{"token": token, "logprob": logprob if token == "7" else 0} for token in ('{"n": ', "7", "}")]


def confidence_in(run_dir):
    return doceval.evaluate(run_dir, dataset=TEXTS).results[0].documents[0].fields[0].confidence


@pytest.mark.parametrize("logprob", [-0.12345678901234567, -1.5e-07, 0])
def test_confidences_outlast_export_and_import(folder, service, logprob):
    body = chat(REPLY)
    body["choices"][0]["logprobs"] = {"content": tokens(logprob)}
    service.respond = lambda request: body
    config = {"base_url": service.url, "model": "m", "logprobs": True}
    doceval.run(adapter="openai", adapter_config=config, dataset=TEXTS, run_dir=folder / "run")
    rows = doceval.export_results(folder / "run", folder / "out.jsonl")
    folder.write("batch.jsonl", [{"custom_id": "a", "response": {"status_code": "200", "body": body}}])
    own = [{"id": "a", "response": REPLY, "logprobs": body["choices"][0]["logprobs"]}]
    for at, source in enumerate((rows, folder / "out.jsonl", folder / "batch.jsonl", own)):
        doceval.import_results(source, folder / f"copy{at}")
        assert confidence_in(folder / f"copy{at}") == pytest.approx(math.exp(logprob), abs=1e-12)


@pytest.mark.parametrize("none", [None, False, []])
def test_a_row_with_no_logprobs_gains_none(folder, none):
    doceval.import_results([{"id": "a", "response": REPLY, "logprobs": none}], folder / "run")
    assert doceval.export_results(folder / "run")[0].keys().isdisjoint(("logprobs", "attempts"))
    assert confidence_in(folder / "run") is None


@pytest.mark.parametrize(
    "facts",
    [
        *({"logprobs": bad} for bad in ("high", True, [-0.1], [[0, 1]], [[0, 1, 0.9]], [[4, 5, -1], [0, 1, -1]])),
        {"logprobs": tokens(-1)[1:]},
        {"logprobs": [[0, 1, -1]], "response": {"n": 7}},
        {"status": "success"},
    ],
)
def test_malformed_logprobs_and_an_unknown_status_are_refused(folder, facts):
    folder.write("a.jsonl", [{"id": "a", "response": REPLY} | facts])
    with pytest.raises(doceval.InputError, match=rf"a\.jsonl, line 1: '{next(iter(facts))}' "):
        doceval.import_results(folder / "a.jsonl", folder / "run")


def test_failures_and_their_cost_outlast_export_and_import(folder):
    failure = {"id": "a", "response": "", "status": "network_error", "error_message": "down", "cost_usd": 0.25}
    rows = [failure, {"id": "a", "response": REPLY, "cost_usd": 1, "attempts": 3}, failure | {"repeat": 2}]
    doceval.import_results(rows, folder / "run")
    doceval.import_results(doceval.export_results(folder / "run"), folder / "copy")
    for name in ("run", "copy"):
        (result,) = doceval.evaluate(folder / name, dataset=TEXTS).results
        assert (result.overall_accuracy, result.total_cost_usd) == (0.5, 1.5)
        assert [(unit.answer.attempts, unit.answer.error) for unit in result.documents] == [(3, ""), (1, "down")]


def test_answers_to_two_versions_of_a_text_outlast_export_and_import(folder):
    for version in "12":
        doceval.import_results([{"id": "a", "response": version, "source_sha256": version}], folder / "run")
    rows = doceval.export_results(folder / "run")
    assert doceval.import_results(rows, folder / "copy") == {"written": 2, "skipped": 0}


def test_a_sheet_of_answers_may_have_headings_in_words_and_decimal_commas(folder):
    folder.write("a.csv", "ID;Prompt ID;Response;costUsd;Latency S;Input Units;Status\na;p;{};0,002;1,25;NA;Answered")
    doceval.import_results(folder / "a.csv", folder / "run")
    (row,) = doceval.export_results(folder / "run")
    assert [row[key] for key in ("prompt_id", "cost_usd", "latency_s", "input_units")] == ["p", 0.002, 1.25, None]
    assert row["status"] == "answered"
    with pytest.raises(doceval.InputError, match="latency_s"):
        doceval.import_results([{"id": "a", "response": "{}", "latency_s": "1,200"}], folder / "run")
