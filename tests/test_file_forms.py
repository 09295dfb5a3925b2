"""Labels and predictions as datasets and tools publish them."""

import json

import pytest

import doceval
from doceval import InputError

ROWS = [{"filename": "a", "total": 5}, {"filename": "b", "total": 6}]
OUTPUTS = {"a": {"total": 5}, "b": {"total": 7}}


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(name, content):
        lines = content if name.endswith("l") else [content]
        text = content if type(content) is str else "\n".join(map(json.dumps, lines))
        (tmp_path / name).write_text(text)
        return name

    return write


def donut(name, total):
    return {"file_name": f"{name}.png", "ground_truth": json.dumps({"gt_parse": {"total": total}, "meta": {}})}


@pytest.mark.parametrize(
    ("name", "content", "keys"),
    [
        ("l.json", ROWS, {}),
        ("l.json", json.dumps(ROWS, indent=1), {}),
        ("l.json", "\n".join(map(json.dumps, ROWS)), {}),
        ("l.json", {"a.pdf": {"total": 5}, "b.pdf": {"total": 6}}, {}),
        ("l.jsonl", [donut("a", 5), donut("b", 6)], {}),
        ("l.csv", '"id"\t"total"\n"a"\t"5"\n"b"\t"6"', {}),
        ("l.csv", "Doc ID,total\na,5\nb,6", {}),
        ("l.csv", "File\nfilename,total\na,5\nb,6", {}),
        ("l.csv", "Bill;x.total\na;5\nb;6", {"id_key": "bill", "label_key": "x"}),
        ("l.jsonl", [{"x": row} for row in ROWS], {"id_key": "x.filename", "label_key": "x"}),
    ],
)
def test_forms_of_labels(write, name, content, keys):
    result = doceval.score_predictions(write(name, content), OUTPUTS, **keys)
    assert [(one.id, one.fields_correct, one.fields_total) for one in result.documents] == [("a", 1, 1), ("b", 0, 1)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[\n{"id": "a"},\n{"id": "a"}]', "line 3: 'a' is repeated"),
        ('[\n{"id": "a"},\n{"id"', "line 3: the JSON is cut off"),
        ('[{"id": "a"},\n5]', "line 2: expected a JSON object"),
        ('[{"id": "a"}] x', "invalid JSON"),
        ('[{"id": "a"},\n{"id": "b", "ground_truth": {}}]', "line 1: 'ground_truth' is no object"),
        ('[{"id": "a", "ground_truth": null, "prediction": {}}]', "'ground_truth' must be an object"),
        ('[{"bill": "a"}]', "the row has 'bill'; name the id with --id-key"),
    ],
)
def test_a_bad_json_file_is_refused(write, content, message):
    with pytest.raises(InputError, match=message):
        doceval.score_predictions(write("l.json", content), OUTPUTS)


def test_one_file_holds_both_and_a_label_is_never_its_own_prediction(write):
    rows = [{"id": name, "url": "x", "ground_truth": {"total": 5}} for name in "abc"]
    rows[1]["prediction"], rows[2]["prediction"] = 'Sure: {"total": 5}', None
    result = doceval.score_predictions(path := write("both.jsonl", rows), path)
    assert [(one.accuracy, one.fields_total) for one in result.documents] == [(0, 1), (1, 1), (0, 1)]


def test_parquet_with_rows_paired_by_position(write):
    pyarrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    rows = [{"gold": "{'total': 5}", "out": {"total": total}, "scan": b"\xff"} for total in (5, 7)]
    parquet.write_table(pyarrow.Table.from_pylist(rows), "d.parquet")
    result = doceval.score_predictions("d.parquet", "d.parquet", id_key="#", label_key="gold", prediction_key="out")
    assert [one.accuracy for one in result.documents] == [1, 0]
    with pytest.raises(InputError, match="not a readable Parquet file"):
        doceval.score_predictions(write("bad.parquet", "no"), OUTPUTS)


def test_label_studio(write):
    def work(total, **more):
        box = {"id": "r", "from_name": "label", "type": "rectanglelabels", "value": {"rectanglelabels": ["total"]}}
        text = {"id": "r", "from_name": "words", "type": "textarea", "value": {"text": [total]}}
        return {"result": [box, text, {"id": "s", "from_name": "kind", "value": {"choices": ["bill"]}}], **more}

    done = {"annotations": [work("5"), work("1", was_cancelled=True)], "predictions": [work("7")]}
    tasks = [
        {"id": 1, "data": {"image": "/data/upload/3/e4446173-a%20b.jpg"}, **done},
        {"id": 2, "data": {"image": "c.jpg"}, "annotations": []},
    ]
    result = doceval.score_predictions(path := write("export.json", tasks), path)
    (unit,) = result.documents
    assert (unit.id, unit.label, unit.accuracy) == ("a b", {"total": "5", "kind": "bill"}, 0.5)
    assert any("1 tasks have no annotation" in note for note in result.notes)


def test_compare_reads_a_runs_labels_as_the_run_did(write):
    write("l.json", [{"bill": row["filename"], "gold": {"total": row["total"]}} for row in ROWS])
    doceval.score_predictions("l.json", OUTPUTS, id_key="bill", label_key="gold", json_out="r.json")
    runs = "r.json", write("rows.json", ROWS), write("other.json", {"a": {"sum": 5}})
    comparison = doceval.compare_runs(*runs)
    assert [one.overall_accuracy for one in comparison.results] == [0.5, 1, 0]
    assert any("other: no output has any of the labels' keys" in note for note in comparison.notes)


def test_outputs_with_none_of_the_labels_keys_are_refused():
    with pytest.raises(InputError, match=r"The labels have 'total'\. The outputs have 'out.total'"):
        doceval.score_predictions(ROWS, {"a": {"out": {"total": 5}}})
    for output in {}, {"error": "timeout"}, {"total": None, "other": 1}:
        assert doceval.score_predictions(ROWS, {"a": output}).overall_accuracy == 0


def test_a_refused_run_keeps_its_answers(write):
    rows = [{"id": "a", "text": "5", "reference": {"total": 5}}]
    with pytest.raises(InputError, match="doceval evaluate --results kept"):
        doceval.run(lambda data, path: {"sum": 5}, dataset=rows, run_dir="kept")
    schema = {"fields": [{"name": "total", "aliases": ["sum"]}]}
    assert doceval.evaluate("kept", dataset=rows, schema=schema).results[0].overall_accuracy == 1
    unsaved = doceval.run(lambda data, path: {"sum": 5}, dataset=rows, save=False).results[0]
    assert "no output has any" in unsaved.notes[-1]
