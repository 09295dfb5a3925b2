"""The Python API on objects in memory."""

import asyncio
import dataclasses
import json
import threading

import pandas
import pytest

import doceval

LABELS = [
    {"filename": "a", "day": "25/12/2024", "total": "1.234,50"},
    {"filename": "b", "day": "03/04/2024", "total": None},
]
OUTPUTS = [
    {"filename": "a", "day": "2024-12-25", "total": 1234.5},
    {"filename": "b", "day": "2024-04-03", "total": None},
]
TEXTS = [{"id": f"t{n}", "text": f"number {n}", "reference": {"n": n}} for n in range(4)]
FORMS = {
    "rows": lambda rows: rows,
    "rows with ids": lambda rows: [
        {"id" if key == "filename" else key: value for key, value in row.items()} for row in rows
    ],
    "by id": lambda rows: {row["filename"]: {key: row[key] for key in ("day", "total")} for row in rows},
    "frame": pandas.DataFrame,
    "indexed frame": lambda rows: pandas.DataFrame(rows).convert_dtypes().set_index("filename"),
}


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("form", FORMS)
def test_labels_and_predictions_come_in_any_form(form):
    labels, outputs = FORMS[form](LABELS), FORMS[form](OUTPUTS)
    result = doceval.score_predictions(labels, outputs)
    assert (result.fields_correct, result.fields_total) == (4, 4)
    assert result.rules == ["day: date order DMY, as its labels show", "total: decimal mark ',', as its labels show"]
    assert pandas.DataFrame(result.to_rows()).groupby("document").match.sum().to_dict() == {"a": 2, "b": 2}
    assert doceval.Scorer(labels=labels).score({"day": "03/04/2024"}, {"day": "2024-04-03"}).accuracy == 1
    assert doceval.check(labels).passed
    assert doceval.compare_runs(result, outputs).difference == 0
    assert LABELS[0]["filename"] == "a"


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([{"n": 1}], r"labels\[0\]: 'filename' is missing"),
        ({"a": 5}, "expected a dict"),
        (5, "must be a path"),
        ([], "no labels"),
    ],
)
def test_bad_objects_name_their_place(labels, message):
    with pytest.raises(doceval.InputError, match=message):
        doceval.score_predictions(labels, OUTPUTS)


@pytest.mark.parametrize(
    "wrap", [lambda output: output, json.dumps, lambda output: f"Here: ```json\n{json.dumps({'fields': output})}\n```"]
)
def test_score_and_a_run_agree(wrap):
    output = wrap({"n": {"value": 1, "status": "stated", "evidence": ["number 1"]}})
    (result,) = doceval.run(adapter=lambda request: output, dataset=TEXTS[1:2], save=False).results
    assert doceval.score({"n": 1}, output).fields == result.documents[0].fields
    assert result.overall_accuracy == 1


def test_a_scorecard_gives_precision_recall_and_feedback():
    card = doceval.score({"a": 1, "b": "2024-03-04", "c": 3, "d": 4}, {"a": 1, "b": "2024-04-03"})
    assert (card.precision, card.recall, card.f1) == (1 / 2, 1 / 4, 1 / 3)
    assert "b: expected '2024-03-04', got '2024-04-03' (day and month are swapped)." in card.feedback
    assert "no JSON object" in doceval.score({"a": 1}, "Sorry.").feedback


def test_rules_never_change():
    schema = {"fields": [{"name": "day"}]}
    scorer = doceval.Scorer(schema)
    doceval.score_predictions(LABELS, OUTPUTS, schema=schema, date_order="MDY")
    assert schema == {"fields": [{"name": "day"}]}
    schema["fields"][0]["ignore"] = True
    assert scorer.score({"day": 1}, {}).fields_total == 1


def test_each_unit_is_graded_once():
    asked = []
    schema = {"fields": [{"name": "n", "function": lambda label, output: asked.append(label)}]}
    doceval.run(
        lambda data, path: {"n": -1}, dataset=TEXTS, schema=schema, progress=lambda event: None, json_out="r.json"
    )
    assert asked == [0, 1, 2, 3]


def test_results_are_short_to_print_and_safe_to_display():
    hostile = "<script>x</script>"
    labels = [{"filename": f"d{n}", hostile: hostile} for n in range(500)]
    result = doceval.score_predictions(labels, labels[1:], name=hostile)
    shown = [
        result,
        doceval.compare_runs(result, labels),
        doceval.score(labels[0], {}),
        doceval.check(labels),
        doceval.run(lambda *_: {}, dataset=TEXTS),
    ]
    assert dataclasses.is_dataclass(result)
    for one in shown:
        assert len(repr(one)) < 200
        assert "<table>" in one._repr_html_()
        assert "<script>" not in one._repr_html_()
    assert all(getattr(doceval, name).__doc__ for name in dir(doceval))
    assert {"Scorer", "run", "check"} <= set(dir(doceval))


def test_models_run_from_python_even_inside_a_notebooks_loop(service):
    config = {"base_url": service.url, "models": ["a", "b"]}

    async def cell():
        return doceval.run(
            adapter="openai",
            adapter_config=config,
            prompts={"p": "{{text}}"},
            dataset=pandas.DataFrame(TEXTS),
            fail_under={"n": 1},
        )

    evaluation = asyncio.run(cell())
    assert (evaluation.passed, evaluation.counts["answered"], evaluation.comparison.difference) == (True, 8, 0)
    assert [run.name for run in doceval.list_runs()] == ["a × p", "b × p"]
    rows = doceval.export_results(evaluation.run_dir)
    assert doceval.import_results(rows, "copy") == {"written": 8, "skipped": 0}
    assert doceval.evaluate("copy", dataset=TEXTS).summary["field_accuracy_end_to_end"] == 1
    assert len(doceval.scan_overlap(TEXTS[:1], TEXTS)["findings"]) == 1


def test_an_adapter_of_ones_own_from_the_command_line(folder):
    folder.write("texts.jsonl", TEXTS)
    folder.write("mine.py", "async def ask(request):\n    return '{\"n\": %s}' % request.options[request.model], 0.5\n")
    folder.write("c.json", {"models": ["one", "nine"], "extra_body": {"one": 1, "nine": 9}})
    folder.run("doceval run --dataset texts.jsonl --adapter mine:ask --adapter-config c.json --json-out r.json")
    assert [(run["overall_accuracy"], run["total_cost_usd"]) for run in folder.json("r.json")["variants"]] == [
        (0.25, 2),
        (0, 2),
    ]
    assert "must be openai" in folder.run(
        "doceval run --dataset texts.jsonl --adapter opnai --adapter-config c.json", 2
    )


def test_a_cancelled_run_starts_no_more_calls_and_resumes():
    cancel, events = threading.Event(), []

    def follow(event):
        events.append(type(event).__name__)
        if isinstance(event, doceval.UnitFinished):
            cancel.set()

    def extract(data, path):
        return {"n": int(data.split()[1])}

    stopped = doceval.run(extract, dataset=TEXTS, progress=follow, cancel=cancel)
    assert events[:3] == ["RunStarted", "UnitStarted", "UnitFinished"]
    assert (stopped.results[0].overall_accuracy, stopped.passed, stopped.stop_reason) == (
        0.25,
        False,
        "the run was cancelled",
    )
    resumed = doceval.run(extract, dataset=TEXTS, run_dir=stopped.run_dir, progress=True)
    assert (resumed.counts["skipped"], resumed.passed) == (1, True)
