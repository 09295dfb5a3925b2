import numpy as np
import pytest
from test_values import verdict

import doceval
from doceval.schemas import load_schema

LOOSE, CASED = {"ignore_punctuation": True}, {"case_sensitive": True}
LTD = {"equivalents": [["Ltd", "Limited"], ["&", "and"], ["United Kingdom", "UK"], ["有限公司", "公司"]]}

# fmt: off
EQUAL = [
    ("A ( b )", "a(b)", {}), ("1 - 5", "1-5", {}), ("25 / 12 / 2018", "2018-12-25", {}), ("Yes.", True, {}),
    ("2014-06-09", "2014年6月9日。", {}), (1200.5, "$1,200.50.", {}), ("a", ["A"], {}), ([5], "5.0", {}),
    ("P1Y6M", "1 year and 6 months", {}), ("PT1H30M", "90 minutes", {}), ("P2W", "2 weeks", {}), ("P1Y", "1 year.", {}),
    ("4821", "No. 4821", {"type": "id"}), (4821, "№4821", {"type": "id"}), (1450, "Rs1450/- only", {}), (500, "500/=", {}),
    ("5 mw", "5 mW", {}), ("10 mm", "10 MM", {}), ("2 MHz", "2MHZ", {}), ("8 kB", "8 KB", {}), (1200, "EUR1,200", {}),
    (2500, "2.500 €", {}), (2500, "€2,500", {}), (25000, "Rp 25.000", {}), (1.25e6, "€1.250 million", {}),
    (3e7, "三千万美元", {}), ("CNY 500", "五百元人民币", {}), ("HKD 12000", "1万2千港币", {}), (-0.5, "-,5 €", {}),
    (0.1, "0.10000000000000001", {}), (["研发、生产"], "研发、生产", {"type": "string_list"}),
    (["a", "a"], ["a"], {"type": "string_list"}), ("co-op", "coop", LOOSE), ("co-op", "co op", LOOSE),
    ("NO.5, JALAN S.A.", "No 5 Jalan SA", LOOSE), ("INV-001", "INV001", LOOSE | {"type": "id"}), (["a.b", "c"], ["c", "ab"], LOOSE),
    ("Acme  Ltd.", "Acme Ltd", CASED), ("Acme Ltd. (UK)", "ACME Limited (United Kingdom)", LTD), ("A&B", "A and B", LTD),
    ("星河公司", "星河有限公司", LTD), ("Leeds, U.K.", "Leeds United Kingdom", LTD | LOOSE),
    ("12 Harbor Road", "12 Harbor Raod", {"similarity": 0.8}),
]
UNEQUAL = [
    ("at -5", "at-5", {}), ("v 1. 5", "v 1.5", {}), ("wait...", "wait", {}), (".", "。", {}), (0.45, ", 45", {}),
    ("P1M", "PT1M", {}), ("P1M", "30 days", {}), ("P1D", "P01D", {}), ("5 mΩ", "5 MΩ", {}), ("100 Mb", "100 MB", {}),
    ("rated 3 mPa", "rated 3 MPa", {}), ("5 mM", "5 mm", {}), ("4821", "NO4821", {"type": "id"}), ("USD100", 100, {}),
    ("500万元人民币", "500万美元", {}), (2.5, "EUR 2.500", {}), ("123456789012345.6", "123456789012345.59", {}),
    ("a", ["a", "b"], {}), ("now here", "nowhere", LOOSE), ("1.5 kg", "15 kg", LOOSE), ("lot 1-5", "lot 15", LOOSE),
    ("at -5", "at 5", LOOSE), ("size .5", "size 5", LOOSE), ("x 1, 5", "x 1,5", LOOSE), ("1/2 in", "1.2 in", LOOSE),
    ("C#", "C", LOOSE), ("5' pipe", '5" pipe', LOOSE), ("?", "!", LOOSE), ("5 mW.", "5 MW", LOOSE), ("Acme", "ACME", CASED),
    ("aB3", "Ab3", CASED | {"type": "id"}), ("Unlimited", "Unltd", LTD), ("a - b", "a b", {"equivalents": [["", "-"]]}),
    ("120 Harbor Road", "121 Harbor Road", {"similarity": 0.5}), ("dose 1.5 mg", "dose 15 mg", {"similarity": 0.5}),
]
CAUSES = [
    ("Acme Sdn. Bhd.", "Acme Sdn Bhd", "punctuation"), (["a, b", "c"], ["c", "a b"], "punctuation"), ("lot 1.5", "lot 15", "near_miss"),
    ("2019", "2019-04-08", "partial_value"), ("2020-02-14", 2020, "partial_value"), ("407-0031", "407-0041", "near_miss"),
    ("12345678901234567890", "12345678901234567891", "near_miss"), (1234567, "1.2 million", "rounding"),
    ("5 mW", "5 MW", "currency_or_unit"), ("5 Oak", "5 Elm", None), (["a", "a"], ["a"], "partial_value"),
]
# fmt: on


@pytest.mark.parametrize(("one", "other", "rule"), EQUAL)
def test_other_spellings_match(one, other, rule):
    assert verdict(one, other, **rule).match


@pytest.mark.parametrize(("one", "other", "rule"), UNEQUAL)
def test_other_values_do_not_match(one, other, rule):
    assert not verdict(one, other, **rule).match
    assert not verdict(other, one, **rule).match


@pytest.mark.parametrize(("expected", "actual", "cause"), CAUSES)
def test_causes_are_true(expected, actual, cause):
    assert verdict(expected, actual).cause == cause


def test_the_top_level_sets_a_default_that_a_field_overrules():
    schema = {**LOOSE, **CASED, "fields": [{"name": "b", "ignore_punctuation": False}]}
    card = doceval.score(dict.fromkeys("abc", "x, y"), {"a": "x y", "b": "x y", "c": "X, y"}, schema)
    assert [field.cause for field in card.fields] == [None, "punctuation", "letter_case"]


@pytest.mark.parametrize("missing", [np.nan, np.float32("nan"), np.datetime64("NaT"), np.timedelta64("NaT", "s")])
def test_numpys_missing_values_are_empty(missing):
    assert verdict(None, missing).match


def test_pandas_missing_values_are_empty():
    pandas = pytest.importorskip("pandas")
    assert verdict(None, pandas.NA).match
    assert verdict(pandas.NaT, "").match


@pytest.mark.parametrize(
    "schema",
    [
        {"similarity": 0.8, "fields": [{"name": "v"}]},
        {"fields": [{"name": "v", "missing_values": ["-"]}]},
        {"fields": [{"name": "v", "type": "id", "tolerance": 1}]},
        {"fields": [{"name": "v", "type": "money", "key": "sku"}]},
        {"fields": [{"name": "v", "fraction": True}]},
        {"fields": [{"name": "v", "function": max, "similarity": 0.9}]},
        {"type": "object", "x-doceval": {"tolerance": 1}},
        {"properties": {"v": {"type": "string", "x-doceval": {"key": "sku"}}}},
    ],
)
def test_an_option_with_no_effect_is_refused(schema):
    with pytest.raises(doceval.InputError, match="no effect"):
        load_schema(schema)


def test_keys_that_are_no_options_are_noted():
    (note,) = load_schema({"fields": [{"name": name, "threshold": 0.8} for name in "ab"]}).notes
    assert "'threshold' (a, b)" in note
    (note,) = load_schema({"properties": {"v": {"type": "number", "tolerance": 1}}}).notes
    assert "outside 'x-doceval'" in note
