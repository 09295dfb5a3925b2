"""What a model is sent."""

import json

import pydantic
import pytest

import doceval

ROW = {
    "id": "t1",
    "text": "One {{outcome}} death.",
    "outcome": "mortality",
    "__meta__": {"year": 2020},
    "reference": {"events": 1},
}
CHAT = '--- system ---\nBe exact.\n--- user ---\nTwo died.\n--- assistant ---\n{"events": 2}\n--- User ---\n{{outcome}}: {{text}}\n'


def asked(template=None, rows=(ROW,), **options):
    requests = []
    prompts = template and {"p": template}
    doceval.run(
        adapter=lambda request: requests.append(request) or "{}",
        prompts=prompts,
        dataset=list(rows),
        save=False,
        **options,
    )
    return requests[0]


def test_placeholders_are_filled_once_from_the_case():
    prompt = asked('{{outcome}} {{ year }} {{id}} {{"a": 1}} {{ text }}\n{{ schema }}').prompt
    assert prompt.startswith('mortality 2020 t1 {{"a": 1}} One {{outcome}} death.\nReply with one JSON object')
    assert prompt.endswith("- events")


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("{{text}}\n{{outcom}}", "line 2: can't fill in {{outcom}}; did you mean {{outcome}}"),
        ("{{text}} {{events}}", "part of the label"),
        ("{{text}} {{reference}}", "part of the label"),
        ("{{outcome}}", "no {{text}}"),
        ("--- user ---\n{{text}}\n--- assistant ---\n{", "the user ends"),
    ],
)
def test_a_prompt_that_cannot_work_is_refused(template, message):
    with pytest.raises(doceval.InputError, match=message):
        asked(template)


def test_a_case_that_lacks_a_column_is_refused():
    with pytest.raises(doceval.InputError, match=r"dataset\[1\]: no 'outcome'"):
        asked("{{outcome}} {{text}}", [ROW, {"id": "t2", "text": "x", "reference": {"events": 0}}])


def test_a_tables_label_columns_never_reach_a_prompt(folder):
    folder.write("p.txt", "{{events}} {{text}}")
    folder.write("d.csv", "id,text,events\n1,x,7\n")
    folder.write("c.json", {"command": ["cat"]})
    assert "part of the label" in folder.run(
        "doceval run --dataset d.csv --adapter command --adapter-config c.json --prompts p.txt", 2
    )


def test_a_system_message_and_examples_reach_an_api_and_a_command(folder, service):
    folder.write("d.jsonl", [ROW])
    folder.write("p.txt", CHAT)
    folder.write("c.json", {"base_url": service.url, "model": "m", "system": "First."})
    service.respond = lambda request: {"choices": [{"message": {"content": "{}"}}]}
    command = "doceval run --dataset d.jsonl --adapter-config c.json --prompts p.txt --json-out r.json --adapter"
    folder.run(f"{command} openai")
    sent = [(one["role"], one["content"]) for one in service.requests[0].body["messages"]]
    assert sent == [
        ("system", "First.\n\nBe exact."),
        ("user", "Two died."),
        ("assistant", '{"events": 2}'),
        ("user", "mortality: One {{outcome}} death."),
    ]
    for row, calls in ((ROW, 1), (ROW | {"outcome": "stroke"}, 2)):
        folder.write("d.jsonl", [row])
        folder.run(f"{command} openai")
        assert len(service.requests) == calls
    folder.write("c.json", {"command": ["cat"]})
    folder.run(f"{command} command")
    assert folder.json("r.json")["documents"][0]["answer"]["response"].startswith(
        "System: Be exact.\n\nUser: Two died."
    )


class Part(pydantic.BaseModel):
    sku: str = pydantic.Field(description="As printed", json_schema_extra={"x-doceval": {"type": "id"}})
    parts: list["Part"] = []


class Order(pydantic.BaseModel):
    total: float | None = pydantic.Field(ge=0)
    lines: list[Part]
    prices: dict[str, int]


def test_a_json_schema_is_given_as_a_list_of_keys():
    prompt = asked(schema=Order).prompt
    assert prompt[prompt.index("- total") : prompt.index("<document>")].strip().splitlines() == [
        "- total (number; minimum: 0)",
        "- lines (list of object)",
        "  - sku (As printed)",
        "  - parts (list of object)",
        "    - (the same keys as the object that holds it)",
        "- prices (object)",
        "  - (any other key) (integer)",
    ]


def test_scan_overlap_reads_prompt_files(folder):
    texts = {
        "same": "Two died.",
        "inside": "A long report of a trial in which nobody came to harm.",
        "other": "Be exact in all things, and count each patient who died in the trial.",
    }
    folder.write("tests.jsonl", [{"id": name, "text": text} for name, text in texts.items()])
    folder.write("prompts/chat.txt", CHAT)
    folder.write(
        "prompts/plain.txt",
        f"For the text '{texts['inside']}' you would say that the events are zero, as JSON.\n{{{{text}}}}",
    )
    for source, wanted in (
        ("prompts", [("chat", "same"), ("plain", "inside")]),
        ("prompts/chat.txt", [("chat", "same")]),
    ):
        assert json.loads(
            folder.run(f"doceval scan-overlap --examples {source} --tests tests.jsonl --output o.json")
        ) == {"findings": len(wanted)}
        assert [(one["example_id"], one["test_id"]) for one in folder.json("o.json")["findings"]] == wanted
