"""`--fail-on-regression`, and gates on runs that left documents out."""

import numpy as np
import pytest

import doceval
from doceval.stats import gaps


def compare(labels, *runs, **options):
    by_id = [{f"d{n:04}": row for n, row in enumerate(rows)} for rows in (labels, *runs)]
    return doceval.compare_runs(*by_id[1:], labels=by_id[0], **options)


def gate(change):
    """As the gate decides, from each document's change in each field."""
    folded = np.pad(change, ((0, -len(change) % min(len(change), gaps.GROUPS)), (0, 0)))
    folded = folded.reshape(-1, min(len(change), gaps.GROUPS), change.shape[1]).sum(0)
    fields = (np.array(gaps.adjusted_p_values(list(folded.T))) <= 0.05) & (folded.sum(0) < 0)
    return gaps.p_worse(folded.sum(1)) <= 0.025 or fields.any()


@pytest.mark.parametrize(("documents", "drop", "trials"), [(10, 0, 200), (200, 0, 200), (200, 0.1, 100)])
def test_the_gate_is_quiet_on_noise_and_catches_ten_points_in_one_field(documents, drop, trials):
    rng, alarms = np.random.default_rng(1), 0
    for _ in range(trials):
        shaky = rng.beta(1, 39, (documents, 1))
        before, after = (rng.random((documents, 10)) > shaky for _ in range(2))
        after[:, 0] &= rng.random(documents) >= drop
        alarms += gate(after.astype(float) - before)
    assert alarms / trials >= 0.85 if drop else alarms / trials <= 0.06


def test_the_p_values_are_those_of_flipping_signs():
    for changed in (3, 6, 8):
        assert gaps.p_worse(np.array([-1.0] * changed + [0] * 12)) == pytest.approx(0.5**changed, abs=0.006)
    one, other = np.random.default_rng(1).normal(size=(2, 100)) + np.array([[0.25], [0]])
    alone = gaps.p_value(one)
    assert gaps.adjusted_p_values([one, other])[0] == pytest.approx(1 - (1 - alone) ** 2, rel=0.1)
    assert gaps.adjusted_p_values([one, one]) == pytest.approx([alone] * 2)


@pytest.mark.parametrize(("fixed", "is_real"), [(5, False), (8, True)])
def test_eight_fixed_and_none_broken_is_real(fixed, is_real):
    labels = [{"a": 1, "b": 1}] * 20
    comparison = compare(labels, [{"a": int(n >= fixed), "b": 1} for n in range(20)], labels)
    assert (comparison.gaps[0].real, comparison.changes[0].fields[0].real, comparison.interval[0] > 0) == (is_real,) * 3


def test_a_drop_in_one_field_fails_though_another_rises(folder):
    for name, values in (("labels", (1, 1)), ("old", (1, 0)), ("new", (0, 1))):
        folder.write(f"{name}.jsonl", [{"filename": f"d{n}", "total": values[0], "note": values[1]} for n in range(30)])
    headline = folder.run(
        "doceval compare old.jsonl new.jsonl --labels labels.jsonl --fail-on-regression", 1
    ).splitlines()[0]
    assert "score the same" in headline
    assert "new is really worse than old in total (100.0% → 0.0%)" in headline


def test_making_a_failing_run_worse_never_passes_it():
    labels = [{"n": 1, "t": [{"k": "a"}]}] * 100
    worse = [{"n": int(n >= 20), "t": [{"k": "a"}]} for n in range(100)]
    looping = [*worse[:-1], {"n": 1, "t": [{"k": "a"}] * 150}]
    first, second = (compare(labels, labels, run) for run in (worse, looping))
    assert (first.regression, second.regression, second.p_value <= first.p_value) == (True, True, True)
    assert second.changes[0].broken_count == 20 + 149


def test_a_crash_never_beats_an_answer_that_invents():
    labels = [{"t": [{"k": "a"}]}] * 40 + [{"extra": 1}]
    answers = [{"t": [{"k": k} for k in "abcdefghi"], "extra": 2}] * 40 + [{"extra": 1}]
    comparison = compare(labels, answers, [{"__meta__": {"error": "crash"}}] * 40 + [{"extra": 1}])
    assert comparison.regression
    assert all(move.difference < 0 for move in comparison.changes[0].fields)


def test_the_order_of_the_labels_changes_no_p_value():
    labels, run = {f"d{n}": {"a": 1} for n in range(40)}, {f"d{n}": {"a": int(n % 7 > 0)} for n in range(40)}
    orders = labels, dict(reversed(labels.items()))
    assert len({doceval.compare_runs(labels, run, labels=order).p_value for order in orders}) == 1


def test_the_gates_level_is_shared_among_the_candidates():
    labels = [{"a": 1}] * 20
    six = [{"a": int(n >= 6)} for n in range(20)]
    assert (compare(labels, labels, six).regression, compare(labels, labels, six, labels).regression) == (True, False)


def test_each_model_is_judged_against_its_own_baseline(folder):
    folder.write("data.jsonl", [{"id": n, "text": "t", "reference": {"v": n}} for n in range(40)])
    for name, rights in {
        "old": {"a": 20, "b": 40},
        "new": {"a": 20, "b": 25},
        "fewer": {"a": 20},
        "other": {"x": 0, "y": 0},
    }.items():
        rows = [
            {"id": n, "prompt_id": "p", "model": model, "response": {"v": n if n < right else -1}}
            for model, right in rights.items()
            for n in range(40)
        ]
        doceval.import_results(rows, folder / f"{name}-run")
        doceval.evaluate(folder / f"{name}-run", dataset=folder / "data.jsonl", output=folder / name)
    assert "b × p (new) is worse than b × p (old)" in folder.run("doceval compare old new --fail-on-regression", 1)
    folder.run("doceval compare new old --fail-on-regression")
    folder.run("doceval compare fewer old --fail-on-regression")
    assert "b × p is not in a later run" in folder.run("doceval compare old fewer --fail-on-regression", 1)
    folder.run("doceval compare old fewer --fail-on-regression --allow-missing")
    assert "no model and prompt has a baseline" in folder.run(
        "doceval compare old other --fail-on-regression --allow-missing --html-out r.html", 1
    )


@pytest.mark.parametrize(("flags", "reason"), [("--limit 3", "1 beyond --limit"), ("", "1 with no file")])
def test_a_gate_fails_when_labelled_documents_were_left_out(folder, flags, reason):
    folder.documents(4)
    folder.write("mine.py", "def extract(data, path):\n    return {'n': int(data)}\n")
    command = "doceval run --docs docs --labels labels.jsonl --extractor mine:extract --quiet"
    folder.run(f"{command} --json-out all.json --fail-under 1")
    if not flags:
        (folder / "docs/d03.txt").unlink()
    assert f"(100.0%); 1 labelled document was left out ({reason})" in folder.run(f"{command} {flags}")
    assert "Gate failed" in folder.run(f"{command} {flags} --json-out some.json --fail-under 0.5", 1)
    folder.run(f"{command} {flags} --fail-under 0.5 --allow-missing")
    for _ in ("with the labels' file", "without"):
        assert "left out 1 of" in folder.run("doceval compare all.json some.json --fail-on-regression", 1)
        folder.run("doceval compare all.json some.json --fail-on-regression --allow-missing")
        (folder / "labels.jsonl").unlink(missing_ok=True)
