"""Every call that may be billed is counted, and none is bought twice."""

from collections import Counter

import pytest
from conftest import chat

import doceval

TEXTS = [{"id": f"t{n}", "text": str(n), "reference": {"n": n}} for n in range(10)]
# Of one of the service's replies, at the prices below.
COST = 0.002
AT_ONCE = {"Retry-After": "0"}


@pytest.fixture(autouse=True)
def here(folder, monkeypatch):
    monkeypatch.chdir(folder.path)


def run(service, *replies, models=("m",), **options):
    """The service gives the `replies` first, and then right answers."""
    queue = list(replies)
    service.respond = lambda request: queue.pop(0) if queue else service.answer(request)
    config = {"base_url": service.url, "models": list(models), "prices": {"input": 1, "output": 10}, "concurrency": 1}
    return doceval.run(adapter="openai", adapter_config=config, prompts={"p": "{{text}}"}, dataset=TEXTS, **options)


def test_a_failed_attempt_that_reports_tokens_is_paid_for(service):
    (result,) = run(service, (200, chat(None, "error"), AT_ONCE), limit=1).results
    assert (result.overall_accuracy, result.total_cost_usd) == (1, pytest.approx(2 * COST))


@pytest.mark.parametrize(("status", "unknown"), [(504, 1), (524, 1), (500, 0)])
def test_a_gateways_timeout_is_of_unknown_cost(service, status, unknown):
    (result,) = run(service, (status, {}, AT_ONCE), limit=1).results
    assert (result.calls_of_unknown_cost, result.total_cost_usd) == (unknown, pytest.approx(COST))


def test_a_call_whose_reply_never_came_uses_up_the_budget(service):
    evaluation = run(service, *[(504, {}, AT_ONCE)] * 2, max_cost=5.5 * COST)
    assert (len(service.requests), evaluation.counts["answered"]) == (5, 3)


def test_an_answer_with_no_cost_stops_a_run_that_has_a_budget(service):
    evaluation = run(service, chat('{"n": 0}'), chat('{"n": 1}') | {"usage": None}, max_cost=100)
    assert evaluation.stop_reason and len(service.requests) == 2


def test_a_resumed_budget_counts_what_every_variant_has_cost(service):
    run(service, models="ab", limit=2)
    assert run(service, models="ab", max_cost=5.5 * COST).stop_reason
    assert len(service.requests) == 5


def test_a_race_makes_no_failed_call_again_when_it_ends():
    calls = Counter()

    def model(request):
        calls[request.model, request.prompt] += 1
        if request.prompt == "3":
            raise ConnectionError("down")
        return "{}"

    options = {"adapter_config": {"models": ["a", "b"]}, "prompts": {"p": "{{text}}"}, "network_retries": 0}
    raced = doceval.run(adapter=model, dataset=TEXTS, race=True, **options)
    assert (len(raced.results), list(calls.values())) == (2, [1] * 20)


def test_a_resumed_budget_still_counts_calls_whose_reply_never_came(service):
    run(service, *[(504, {}, AT_ONCE)] * 2, limit=3)
    assert run(service, max_cost=4.5 * COST).stop_reason
    assert len(service.requests) == 5
