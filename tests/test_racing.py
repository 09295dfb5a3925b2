"""Races and baselines, which stop paying once the result is sure."""

import json
from collections import Counter
from statistics import NormalDist

import numpy as np
import pytest
from conftest import chat

import doceval
from doceval.stats.evidence import dropped, is_surely_worse

RUN = "doceval run --docs docs --labels labels.jsonl --quiet --adapter openai --adapter-config config.json --prompts prompts"


@pytest.fixture
def models(folder, service):
    """A model's name says how many documents in a hundred it gets wrong."""

    def respond(request):
        n = int(request.prompt)
        return chat(json.dumps({"n": -1 if n * 37 % 100 < int(request.body["model"][1:]) else n}))

    def configure(*names):
        folder.write(
            "config.json", {"base_url": service.url, "models": list(names), "prices": {"input": 1, "output": 0}}
        )

    folder.documents(300)
    folder.write("prompts/p.txt", "{{text}}")
    service.respond = respond
    return configure


def test_a_race_stops_early_resumes_and_is_completed_for_the_rest(folder, service, models):
    models("w5", "w40", "w90")
    output = folder.run(f"{RUN} --race --json-out r.json --output r.md --html-out r.html")
    race, calls = folder.json("r.json")["race"], Counter(request.body["model"] for request in service.requests)
    assert race["winner"] == "w5 × p" and calls["w90"] <= calls["w40"] == calls["w5"] < 100
    assert [one["calls"] for one in race["variants"]] == list(calls.values())
    assert (race["calls_saved"], race["saved_usd"]) == (
        900 - calls.total(),
        pytest.approx((900 - calls.total()) / 1000),
    )
    assert all(
        "would have finished behind w5 × p" in text and "%)" not in text for text in (output, folder.text("r.md"))
    )
    assert [run["accuracy"] for run in json.loads(folder.run("doceval runs --json"))] == [None] * 3
    (saved,) = folder.path.glob(".doceval/models-*")
    for command in (
        f"compare {saved}",
        "compare r.json r.json",
        f"evaluate --labels labels.jsonl --results {saved} --output out",
    ):
        assert "a baseline" in folder.run(f"doceval {command}", 2)
    folder.run(f"{RUN} --race --json-out again.json")
    assert folder.json("again.json")["race"] == race and len(service.requests) == calls.total()
    folder.run(f"{RUN} --json-out whole.json")
    assert len(service.requests) == 900
    assert [one["overall_accuracy"] for one in folder.json("whole.json")["variants"]] == [0.95, 0.6, 0.1]


def test_a_close_race_scores_those_that_finish(folder, service, models):
    folder.write("labels.jsonl", [{"filename": f"d{n:02}", "n": n} for n in range(60)])
    models("w5", "w7", "w100")
    folder.run(f"{RUN} --race --json-out r.json --html-out r.html")
    report = folder.json("r.json")
    assert [one["extractor_name"] for one in report["variants"]] == ["w5 × p", "w7 × p"]
    assert len(service.requests) == 60 + 60 + 16 and report["race"]["variants"][2]["stopped"]
    folder.run("doceval compare r.json")


def test_a_baseline_fails_a_bad_run_early_and_passes_none_early(folder, service, models):
    models("w5")
    folder.run(f"{RUN} --json-out base.json")
    for model, status, calls in (("w60", 1, range(16, 65)), ("w8", 1, [300]), ("w0", 0, [300]), ("w5", 0, [0])):
        models(model)
        service.requests.clear()
        output = folder.run(f"{RUN} --baseline base.json --json-out new.json", status)
        assert len(service.requests) in calls and ("Gate failed" in output) == status
    assert folder.json("new.json")["overall_accuracy"] == 0.95
    assert "is an input" in folder.run(f"{RUN} --baseline base.json --json-out base.json", 2)
    assert "at least two" in folder.run(f"{RUN} --race", 2)


def test_a_failed_call_earns_nothing_and_a_budget_names_no_winner(folder, monkeypatch):
    monkeypatch.chdir(folder.path)

    def model(request):
        if request.model == "down" and int(request.prompt) % 2:
            raise ValueError("no")
        return json.dumps({"n": int(request.prompt)}), 0.01

    texts = [{"id": n, "text": str(n), "reference": {"n": n}} for n in range(200)]
    options = {
        "adapter": model,
        "adapter_config": {"models": ["down", "up"]},
        "prompts": {"p": "{{text}}"},
        "dataset": texts,
        "race": True,
    }
    stopped = doceval.run(**options, max_cost=0.1)
    assert (stopped.race.winner, stopped.results, stopped.passed) == (None, [], False)
    raced = doceval.run(**options)
    assert (raced.race.winner, raced.passed) == ("up × p", False)


def world(random, documents, accuracies):
    """Ten fields each. Errors share a document's and a field's difficulty."""
    shape = documents, 10, len(accuracies)
    hard = 0.5 * random.normal(size=(documents, 1, 1)) + 0.1**0.5 * random.normal(size=(documents, 1, shape[2]))
    hard = hard + 0.35**0.5 * random.normal(size=(documents, 10, 1)) + 0.3**0.5 * random.normal(size=shape)
    return (hard <= list(map(NormalDist().inv_cdf, accuracies))).sum(1).T * 1.0


def test_twelve_variants_take_a_fifth_of_the_calls_and_the_best_is_seldom_dropped():
    random, used, lost = np.random.default_rng(3), [], []
    for _ in range(30):
        credits, live, done, calls = world(random, 1000, [0.92, *np.linspace(0.91, 0.8, 11)]), set(range(12)), 0, 0
        behind = set()
        while len(live) > 1 and done < 1000:
            step = min(max(16, done // 10), 1000 - done)
            done, calls = done + step, calls + step * len(live)
            stopped = dropped({at: credits[at, :done] for at in live}, np.full(1000, 10.0), 12)
            live, behind = live - stopped.keys(), behind | {at for at in stopped if stopped[at][1]}
        used.append(calls / 12_000)
        lost.append(credits.sum(1).argmax() in behind)
    assert np.mean(used) <= 0.2 and np.mean(lost) <= 0.05


def test_an_equal_run_is_seldom_failed_early():
    random = np.random.default_rng(4)
    pairs = (world(random, 500, [0.9, 0.9]) for _ in range(400))
    assert np.mean([is_surely_worse(new - old, np.full(500, 10.0), 1) for old, new in pairs]) <= 0.01
