"""Page images or text in place of a file."""

import base64
import io
import zipfile
from pathlib import Path

import pytest
from conftest import chat
from PIL import Image

import doceval
from doceval.runs import converting

PDF = (Path(__file__).parent.parent / "examples" / "invoices" / "docs" / "invoice_03.pdf").read_bytes()


def tiff(*sizes):
    first, *rest = (Image.new("L", size, 128) for size in sizes)
    first.save(file := io.BytesIO(), "TIFF", save_all=True, append_images=rest)
    return file.getvalue()


@pytest.fixture
def run(folder, service):
    service.respond = lambda request: chat('{"n": 0}')

    def run(name, data, status=0, **config):
        folder.write(f"docs/{name}", data)
        folder.write("labels.jsonl", [{"filename": name, "n": 0}])
        folder.write("c.json", {"base_url": service.url, "model": "m", "service": "ollama"} | config)
        flags = "--adapter openai --adapter-config c.json --run-dir run"
        return " ".join(folder.run(f"doceval run --docs docs --labels labels.jsonl {flags}", status).split())

    return run


def test_each_page_is_sent_as_an_image(run, service):
    assert "1 as page images" in run("a.tiff", tiff((300, 100), (100, 300)), document="images", service="vllm")
    urls = [part["image_url"]["url"] for part in service.requests[0].prompt if part["type"] == "image_url"]
    images = [Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))) for url in urls]
    assert [image.width > image.height for image in images] == [True, False]


def test_text_is_sent_and_another_form_is_asked_anew(run, service):
    assert 'set "document"' in run("a.pdf", PDF, 2)
    assert "1 as text" in run("a.pdf", PDF, document="text")
    assert "TD-5582" in service.requests[0].prompt
    run("a.pdf", PDF, document="text")
    assert len(service.requests) == 1
    run("a.pdf", PDF, document="images")
    assert len(service.requests) == 2


@pytest.mark.parametrize(
    ("name", "data", "form", "cause"),
    [("a.tiff", tiff((300, 100)), "text", "--ocr"), ("a.pdf", b"%PDF-1.4", "images", "can't be sent as images")],
    ids=["scan", "broken"],
)
def test_a_document_that_cannot_be_converted_fails_with_no_call(run, service, name, data, form, cause):
    assert cause in run(name, data, 1, document=form)
    assert not service.requests


def test_a_reused_answer_needs_no_conversion(run, folder, service, monkeypatch):
    run("a.pdf", PDF, document="images")
    monkeypatch.chdir(folder.path)
    monkeypatch.delattr(converting, "source_of")
    again = doceval.run(docs="docs", labels="labels.jsonl", adapter="openai", adapter_config="c.json", run_dir="run")
    assert again.counts["skipped"] == len(service.requests) == 1


@pytest.mark.parametrize("form", ["text", "images"])
def test_a_word_file_has_no_pages_and_is_sent_as_text(run, service, form):
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with zipfile.ZipFile(data := io.BytesIO(), "w") as file:
        body = "<w:body><w:p><w:r><w:t>Lease of Elm House</w:t></w:r></w:p></w:body>"
        file.writestr("word/document.xml", f'<w:document xmlns:w="{space}">{body}</w:document>')
    assert "1 as text" in run("a.docx", data.getvalue(), document=form)
    assert "Lease of Elm House" in service.requests[0].prompt
