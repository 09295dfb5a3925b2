"""Keys stay out of records, labels out of prompts, and other pages out of the viewer."""

import http.client
import json
from contextlib import closing
from urllib.parse import quote, urlsplit

import pytest

import doceval

KEY = "k3y/0f+the=test-service"


@pytest.mark.parametrize("echo", [quote(KEY, safe=""), KEY.replace("/", "\\/")])
def test_a_key_is_masked_however_the_service_escapes_it(folder, service, monkeypatch, echo):
    monkeypatch.chdir(folder.path)
    monkeypatch.setenv("TEST_KEY", KEY)
    service.respond = lambda request: (400, f"bad request from {echo}".encode(), {})
    config = {"base_url": service.url, "model": "m", "api_key_env": "TEST_KEY"}
    texts = [{"id": "a", "text": "1", "reference": {"n": 1}}]
    doceval.run(adapter="openai", adapter_config=config, dataset=texts, json_out="r.json")
    assert folder.json("r.json")["errors"][0]["error"].endswith("bad request from [redacted]")
    assert not any(b"test-service" in path.read_bytes() for path in folder.path.rglob("*") if path.is_file())


def test_a_label_under_its_own_key_never_reaches_a_prompt():
    asked = []

    def run(template):
        rows = [{"id": "a", "text": "x", "topic": "tax", "gold": {"n": 7}}]
        options = {"dataset": rows, "label_key": "gold", "prompts": {"p": template}, "save": False}
        doceval.run(adapter=lambda request: asked.append(request.prompt) or "{}", **options)

    run("{{topic}} {{text}}")
    with pytest.raises(doceval.InputError):
        run("{{gold}} {{text}}")
    assert asked == ["tax x"]


@pytest.fixture
def viewer(folder):
    folder.write("labels.jsonl", [{"filename": "a", "n": 1}])
    with doceval.view({"a": {"n": 2}}, labels=folder / "labels.jsonl") as viewer:
        yield viewer


def ask(viewer, name, body=None, headers=()):
    url = urlsplit(viewer.address)
    with closing(http.client.HTTPConnection(url.netloc, timeout=20)) as connection:
        method = "POST" if name == "decide" else "GET"
        connection.request(method, f"{url.path}api/{name}?run=1&doc=a", body, dict(headers))
        response = connection.getresponse()
        return ask(viewer, name, body, headers) if response.status == 202 else (response.status, response.read())


@pytest.mark.parametrize(("site", "status"), [("same-origin", 200), ("none", 200), ("same-site", 403)])
def test_a_page_on_another_port_of_this_machine_is_refused(viewer, site, status):
    assert ask(viewer, "runs", headers={"Sec-Fetch-Site": site})[0] == status


def test_a_decision_over_the_limit_is_refused_unread(viewer):
    version = json.loads(ask(viewer, "document")[1])["version"]
    choice = json.dumps({"kind": "output", "at": "n", "version": version})
    assert ask(viewer, "decide", headers={"Content-Length": 2**20 + 1})[0] == 400
    assert ask(viewer, "decide", choice.ljust(2**20))[0] == 200
