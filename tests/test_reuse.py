"""A saved answer is reused only while all that shaped it is unchanged, and is never altered."""

import hashlib
import json
import sqlite3
import sys
from contextlib import closing

import pytest
from conftest import chat

import doceval

TEXTS = [{"id": f"t{n}", "text": str(n), "reference": {"n": n}} for n in range(3)]


@pytest.fixture(autouse=True)
def here(folder, monkeypatch):
    monkeypatch.chdir(folder.path)


def reused(extractor=None, **options):
    return doceval.run(extractor, **{"dataset": TEXTS, "run_dir": "run"} | options).counts["skipped"]


def in_notebook(source):
    cell = {"__name__": "__main__"}
    exec(f"import functools, re, threading, types\n{source}", cell)
    return cell["f"]


@pytest.mark.parametrize(
    "source",
    [
        "f = lambda data, path: {'n': %d}",
        "f = (lambda n: lambda data, path: {'n': n})(%d)",
        "def f(data, path, n=%d): return {'n': n}",
        "f = functools.partial(lambda data, path, n: {'n': n}, n=%d)",
        "N = {'n': %d}\ndef f(data, path): return N",
        "def helper(): return %d\ndef f(data, path): return {'n': helper()}",
        "@functools.cache\ndef f(data, path): return {'n': %d}",
        "P = re.compile('%d')\ndef f(data, path): return {'n': P.pattern}",
        "client = types.SimpleNamespace(model=%d, lock=threading.Lock())\nf = lambda *_: {'n': client.model}",
        "import pandas\ntable = pandas.DataFrame({'n': [%d]})\nf = lambda *_: {'n': int(table.n[0])}",
        "import pydantic\nclass M(pydantic.BaseModel):\n  n: int = %d\nf = lambda *_: M()",
        "class A:\n  def __init__(self, n): self.n = n\n  def get(self, *_): return {'n': self.n}\nf = A(%d).get",
        "class A:\n  n = %d\n  def __call__(self, *_): return {'n': self.n}\nf = A()",
    ],
)
def test_functions_differ_by_their_code_and_what_they_hold(source):
    assert [reused(in_notebook(source % n)) for n in (1, 2, 1, 2)] == [0, 0, 3, 3]


def test_what_its_own_calls_change_makes_it_no_other_function():
    function = in_notebook(
        "class A:\n"
        "  def __init__(self): self.calls, self.cache, self.client = 0, {}, None\n"
        "  def __call__(self, data, path):\n"
        "    self.calls += 1\n"
        "    self.client = self.client or threading.Lock()\n"
        "    return self.cache.setdefault(data, {'n': int(data)})\n"
        "f = A()"
    )
    assert [reused(function, limit=limit) for limit in (1, 2, 3, 3)] == [0, 1, 2, 3]


def test_a_named_function_follows_the_modules_that_it_imports(folder):
    folder.write(
        "app.py",
        "import logging, random, threading, time\n"
        "KINDS, LOCK, LOG, START, DICE = {*'abcdef'}, threading.Lock(), logging.getLogger(), time.time(), random.Random()\n"
        "def extract(data, path):\n"
        "    from parts.first import n\n"
        "    return {'n': n, 'rest': str([KINDS, LOCK, LOG, START, DICE])}\n",
    )
    folder.write("parts/first.py", "from .second import n")
    folder.write("parts/second.py", "n = 1")
    assert reused("app:extract") == 0
    folder.write("unrelated.py", "")
    assert reused("app:extract", workers=2) == 3
    folder.write("parts/second.py", "n = 2")
    assert reused("app:extract") == 0


def test_an_adapter_of_ones_own_follows_its_code():
    adapters = [in_notebook(f"f = lambda request: '{n}'") for n in (1, 2, 1)]
    assert [reused(adapter=adapter) for adapter in adapters] == [0, 0, 3]


@pytest.mark.parametrize("changed", ["model.py", "helper.py", "settings.txt"])
@pytest.mark.parametrize(
    "command",
    [
        [sys.executable, "model.py", "--config=settings.txt", "log"],
        [sys.executable, "-m", "model", "--config", "settings.txt", "log"],
        ["sh", "-c", f"{sys.executable} model.py <settings.txt log"],
    ],
)
def test_a_command_follows_the_files_that_it_names_but_does_not_write(folder, command, changed):
    folder.write("tools/model.py", "import sys, helper\nprint(1, file=open(sys.argv[-1], 'a'))\nprint('{}')")
    folder.write("tools/helper.py", "")
    folder.write("tools/settings.txt", "")
    if changed == "model.py":
        folder.write("tools/log", "from before\n")
    options = {"adapter": "command", "adapter_config": {"command": command, "cwd": "tools"}}
    assert [reused(**options), reused(**options)] == [0, 3]
    folder.write(f"tools/{changed}", folder.text(f"tools/{changed}") + "\n# edited")
    assert [reused(**options), reused(**options)] == [0, 3]


def test_a_file_edited_during_a_run_is_not_taken_for_the_commands_own(folder):
    folder.write("answer.json", {"n": 1})
    options = {"adapter": "command", "adapter_config": {"command": ["cat", "answer.json"]}}
    reused(**options, progress=lambda event: getattr(event, "position", 0) == 2 and folder.write("answer.json", "{}"))
    assert reused(**options) == 0


@pytest.mark.parametrize(
    ("header", "count"),
    [("X-Routing-Key", 0), ("Idempotency-Key", 0), ("x-max-tokens", 0), ("Authorization", 3), ("X-Api-Key", 3)],
)
def test_every_header_counts_but_a_credential(service, header, count):
    configs = [{"base_url": service.url, "model": "m", "extra_headers": {header: value}} for value in "ab"]
    assert [reused(adapter="openai", adapter_config=c, prompts={"p": "{{text}}"}) for c in configs] == [0, count]


def test_each_document_has_its_own_prompt_and_each_run_its_own_answers(folder, service):
    service.respond = lambda request: chat(json.dumps({"n": int("one" in request.prompt.split("Fields:")[1])}))
    config = {"base_url": service.url, "model": "m"}

    def run(*words, **options):
        for n, word in enumerate(words):
            folder.write(f"schemas/t{n}.json", {"fields": [{"name": "n", "type": "number", "description": word}]})
        given = {"dataset": TEXTS[: len(words)], "schema": "schemas"}
        found = doceval.run(adapter="openai", adapter_config=config, run_dir="run", **given, **options)
        now = doceval.evaluate("run", **given).results[0]
        return found.results[0].run_id, (found.counts["skipped"], now.fields_correct, now.failed)

    ids, figures = zip(run("zero", "one"), run("one", "zero"), run("zero", "one", "new"), strict=True)
    assert figures == ((0, 2, 0), (0, 0, 0), (2, 2, 0))
    assert [result.fields_correct for result in doceval.compare_runs(*ids, dataset=TEXTS).results] == [2, 0, 2]
    assert run("other", "changed", "new", limit=1)[1] == (0, 1, 1)


def test_format_1_answers_are_reused_only_where_their_prompt_is_known(folder, service):
    folder.write("docs/a.txt", "plain 1")
    folder.write("docs/b.txt", "très café 1".encode("cp1252"))
    config = {"base_url": service.url, "model": "m"}
    options = {"adapter": "openai", "adapter_config": config, "prompts": {"p": "{{text}}"}}
    options |= {"dataset": None, "docs": "docs", "labels": {"a": {"n": 1}, "b": {"n": 1}}}
    reused(**options)
    settings = [f"{service.url}/chat/completions", {"model": "m", "temperature": 0.0}, {}]
    old = hashlib.sha256(json.dumps([settings, "{{text}}", None], separators=(",", ":")).encode()).hexdigest()
    with closing(sqlite3.connect("run/run.sqlite")) as database:
        database.executescript(
            "DROP TABLE runs; ALTER TABLE answers DROP prompt_hash; ALTER TABLE answers DROP unpriced_attempts; ALTER TABLE setups DROP files; "
            "ALTER TABLE answers DROP logprobs; "
            f"UPDATE setups SET fingerprint = '{old}'; PRAGMA user_version = 1"
        )
    assert [reused(**options), reused(**options), reused(**options, fresh=True)] == [1, 2, 0]


def test_a_document_decoded_otherwise_is_asked_again(folder):
    folder.write("docs/a.txt", "très café".encode("cp1252"))
    options = {"dataset": None, "docs": "docs", "labels": {"a": {"n": 1}}, "adapter": lambda request: "{}"}
    assert [reused(**options, encoding=name) for name in ("windows-1252", "koi8-r", "windows-1252")] == [0, 0, 1]


def test_reuse_is_stated_everywhere_and_fresh_destroys_nothing(folder, service):
    folder.write("texts.jsonl", TEXTS)
    folder.write("c.json", {"base_url": service.url, "model": "m"})
    folder.write("p.txt", "{{text}}")
    command = (
        "doceval run --dataset texts.jsonl --adapter openai --adapter-config c.json --prompts p.txt --quiet "
        "--output r.md --json-out r.json --html-out r.html"
    )
    assert "reused" not in folder.run(command)
    for text in (folder.run(command), *map(folder.text, ("r.md", "r.json", "r.html"))):
        assert "3 saved answers were reused" in text
    first = folder.json("r.json")["run_id"]
    service.respond = lambda request: chat('{"n": 0}')
    assert "reused" not in folder.run(f"{command} --fresh")
    folder.run(command)
    results = doceval.compare_runs(first, folder.json("r.json")["run_id"]).results
    assert ([result.fields_correct for result in results], len(service.requests)) == ([3, 1], 6)


@pytest.mark.parametrize(
    ("variable", "value", "text", "is_kept"),
    [
        ("PARTITION_KEY", "ORD-2024", "", True),
        ("S3_KEY_PREFIX", "invoices/2024/incoming-mail", "", True),
        ("STOP_TOKEN", "END-OF-TEXT", "", True),
        ("SECRET_NAME", "billing-2024", "", True),
        ("DB_PASSWORD", "Acme-2024", "Sold by Acme-2024", True),
        ("DB_PASSWORD", "Acme-2024", "", False),
        ("MY_API_KEY", "abcd1234efgh", "", False),
        ("LLM_KEY", "sk-abcd1234efgh5678ijkl", "", False),
    ],
)
def test_an_answer_loses_only_real_credentials(monkeypatch, variable, value, text, is_kept):
    monkeypatch.setenv(variable, value)
    dataset = [{"id": "a", "text": f"{text}.", "reference": {"n": value}}]
    (result,) = doceval.run(lambda *_: {"n": value}, dataset=dataset).results
    assert (value in result.documents[0].answer.response) == is_kept
