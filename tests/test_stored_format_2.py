"""What release 2.0.0 stored opens whole."""

import json
import os
import sqlite3
from contextlib import closing

import pytest

import doceval


@pytest.fixture(autouse=True)
def stored(folder, monkeypatch):
    folder.copy_fixture("format-1")
    folder.copy_fixture("format-2")
    monkeypatch.chdir(folder.path)
    for name in ("function", "api"):
        (folder / f".doceval/{name}").mkdir(parents=True)
        with closing(sqlite3.connect(folder / f".doceval/{name}/run.sqlite")) as database:
            database.executescript(folder.text(f"{name}.sql"))


@pytest.mark.parametrize("run", ["function.json", "orders"])
def test_a_run_gives_its_verdicts_again(folder, run):
    report, keys = folder.json("function.json"), ("field", "expected", "actual", "match", "failure_mode", "cause")
    again = doceval.compare_runs(run, "function.json").results[0]
    assert [[row[key] for key in keys] for row in again.to_rows()] == [
        [field[key] for key in keys] for unit in report["documents"] for field in unit["fields"]
    ]
    assert (again.rules, again.total_cost_usd) == (report["rules"], 0.02)


def test_runs_are_listed_and_paid_answers_reused(folder, service):
    listed = json.loads(folder.run("doceval runs --json"))
    assert [(run["name"], run["accuracy"]) for run in listed] == [
        ("orders", 0.44),
        ("m × plain", 0.75),
        ("strict × plain", 0.75),
    ]
    assert [run.accuracy for run in doceval.compare_runs("variants.json").ranking] == [0.75, 0.75]
    folder.env = {name: value for name, value in folder.env.items() if "proxy" not in name.lower()}
    folder.env["http_proxy"] = service.url.removesuffix("/v1")
    flags = "--adapter openai --adapter-config openai.json --schema fields.json --prompts prompts"
    assert "8 saved answers" in folder.run(
        f"doceval run --dataset texts.jsonl --run-dir .doceval/api --output {os.devnull} {flags}"
    )
    assert not service.requests
