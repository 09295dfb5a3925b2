"""`--language zh`, and the catalogue behind it."""

import ast
import json
import re
from collections import Counter
from itertools import pairwise
from pathlib import Path

import click
import pytest
from browsing import follow
from playwright.sync_api import expect

import doceval
from doceval.cli import main
from doceval.core.language import catalogue, speaking, translate
from doceval.core.verdict import MEANINGS
from structeval.cli import main as structeval

SOURCE = Path(doceval.__file__).parent
TABLES = catalogue("zh")
KNOWN = {english for table in TABLES.values() for english in table}
NODES = [node for file in SOURCE.rglob("*.py") for node in ast.walk(ast.parse(file.read_text("utf-8")))]
SCRIPTS = "".join(file.read_text("utf-8") for file in SOURCE.rglob("*.js"))
COMMANDS = [("doceval", name) for name in main.commands] + [("structeval", "run"), ("doceval", ""), ("structeval", "")]


def english(text):
    """Runs of English words, other than commands and options."""
    return re.findall(r"(?<![\w-])[A-Za-z]{2,}(?: [a-z]{2,})+\b", re.sub(r"(doceval|structeval) [\w-]+", "", text))


def arguments_of(*names):
    calls = (node for node in NODES if isinstance(node, ast.Call) and getattr(node.func, "id", "") in names)
    return [argument for call in calls for argument in call.args]


def test_every_phrase_has_one_translation_with_the_same_placeholders():
    used = {one.value for one in arguments_of("phrase", "phrases", "counted") if isinstance(one, ast.Constant)}
    for texts in re.findall(r'phrases?\(\s*((?:"[^"]*",?\s*)+)', SCRIPTS):
        assert set(re.findall(r'"([^"]*)"', texts)) <= {*TABLES["reports"], *TABLES["page"]}
    assert used | {*MEANINGS, *MEANINGS.values()} <= KNOWN
    assert max(Counter(key for table in TABLES.values() for key in table).values()) == 1
    for table in TABLES.values():
        for key, text in table.items():
            assert set(re.findall(r"\{\w+\}", key)) == set(re.findall(r"\{\w+\}", text)), key


def test_every_error_is_translated_whole():
    def example(node):
        return (
            node.value
            if isinstance(node, ast.Constant)
            else "".join(
                part.value if isinstance(part, ast.Constant) else "'7'" if part.conversion == ord("r") else "7"
                for part in node.values
            )
        )

    messages = [
        example(one)
        for one in arguments_of("InputError", "LimitError")
        if isinstance(one, ast.Constant | ast.JoinedStr)
    ]
    with speaking("zh"):
        untranslated = [message for message in messages if english(translate(message).replace("pip install", ""))]
    assert len(messages) > 150
    assert not untranslated, untranslated


def test_the_catalogue_has_nothing_that_the_source_has_lost():
    source = SCRIPTS + "\n".join(
        node.value for node in NODES if isinstance(node, ast.Constant) and isinstance(node.value, str)
    )
    words = re.findall(r"\w+", source)
    pairs = set(pairwise(words))
    for table in ("reports", "page"):
        assert [key for key in TABLES[table] if key not in source] == []
    # A message may be put together from several texts, so it is enough that most of it is there.
    others = "Missing|No such|Did you|Invalid value|Option|Got unexpected|Permission|Is a dir|Not a dir|No space|Object|.* is not (a valid|in the range|one of)"
    for key in (*TABLES["notes"], *TABLES["errors"]):
        own = [pair for part in re.split(r"\{\w+\}", key) for pair in pairwise(re.findall(r"\w+", part))]
        assert re.match(others, key) or 2 * sum(pair in pairs for pair in own) >= len(own) - 2, key


@pytest.mark.parametrize(
    ("message", "chinese"),
    [
        ("a.csv, line 3: 'id' is missing or empty", "a.csv 第 3 行：'id' 缺失或为空"),
        ("a.csv, line 3: 'x: no answer' is repeated; it is also at a.csv, line 2", "a.csv 第 3 行：'x: no answer' 重复了；另一处在 a.csv 第 2 行"),
        ("label: 'Field' is not in the text", "label：原文中没有 'Field'"),
        ("m: 3 unreadable, and counted as wrong: 2 × the JSON is cut off; 1 × the reply is empty.", "m：3 个回答无法读取，按错误计：2 × JSON 不完整；1 × 回答是空的。"),
        ("int() argument must be a string, not 'list'", "int() argument must be a string, not 'list'"),
        ("f.json: total: tolerance must be a number from 0, not -1", "f.json: total：tolerance 必须是非负数，而不是 -1"),
        ("HTTP 500: Try later. Or not", "HTTP 500: Try later. Or not"),
    ],
)  # fmt: skip
def test_a_message_is_translated_around_the_users_text(message, chinese):
    with speaking("zh"):
        assert translate(message) == chinese
    assert translate(message) == message


@pytest.mark.parametrize(("program", "name"), COMMANDS)
def test_help_is_in_chinese(program, name):
    from click.testing import CliRunner

    result = CliRunner().invoke(
        main if program == "doceval" else structeval, [*filter(None, [name]), "--help", "--language=zh"]
    )
    assert (result.exit_code, english(result.output.partition("\n")[2].replace("doceval runs", ""))) == (0, [])


def test_long_help_is_in_groups(folder):
    assert re.findall(r"(?m)^(\w[\w ]+):$", folder.run("doceval run --help")) == [
        "Data", "Extractor", "Calls", "Reading files and replies", "Reports", "Gates", "Other",
    ]  # fmt: skip
    assert all(
        isinstance(command, click.Command) and "--language" in str([one.opts for one in command.params])
        for command in main.commands.values()
    )


@pytest.fixture
def project(folder):
    labels = [
        {"filename": f"d{n}", "n": n + 100, "day": "2024-03-04", "rows": [{"sku": "A"}], "__meta__": {"k": n % 2}}
        for n in range(12)
    ]
    folder.write("labels.jsonl", [*labels, {"filename": "lost", "n": 1}])
    for n in range(12):
        folder.write(f"docs/d{n}.txt", f"{n + 100} 2024-03-04 A 999")
    folder.write("good.jsonl", [{**label, "__meta__": {}} for label in labels])
    folder.write(
        "bad.jsonl",
        [{"filename": f"d{n}", "n": 999, "day": "03/04/2024", "x": 1} for n in range(11)]
        + [{"filename": "d11", "response": "{"}],
    )
    folder.write(
        "ex.py",
        "def f(data, path):\n    return {'n': {'value': 999, 'confidence': 0.5}} if b'101' not in data else 5\n",
    )
    return folder


DATA = "--docs docs --labels labels.jsonl"


@pytest.mark.parametrize(
    ("command", "status"),
    [
        (f"run {DATA} --extractor ex:f --concurrency 2 --output r.md --fail-under 0.9 --target-precision 0.9", 1),
        ("run --docs docs --extractor ex:f", 1),
        (f"score {DATA} --predictions bad.jsonl --output r.md", 1),
        (f"compare good.jsonl bad.jsonl {DATA} --output r.md --fail-on-regression", 1),
        (f"check {DATA}", 1),
        ("runs", 0),
        ("score --labels labels.jsonl", 2),
        ("score --labels none.csv --predictions bad.jsonl", 2),
        ("check --labels ex.py --date-order XYZ", 2),
        ("compare one two --lables x", 2),
    ],
)
def test_the_console_and_markdown_have_no_english(project, command, status):
    printed = project.run(f"doceval {command} --language zh", status)
    assert re.search("[\u4e00-\u9fff]", printed)
    assert english(printed + (project.text("r.md") if "r.md" in command else "")) == []


def test_json_is_the_same_in_either_language(project):
    for language in ("en", "zh"):
        project.run(f"doceval --language {language} compare good.jsonl bad.jsonl {DATA} --json-out {language}.json")
    assert project.json("zh.json") == project.json("en.json")
    assert project.json("en.json")["failed_gates"]


def test_a_chinese_report_among_the_documents_is_no_document(project):
    project.run(f"doceval score {DATA} --predictions bad.jsonl --output docs/r.md --language zh", 1)
    assert "r.md" not in project.run(f"doceval check {DATA}", 1)


def test_the_page_is_in_chinese(project, page, serve):
    project.run(f"doceval compare good.jsonl bad.jsonl {DATA} --html-out r.html --with-sources --language zh")
    for address in (serve(f"good.jsonl bad.jsonl {DATA} --language zh"), (project / "r.html").as_uri()):
        page.goto(address)
        expect(page.locator("h1")).to_contain_text("差异显著")
        assert page.get_attribute("html", "lang") == "zh"
        seen = page.text_content("main")
        for tab in ("概要", "文档", "错误值"):
            follow(page, tab, "nav")
            seen += f" {page.text_content('header')} {page.text_content('main')}"
        follow(page, "d1")
        expect(page.locator(".sheet mark").first).to_be_visible()
        assert english(f"{seen} {page.text_content('main')}") == []


@pytest.mark.parametrize(
    ("prompt", "is_said"),
    [("Fill in: {{schema}} {{text}}", True), ("请填写：{{schema}} {{text}}", False), ("Fill in: {{text}}", False)],
)
def test_a_run_says_when_it_puts_chinese_into_a_prompt_that_has_none(prompt, is_said):
    rows = [{"id": "a", "text": "one", "reference": {"n": 1}}]
    for language in ("en", "zh"):
        run = doceval.run(
            adapter=lambda request: json.dumps({"n": 1}),
            dataset=rows,
            prompts={"p": prompt},
            language=language,
            save=False,
        )
        assert any("Chinese instructions" in note for note in run.results[0].notes) == (is_said and language == "zh")
