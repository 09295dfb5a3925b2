"""Starting with no labels: the queue, its promises, and the page."""

import shutil

import numpy as np
import pytest
from conftest import TESTS
from playwright.sync_api import expect

import doceval
from doceval.stats.evidence import evidence, queue_key, surely_ahead
from doceval.stats.sampling import reviewed_accuracy

TRUTH = {f"d{n}": {"n": n, "shop": f"Shop {n}", "city": "Cork"} for n in range(200)}


def flawed(every, field="n"):
    return {name: row | {field: "wrong"} if row["n"] % every == 1 else row for name, row in TRUTH.items()}


def answer(review, until=lambda: False):
    tasks = []
    while not until() and (task := review.next()):
        tasks.append(task)
        review.decide(task.document, {field: TRUTH[task.document][field] for field in task.fields})
    return tasks


def test_a_few_cells_give_a_verdict_and_all_give_the_exact_score(tmp_path):
    runs = {"good": flawed(50, "shop"), "bad": flawed(3)}
    review = doceval.Review(runs, labels := tmp_path / "labels.jsonl")
    assert (review.winner, review.accuracy("good")[1]) == (None, pytest.approx(0, abs=0.1))
    tasks = answer(review, lambda: review.winner)
    assert review.winner == "good" and review.progress.cells_decided < 60
    assert all(len(task.fields) == 3 if task.is_audit else len(task.options[task.fields[0]]) == 2 for task in tasks)
    assert review.progress.audited == -(-review.progress.passed // 4)
    assert doceval.export_labels(labels) == [
        {"filename": task.document} | TRUTH[task.document] for task in tasks if task.is_audit
    ]
    answer(resumed := doceval.Review(runs, labels))
    assert resumed.accuracy("bad")[0] == pytest.approx(doceval.score_predictions(TRUTH, runs["bad"]).overall_accuracy)
    assert doceval.score_predictions(labels, TRUTH).perfect_documents == 200 and not labels.exists()


def test_mistakes_that_all_runs_share_are_found_by_the_audits(tmp_path):
    shared = flawed(2, "city")
    review = doceval.Review({"a": shared, "b": shared}, tmp_path / "labels.jsonl")
    assert len(answer(review, lambda: review.progress.passed == 200)) == 50
    estimate, low, high = review.accuracy("a")
    assert review.winner is None and low < 5 / 6 < high < 0.92 and low < estimate < high


def test_a_draft_has_every_runs_rows_and_an_audit_adds_the_rest(tmp_path):
    one = {"shop": "A", "due": None, "items": [{"sku": "x", "n": 1}, {"sku": "ghost", "n": 7}]}
    other = {"SHOP": "a", "tax": 5, "items": [{"sku": "y"}, {"sku": "x", "n": 2}]}
    review = doceval.Review(
        [{"d": one}, {"d": other}, {"d": {"__meta__": {"error": "crash"}}}], labels := tmp_path / "l.csv"
    )
    task = review.next()
    assert task.options == {
        "shop": ["A", None], "tax": [5, None], "due": [None], "items[0].sku": ["x", None], "items[0].n": [1, 2, None],
        "items[1].sku": ["ghost", None], "items[1].n": [7, None], "items[2].sku": ["y", None], "items[2].n": [None],
    }  # fmt: skip
    with pytest.raises(doceval.InputError, match="give a value, or None, for"):
        review.decide("d", {"shop": "A"})
    with pytest.raises(doceval.InputError, match="not the path"):
        review.decide("d", dict.fromkeys([*task.fields, "items[x"]))
    review.decide(
        "d", dict.fromkeys(task.fields) | {"shop": "A", "items[0].sku": "x", "items[0].n": 2, "items[5].sku": "z"}
    )
    assert doceval.export_labels(labels) == [
        {"filename": "d", "shop": "A", "tax": None, "due": None, "items": [{"sku": "x", "n": 2}, {"sku": "z"}]}
    ]
    with pytest.raises(doceval.InputError, match="decided already"):
        review.decide("d", dict.fromkeys(task.fields))
    review.undo()
    assert review.next() == task


def test_skipping_a_document_earns_no_verdict(tmp_path):
    review = doceval.Review({"good": TRUTH, "bad": flawed(2)}, tmp_path / "labels.jsonl")
    for name in TRUTH.keys() - {review.next().document}:
        if TRUTH[name]["n"] % 2:
            review.decide(name, TRUTH[name])
    assert (review.winner, review.progress.passed) == (None, 0)


def test_the_label_file_comes_first_and_an_audit_lapses_with_its_document(folder):
    folder.documents(3)
    folder.write("labels.jsonl", [{"filename": "d00.txt", "n": 0}])
    outputs = {f"d0{n}": {"n": 9} for n in range(3)}
    review = doceval.Review([outputs], labels := folder / "labels.jsonl", docs=folder / "docs")
    while task := review.next():
        assert task.document != "d00"
        review.decide(task.document, {"n": 9})
    assert doceval.score_predictions(labels, outputs, docs_dir=folder / "docs").fields_correct == 2
    folder.write("docs/d01.txt", "changed")
    result = doceval.score_predictions(labels, outputs, docs_dir=folder / "docs")
    assert result.total_documents == 2 and any("lapsed" in note for note in result.notes)


def test_the_evidence_is_a_mean_of_bets():
    assert evidence(np.array([1.0]), np.array([2.0]), 10) == pytest.approx(1 + 0.51 / 2)
    wins = np.tile([0.0, 1.0], (9, 1))
    assert [surely_ahead(wins[:seen], [1] * 10_000) for seen in (5, 6)] == [None, 0]


def test_verdicts_are_seldom_wrong_and_intervals_cover():
    """The better run crashes now and then, so that the worse one usually looks ahead at first."""
    random, wrong, covered = np.random.default_rng(1), [], []
    for trial in range(200):
        crashed, slipped = random.permutation(300) < 6, random.permutation(300) < 58
        losses = np.array([10.0 * crashed, 1.0 * slipped]).T
        disputed = losses.max(1)
        weights, shared = np.maximum(disputed, 1), random.binomial((10 - disputed).astype(int), 0.03)
        keys = np.array([queue_key(f"{trial} {n}", weight) for n, weight in enumerate(weights)])
        order = np.argsort(keys)
        verdicts = (surely_ahead(losses[order][:seen], weights[order]) for seen in range(10, 301, 10))
        wrong.append(next(one for one in verdicts if one is not None) == 0)
        seen = random.integers(10, 300)
        audited = np.arange(0, seen, 4)
        _, low, high = reviewed_accuracy(
            disputed[order], 10 - disputed[order], keys[order], losses[order][:seen, 0], audited, shared[order][audited]
        )
        covered.append(low <= 1 - (60 + shared.sum()) / 3000 <= high)
    assert np.mean(wrong) <= 0.05 and np.mean(covered) >= 0.91


def test_two_extractors_and_no_labels_lead_to_a_verdict_and_a_label_file(folder, page, serve):
    for n in range(30):
        folder.write(f"docs/d{n}.txt", f"Total {n + 10}, paid 999")
    folder.write(
        "ex.py",
        "def careful(data, path): return {'total': int(data[6:8])}\ndef hasty(data, path): return {'total': 999}\n",
    )
    for name in ("careful", "hasty"):
        assert "doceval view" in folder.run(f"doceval run --docs docs --extractor ex:{name} --name {name}")
    page.goto(serve())
    for name in ("careful", "hasty"):
        page.get_by_label(f"Pick {name}").check()
    page.get_by_role("button", name="Compare").click()
    expect(page.locator("h1")).to_have_text("No run is surely ahead yet.")
    assert "careful" not in page.locator(".desk").inner_text()
    page.keyboard.press("s")
    for passed, keys in enumerate([("t", "7", "Enter", "s"), ("u",), *[("1", "s")] * 7]):
        expect(page.locator("mark.value")).to_have_text(page.locator(".options bdi").first.inner_text())
        for key in keys:
            page.keyboard.press(key)
        expect(page.locator(".heading")).to_contain_text(f"{passed - 1 if passed else 1} passed")
    expect(page.locator("h1")).to_have_text("careful is ahead on these documents, with 95% confidence.")
    assert '"written": 2' in folder.run(page.locator("code").inner_text())
    assert "Compared on 2 of 2" in folder.run("doceval compare careful hasty --labels docs-labels.jsonl")
    assert all(int(row["filename"][1:]) + 10 == row["total"] for row in doceval.export_labels(folder / "audited.jsonl"))


def test_a_review_of_format_1_goes_on(tmp_path):
    shutil.copy(TESTS / "fixtures/review-1-unlabelled.jsonl", tmp_path / "l.jsonl.review.jsonl")
    runs = [{f"d{n}": {"n": n if is_good else -1, "rows": [{"a": 1.5}]} for n in range(8)} for is_good in (True, False)]
    progress = doceval.Review(runs, tmp_path / "l.jsonl").progress
    assert (progress.passed, progress.audited, progress.cells_decided) == (3, 1, 4)
    assert doceval.export_labels(tmp_path / "l.jsonl")[0]["rows"] == [{"a": 1.5}]


@pytest.mark.parametrize("is_labelled", [True, False])
def test_a_runs_texts_are_read_again_with_its_own_id_key(folder, page, serve, is_labelled):
    label = {"reference": {"n": 7}} if is_labelled else {}
    folder.write("texts.jsonl", [{"ticket": "a", "text": "7"} | label])
    folder.write("ex.py", "def f(data, path): return {'n': int(data)}\n")
    folder.run("doceval run --dataset texts.jsonl --id-key ticket --extractor ex:f --name mine")
    page.goto(serve("mine"))
    expect(page.locator("h1")).to_have_text("mine scores 100.0%" if is_labelled else "Label the documents of mine.")
