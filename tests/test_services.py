"""Each service's ways, on a loopback server that behaves as its documentation says."""

import base64
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import jsonschema_rs
import pytest
from conftest import chat

from doceval.core.config import ModelConfig
from doceval.extractors.services import service_of

RUN = "doceval run --docs docs --labels labels.jsonl --adapter-config c.json --json-out r.json --quiet --adapter"
NUMBER = {"type": "number"}


def error(status, message, headers=None, **details):
    return status, {"error": {"message": message, **details}}, headers or {}


def message(text='{"n": 0}', reason="end_turn"):
    usage = {"input_tokens": 1000, "output_tokens": 10}
    return {"content": [{"type": "text", "text": text}], "stop_reason": reason, "usage": usage}


def either(text='{"n": 0}'):
    return message(text) | chat(text)


@pytest.fixture
def run(folder, service):
    def run(count=1, adapter="openai", status=0, flags="", prompt="{{text}}", schema=None, **config):
        if count:
            folder.documents(count)
        folder.write("p.txt", prompt)
        folder.write("c.json", {"base_url": service.url, "model": "m"} | config)
        if schema:
            folder.write("s.json", schema)
        output = folder.run(f"{RUN} {adapter} --prompts p.txt {flags} {'--schema s.json' if schema else ''}", status)
        return " ".join(output.split())

    return run


def attach(folder, name, data):
    folder.write(f"docs/{name}", data)
    folder.write("labels.jsonl", [{"filename": name, "n": 0}])


@pytest.mark.parametrize(
    ("address", "name"),
    [
        ("https://api.openai.com/v1", "openai"),
        ("https://x.openai.azure.com/openai/v1?api-version=1", "azure"),
        ("https://api.anthropic.com", "anthropic"),
        ("https://generativelanguage.googleapis.com/v1beta/openai/", "gemini"),
        ("https://api.mistral.ai/v1", "mistral"),
        ("https://api.deepseek.com", "deepseek"),
        ("https://dashscope-intl.aliyuncs.com/compatible-mode/v1", "dashscope"),
        ("https://openrouter.ai/api/v1", "openrouter"),
        ("http://localhost:11434/v1", "ollama"),
        ("https://api.openai.com.example/v1", ""),
    ],
)
def test_a_service_is_known_by_its_address(address, name):
    assert service_of(ModelConfig(base_url=address)).name == name


def test_refused_defaults_are_changed_aloud_and_the_answers_are_reused(folder, service, run):
    def respond(request):
        for key in ("temperature", "max_tokens", "prompt_cache_options"):
            if key in request.body:
                return error(400, f"Unsupported parameter: '{key}' is not supported with this model.", param=key)
        assert request.body["max_completion_tokens"] == 9
        return service.answer(request)

    service.respond = respond
    assert "refused the default temperature" in run(20, flags="--network-retries 0", max_tokens=9, model="gpt-6-luna")
    assert folder.json("r.json")["overall_accuracy"] == 1
    assert "20 saved answers were reused" in run(20, max_tokens=9, model="gpt-6-luna")


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (error(400, "'temperature' does not support 0 with this model."), "does not support 0"),
        ((400, [{"error": {"code": 400, "message": "API key not valid."}}], {}), "refused the key"),
        (error(400, "You have reached your specified API usage limits."), "usage limits"),
        ((200, b"<html>Sign in</html>", {}), "Sign in"),
    ],
)
def test_a_run_whose_calls_all_fail_alike_stops_with_the_reason(service, run, reply, reason):
    service.respond = lambda request: reply
    assert reason in run(60, status=1, temperature=0)
    assert len(service.requests) <= 20
    assert reason in run(60, status=1, temperature=0, flags="--limit 1")


def test_a_command_that_always_fails_stops(folder, run):
    command = ["sh", "-c", "echo >> calls; echo no licence >&2; exit 1"]
    assert "no licence" in run(30, "command", 1, "--network-retries 0", command=command)
    assert len(folder.text("calls")) == 5


def test_long_documents_at_the_start_stop_nothing(folder, service, run):
    too_large = error(429, "Request too large for m on tokens per min (TPM)", code="rate_limit_exceeded")
    service.respond = lambda request: too_large if int(request.prompt) < 8 else service.answer(request)
    run(10, status=1, concurrency=1)
    assert (len(service.requests), folder.json("r.json")["overall_accuracy"]) == (10, 0.2)


@pytest.mark.parametrize(
    ("reply", "name"),
    [
        (error(529, "Overloaded", {"retry-after-ms": "5"}), None),
        (
            error(429, "You exceeded your current quota", {"retry-after-ms": "5"}, code="insufficient_quota"),
            "dashscope",
        ),
        ((429, [{"error": {"message": "Quota", "details": [{"retryDelay": "0.005s"}]}}], {}), None),
    ],
)
def test_a_passing_limit_loses_no_document(folder, service, run, reply, name):
    service.respond = lambda request: reply if len(service.requests) < 60 else service.answer(request)
    run(4, service=name)
    assert folder.json("r.json")["overall_accuracy"] == 1


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("openai", ("max_completion_tokens", "seed")),
        ("mistral", ("max_tokens", "random_seed")),
        ("ollama", ("max_tokens", "seed")),
    ],
)
def test_the_usual_keys_are_sent_by_the_names_that_the_service_knows(service, run, name, keys):
    usual = {"top_p": 0.5, "reasoning_effort": "low", "service_tier": "flex"}
    run(service=name, max_tokens=9, seed=9, system="Be exact", **usual)
    messages = [{"role": "system", "content": "Be exact"}, {"role": "user", "content": "0"}]
    assert service.requests[0].body == {"model": "m", "temperature": 0, "messages": messages} | usual | dict.fromkeys(
        keys, 9
    )


def test_json_schema_gives_way_to_json_mode_aloud(service, run):
    refused = error(400, "This response_format type is unavailable now")
    service.respond = lambda r: refused if "json_schema" in r.body["response_format"] else service.answer(r)
    assert "enforced no schema" in run(structured_output=True)
    assert "enforces no schema" in run(structured_output=True, service="deepseek")
    assert len(service.requests) == 3


def test_azure_keeps_its_query_and_its_filter_is_a_refusal(folder, service, run):
    folder.env["TEST_KEY"] = "0123abcd"
    service.respond = lambda request: error(400, "The response was filtered", code="content_filter")
    for _ in range(2):
        run(status=1, base_url=f"{service.url}/openai/deployments/d?api-version=1", api_key_env="TEST_KEY")
    (request,) = service.requests
    assert (request.path, request.headers["api-key"]) == (
        "/v1/openai/deployments/d/chat/completions?api-version=1",
        "0123abcd",
    )


@pytest.mark.parametrize(
    ("adapter", "reply"),
    [("openai", chat("{", "insufficient_system_resource")), ("anthropic", message("{", "schema_enforcement_failed"))],
)
def test_a_generation_that_broke_off_is_not_final(folder, service, run, adapter, reply):
    service.respond = lambda request: either() if service.requests[1:] else (200, reply, {"retry-after": "0"})
    run(1, adapter)
    assert folder.json("r.json")["overall_accuracy"] == 1


@pytest.mark.parametrize(("name", "part"), [("gemini", "image_url"), ("mistral", "document_url"), (None, "image_url")])
def test_a_pdf_goes_in_the_part_that_the_service_takes(folder, service, run, name, part):
    attach(folder, "a.pdf", data := b"%PDF-" + bytes(range(256)) * 7000)
    service.respond = lambda r: (
        either() if r.prompt[0]["type"] == part else error(400, "Invalid content part type: file")
    )
    run(0, service=name)
    assert base64.b64encode(data).decode() in json.dumps(service.requests[-1].prompt)


def test_a_pdf_is_never_scored_unseen(folder, service, run):
    attach(folder, "a.pdf", b"%PDF-")
    for name in ("ollama", "dashscope"):
        assert f"a.pdf: {name} can't read a PDF" in run(0, status=2, service=name)
    assert not service.requests
    service.server_name_header = "llama.cpp"
    service.respond = lambda request: message()
    assert "llama.cpp can't read a PDF" in run(0, "anthropic", 1)


def test_an_image_goes_by_its_content_and_within_the_limit(folder, service, run):
    service.respond = lambda request: message()
    attach(folder, "a.png", b"\xff\xd8\xff")
    run(0, "anthropic", service="anthropic")
    attach(folder, "a.png", bytes(6 << 20))
    assert "5 MB at most" in run(0, "anthropic", 1, service="anthropic")
    assert [request.prompt[0]["source"]["media_type"] for request in service.requests] == ["image/jpeg"]


def test_a_prompt_that_was_cut_fails_with_the_cause(folder, service, run):
    attach(folder, "a.txt", "word " * 9000)
    service.respond = lambda request: either() | {"usage": {"prompt_tokens": 4096, "completion_tokens": 5}}
    assert "read only 4,096 tokens" in run(0, status=1)


def test_large_documents_take_turns(folder, service, run):
    for number in range(4):
        folder.write(f"docs/{number}.pdf", b"")
        with (folder / f"docs/{number}.pdf").open("wb") as file:
            file.truncate(70 << 20)
    folder.write("labels.jsonl", [{"filename": str(number), "n": 0} for number in range(4)])
    arrived, release = threading.Semaphore(0), threading.Event()

    class Holding(service.RequestHandlerClass):
        def do_POST(self):
            arrived.release()
            release.wait()
            self.send_error(413)

    service.RequestHandlerClass = Holding
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(run, 0, status=1, flags="--network-retries 0")
        seen = [arrived.acquire(timeout=seconds) for seconds in (60, 60, 60, 1)]
        release.set()
        running.result()
    assert seen == [True, True, True, False]


@pytest.mark.parametrize(("adapter", "mark"), [("openai", "prompt_cache_breakpoint"), ("anthropic", "cache_control")])
def test_instructions_are_cached_only_where_that_pays(service, run, adapter, mark):
    long, others_sent = "Read with care. " * 300, []
    service.respond = lambda request: (others_sent.append(len(service.requests) - 1), either())[1]
    run(6, adapter, prompt=long + "{{text}}", model="gpt-6-luna")
    assert others_sent[0] == 0
    assert {(r.prompt[0]["text"], mark in r.prompt[0], mark in r.prompt[1]) for r in service.requests} == {
        (long, True, False)
    }
    service.requests.clear()
    run(7, adapter, prompt=long + "{{text}}", model="gpt-6-luna")
    run(7, adapter, prompt="Short. {{text}}", model="gpt-6-luna")
    assert [type(request.prompt) for request in service.requests] == [str] * 8
    assert ("prompt_cache_options" in service.requests[0].body) == (adapter == "openai")


def test_extra_body_joins_the_schema_and_the_system_message(service, run):
    service.respond = lambda request: message()
    run(
        1,
        "anthropic",
        structured_output=True,
        system="b",
        extra_body={"output_config": {"effort": "low"}, "system": "a"},
    )
    body = service.requests[0].body
    assert ([block["text"] for block in body["system"]], set(body["output_config"])) == (
        ["a", "b"],
        {"format", "effort"},
    )
    assert jsonschema_rs.is_valid(body["output_config"]["format"]["schema"], {"n": 1})


@pytest.mark.parametrize(
    ("config", "hint"),
    [
        ({"top_k": 1}, "'extra_body'"),
        ({"max_completion_tokens": 1}, "did you mean 'max_tokens'"),
        ({"service": "acme"}, "must be one of"),
        ({"extra_body": {"messages": []}}, "replace the document"),
        ({"structured_output": True, "extra_body": {"response_format": None}}, "replace the schema"),
        ({"adapter": "anthropic", "seed": 1}, "can't send 'seed'"),
    ],
)
def test_a_config_is_strict(run, config, hint):
    assert hint in run(status=2, **config)


@pytest.mark.parametrize(
    ("field", "cause"),
    [
        ({"type": "object", "additionalProperties": NUMBER}, "'x' is an object whose keys are not listed"),
        ({}, "'x' has no type"),
        ({"type": "array", "items": {}}, "'x[]' has no type"),
        ({"type": "array", "prefixItems": [NUMBER]}, "'x' is a tuple"),
        ({"properties": {f"k{n}": NUMBER for n in range(30)}}, "'x.k22' is past Anthropic's limit of 24"),
    ],
)
def test_a_schema_that_cannot_be_enforced_is_refused(service, run, field, cause):
    assert cause in run(1, "anthropic", 2, schema={"properties": {"n": NUMBER, "x": field}}, structured_output=True)
    assert not service.requests


def test_seventeen_nullable_fields_fit_anthropics_limits(service, run):
    service.respond = lambda request: message()
    fields = {name: {"type": ["number", "null"]} for name in "abcdefghijklmnopq"}
    run(1, "anthropic", schema={"properties": fields}, structured_output=True)
    sent = service.requests[0].body["output_config"]["format"]["schema"]
    assert [field["type"] for field in sent["properties"].values()] == ["number"] + [["number", "null"]] * 16
    assert "a" not in sent["required"]


@pytest.mark.parametrize(("inner", "rate"), [({"a": 1, "b": None}, 1), ({"a": None, "b": None}, 0)])
def test_an_obedient_strict_reply_passes_structure(folder, service, run, inner, rate):
    part = {"$ref": "#/$defs/P"}
    schema = {
        "$defs": {"P": {"type": "object", "properties": {"a": NUMBER, "b": NUMBER}, "required": ["a"]}},
        "properties": {
            "n": {"allOf": [NUMBER]},
            "p": part | {"description": "A part"},
            "q": {"anyOf": [part, {"type": "null"}]},
        },
    }
    reply = {"n": 0, "p": None, "q": inner}
    service.respond = lambda request: chat(json.dumps(reply))
    run(schema=schema, structured_output=True)
    sent = service.requests[0].body["response_format"]["json_schema"]["schema"]
    assert ("A part" in json.dumps(sent), "allOf" in json.dumps(sent), jsonschema_rs.is_valid(sent, reply)) == (
        True,
        False,
        rate,
    )
    assert folder.json("r.json")["reply_metrics"]["structure_pass_rate"] == rate
