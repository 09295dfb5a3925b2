"""A run is a record: `runs`, `compare` on any kind of run, and what earlier releases stored."""

import contextlib
import json
import os
import shutil
import sqlite3
import subprocess
import sys

import pytest
from conftest import chat

import doceval

EXTRACTORS = """
def old(data, path):
    open("calls", "a").write(".")
    return {"n": int(data), "day": "03/04/2024"}, 0.01

def new(data, path):
    open("calls", "a").write(".")
    return {"n": int(data) + (int(data) < 8) / 4, "day": "03/04/2024"}
"""
RUN = "doceval run --docs docs --quiet --output /dev/null --extractor"


def write_labels(folder, count=10, change=lambda n: n):
    folder.write("labels.jsonl", [{"filename": f"d{n:02}", "n": change(n), "day": "2024-04-03"} for n in range(count)])


@pytest.fixture
def two_runs(folder):
    folder.documents(10)
    write_labels(folder)
    folder.write("mine.py", EXTRACTORS)
    for name in ("old", "new"):
        folder.run(f"{RUN} mine:{name} --labels labels.jsonl --name {name} --json-out {name}.json --date-order DMY")


def accuracies(folder, arguments):
    folder.run(f"doceval compare {arguments} --json-out compared.json")
    found = folder.json("compared.json")
    by_name = {run["name"]: run["accuracy"] for run in found["ranking"]}
    return by_name[found["gaps"][0]["a"]], by_name[found["gaps"][0]["b"]]


def test_runs_lists_each_run_with_its_commit(folder):
    assert "No run" in folder.run("doceval runs")
    git = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com"]
    for command in (["init"], ["commit", "--allow-empty", "-m", "x"], ["rev-parse", "HEAD"]):
        commit = subprocess.run(git + command, cwd=folder.path, capture_output=True, text=True).stdout.strip()
    folder.documents(10)
    write_labels(folder)
    folder.write("mine.py", EXTRACTORS)
    folder.run(f"{RUN} mine:old --labels labels.jsonl --name first")
    folder.run(f"{RUN} mine:new --run-dir elsewhere --limit 4")
    rows = json.loads(folder.run("doceval runs --json"))
    assert [(row["name"], row["commit"], row["documents"], row["accuracy"]) for row in rows] == [
        ("first", commit, 10, 0.5),
        ("mine:new", commit, 4, None),
    ]
    assert (rows[0]["cost"], rows[1]["cost"]) == (pytest.approx(0.1), None)
    assert all(text in folder.run("doceval runs") for text in (rows[0]["id"], commit[:7], "50.0%", "$0.1000"))


def test_every_kind_of_run_follows_corrected_labels_with_no_call(folder, two_runs):
    old, new = json.loads(folder.run("doceval runs --json"))
    folder.write(
        "p.jsonl",
        [{"filename": unit["filename"]} | unit["answer"]["response"] for unit in folder.json("old.json")["documents"]],
    )
    pairs = [
        "old new",
        f"{old['id']} {new['id']}",
        f"{old['folder']} {new['folder']}",
        "old.json new.json",
        "p.jsonl new",
    ]
    assert {accuracies(folder, pair) for pair in pairs} == {(1, 0.6)}
    write_labels(folder, change=lambda n: n + (n < 5) / 4)
    assert {accuracies(folder, pair) for pair in pairs} == {(0.75, 0.85)}
    assert len(folder.text("calls")) == 20
    assert "did you mean 'old'" in folder.run("doceval compare olde new", 2)


def test_given_labels_and_rules_come_before_the_newest_runs(folder, two_runs):
    folder.write("rules.json", {"fields": [{"name": "n", "tolerance": 0.5}]})
    assert accuracies(folder, "old new --schema rules.json") == (1, 1)
    assert accuracies(folder, "old new --date-order MDY") == (0.5, 0.1)
    folder.write("other.csv", "filename,n\nd00,0.25\n")
    assert accuracies(folder, "old new --labels other.csv") == (0, 1)
    folder.run(f"{RUN} mine:new --labels labels.jsonl --schema rules.json --name newer")
    assert accuracies(folder, "newer old") == (0.5, 0.5)


def test_a_baseline_report_stands_alone_and_survives_added_documents(folder, two_runs):
    folder.documents(12)
    write_labels(folder, 12, lambda n: n or 99)
    folder.write("rules.json", {"fields": [{"name": "n", "tolerance": 0.5}], "date_order": "DMY"})
    folder.run(f"{RUN} mine:new --labels labels.jsonl --schema rules.json --json-out new.json")
    for name in (".doceval", "docs"):
        shutil.rmtree(folder / name)
    for name in ("labels.jsonl", "rules.json"):
        (folder / name).unlink()
    assert accuracies(folder, "old.json new.json") == (0.95, 0.95)
    output = folder.run("doceval compare old.json new.json --fail-on-regression --output pr.md")
    for text in (output, folder.text("pr.md")):
        assert "10 of 12 labelled documents" in text
        assert "2 not in old (d10, d11)" in text


def test_the_markdown_of_a_comparison_leads_with_the_verdict(folder, two_runs):
    folder.run("doceval compare old new --output pr.md")
    assert folder.text("pr.md").splitlines()[2].startswith("**new is worse than old by 40.0 points")
    assert "<summary>Broken: 8</summary>" in folder.text("pr.md")
    assert "must not replace" in folder.run("doceval compare old.json new.json --output old.json", 2)


def test_a_changed_document_is_not_paired_in_silence(folder, two_runs):
    folder.write("docs/d09.txt", "90")
    folder.run(f"{RUN} mine:old --labels labels.jsonl --name again")
    assert "1 with different content in different runs (d09)" in folder.run("doceval compare old.json again")
    assert accuracies(folder, "old again --date-order DMY") == (1, 1)
    assert "such as d09" in folder.run("doceval compare old again --allow-different")
    assert accuracies(folder, "old again --date-order DMY --allow-different") == (1, 0.95)
    folder.write("one.csv", "filename,n\nd09,9\n")
    assert "share no labelled document" in folder.run("doceval compare old again --labels one.csv", 2)


def test_a_missing_prediction_or_a_stopped_run_is_a_failure_not_a_smaller_sample(folder, two_runs):
    folder.write("p.jsonl", [{"filename": "d00", "n": 0, "day": "2024-04-03"}])
    assert accuracies(folder, "old p.jsonl") == (1, 0.1)
    folder.run(f"{RUN} mine:old --labels labels.jsonl --name stopped --max-cost 0.03 --run-dir run", 1)
    folder.run(f"{RUN} mine:old --labels labels.jsonl --name resumed --run-dir run --date-order DMY")
    assert accuracies(folder, "stopped resumed") == (0.3, 1)


def test_a_run_with_no_labels_is_scored_once_there_are_some(folder):
    folder.documents(10)
    folder.write("mine.py", EXTRACTORS)
    for name in ("old", "new"):
        assert "10 outputs saved" in folder.run(
            f"doceval run --docs docs --extractor mine:{name} --json-out {name}.json"
        )
    assert (folder.json("old.json")["overall_accuracy"], list(folder.path.glob("*.md"))) == (None, [])
    assert "give --labels" in folder.run("doceval compare mine:old mine:new", 2)
    assert "give --labels" in folder.run("doceval run --docs docs --extractor mine:old --fail-under 0.5", 2)
    assert accuracies(folder, "mine:old new.json --labels labels.jsonl") == (1, 0.2)


def test_labels_that_come_later_cost_no_call(folder, service):
    folder.documents(2)
    folder.write("c.json", {"base_url": service.url, "model": "m"})
    folder.write("p.txt", "{{text}}")
    command = "doceval run --docs docs --adapter openai --adapter-config c.json"
    assert "needs --schema" in folder.run(command, 2)
    folder.run(f"{command} --prompts p.txt")
    assert "2/2 fields" in folder.run(f"{command} --prompts p.txt --labels labels.jsonl")
    assert len(service.requests) == 2


def test_an_old_prompts_answers_are_scored_after_the_file_is_edited_and_no_key_is_kept(folder, service):
    folder.documents(2)
    secrets = {"extra_headers": {"X-Pass": "hush-1"}, "extra_body": {"api_key": "hush-2", "seed": 7}}
    folder.write("c.json", {"base_url": service.url.replace("//", "//me:hush-3@"), "model": "m"} | secrets)
    service.respond = lambda request: service.answer(request) if "First" in request.prompt else chat('{"n": 0}')
    for word in ("First", "Second"):
        folder.write("p.txt", f"{word} {{{{text}}}}")
        folder.run(
            f"doceval run --docs docs --labels labels.jsonl --adapter openai --adapter-config c.json --prompts p.txt --json-out {word}.json"
        )
    first, second = (run["id"] for run in json.loads(folder.run("doceval runs --json")))
    assert accuracies(folder, f"{first} {second}") == (1, 0.5)
    record = folder.json("First.json")["record"]
    assert (record["template"], record["settings"]["extra_body"]["seed"]) == ("First {{text}}", 7)
    assert [path.name for path in folder.path.rglob("*") if path.is_file() and b"hush" in path.read_bytes()] == [
        "c.json"
    ]


def test_a_key_among_a_commands_arguments_is_not_kept(folder):
    folder.documents(1)
    folder.write("c.json", {"command": [sys.executable, "-c", "print('{}')", "--api-key", "hush-1", "--token=hush-2"]})
    folder.run(
        "doceval run --docs docs --labels labels.jsonl --adapter command --adapter-config c.json --json-out r.json"
    )
    assert "hush" not in folder.text("r.json")
    assert "--api-key" in folder.json("r.json")["record"]["settings"]["command"]


def test_a_report_runs_only_the_users_own_functions(folder, two_runs):
    folder.write("rule.py", "from subprocess import getoutput\n\ndef near(a, b):\n    return abs(a - b) < 1\n")
    report = folder.json("new.json")
    for function, status in (("rule:near", 0), ("rule:getoutput", 2), ("operator:ne", 2)):
        report["record"]["schema"] = {"fields": [{"name": "n", "function": function}]}
        folder.write("new.json", report)
        assert ("score the same" if status == 0 else "give --schema") in folder.run(
            "doceval compare old.json new.json", status
        )


def test_schemas_that_moved_between_documents_are_the_same_for_both_runs(folder):
    for name in "ab":
        folder.write(f"labels/{name}.json", {"v": "1.10"})
        folder.write(f"p/{name}.json", {"v": {"a": "1.1", "b": "1.10"}[name]})
    for report, types in (("x", ("number", "id")), ("y", ("id", "number"))):
        for name, declared in zip("ab", types, strict=True):
            folder.write(f"schemas/{name}.json", {"fields": [{"name": "v", "type": declared}]})
        folder.score("labels", "p", f"--schema schemas --name {report}", report=f"{report}.json")
    shutil.rmtree(folder / "schemas")
    assert accuracies(folder, "x.json y.json") == (0.5, 0.5)
    assert folder.json("x.json")["rules_digest"] != folder.json("y.json")["rules_digest"]


def test_a_figure_is_rounded_once(folder):
    for name, right in (("l", 799), ("p", 471)):
        folder.write(f"{name}.csv", "filename,x\n" + "".join(f"d{n},{int(n < right)}\n" for n in range(799)))
    assert "(58.9%)" in folder.run("doceval score --labels l.csv --predictions p.csv --json-out p.json")
    assert " 58.9% " in folder.run("doceval compare l.csv p.json")


@pytest.mark.parametrize(
    "damage",
    [
        lambda report: report | {"documents": [{}]},
        lambda report: report | {"record": 5},
        lambda report: report | {"format": 99},
    ],
)
def test_a_damaged_or_newer_report_is_refused(folder, two_runs, damage):
    folder.write("new.json", damage(folder.json("new.json")))
    assert folder.run("doceval compare old.json new.json", 2).startswith("Error: new.json")


@pytest.fixture
def format_1(folder):
    folder.copy_fixture("format-1")
    for name in ("function", "api"):
        (folder / f".doceval/{name}").mkdir(parents=True)
        database = sqlite3.connect(folder / f".doceval/{name}/run.sqlite")
        database.executescript(folder.text(f"{name}.sql"))
        database.close()


def test_a_report_of_format_1_gives_its_verdicts_again(folder, format_1):
    stored = folder.json("function.json")
    again = doceval.compare_runs(folder / "function.json", folder / "function.json").results[0]
    keys = "field", "expected", "actual", "match", "failure_mode"
    assert [[row[key] for key in keys] for row in again.to_rows()] == [
        [field[key] for key in keys] for unit in stored["documents"] for field in unit["fields"]
    ]
    assert (set(stored["rules"]) <= set(again.rules), again.total_cost_usd, again.slices["kind"][0].documents) == (
        True,
        0.02,
        1,
    )
    folder.run(
        "doceval run --docs docs --labels labels.jsonl --schema rules.json --extractor orders:extract --json-out now.json",
        1,
    )
    assert len({*accuracies(folder, "function.json now.json"), *accuracies(folder, "function now.json")}) == 1
    assert accuracies(folder, "variants.json --html-out r.html") == (0.75, 0.75)


def test_folders_of_format_1_are_listed_read_unchanged_and_their_paid_answers_reused(folder, format_1, service):
    before = (folder / ".doceval/api/run.sqlite").read_bytes()
    assert len(json.loads(folder.run("doceval runs --json"))) == 4
    assert accuracies(folder, "api.1 api.3 --dataset texts.jsonl") == (0.75, 0.75)
    assert (folder / ".doceval/api/run.sqlite").read_bytes() == before
    folder.env = {name: value for name, value in folder.env.items() if "proxy" not in name.lower()}
    folder.env["http_proxy"] = service.url.removesuffix("/v1")
    command = f"doceval run --dataset texts.jsonl --run-dir .doceval/api --output {os.devnull} --adapter"
    assert "8 saved answers" in folder.run(
        f"{command} openai --adapter-config openai.json --schema fields.json --prompts prompts"
    )
    assert "4 saved answers" in folder.run(f"{command} anthropic --adapter-config anthropic.json")
    assert not service.requests


def test_runs_made_without_labels_keep_their_documents_and_rules(folder):
    folder.documents(3)
    folder.write("ex.py", "def f(data, path):\n    return {'n': int(data) + 0.25, 'm': 77}\n")
    folder.write("labels.jsonl", [{"filename": f"d{n:02}", "n": n, "m": 5} for n in range(3)])
    folder.write("rules.json", {"fields": [{"name": "n", "tolerance": 0.5}, {"name": "m"}]})
    for name in "ab":
        folder.run(f"doceval run --docs docs --schema rules.json --extractor ex:f --name {name}")
    with contextlib.chdir(folder.path):
        result = doceval.compare_runs("a", "b", labels="labels.jsonl").results[0]
    assert (result.overall_accuracy, result.wrong_values_not_in_source) == (0.5, 3)
