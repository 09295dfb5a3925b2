"""How far a person's decision reaches."""

import pytest

import doceval
from doceval.datasets.decisions import ReviewFile, new_decision


def outputs(value):
    return {f"d{n}": {"n": value} for n in range(8)}


def decide_next(review):
    task = review.next()
    review.decide(task.document, dict.fromkeys(task.fields, 1))
    return task


def test_a_settled_dispute_is_open_again_under_other_runs_but_an_audit_stands(tmp_path):
    review = doceval.Review([outputs(1), outputs(2)], labels := tmp_path / "labels.jsonl")
    assert [decide_next(review).is_audit for _ in range(3)] == [True, False, False]
    passed = [doceval.Review([outputs(first), outputs(2)], labels).progress.passed for first in (1, 3)]
    assert passed == [3, 1]


def test_undo_takes_back_only_ones_own_decisions(tmp_path, monkeypatch):
    review, tasks = doceval.Review([outputs(1), outputs(2)], tmp_path / "labels.jsonl"), {}
    for name in ("ann", "bob"):
        monkeypatch.setenv("LOGNAME", name)
        tasks[name] = decide_next(review)
    monkeypatch.setenv("LOGNAME", "ann")
    review.undo()
    assert review.next() == tasks["ann"]
    with pytest.raises(doceval.InputError):
        review.undo()
    assert review.progress.cells_decided == 1


def right_values(folder, *decisions):
    """Which shops are right for the label "A", after these actions and their values."""
    folder.write("labels.jsonl", [{"filename": "d", "shop": "A"}])
    for action, value in decisions:
        decision = new_decision("d", "", action, path=("shop",), was="A", value=value)
        ReviewFile(folder / "labels.jsonl").append(decision)
    results = {shop: doceval.score_predictions(folder / "labels.jsonl", {"d": {"shop": shop}}) for shop in "ABCD"}
    return "".join(shop for shop, result in results.items() if result.fields_correct)


def test_accepted_values_are_right_and_no_others_are(folder):
    assert right_values(folder, ("accept", "B"), ("accept", "C")) == "ABC"


@pytest.mark.parametrize(("later", "right"), [(("set", "C"), "C"), (("confirm", None), "A")])
def test_a_later_decision_withdraws_an_accepted_value(folder, later, right):
    assert right_values(folder, ("accept", "B"), later) == right
