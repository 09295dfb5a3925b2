"""Totals, intervals, comparisons and gates."""

import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import doceval
from doceval.stats.intervals import accuracy_interval

FIELDS = [f"f{number}" for number in range(10)]


def write_run(folder, name, mistakes, documents=200):
    """`mistakes` maps a document and a field to the wrong value."""
    folder.write("labels.jsonl", [{"filename": f"d{n}"} | dict.fromkeys(FIELDS, "right") for n in range(documents)])
    rows = [
        {"filename": f"d{n}"} | {field: mistakes.get((n, field), "right") for field in FIELDS} for n in range(documents)
    ]
    folder.write(f"{name}.jsonl", rows)
    return folder.score(predictions=f"{name}.jsonl", report=f"{name}.json")


def test_the_figures_beside_the_headline(folder):
    label = {"a": 1, "b": 2, "c": None, "d": None, "__meta__": {"kind": "x"}}
    folder.write("labels.jsonl", [{"filename": name} | label for name in "pq"] + [{"filename": "r", "a": 1}])
    folder.write(
        "predictions.jsonl", [{"filename": "p", "a": 1, "b": 77, "c": 55}, {"filename": "r", "a": 1}, {"filename": "s"}]
    )
    folder.write("docs/p.txt", "1, 2 and 77.00")
    report = folder.score(flags="--docs docs", status=1)
    expected = {
        "overall_accuracy": 3 / 9, "answered_accuracy": 3 / 5, "mean_document_accuracy": 0.5, "precision": 2 / 4,
        "recall": 2 / 5, "f1": 4 / 9, "empty_baseline": 4 / 9, "wrong_values_in_source": 1, "wrong_values_not_in_source": 1,
    }  # fmt: skip
    assert {key: report[key] for key in expected} == pytest.approx(expected, abs=1e-4)
    assert [error["filename"] for error in report["errors"]] == ["s", "q"]
    assert report["errors_by_cause"] == {"no_answer": 4, "elsewhere_in_source": 1, "not_in_source": 1}
    assert report["slices"]["kind"][0]["accuracy"] == 0.25
    assert sum(fix["points"] for fix in report["fix_first"]) == pytest.approx(100 * 6 / 9, abs=0.05)


ROWS = st.lists(st.dictionaries(st.sampled_from("xy"), st.none() | st.integers(0, 2)), max_size=4)
RECORDS = st.dictionaries(st.sampled_from("atu"), st.sampled_from([None, 1, 2, [1], "a"]) | ROWS)


@given(st.lists(st.tuples(RECORDS, RECORDS), min_size=2, max_size=4))
def test_turning_an_answer_into_a_failure_never_raises_accuracy(pairs):
    pairs = [*pairs, ({"k": 1}, {"k": 1})]  # Outputs that share no key with the labels are refused.
    labels, outputs = ([{"filename": str(n)} | pair[side] for n, pair in enumerate(pairs)] for side in (0, 1))
    answered, failed = (doceval.score_predictions(labels, kept) for kept in (outputs, outputs[1:]))
    assert failed.overall_accuracy <= answered.overall_accuracy + 1e-12
    assert failed.mean_document_accuracy <= answered.mean_document_accuracy
    assert failed.fields_total - failed.fields_invented == answered.fields_total - answered.fields_invented


def test_a_document_earns_its_share_of_its_labelled_fields(folder):
    label = {"n": 1, "t": [{"k": "a"}]}
    folder.write("labels.jsonl", [{"filename": name} | label for name in "ab"])
    folder.write(
        "predictions.jsonl", [{"filename": "a"} | label, {"filename": "b", "n": 1, "t": [{"k": k} for k in "abcd"]}]
    )
    output = folder.run("doceval score --labels labels.jsonl --predictions predictions.jsonl --json-out r.json")
    report = folder.json("r.json")
    assert "Overall: 2.8/4 fields correct (70.0%), after a deduction for 3 invented values" in output
    assert [report[key] for key in ("overall_accuracy", "fields_correct", "fields_total", "fields_invented")] == [
        0.7,
        4,
        7,
        3,
    ]
    assert (report["by_field"]["t[].k"]["accuracy"], report["fix_first"][0]["points"]) == (0.625, 30)


def test_a_run_too_large_for_memory_gives_the_same_report(folder):
    """Each note fills the spools, so that labels and results go to disk."""
    reports = []
    for note in ("", "x" * 200_000):
        labels = [
            {
                "filename": f"d{n}",
                "day": ["25/12/2024", "03/04/2024"][n % 2],
                "n": 10**20 + 0.5,
                "__meta__": {"note": f"{n}{note}"},
            }
            for n in range(300)
        ]
        folder.write("labels.jsonl", labels)
        folder.write("predictions.jsonl", [{"filename": f"d{n}", "day": "2024-04-03"} for n in reversed(range(300))])
        report = folder.score()
        reports.append([report["by_field"], report["hardest"], [unit["fields"] for unit in report["documents"]]])
    assert reports[0] == reports[1]
    assert reports[0][0]["day"]["correct"] == 150


SIZES = {
    "one field": lambda rng: 1,
    "equal": lambda rng: 10,
    "uneven": lambda rng: rng.randint(3, 60),
    "long-tailed": lambda rng: 3 + int(rng.lognormvariate(2.3, 0.9)),
}


def coverage(documents, truth, size, repeats, trials=1500):
    rng, covered = random.Random(1), 0
    for _ in range(trials):
        counts = Counter()
        for _ in range(documents):
            fields, ease = SIZES[size](rng), rng.betavariate(4 * truth, 4 * (1 - truth))
            correct = sum(rng.random() < ease for _ in range(fields))
            counts[correct * repeats, fields * repeats] += 1
        low, high = accuracy_interval(counts)
        covered += low <= truth <= high
    return covered / trials


@pytest.mark.parametrize(("documents", "truth", "repeats"), [(30, 0.8, 1), (30, 0.9, 3), (100, 0.7, 2), (100, 0.95, 1)])
@pytest.mark.parametrize("size", SIZES)
def test_the_interval_covers_the_truth(documents, truth, size, repeats):
    # With one field to a document there are so few outcomes that coverage moves in large steps.
    assert 0.93 <= coverage(documents, truth, size, repeats) <= (0.99 if size == "one field" else 0.97)


@pytest.mark.parametrize("size", SIZES)
def test_the_interval_covers_the_truth_on_ten_documents(size):
    assert coverage(10, 0.9, size, 1) >= 0.92


def test_the_interval_keeps_a_width_at_the_ends():
    assert 0.8 < accuracy_interval({(10, 10): 30})[0] < 0.95
    assert 0.05 < accuracy_interval({(0, 10): 30})[1] < 0.2


def test_compare_tells_a_real_drop_from_noise(folder):
    shared = {(0, "f9"): "Agreed"}
    write_run(folder, "a", shared | {(n, "f0"): "a" for n in range(1, 6)})
    write_run(folder, "b", shared | {(n, "f1"): "b" for n in range(60)})
    write_run(folder, "c", {(0, "f9"): " agreed"} | {(n, "f2"): "c" for n in range(4)})
    output = folder.run("doceval compare a.json b.json --fail-on-regression --json-out ab.json", 1)
    found = folder.json("ab.json")
    assert "b is worse than a by 2.8 points" in output
    assert found["interval"][0] < found["difference"] == -0.0275 < found["interval"][1] < 0
    change = found["changes"][0]
    assert (change["fixed_count"], change["broken_count"]) == (5, 60)
    assert [(move["field"], move["real"]) for move in change["fields"]] == [("f1", True), ("f0", False)]
    folder.run("doceval compare b.json a.json --fail-on-regression")
    assert "documents would settle" in folder.run("doceval compare a.json c.json --fail-on-regression")
    comparison = doceval.compare_runs(*(folder / f"{name}.json" for name in "abc"))
    assert [(run.name, run.tied_with) for run in comparison.ranking] == [("c", ["a"]), ("a", ["c"]), ("b", [])]
    assert [(one.doc, one.field, one.runs) for one in comparison.suspect_labels] == [("d0", "f9", ["a", "b", "c"])]
    assert doceval.compare_runs(folder / "a.json", folder / "a.json").p_value == 1


def test_invented_rows_do_not_look_like_different_labels(folder):
    folder.write("labels.jsonl", [{"filename": name, "t": [], "u": None} for name in "ab"])
    for name, output in (("x", {}), ("y", {"t": [{"n": 1}], "u": [{"n": 2}]})):
        folder.write(f"{name}.jsonl", [{"filename": doc} | output for doc in "ab"])
        folder.score(predictions=f"{name}.jsonl", report=f"{name}.json")
    assert doceval.compare_runs(folder / "x.json", folder / "y.json").difference == -1


@pytest.mark.parametrize(
    ("gate", "status"), [("0.99", 0), ("99.1%", 1), ("f1=1", 0), ("F0=0.9", 0), ("0.5 --fail-under f0=0.91", 1)]
)
def test_fail_under(folder, gate, status):
    write_run(folder, "a", {(0, "f0"): "x"}, 10)
    assert folder.score(predictions="a.jsonl", flags=f"--fail-under {gate}", status=status)["overall_accuracy"] == 0.99
