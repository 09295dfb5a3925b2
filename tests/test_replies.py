import json

import pytest
from conftest import cases
from hypothesis import given
from hypothesis import strategies as st

import doceval

ANSWER = '{"a": 1}'


@pytest.mark.parametrize("row", cases("answers.jsonl") + cases("answers-more.jsonl"), ids=lambda row: row["kind"])
def test_each_reply_is_read_rightly(row):
    assert doceval.parse_answer(row["text"]) == row["object"], row["why"]


@pytest.mark.parametrize(
    "text",
    [
        f'Draft {{"a": 0}}</think>{ANSWER}',
        f'Draft {{"a": </think>{ANSWER}',
        f'The form is {{"a": "..."}}:\n```json\n{ANSWER}\n```',
        f'The form is {{"a": ...}}, so: {ANSWER}',
        f'See [1] and ["x"]. The "result": {ANSWER}',
        f'A stray [ or {{ or " mark. {ANSWER}',
        f"Keys [{{name}}] and {{note: see below}}\n{ANSWER}",
        f"{ANSWER}\nOnce more:\n```json\n{ANSWER}\n```",
        f'<|START_THINKING|>{{"a": 0}}<|END_THINKING|>{ANSWER}',
        f'<|begin_of_thought|>{{"a": 0}}<|end_of_thought|>{ANSWER}',
        f'Draft {{"a": [/THINK]{ANSWER}',
        f'analysisMaybe {{"a": 0}}assistantfinal{ANSWER}',
        f"{ANSWER}<|end|>",
        f'{ANSWER}, "as asked".',
        f"<THINK>{{}}</THINK>{ANSWER}}}",
        '{"a": 1, "a": 1}',
        "{x} " * 100_000 + ANSWER,
        '{"a": x} ' * 20_000 + ANSWER,
    ],
    ids=lambda text: text[:30],
)
def test_the_answer_is_found_among_distractions(text):
    assert doceval.parse_answer(text) == {"a": 1}


@pytest.mark.parametrize(
    "text",
    [
        f"[{ANSWER}]",
        f"[1, {ANSWER}]",
        f'"vendor": {ANSWER}, "total": 2}}',
        f'dor": {ANSWER}}}',
        f'{ANSWER}, {{"a": 2}}]',
        f"<think>{ANSWER}",
        f"[THINK]{ANSWER}",
        f"◁think▷{ANSWER}",
        f"<|channel>thought {ANSWER}",
        f"<|channel|>analysis<|message|>{ANSWER}<|end|>",
        f'{ANSWER}\nOr else {{"a": 2}}',
        f'{ANSWER}\nNo:\n```json\n{{"a": 2}}\n```',
        f'```json\n{ANSWER}\n```\nNo: {{"a": 2',
        f'{{total amount: 5, "x": {ANSWER}}}',
        f'{{"note": "two\nlines", "x": {ANSWER}}}',
        f'{{"note": "run ```make", "x": {ANSWER}, ',
        f'Like {ANSWER}:\n```json\n{{"a": ',
        '{"a": -Infinity}',
        '{"a": 1e99999999999999999999}',
        '{"a": ' * 100 + "1" + "}" * 100,
        "{" * 1_000_000,
        "[" * 1_000_000,
        '{"a":' * 200_000,
        '{"' + "\\" * 1_000_000,
        "<think>" * 100_000,
        "{" + " " * 1_000_000,
    ],
    ids=lambda text: text[:30],
)
def test_fragments_and_floods_are_unreadable(text):
    assert doceval.parse_answer(text) is None


@given(st.dictionaries(st.text(), st.text() | st.integers(), min_size=1), st.text("ab .:\n`"), st.booleans())
def test_any_object_survives_any_prose(value, prose, escape):
    assert doceval.parse_answer(f"{prose}{json.dumps(value, ensure_ascii=escape)}{prose}") == value


@given(st.lists(st.sampled_from([*'{}[]":,\\ 1', "```", "<think>", "</think>", '"a"', ANSWER])).map("".join))
def test_noise_gives_an_object_or_nothing(text):
    found = doceval.parse_answer(text)
    assert found is None or (isinstance(found, dict) and found)
