"""Small differences that make a value, a reply or a quote wrong."""

import json
import subprocess
import sys

import pytest
from conftest import TESTS

import doceval


def matches(expected, actual, **rule):
    return doceval.score({"f": expected}, {"f": actual}, {"fields": [{"name": "f", **rule}]}).accuracy == 1


@pytest.mark.parametrize("garbled", ["$5%", "¥5%"])
def test_an_amount_of_money_is_no_percentage(garbled):
    assert (matches("5%", "5.0 %"), matches("5%", garbled)) == (True, False)


@pytest.mark.parametrize("clock", ["01:00:00", "00:01:00", "00:00:01", "00:00:00.1"])
def test_only_midnight_pads_a_date(clock):
    assert matches("2024-03-15", "2024-03-15T00:00:00.0", type="date")
    assert not matches("2024-03-15", f"2024-03-15T{clock}", type="date")


def test_seconds_count_in_a_duration():
    assert matches("PT1M30S", "90 seconds")
    assert not matches("PT1M30S", "1 minute")


def test_one_amount_in_two_currencies_is_two_items_of_a_set():
    assert matches(["$5", "€5"], ["€5", "$5", "€5"], order="set")
    assert not matches(["$5", "€5"], ["€5"], order="set")
    assert not matches(["€5"], ["$5", "€5"], order="set")


def test_an_object_in_prose_never_stands_in_for_a_broken_fenced_answer():
    reply = 'An example is {"note": null}. My answer:\n```json\n{"total": 5,, "note": "late"}\n```'
    assert doceval.parse_answer(reply) is None


def test_a_quote_may_not_join_two_numbers(folder):
    folder.write("a.html", "<p>Boxes 12 50 each</p>")
    source = doceval.read_source(folder / "a.html")
    assert (source.has_quote("Boxes\n12\n50 each"), source.has_quote("Boxes 1250 each")) == (True, False)


@pytest.mark.parametrize("items", [["nowhere", "now here"], ["now here", "nowhere"]])
def test_a_set_keeps_items_that_differ_in_their_words(items):
    rule = {"order": "set", "ignore_punctuation": True}
    assert matches(items, items[::-1], **rule) and matches(["co-op"], ["coop", "co-op"], **rule)
    assert not matches(["now here"], items, **rule)
    assert not matches(items, ["nowhere"], **rule)


def test_one_at_night_is_not_one_in_the_afternoon():
    assert (matches("20:00", "晚上8点"), matches("13:00", "晚上1点")) == (True, False)


def test_the_names_of_months_and_currencies_are_those_that_their_tool_makes():
    made = json.loads(
        subprocess.run([sys.executable, TESTS.parent / "tools/make_names.py"], capture_output=True, check=True).stdout
    )
    kept = json.loads((TESTS.parent / "src/doceval/values/names.json").read_bytes())
    for kind in ("months", "days", "currencies"):
        # A newer Babel has a few other names.
        same = sum(made[kind].get(name) == meaning for name, meaning in kept[kind].items())
        assert same >= (1 if made["source"] == kept["source"] else 0.9) * len(kept[kind]) > 300
