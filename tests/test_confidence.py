"""What can skip review: the figures, the threshold, and its promise."""

import numpy as np
import pytest
from browsing import follow
from conftest import chat
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

import doceval
from doceval.stats.thresholds import Tally, error_bound


def rated(values, **options):
    """One document for each (confidence, is right)."""
    outputs = {
        f"d{n}": {"a": {"value": "x" if is_right else "y", "confidence": sure}}
        for n, (sure, is_right) in enumerate(values)
    }
    return doceval.score_predictions({name: {"a": "x"} for name in outputs}, outputs, **options).confidence


@given(st.lists(st.tuples(st.integers(0, 20).map(lambda n: n / 20), st.booleans()), min_size=1, max_size=12))
def test_the_figures_follow_their_definitions(values):
    found = rated(values)
    pairs = [(right > wrong) + (right == wrong) / 2 for right, a in values if a for wrong, b in values if not b]
    assert found.auroc == (pytest.approx(np.mean(pairs)) if pairs else None)
    assert found.brier == pytest.approx(np.mean([(sure - is_right) ** 2 for sure, is_right in values]))
    gaps = [
        sum(sure - is_right for sure, is_right in values if min(round(20 * sure) // 2, 9) == at) for at in range(10)
    ]
    assert found.ece == pytest.approx(sum(map(abs, gaps)) / len(values))
    assert found.by_field["a"].ece == found.ece and found.threshold is None


def test_the_bound_counts_documents_and_one_unseen_failure():
    assert error_bound(np.zeros((300, 1)), np.ones((300, 1))) == pytest.approx(2.9685 / 300, rel=1e-3)
    assert error_bound(np.zeros((300, 1)), np.full((300, 1), 50.0)) == pytest.approx(2.9685 / 300, rel=1e-3)
    together, apart = np.zeros((2, 100, 1))
    together[0], apart[:10] = 10, 1
    assert error_bound(together, np.full((100, 1), 10.0)) > error_bound(apart, np.full((100, 1), 10.0))


def test_too_few_documents_prove_nothing_and_the_advice_delivers():
    found = rated([(0.9, True)] * 100, target_precision=0.99)
    assert (found.threshold, found.accepted_share, found.more_documents) == (None, 0, 210)
    assert rated([(0.9, True)] * 310, target_precision=0.99).documents.threshold == 0.9
    assert rated([(0.9, False)] * 100, target_precision=0.99).more_documents is None


def test_the_search_stops_at_its_first_failure():
    values = [(0.9, True)] * 400 + [(0.8, False)] * 20 + [(0.7, True)] * 1500
    assert rated(values, target_precision=0.97).threshold == 0.9


def simulate(random, documents):
    """Ten fields each, 92% right, with an AUROC near 0.9. Confidence and errors both go by the document."""
    sure = 0.5 * random.normal(size=(documents, 1)) + 0.75**0.5 * random.normal(size=(documents, 10))
    noise = 0.6 * random.normal(size=(documents, 1)) + 0.8 * random.normal(size=sure.shape)
    return np.repeat(np.arange(documents), 10), sure.ravel(), (0.8 * sure + 0.6 * noise < -1.405).ravel() * 1.0


@pytest.mark.parametrize(("documents", "target", "least_kept"), [(200, 0.95, 0.8), (500, 0.99, 0.6), (2000, 0.99, 0.9)])
def test_the_promise_holds_and_little_is_given_up(documents, target, least_kept):
    random = np.random.default_rng(documents)
    _, sure, wrong = simulate(random, 100_000)
    order = np.argsort(-sure)
    precision = 1 - wrong[order].cumsum() / np.arange(1, len(sure) + 1)
    thresholds = [Tally(*simulate(random, documents), 10 * documents).acceptance(target).threshold for _ in range(300)]
    accepted = np.searchsorted(-sure[order], [-np.inf if one is None else -one for one in thresholds])
    broken, kept = (
        np.mean(precision[np.maximum(accepted - 1, 0)] < target),
        accepted.mean() / (precision >= target).sum(),
    )
    assert broken <= 0.065 and kept > least_kept


def test_a_failure_or_a_value_without_confidence_is_never_accepted_and_a_missing_row_makes_a_document_wrong():
    sure = {"value": "x", "confidence": 0.9}
    labels = {f"d{n}": {"a": "x", "b": "x", "rows": [{"c": "x"}]} for n in range(400)}
    outputs = {f"d{n}": {"a": sure, "b": sure if n < 200 else "x", "rows": [{"c": sure}]} for n in range(300)}
    found = doceval.score_predictions(labels, outputs, target_precision=0.9).confidence
    assert (found.accepted_share, found.documents.accepted_share) == (800 / 1200, 0.5)
    found = doceval.score_predictions(
        labels, {name: row | {"rows": []} for name, row in outputs.items()}, target_precision=0.9
    ).confidence
    assert (found.threshold, found.documents.threshold) == (0.9, None)


def test_shared_mistakes_in_rows_count_as_agreement_in_any_order():
    labels, rows = {"a": {"rows": [{"c": "x"}]}}, [{"c": "x"}, {"c": "p"}, {"c": "q"}]
    runs = ({"a": {"rows": rows}}, {"a": {"rows": rows[::-1]}})
    (point,) = doceval.compare_runs(*runs, labels=labels, target_precision=0.9).results[0].confidence.curve
    assert (point.threshold, point.precision) == (1, pytest.approx(1 / 3))


def test_repeats_give_confidence():
    calls = iter(range(1000))
    texts = [{"id": n, "text": str(n), "reference": {"n": n}} for n in range(100)]
    run = doceval.run(
        lambda data, path: {"n": int(data) if int(data) % 4 else -next(calls) - 1},
        dataset=texts,
        repeats=3,
        target_precision=0.95,
        save=False,
    )
    found = run.results[0].confidence
    assert (found.source, found.threshold, found.accepted_share, found.auroc) == ("repeats", 1, 0.75, 1)


def test_agreement_between_runs_reaches_every_report(folder, page):
    folder.write("labels.jsonl", [{"filename": f"d{n}", "n": n} for n in range(200)])
    for at, name in enumerate("abc"):
        folder.write(f"{name}.jsonl", [{"filename": f"d{n}", "n": n if n % 10 != at else -1} for n in range(200)])
    flags = "--labels labels.jsonl --target-precision 0.95 --output r.md --json-out r.json --html-out r.html"
    words = "90.0% of fields can skip review: those where at least 2 of the 3 agree"
    assert words in folder.run(f"doceval compare a.jsonl b.jsonl c.jsonl {flags}") and words in folder.text("r.md")
    assert folder.json("r.json")["confidence"]["a"]["threshold"] == 2 / 3
    page.goto((folder / "r.html").as_uri())
    follow(page, "Summary", "nav")
    expect(page.get_by_label("What can skip review")).to_contain_text(words)
    expect(page.get_by_role("img", name="Precision against").locator("circle")).to_have_count(3)
    assert "no confidence to set a threshold on" in folder.run(f"doceval score --predictions a.jsonl {flags}")
    assert folder.json("r.json")["confidence"]["threshold"] is None
    assert "between 0 and 1" in folder.score(predictions="a.jsonl", flags="--target-precision 99", status=2)


def test_log_probabilities_give_each_value_a_confidence(service, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tokens = [
        ('Perhaps {"a": 1}?</think> {"', -3), ("name", -5), ('": "', 0), (b"\xe5\x8c", -0.1), (b"\x97", -0.2), ('\\""', 0),
        (', "rows": [{"n": ', -4), ("7", -1), ('}, {"n": {"value": ', 0), ("8", -2), (', "quote": "', 0), ("8", -6), ('"}}], "ok": ', 0), ("true", 0), ("}\n", -7),
    ]  # fmt: skip
    pieces = [(text if isinstance(text, bytes) else text.encode(), logprob) for text, logprob in tokens]
    body = chat(b"".join(piece for piece, _ in pieces).decode())
    body["choices"][0]["logprobs"] = {
        "content": [{"token": "?", "bytes": list(piece), "logprob": logprob} for piece, logprob in pieces]
    }
    service.respond = lambda request: (
        body if request.body["logprobs"] and "one" in request.prompt else chat('{"ok": true}')
    )
    label = {"name": '北"', "rows": [{"n": 8}, {"n": 7}], "ok": True}
    texts = [{"id": text, "text": text, "reference": label} for text in ("one", "two")]
    config = {"base_url": service.url, "model": "m", "logprobs": True}
    (result,) = doceval.run(
        adapter="openai",
        adapter_config=config,
        prompts={"p": "{{text}}"},
        dataset=texts,
        run_dir=tmp_path / "run",
        json_out=tmp_path / "r.json",
    ).results
    assert any("without log-probabilities" in note for note in result.notes)
    for one in (result, *doceval.compare_runs(tmp_path / "run", tmp_path / "r.json").results):
        found = {verdict.field: verdict.confidence for verdict in one.documents[0].fields}
        assert found == pytest.approx({"name": np.exp(-0.3), "rows[0].n": np.exp(-2), "rows[1].n": np.exp(-1), "ok": 1})
        assert one.confidence.count == 4
