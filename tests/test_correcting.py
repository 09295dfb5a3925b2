"""Corrections to labels: made on the page, kept in the review file, and used by every command."""

import json
import shutil
import subprocess
import urllib.error
import urllib.request
from contextlib import ExitStack

import pytest
from browsing import follow
from conftest import TESTS
from playwright.sync_api import expect

import doceval

ROWS = [{"sku": "A", "n": 1}, {"sku": "B", "n": 2}, {"sku": "C", "n": 3}]
LABEL = {"filename": "a", "shop": "Harbur", "buyer": {"city": "Cork"}, "total": 12.5, "items": ROWS}
OUTPUT = {
    "filename": "a",
    "shop": "Harbor",
    "buyer": {"city": "Corcaigh"},
    "total": 13,
    "items": [ROWS[0], {"sku": "C", "n": 4}, {"sku": "D", "n": 9}],
}
REVIEW = "labels.jsonl.review.jsonl"


@pytest.fixture(autouse=True)
def data(folder, monkeypatch):
    folder.write("docs/a.txt", "Harbor, Cork. Total 14.25")
    folder.write("labels.jsonl", [LABEL])
    folder.write("predictions.jsonl", [OUTPUT])
    monkeypatch.chdir(folder.path)


class Tab:
    def __init__(self, viewer):
        self.address = viewer.address
        self.reload()

    def ask(self, name, body=None):
        request = urllib.request.Request(f"{self.address}api/{name}?run=1&doc=a", body and json.dumps(body).encode())
        try:
            response = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
        except urllib.error.HTTPError as error:
            return json.load(error)
        return self.ask(name, body) if response.status == 202 else json.load(response)

    def reload(self):
        self.version = self.ask("document").get("version", "")

    def decide(self, kind, at="", **typed):
        """Returns the problem, if there is one."""
        view = self.ask("decide", {"kind": kind, "at": at, "version": self.version, "typed": typed})
        self.version = view.get("version", self.version)
        return view.get("problem")


@pytest.fixture
def open_tab():
    with ExitStack() as stack:
        yield lambda **given: Tab(
            stack.enter_context(doceval.view("predictions.jsonl", **{"labels": "labels.jsonl", "docs": "docs"} | given))
        )


def merged():
    return doceval.export_labels("labels.jsonl", docs="docs")[0]


def lapses():
    return [
        one.message.rpartition(", as ")[2]
        for one in doceval.check("labels.jsonl", docs="docs").findings
        if one.kind == "lapsed"
    ]


def test_one_key_corrects_a_label_and_every_command_follows(folder, page, serve):
    before = folder.text("labels.jsonl")
    page.goto(serve("predictions.jsonl --labels labels.jsonl --docs docs"))
    follow(page, "Wrong values", "nav")
    follow(page, "a.txt")
    expect(page.locator(".correcting")).to_contain_text("flatters that run")

    def press(field, key, score, *typing):
        page.locator(".field", has_text=field).first.locator("b").click()
        page.keyboard.press(key)
        for text in typing:
            page.keyboard.type(text)
            page.keyboard.press("Enter" if text == typing[-1] else "Tab")
        expect(page.locator(".correcting [role=status]")).to_have_text("Undone." if key == "u" else "Saved.")
        expect(page.locator(".unit")).to_contain_text(f"{score} right")

    press("shop", "o", "4 of 11")
    expect(page.locator(".chosen")).to_contain_text("Corrected from “Harbur”")
    press("buyer.city", "b", "5 of 11")
    press("total", "t", "5 of 11", "14.25")
    expect(page.locator("mark.label")).to_have_text("14.25")
    press("The row is missing", "o", "5 of 9")
    press("not in the label", "o", "7 of 9")
    press("shop", "u", "5 of 9")
    press("not in the label", "o", "7 of 9")
    press("total", "l", "7 of 9")
    press("sku", "a", "7 of 11", "007", "5")
    follow(page, "Summary", "nav")
    expect(page.locator("h1")).to_contain_text("63.6%")
    assert folder.text("labels.jsonl") == before
    report = folder.score()
    assert (report["fields_correct"], report["fields_total"]) == (7, 11)
    folder.write("ex.py", f"def f(data, path): return {OUTPUT}")
    for command in ("run --docs docs --extractor ex:f", "compare predictions.jsonl r.json", "check"):
        assert f"corrected by 7 decisions in {REVIEW}" in folder.run(f"doceval {command} --labels labels.jsonl")
    for name in ("new.jsonl", "new.json"):
        assert "1 other acceptable" in folder.run(f"doceval export-labels --labels labels.jsonl --output {name}")
        assert folder.score(name)["fields_correct"] == 6
    items = [ROWS[0], ROWS[2], {"sku": "D", "n": 9}, {"sku": "007", "n": 5}]
    assert folder.json("new.jsonl") == LABEL | {"shop": "Harbor", "total": 14.25, "items": items}
    assert "is an input" in folder.run("doceval export-labels --labels labels.jsonl --output labels.jsonl", 2)


@pytest.mark.parametrize("number", ["0.0000001", "12345678901234567890.5", "1e3", "1.50"])
def test_a_number_in_any_spelling_can_be_corrected(folder, open_tab, number):
    folder.write("labels.jsonl", f'{{"filename": "a", "total": {number}}}')
    assert not open_tab().decide("output", "total")
    assert merged()["total"] == 13


def test_accepting_a_value_that_the_label_lacks_favours_no_run(folder, open_tab):
    folder.write("labels.jsonl", [{"filename": "a", "n": 1}, {"filename": "b", "tax": 1}])
    folder.write("predictions.jsonl", [{"filename": "a", "n": 1, "tax": 5}])
    assert not open_tab().decide("both", "tax")
    comparison = doceval.compare_runs({"a": {"n": 1}}, "predictions.jsonl", labels="labels.jsonl")
    assert (comparison.difference, [one.fields_correct for one in comparison.results]) == (0, [2, 2])


def test_a_stale_tab_saves_nothing(open_tab):
    first, second = open_tab(), open_tab()
    assert not first.decide("output", "items[1].sku")
    assert "has changed since" in second.decide("type", "items[1].n", n="7")
    second.reload()
    assert not second.decide("type", "items[1].n", n="7")
    assert merged()["items"] == [ROWS[0], {"sku": "C", "n": 7}]


def test_a_decision_follows_its_row_and_lapses_when_its_label_or_document_changes(folder, open_tab):
    tab = open_tab()
    assert not any(tab.decide("output", field) for field in ("shop", "items[2].n", "items[3].sku"))
    folder.write("labels.jsonl", [LABEL | {"shop": "Haven", "items": [{"n": 3, "sku": "C"}, ROWS[0]]}])
    assert "has changed since" in tab.decide("output", "total")
    assert merged() == LABEL | {"shop": "Haven", "items": [{"sku": "C", "n": 4}, ROWS[0]]}
    assert lapses() == ["the label has changed", "its table has changed in the label file"]
    folder.write("docs/a.txt", "another")
    assert lapses() == ["the document has changed"] * 3


def test_labels_replaced_by_their_export_stay_as_they_are(folder, open_tab):
    folder.write("labels.jsonl", [LABEL | {"items": [*ROWS, ROWS[1]]}])
    tab = open_tab()
    assert not any(
        (
            tab.decide("output", "shop"),
            tab.decide("remove_row", "items[1].n"),
            tab.decide("output", "items[3].n"),
            tab.decide("type", "items[3].n", n="8"),
        )
    )
    folder.write("labels.jsonl", [exported := merged()])
    assert merged() == exported and len(exported["items"]) == 4


def test_two_peoples_files_merged_by_git_lose_nothing_and_invent_nothing(folder, open_tab):
    for name, shop, field in (("ours", "Ours", "total"), ("theirs", "Theirs", "items[2].n")):
        tab = open_tab()
        assert not any(
            (tab.decide("type", "shop", shop=shop), tab.decide("output", field), tab.decide("output", "items[3].n"))
        )
        (folder / REVIEW).rename(name)
    folder.write("base", "")
    folder.write(
        REVIEW, subprocess.run(["git", "merge-file", "-p", "ours", "base", "theirs"], capture_output=True).stdout
    )
    assert "<<<<<<<" in folder.text(REVIEW)
    expected = LABEL | {"shop": "Ours", "total": 13, "items": [*ROWS[:2], *OUTPUT["items"][1:]]}
    assert merged() == expected and lapses() == ["the label has changed"]
    folder.write(REVIEW, "\ufeff" + (folder.text("ours") * 2 + folder.text("theirs")).replace("\n", "\r\n"))
    assert merged() == expected


def test_a_line_cut_short_anywhere_is_no_decision_and_harms_no_other(folder, open_tab):
    tab = open_tab()
    tab.decide("output", "total")
    tab.decide("type", "shop", shop="北京 \\ \x01")
    first, second = (folder / REVIEW).read_bytes().splitlines(keepends=True)
    for length in range(len(second) - 1):
        folder.write(REVIEW, first + second[:length])
        assert merged() == LABEL | {"total": 13}
    tab.reload()
    assert not tab.decide("output", "shop")
    assert merged() == LABEL | {"total": 13, "shop": "Harbor"}


def test_a_full_disk_is_said_and_nothing_is_confirmed(folder, page, serve):
    resource = pytest.importorskip("resource")
    start = folder.start
    folder.start = lambda command: start(
        command, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50))
    )
    folder.env["PYTHONDONTWRITEBYTECODE"] = "1"
    page.goto(serve("predictions.jsonl --labels labels.jsonl") + "#/document?runs=1&run=1&doc=a")
    page.get_by_role("button", name="Output is right").click()
    expect(page.locator(".correcting")).to_contain_text("the decision was not saved")
    assert merged() == LABEL


def test_a_failure_is_never_taken_for_a_label(folder, open_tab):
    folder.write("predictions.jsonl", [{"filename": "a", "__meta__": {"error": "crashed"}}])
    tab = open_tab()
    assert all(
        "no single value" in tab.decide(kind, at) for kind in ("output", "both") for at in ("shop", "items[0].n")
    )
    assert "not in a file" in open_tab(labels=[LABEL]).decide("output", "shop")
    assert not (folder / REVIEW).exists()


def test_a_checked_label_is_no_longer_a_suspect(folder, open_tab):
    folder.write("docs/a.txt", "Harbor Supply Company")
    folder.write("labels.jsonl", [{"filename": "a", "shop": "Harbor Suply Company"}])
    folder.write("predictions.jsonl", [{"filename": "a", "shop": "Harbor Supply Company"}])

    def suspects():
        return [
            one.suspect_label_count
            for one in (
                doceval.check("labels.jsonl", docs="docs"),
                doceval.score_predictions("labels.jsonl", "predictions.jsonl", docs_dir="docs"),
            )
        ]

    assert suspects() == [1, 1]
    open_tab().decide("label", "shop")
    assert suspects() == [0, 0]


@pytest.mark.parametrize(
    ("line", "cause"),
    [("hello", "not a decision"), ('{"format": 1}', "not a decision"), ('{"format": 2}', "newer doceval")],
)
def test_a_bad_line_is_named(folder, line, cause):
    folder.write(REVIEW, f"\n{line}\n")
    assert f"{REVIEW}, line 2: " in (output := folder.score(status=2)) and cause in output


def test_a_review_file_of_format_1_opens(folder):
    shutil.copy(TESTS / "fixtures/review-1.jsonl", folder / REVIEW)
    items = [ROWS[0], {"sku": "C", "n": 4}, {"sku": "D", "n": 9}]
    assert merged() == LABEL | {"shop": "Harbor", "items": items} and not lapses()
    assert folder.score()["fields_correct"] == 8
