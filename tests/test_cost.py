import json
import threading

import pytest
from conftest import chat

import doceval

PRICES = {"input": 1, "output": 10}
TOKENS = {"prompt_tokens": 1000, "completion_tokens": 1000}


def texts(*sizes):
    return [{"id": f"t{n:03}", "text": "x" * size, "reference": {"n": 1}} for n, size in enumerate(sizes)]


def run(service, dataset=None, config=(), **options):
    config = {"base_url": service.url, "model": "m", **dict(config)}
    options |= {"prompts": {"p": "{{text}}"}, "dataset": dataset or texts(5), "save": False}
    return doceval.run(adapter="openai", adapter_config=config, **options)


def cost(service, config, **body):
    service.respond = lambda request: chat('{"n": 1}') | {"usage": TOKENS} | body
    return run(service, config=config).results[0].total_cost_usd


@pytest.mark.parametrize(
    ("usage", "dollars"),
    [
        ({"completion_tokens": 100, "total_tokens": 3100}, 0.022),
        (
            {"completion_tokens": 2100, "total_tokens": 3100, "completion_tokens_details": {"reasoning_tokens": 2000}},
            0.022,
        ),
        ({"total_tokens": 3100}, 0.022),
        ({"completion_tokens": 0, "prompt_tokens_details": {"cache_write_tokens": 1000}}, 0.00125),
        ({"completion_tokens": 5, "cost": 0.5}, 0.5),
        ({"completion_tokens": 5, "cost": 0.1, "is_byok": True, "cost_details": {"upstream_inference_cost": 2}}, 2.1),
    ],
)
def test_all_that_is_billed_is_counted(service, usage, dollars):
    assert cost(service, {"prices": PRICES}, usage={"prompt_tokens": 1000, **usage}) == pytest.approx(dollars)


def test_the_tier_that_served_the_call_sets_its_price(service):
    model = {"model": "gpt-6-luna"}
    flex = model | {"extra_body": {"service_tier": "flex"}}
    usual = cost(service, model)
    assert cost(service, model, service_tier="priority") > usual > 0
    assert cost(service, flex) == cost(service, model, service_tier="flex") == pytest.approx(usual / 2)
    assert cost(service, flex, service_tier="default") == cost(service, {}, model="gpt-6-luna") == usual


def test_a_local_model_is_free_and_an_unknown_one_is_not(service):
    for name in ("deepseek-r1:8b", "mistral:latest", "smol.gguf", "Qwen/Qwen3-8B"):
        assert cost(service, {"model": name}) == 0
    assert cost(service, {"model": "deepseek-r1"}, system_fingerprint="fp_ollama") == 0
    assert cost(service, {"model": "deepseek-r1:8b", "prices": PRICES}) == pytest.approx(0.011)
    assert cost(service, {"model": "my-alias"}) is cost(service, {"model": "gpt-oss:120b-cloud"}) is None


def test_a_call_that_timed_out_is_of_unknown_cost(service):
    over = threading.Event()
    service.respond = lambda request: over.wait(30) and chat("")
    result = run(service, config={"prices": PRICES}, timeout=0.05, network_retries=0).results[0]
    over.set()
    assert (result.total_cost_usd, result.calls_of_unknown_cost) == (None, 1)
    assert "1 timed out at an unknown cost" in doceval.generate_report(result)


@pytest.mark.parametrize("sizes", [[10] + [20_000] * 40, [10] * 30 + [20_000] * 40, [20_000] * 40])
def test_the_limit_is_passed_by_one_call_at_most(service, sizes):
    service.respond = lambda request: (
        chat('{"n": 1}') | {"usage": {"prompt_tokens": len(str(request.prompt)), "completion_tokens": 5}}
    )
    evaluation = run(service, texts(*sizes), {"prices": {"input": 10, "output": 10}}, max_cost=0.5)
    assert "--max-cost" in evaluation.stop_reason
    assert 0.3 < evaluation.results[0].total_cost_usd < 0.5 + 0.21


@pytest.mark.parametrize("first", [0, 0.001])
def test_a_function_whose_cost_jumps_keeps_the_limit(first):
    def extract(data, path):
        return {"n": 1}, first if path == "t000" else 0.2

    result = doceval.run(extract, dataset=texts(*[5] * 40), concurrency=16, max_cost=0.25, save=False).results[0]
    assert result.total_cost_usd <= 0.45


def test_a_budget_that_is_just_enough_finishes_the_run():
    evaluation = doceval.run(
        lambda data, path: ({"n": 1}, 0.01), dataset=texts(*[5] * 50), concurrency=16, max_cost=0.5, save=False
    )
    assert (evaluation.stop_reason, evaluation.results[0].overall_accuracy) == ("", 1)


def test_a_roomy_budget_runs_at_full_width():
    together = threading.Barrier(16, timeout=20)

    def extract(data, path):
        if path != "t000":
            together.wait()
        return {"n": 1}, 0.001

    assert doceval.run(extract, dataset=texts(*[5] * 33), concurrency=16, max_cost=100, save=False).passed


def test_saved_answers_and_predictions_are_priced(tmp_path):
    rows = [{"id": "t000", "model": "gpt-4o", "response": '{"n": 1}', "input_units": 1000, "output_units": 1000}]
    doceval.import_results(rows, tmp_path / "run")
    assert doceval.evaluate(tmp_path / "run", dataset=texts(5)).summary["total_cost_usd"] == pytest.approx(0.0125)
    for facts, dollars in [
        ({"input_tokens": "1000", "output_tokens": "1000"}, 0.0125),
        ({"usage": TOKENS}, 0.0125),
        ({"usage": TOKENS, "cost_usd": 3}, 3),
        ({"input_tokens": 1000}, None),
    ]:
        result = doceval.score_predictions({"a": {"n": 1}}, {"a": {"n": 1, "__meta__": {"model": "gpt-4o", **facts}}})
        assert result.total_cost_usd == pytest.approx(dollars)


def test_batch_output_is_imported_at_the_batch_price(folder):
    body = chat('{"n": 1}') | {"model": "gpt-4o", "usage": TOKENS}
    message = {
        "model": "claude-3-opus-20240229",
        "content": [{"type": "text", "text": '{"n": 1}'}],
        "stop_reason": "end_turn",
        "usage": {"input_tokens": 1000, "output_tokens": 1000},
    }
    overloaded = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
    batches = {
        "openai": [
            {"response": None, "error": {"code": "batch_expired", "message": "Too late."}},
            {"response": {"status_code": 400, "body": {"error": {"message": "Bad image."}}}, "error": None},
            {"response": {"status_code": 200, "body": body}, "error": None},
        ],
        "anthropic": [
            {"result": {"type": "expired"}},
            {"result": {"type": "errored", "error": overloaded}},
            {"result": {"type": "succeeded", "message": message}},
        ],
    }
    for name, rows in batches.items():
        folder.write(f"{name}.jsonl", [row | {"custom_id": f"t{n:03}"} for n, row in enumerate(rows)])
        output = folder.run(f"doceval import-results --input {name}.jsonl --output run --prompt-id p")
        assert json.loads(output)["written"] == 3
    claude, gpt = doceval.evaluate(folder / "run", dataset=texts(5, 5, 5)).results
    assert (gpt.extractor_name, gpt.successful, gpt.total_cost_usd) == ("gpt-4o × p", 1, pytest.approx(0.00625))
    assert (claude.successful, claude.total_cost_usd) == (1, pytest.approx(0.045))
    assert [one["error"] for one in gpt.errors] == ["batch_expired: Too late.", "Bad image."]
    assert "expired" in claude.errors[0]["error"]
    assert claude.errors[1]["error"] == "overloaded_error: Overloaded"
    folder.write("asked.jsonl", [{"custom_id": "a", "body": {}}])
    assert "line 1: this is a batch's request" in folder.run("doceval import-results --input asked.jsonl --output r", 2)
