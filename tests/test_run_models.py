"""Calls to APIs and commands, and the run folder that keeps their answers."""

import base64
import email.utils
import json
import signal
import sqlite3
import sys
import threading
import time
from collections import Counter

import pytest
from conftest import chat, is_gone, wait_for

RUN = "structeval run --language en --dataset texts.jsonl --prompts prompts --fields fields.json --adapter-config c.json --output run --adapter"
OPENAI = f"{RUN} openai"
EVALUATE = "structeval evaluate --language en --dataset texts.jsonl --fields fields.json --results run --output out"
KEY = "k3y-0f-the/test-service"


@pytest.fixture
def project(folder, service):
    def write(count, **config):
        folder.write(
            "texts.jsonl", [{"id": f"t{n}", "text": f"number {n}", "reference": {"n": n}} for n in range(count)]
        )
        folder.write("fields.json", {"fields": [{"name": "n", "type": "number"}]})
        folder.write("prompts/plain.txt", "{{schema}}\n{{text}}")
        folder.write("c.json", {"base_url": service.url, "model": "m"} | config)
        folder.env["TEST_KEY"] = KEY

    return write


def counts(output):
    return {status: count for status, count in json.loads(output.splitlines()[0]).items() if count}


def summary(folder, status=0):
    folder.run(EVALUATE, status)
    return folder.json("out/summary.json")


def in_turn(service, *replies):
    queue = list(replies)
    service.respond = lambda request: queue.pop(0) if queue else service.answer(request)


def test_the_request_follows_the_config(folder, service, project):
    project(1, api_key_env="TEST_KEY", extra_headers={"X-Team": "a"}, extra_body={"seed": 1}, structured_output=True)
    folder.run(OPENAI.replace("--language en ", ""))
    (request,) = service.requests
    assert (request.path, request.headers["Authorization"], request.headers["X-Team"]) == (
        "/v1/chat/completions",
        f"Bearer {KEY}",
        "a",
    )
    assert (request.body["model"], request.body["temperature"], request.body["seed"]) == ("m", 0, 1)
    assert request.body["response_format"]["json_schema"]["schema"]["properties"]["fields"]["required"] == ["n"]
    assert "只输出" in request.prompt
    assert request.prompt.endswith("- n: number\nnumber 0")
    assert summary(folder)["variants"][0]["total_cost_usd"] is None


def test_sixteen_calls_share_sixteen_connections_and_a_rerun_calls_nothing(folder, service, project):
    project(48)
    together = threading.Barrier(16, timeout=60)
    service.respond = lambda request: (together.wait(), service.answer(request))[1]
    assert counts(folder.run(OPENAI)) == {"answered": 48}
    assert counts(folder.run(OPENAI)) == {"skipped": 48}
    assert (len(service.requests), len({request.port for request in service.requests})) == (48, 16)
    assert "Authorization" not in service.requests[0].headers


def test_killed_twice_only_calls_in_flight_are_repeated(folder, service, project):
    project(60)
    release, answered = threading.Event(), []
    for ending in (signal.SIGKILL, signal.SIGINT):
        permits, target = threading.Semaphore(10), len(service.requests) + 26

        def respond(request, permits=permits):
            answered.append(request.prompt) if permits.acquire(blocking=False) else release.wait()
            return service.answer(request)

        service.respond = respond
        process = folder.start(OPENAI)
        wait_for(lambda target=target: len(service.requests) == target)
        assert "another process" in folder.run(OPENAI, 2)
        process.send_signal(ending)
        assert "Traceback" not in process.communicate()[1]
    release.set()
    service.respond = service.answer
    assert summary(folder, 1)["field_accuracy_end_to_end"] == 20 / 60
    assert counts(folder.run(OPENAI)) == {"answered": 40, "skipped": 20}
    assert {Counter(request.prompt for request in service.requests)[prompt] for prompt in answered[:10]} == {1}
    assert summary(folder)["field_accuracy_end_to_end"] == 1


def test_a_full_disk_stops_cleanly_and_the_run_resumes(folder, service, project):
    resource = pytest.importorskip("resource")
    project(100)
    output = folder.run(OPENAI, 2, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000)))
    assert "saved so far are safe" in output
    assert counts(folder.run(OPENAI))["skipped"] > 0
    assert len(service.requests) <= 100 + 32
    assert summary(folder)["field_accuracy_end_to_end"] == 1


def test_stale_answers_are_neither_reused_nor_destroyed(folder, service, project):
    project(2)
    folder.run(OPENAI)
    folder.write("prompts/plain.txt", "New: {{text}}")
    assert counts(folder.run(OPENAI)) == {"answered": 2}
    project(2, temperature=1)
    assert counts(folder.run(OPENAI)) == {"answered": 2}
    project(2, timeout_s=5, api_key_env="TEST_KEY")
    assert counts(folder.run(OPENAI)) == {"skipped": 2}
    folder.write("texts.jsonl", folder.text("texts.jsonl").replace("number 1", "now 1"))
    assert "text has changed" in folder.run(EVALUATE, 1)
    assert counts(folder.run(OPENAI)) == {"answered": 1, "skipped": 1}
    assert summary(folder)["units"]["total"] == 2


@pytest.mark.parametrize(
    ("reply", "attempts"),
    [
        ((500, {}, {"retry-after-ms": "1"}), 3),
        ((429, {}, {"Retry-After": "0"}), 3),
        ((200, {"error": {"code": 502, "message": "upstream"}}, {"Retry-After": "0"}), 3),
        ((200, chat(None, "error"), {"Retry-After": "0"}), 3),
        ((400, {}, {"x-should-retry": "true", "Retry-After": "0"}), 3),
        ((400, {}, {}), 1),
        ((307, {}, {"Location": "/elsewhere"}), 1),
        ((503, b"<html>", {"x-should-retry": "false"}), 1),
    ],
)
def test_only_passing_faults_are_retried(folder, service, project, reply, attempts):
    project(1)
    service.respond = lambda request: reply
    assert counts(folder.run(f"{OPENAI} --network-retries 2", 1)) == {"network_error": 1}
    assert len(service.requests) == attempts
    service.respond = service.answer
    assert counts(folder.run(OPENAI)) == {"answered": 1}


@pytest.mark.parametrize(
    "header",
    [
        lambda: {},
        lambda: {"Retry-After": "1"},
        lambda: {"Retry-After": email.utils.formatdate(time.time() + 2.5, usegmt=True)},
    ],
)
def test_a_retry_waits(folder, service, project, header):
    project(1)
    service.respond = lambda request: service.answer(request) if service.requests[1:] else (503, {}, header())
    folder.run(OPENAI)
    assert service.requests[1].at >= service.requests[0].at + 1


def test_a_dropped_connection_is_retried(folder, service, project):
    def respond(request):
        if not service.requests[1:]:
            raise ConnectionResetError
        return service.answer(request)

    project(1)
    service.respond = respond
    assert (counts(folder.run(OPENAI)), len(service.requests)) == ({"answered": 1}, 2)


def test_a_timed_out_call_is_not_bought_again_until_the_next_run(folder, service, project):
    project(1, timeout_s=1)
    service.respond = lambda request: (wait_for(lambda: service.requests[1:]), service.answer(request))[1]
    assert counts(folder.run(OPENAI, 1)) == {"network_error": 1}
    assert counts(folder.run(OPENAI)) == {"answered": 1}


def test_a_rate_limit_slows_the_whole_run_and_fails_nothing(folder, service, project):
    project(60)
    room = threading.Semaphore(3)

    def respond(request):
        if not room.acquire(blocking=False):
            return 429, {}, {"retry-after-ms": "100"}
        time.sleep(0.02)
        room.release()
        return service.answer(request)

    service.respond = respond
    assert counts(folder.run(OPENAI)) == {"answered": 60}
    assert len(service.requests) < 100


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ((401, {"error": {"message": f"bad key {KEY}"}}, {}), "refused the key"),
        ((429, {"error": {"type": "insufficient_quota"}}, {}), "quota"),
        ((402, {}, {}), "quota"),
        ((404, {"error": {"code": "model_not_found"}}, {}), "this model"),
        ((200, {"error": {"code": 401}}, {}), "refused the key"),
        ((429, {}, {"Retry-After": "3600"}), "wait of 3,600 s"),
    ],
)
def test_a_hopeless_run_stops_at_once(folder, service, project, reply, reason):
    project(100, api_key_env="TEST_KEY", models=["a", "b"])
    service.respond = lambda request: reply
    assert reason in folder.run(OPENAI, 1)
    assert len(service.requests) <= (32 if reason == "this model" else 16)


def test_a_model_that_never_answered_is_left_out_aloud_once_it_leaves_the_config(folder, service, project):
    project(2, model="misspelt")
    service.respond = lambda request: service.answer(request) if request.body["model"] == "m" else (404, {}, {})
    folder.run(OPENAI, 1)
    assert summary(folder, 1)["field_accuracy_end_to_end"] == 0
    project(2)
    folder.run(OPENAI)
    assert [variant["model"] for variant in summary(folder)["variants"]] == ["m"]
    assert "misspelt × plain was run in this folder but got no answers" in folder.run(f"{EVALUATE} --fail-under 0.9", 1)
    assert folder.json("out/report.json")["left_out"] == {"for misspelt × plain, which got no answers": 2}
    folder.run(f"{EVALUATE} --fail-under 0.9 --allow-missing")


def test_an_echoed_key_is_in_no_file_and_no_output(folder, service, project):
    project(3, api_key_env="TEST_KEY", concurrency=1)
    in_turn(service, chat(json.dumps({"n": KEY})), (400, b"x" * 480 + KEY.encode(), {}), (400, {"error": KEY}, {}))
    assert KEY[:8] not in folder.run(OPENAI, 1) + folder.run(EVALUATE, 1)
    assert not any(KEY[:8].encode() in path.read_bytes() for path in folder.path.rglob("*") if path.is_file())


def test_bad_endings_are_recorded_and_paid_ones_are_final(folder, service, project):
    project(5, concurrency=1, prices={"input": 1, "output": 10})
    in_turn(
        service, chat(None, refusal="No."), chat('{"n": ', "length"), chat(""), (200, b"<html>", {}), chat("\ud83d")
    )
    assert counts(folder.run(OPENAI, 1)) == {"answered": 2, "content_error": 3}
    assert counts(folder.run(OPENAI)) == {"answered": 2, "skipped": 3}
    found = summary(folder, 1)
    assert (found["refusals"], found["truncated"], found["field_accuracy_end_to_end"]) == (1, 1, 0.4)
    assert found["total_cost_usd"] == pytest.approx(6 * 0.002)


def test_max_cost_stops_in_time_and_needs_a_price(folder, service, project):
    project(100)
    assert "needs a price" in folder.run(f"{OPENAI} --max-cost 1", 2)
    project(100, prices={"input": 1, "output": 10})
    assert counts(folder.run(f"{OPENAI} --max-cost 0.011", 1)) == {"answered": 5}
    assert counts(folder.run(f"{OPENAI} --limit 7")) == {"answered": 2, "skipped": 5}


def test_each_model_and_prompt_has_its_own_row(folder, service, project):
    project(8, models=["good", {"model": "bad", "temperature": None}])
    folder.write("prompts/short.txt", "{{text}}")
    service.respond = lambda request: service.answer(request) if request.body["model"] == "good" else chat("no idea")
    output = folder.run(
        "doceval run --dataset texts.jsonl --prompts prompts --adapter openai --adapter-config c.json --json-out r.json --repeats 2"
    )
    accuracies = {run["extractor_name"]: run["overall_accuracy"] for run in folder.json("r.json")["variants"]}
    assert accuracies == {"good × plain": 1, "good × short": 1, "bad × plain": 0, "bad × short": 0}
    assert "can't be told apart from good × short" in output
    assert "Reply with one JSON object" in service.requests[0].prompt
    assert "good × plain" in folder.run("doceval compare r.json")


@pytest.mark.parametrize("adapter", ["openai", "anthropic"])
def test_documents_go_to_an_api_as_attachments(folder, service, adapter):
    for name in ("a.pdf", "b.png", "c.txt"):
        folder.write(f"docs/{name}", f"content of {name}")
    folder.write("labels.csv", "filename,n\na,7\nb,7\nc,7\n")
    model = {"openai": "gpt-6-luna", "anthropic": "claude-haiku-5-5"}[adapter]
    folder.write("c.json", {"base_url": service.url, "model": model, "structured_output": True, "concurrency": 1})
    usage = {"input_tokens": 10, "cache_read_input_tokens": 990, "output_tokens": 100}
    message = {"content": [{"type": "thinking"}, {"type": "text", "text": '{"n": 7}'}], "usage": usage}
    service.respond = lambda request: chat('{"n": 7}') if adapter == "openai" else message
    command = (
        f"doceval run --docs docs --labels labels.csv --adapter {adapter} --adapter-config c.json --json-out r.json"
    )
    folder.run(command)
    assert "3 saved answers were reused" in folder.run(command)
    pdf, image, text = service.requests
    assert base64.b64encode(b"content of a.pdf").decode() in json.dumps(pdf.prompt)
    assert (pdf.prompt[0]["type"], image.prompt[0]["type"]) == (
        ("file", "image_url") if adapter == "openai" else ("document", "image")
    )
    assert "content of c.txt" in text.prompt
    assert "7" not in text.prompt
    if adapter == "anthropic":
        assert (text.path, "temperature" in text.body, text.body["output_config"]["format"]["type"]) == (
            "/v1/messages",
            False,
            "json_schema",
        )
    report = folder.json("r.json")
    assert (report["overall_accuracy"], report["reply_metrics"]["input_units"]) == (1, 3000)
    assert report["total_cost_usd"] > 0


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"api_key_env": "UNSET_VARIABLE"}, "UNSET_VARIABLE is not set"),
        ({"temprature": 1}, "did you mean 'temperature'"),
        ({"timeout_s": "soon"}, "timeout_s"),
        ({"models": ["a", "a"]}, "listed twice"),
        ({"base_url": "localhost:80"}, "must be a URL"),
    ],
)
def test_a_bad_config_is_refused(folder, service, project, config, message):
    project(1, **config)
    assert message in folder.run(OPENAI, 2)
    assert not service.requests


def test_commands_answer_fail_and_time_out_without_leaving_children(folder, project):
    project(4, command=[sys.executable, "model.py"], timeout_s=2)
    folder.write(
        "model.py",
        "import subprocess, sys\n"
        "n = int(sys.stdin.buffer.read().split()[-1])\n"
        "if n == 1: sys.exit('broken')\n"
        "if n == 2: subprocess.run(['sh', '-c', 'echo $$ > pid; exec sleep 600'])\n"
        "if n == 0: print('{\"n\": 0}')\n",
    )
    output = folder.run(f"{RUN} command --network-retries 0", 1)
    assert counts(output) == {"answered": 1, "network_error": 2, "content_error": 1}
    assert "exit status 1: broken" in output
    wait_for(lambda: is_gone(folder.text("pid").strip()))


@pytest.mark.parametrize("ending", [signal.SIGHUP, signal.SIGKILL])
def test_a_closed_terminal_or_a_kill_leaves_no_command(folder, project, ending):
    project(1, command=["sh", "-c", "sleep 600 & echo $! > pid; wait"])
    process = folder.start(f"{RUN} command", preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL))
    wait_for(lambda: (folder / "pid").exists() and folder.text("pid"))
    process.send_signal(ending)
    assert ("To resume" in process.communicate()[1]) == (ending == signal.SIGHUP)
    wait_for(lambda: is_gone(folder.text("pid").strip()))


def test_a_command_gets_a_document_by_its_path(folder):
    folder.write("docs/a.pdf", '{"n": 1}')
    folder.write("labels/a.json", {"n": 1})
    folder.write("c.json", {"command": ["cat", "{{file}}"]})
    assert "1/1 fields" in folder.run(
        "doceval run --docs docs --labels labels --adapter command --adapter-config c.json"
    )


def test_a_folder_from_a_newer_release_is_left_alone(folder, project):
    project(1)
    folder.run(OPENAI)
    database = sqlite3.connect(folder / "run/run.sqlite")
    database.execute("PRAGMA user_version = 99")
    database.close()
    assert "newer doceval" in folder.run(OPENAI, 2)
    assert "newer doceval" in folder.run(EVALUATE, 2)
