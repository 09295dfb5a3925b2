"""Work on a document holds up no call."""

import threading
from pathlib import Path

import pytest
from conftest import chat, wait_for

import doceval
from doceval.runs import converting

PDF = (Path(__file__).parent.parent / "examples" / "invoices" / "docs" / "invoice_03.pdf").read_bytes()
COUNT = 8


@pytest.fixture
def run(folder, service, monkeypatch):
    monkeypatch.chdir(folder.path)
    for number in range(COUNT):
        folder.write(f"docs/d{number}.pdf", PDF)
    folder.write("labels.jsonl", [{"filename": f"d{number}", "n": number} for number in range(COUNT)])
    service.respond = lambda request: chat('{"n": 98765}')

    def run(document="file", **options):
        config = {"base_url": service.url, "model": "m", "concurrency": 2, "document": document}
        return doceval.run(
            docs="docs", labels="labels.jsonl", adapter="openai", adapter_config=config, **options
        ).results[0]

    return run


def test_calls_go_on_while_a_document_is_scored(run, service):
    def slow(text):
        wait_for(lambda: len(service.requests) == COUNT)
        return {"n": 98765}

    result = run(parser=slow)
    assert [(unit.filename, unit.fields[0].in_source) for unit in result.documents] == [
        (f"d{number}.pdf", False) for number in range(COUNT)
    ]


def test_replies_are_taken_while_a_document_is_converted(run, monkeypatch):
    finished, text_of = [], converting.text_of

    def slow(project, case, data):
        if case.filename == "d3.pdf":
            wait_for(lambda: sum(isinstance(event, doceval.UnitFinished) for event in finished) == 3)
        return text_of(project, case, data)

    monkeypatch.setattr(converting, "text_of", slow)
    assert run("text", progress=finished.append).successful == COUNT


def test_a_cancelled_run_waits_for_no_conversion_that_it_does_not_need(run, service, monkeypatch):
    cancel, ended, text_of = threading.Event(), threading.Event(), converting.text_of

    def slow(project, case, data):
        if case.filename == "d2.pdf":
            ended.wait()
        return text_of(project, case, data)

    monkeypatch.setattr(converting, "text_of", slow)
    service.respond = lambda request: cancel.set() or chat('{"n": 0}')
    result = run("text", cancel=cancel)
    ended.set()
    assert (result.total_documents, result.successful) == (COUNT, 2)


def test_a_failure_in_scoring_ends_the_run(run):
    def listener(event):
        if isinstance(event, doceval.UnitFinished):
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        run(progress=listener)
