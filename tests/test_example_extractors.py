"""The examples that call Claude, run through the real SDK against a loopback server."""

import base64
import json
import runpy
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from genai_prices import Usage, calc_price

ROOT = Path(__file__).parent.parent
MODEL = "claude-haiku-5-5"
USAGE = {"input_tokens": 2000, "output_tokens": 100}
INVOICE = ROOT / "examples/invoices/docs/invoice_12.pdf"
LEAD = ROOT / "examples/leads/docs/lead_06.eml"
both_examples = pytest.mark.parametrize("document", [INVOICE, LEAD], ids=["invoices", "leads"])


class Messages(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append({"path": self.path, "headers": self.headers, **body})
        message = {"id": "msg_1", "type": "message", "role": "assistant", "model": MODEL, "usage": USAGE}
        reply = json.dumps(message | self.server.reply).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *args):
        pass


@pytest.fixture
def claude(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Messages) as server:
        server.requests = []
        monkeypatch.syspath_prepend(ROOT)
        monkeypatch.setenv("ANTHROPIC_BASE_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("ANTHROPIC_API_KEY", "test-key")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("PYTHON_DOTENV_DISABLED", "1")  # a developer's .env must not leak into other tests
        thread = threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01})
        thread.start()
        yield server
        server.shutdown()
        thread.join()


def extract(document):
    # Loaded afresh, because the module's client keeps the address of the server it first saw.
    module = runpy.run_module(f"examples.{document.parent.parent.name}.extractor")
    with module["client"]:
        return module["extract"](document.read_bytes(), str(document))


def answer_with_label(claude, document):
    label = json.loads((document.parent.parent / "labels" / f"{document.stem}.json").read_bytes())
    del label["__meta__"]
    claude.reply = {"content": [{"type": "text", "text": json.dumps(label)}], "stop_reason": "end_turn"}
    return label


@both_examples
def test_returns_the_fields_and_their_cost(claude, document):
    label = answer_with_label(claude, document)

    fields, cost = extract(document)

    assert fields == label
    assert cost > 0
    assert cost == float(calc_price(Usage(**USAGE), MODEL, provider_id="anthropic").total_price)


@both_examples
def test_asks_the_model_for_every_labelled_field(claude, document):
    label = answer_with_label(claude, document)

    extract(document)

    (request,) = claude.requests
    assert request["path"] == "/v1/messages"
    assert request["model"] == MODEL
    assert any("test-key" in value for value in request["headers"].values())
    assert label.keys() <= request["output_config"]["format"]["schema"]["properties"].keys()


def test_invoice_is_attached_as_a_pdf(claude):
    answer_with_label(claude, INVOICE)

    extract(INVOICE)

    attachment = claude.requests[0]["messages"][0]["content"][0]
    assert attachment["type"] == "document"
    assert attachment["source"]["media_type"] == "application/pdf"
    assert base64.b64decode(attachment["source"]["data"]) == INVOICE.read_bytes()


def test_email_is_sent_decoded(claude):
    answer_with_label(claude, LEAD)

    extract(LEAD)

    text = claude.requests[0]["messages"][0]["content"]
    assert "From: Niccolò Bellandi <n.bellandi@collealto.example>" in text
    assert "La quantità potrà crescere" in text


@both_examples
def test_a_refusal_is_an_error_not_an_empty_answer(claude, document):
    claude.reply = {"content": [], "stop_reason": "refusal"}

    with pytest.raises(RuntimeError, match="refusal"):
        extract(document)
