"""A gate never passes on what it did not see."""

import json

import pytest

import doceval


@pytest.fixture(autouse=True)
def here(folder, monkeypatch):
    monkeypatch.chdir(folder.path)


def texts(count):
    return [{"id": f"t{n}", "text": str(n), "reference": {"n": n}} for n in range(count)]


def test_a_field_that_was_never_scored_fails_its_gate():
    """Blank rows are no rows, so their column has no verdict."""
    labels = {"a": {"n": 1, "rows": [{"tax": None}]}}
    result = doceval.score_predictions(labels, labels, fail_under={"n": 1, "rows[].tax": 0.9})
    assert (result.overall_accuracy, len(result.failed_gates)) == (1, 1)


def test_a_changed_document_fails_the_gate_unless_that_is_allowed():
    before, after = texts(3), texts(3)
    after[0]["text"] = "00"
    runs = [doceval.run(lambda data, path: {"n": int(data)}, dataset=rows).results[0] for rows in (before, after)]
    failures = [
        len(doceval.compare_runs(*runs, dataset=after, **options).failed_gates)
        for options in ({}, {"allow_missing": True}, {"allow_different": True})
    ]
    assert failures == [1, 0, 0]


def test_the_winner_of_a_race_still_faces_its_baseline_on_every_document():
    def run(wrong, **options):
        def model(request):
            n = int(request.prompt)
            return json.dumps({"n": -1 if request.model == "bad" or n < wrong else n})

        options |= {"adapter_config": {"models": ["good", "bad"]}, "prompts": {"p": "{{text}}"}}
        return doceval.run(adapter=model, dataset=texts(100), **options)

    run(0, json_out="baseline.json")
    raced = run(8, race=True, baseline="baseline.json")
    assert (raced.race.winner, raced.race.variants[0].documents, raced.passed) == ("good × p", 100, False)
    assert raced.race.variants[1].documents < 100


@pytest.mark.parametrize("field", ["tax", "rows[].tax"])
def test_a_crash_gets_no_field_through_a_gate_that_an_invention_fails(field):
    taxed = {"n": 1, "tax": 2, "rows": [{"tax": 2}]}
    labels = {"a": taxed, "b": taxed, "c": taxed, "d": {"n": 1}}

    def failures(last, least):
        return doceval.score_predictions(labels, labels | {"d": last}, fail_under={field: least}).failed_gates

    crash = {"__meta__": {"error": "crash"}}
    assert [len(failures(last, 0.76)) for last in ({"n": 1}, taxed, crash)] == [0, 1, 1]
    assert failures(taxed, 0.75) == failures(crash, 0.75) == []
    assert failures(crash, 0.76)[0].endswith(f"{field} is 75.00% with every failure counted against it, under 76%")
