import datetime
from decimal import Decimal

import pytest
from conftest import cases
from hypothesis import example, given
from hypothesis import strategies as st

import doceval
from doceval.core.rules import TYPES


def verdict(expected, actual, **rule):
    schema = {"fields": [{"name": "f", **rule}]} if rule else None
    (field,) = doceval.score({"f": expected}, {"f": actual}, schema).fields
    return field


@pytest.mark.parametrize("row", cases("values.jsonl") + cases("values-more.jsonl"), ids=lambda row: row["kind"])
def test_each_case_gets_its_verdict(row):
    for rule in [{"type": row["type"]}] + [{}] * (not row["needs_type"]):
        field = verdict(row["expected"], row["actual"], **rule)
        assert (field.match, field.failure_mode) == (row["match"], row["mode"]), row["why"]


@pytest.mark.parametrize("row", cases("ambiguous.jsonl"), ids=lambda row: row["kind"])
def test_unsettled_pairs_are_ambiguous(row):
    field = verdict(row["expected"], row["actual"])
    if row["actual"] in ("1 Billion", "1.1"):
        assert field.match
    elif row["kind"] == "list_repeats":
        assert not field.match
    else:
        assert (field.match, field.cause) == (False, "ambiguous")


# fmt: off
EQUAL = [
    (1234.5, "1 234,50 €"), (1234.56, "Fr. 1’234.56"), (9, "RM9.00"), (100, "Rs. 100"), (1200, "1.200,-"),
    (-5, "$-5"), (-5, "EUR -5"), (-15, "$(15.00)"), (-1234.5, "(1.234,50 €)"), (-250, "250.00-"), (-5, "–5"),
    (99.9, "99,90 zł"), (1500, "1 500 kr"), (5000, "¥5,000"), (5000, "5,000円"), (150000, "₹1,50,000.00"),
    ("£75.20", "GBP 75.20"), ("₹100", "INR 100"), ("₽5", "RUB 5"), ("C$5", "CAD 5"), ("$5 USD", "US$5"), ("100 euros", "€100"),
    ("人民币500元", "CNY 500"), ("500美元", "USD 500"), (2.5e9, "$2.5 billion"), (3e9, "3 billion"), (5e6, "$5M"),
    (1.5e6, "1,5 Mio. €"), (2e7, "2 crore"), (3.5e8, "3.5亿"), (1.2e12, "1.2万亿"), (20000, "两万"), (15, "十五"),
    (1234.56, "壹仟贰佰叁拾肆元伍角陆分"), (100.05, "壹佰元零伍分"), (3e7, "3千万"), (12000, "1万2千"), (3500, "三千五百元"),
    (1234, "१२३४"), (12.5, "١٢٫٥"), (1234.5, "１，２３４．５"), (1e-7, "0.0000001"), (1e23, 10**23), (6.02e23, "6.02E23"),
    (3.3, 1.1 + 2.2), (0.1, 100.1 - 100), (1234567.89, 1234567.8900000001), (435, 4.35 * 100), (100, "100."),
    (0.1234567890123456, "0.1234567890123456"), (Decimal("1.10"), 1.1), ("15%", "15.0％"), ("15%", "%15"),
    ("15%", "百分之十五"), (0.5, "0,5"), (-0.5, "-.5"), (5, "+5"), (1500, "1.5 × 10³"),
    ("2012-11-15", "15. November 2012"), ("2023-03-07", "7. März 2023"), ("2023-02-01", "1er février 2023"),
    ("2023-05-09", "9 мая 2023 г."), ("2023-05-09", "9 maja 2023"), ("2023-09-05", "Sept. 5, 2023"),
    ("2012-11-15", "Thu, 15 Nov 2012"), ("2012-11-15", "jeudi 15 novembre 2012"), ("2012-11-15", "15NOV2012"),
    ("2012-11-15", "Thursday the 15th of November, 2012"), ("2012-11-15", "November the 15th, 2012"),
    ("2012-11-15", "15-Nov-12"), ("2012-11-15", "2012.11.15"), ("2012-11-15", "2012. 11. 15."),
    ("2012-11-15", "二〇一二年十一月十五日"), ("2012-11-15", "2012年11月15日 星期四"), ("2012-11-15", "2012年11月15日（木）"),
    ("2012-11-15", "11/15/2012"), ("1999-12-31", "31.12.99"), ("2012-11", "2012年11月"), ("2012-11", "Nov. 2012"),
    ("2012-11", "noviembre de 2012"), ("2012-11-15", datetime.date(2012, 11, 15)), ("03/04/2024", "3/4/2024"),
    ("2024-03-15T23:30:00Z", "2024-03-16T01:30:00+02"), ("2024-03-15T12:00:00Z", "Fri, 15 Mar 2024 12:00:00 GMT"),
    ("2024-03-15T12:00:00Z", "2024-03-15 07:00:00 -05:00"), ("2024-03-15T12:00:00Z", "2024-03-15 12:00 UTC"),
    ("2024-03-15T14:30:00", "March 15, 2024 at 2:30 p.m."), ("2024-03-15T14:30:00", "2024年3月15日 14时30分"),
    ("00:15", "12:15 AM"), ("09:05", "9:05"), ("14:30", "14:30:00"), ("14:30", "下午2:30"), ("14:30", "14h30"),
    ("12:00", "noon"), (True, "Yes"), (True, "是"), (None, float("nan")), (None, "n/a"), ([], {}), ([""], None),
    ("Straße", "STRASSE"), ("ΟΔΟΣ", "οδος"), ("co\u00adop", "coop"), ("a…", "a..."), ("H₂O", "H2O"), ("5 kg", "5kg"),
    ("3¼", "3 1/4"), ("“x”", '"x"'), ("（北京）", "(北京)"), ([1, 2], ["1", "2.0"]), (["$5", "a"], ["A", 5]),
]
UNEQUAL = [
    (5, "5 km"), (5, "5 cup"), (5, "5 KGS"), (10, "TOP 10"), (5, "5 ft"), (5, "5 pounds"), (5, "5k"), (12345, "USD-12345"),
    (0.1, "Rs.100"), (5, "--5"), (-5, "(-5)"), (5, "(5)"), (5, "5%"), (5, "<5"), (5, "~5"), (5, "5+"), (99, "99¢"),
    (1234, "12,34"), (123456, "1234,56"), (1234567, "1,234.567"), (12345, "1,2345"), (1234, "0,1234"), (10, "1_0"),
    (1.5, "1.5."), (232, "RS232"), ("PRO-2020", "DEC-2020"), (["$5", 6], ["€5", 6]),
    (16, "0x10"), ("$5 EUR", "USD 5"), ("A$5", "CA$5"), ("500元", "500美元"), ("500円", "500元"), (10001, "万一"),
    (10**17, 10**17 + 1), (0.1, "0.10000000000000003001"), (99999999999999.98, 10**14), (1e-320, 0), ("1e400", "1e401"),
    ("1.0e+400", "1.0e+401"), (1.000000001, 1), ("+442079460018", "442079460018"), ("1.2.10", "01.02.10"),
    ("2012-11-15", "Friday, November 15, 2012"), ("2012-11-15", "Invoice 15 Nov 2012"), ("2012-11-15", "Nov 15"),
    ("2023-10-05", "5 listopad 2023"), ("03/04/2024", "03.04.2024"), ("2012-11-15", "15/11/12"), ("2012", "2012-01-01"),
    ("2024-03-15T12:00:00.1234567Z", "2024-03-15T12:00:00.1234568Z"), ("09:00-17:00", "10:00-16:00"), ("13:00", "13 pm"),
    ("00:00", "24:00"), (True, "1"), (False, 0), (False, None), ([True], [1]), ([1, 2], [2, 1]), (["a", "a"], "a"),
    ("10⁻³", "10-3"), ("1½", "11/2"), ("1①", "11"), ("10₂", "102"), ("x²", "x³"), ("resume", "résumé"), ("a b", "ab"),
    (None, {"a": 1}), ("x", {"x": "x"}), ("a", "а"), ("1 2号", "12号"), (None, float("inf")),
]
CAUSES = [
    ("2024-03-04", "2024-04-03", "day_month_swapped"), (12.5, "1,250", "power_of_ten"), (-5, 5, "sign"),
    (19.987, "19.99", "rounding"), ("$5", "€5", "currency_or_unit"), ("5 kg", "5 lb", "currency_or_unit"),
    ("Harbor Tools", "Harbor Tolls", "near_miss"), ("Harbor Tools Ltd", "Harbor", "partial_value"),
    (["a", "b"], ["a"], "partial_value"), ("2012-11-15", "Nov 2012", "partial_value"), ("red", "blue", None),
]
RULES = [
    (10, 10.01, 10.011, {"tolerance": 0.01}), (200, 202, 203, {"relative_tolerance": 0.01}),
    ("Harbor Tools", "Harbor Tool", "Harbor", {"similarity": 0.9}), (["a", "b"], "B", "c", {"any_of": True}),
    ("UK", "britain", "France", {"equivalents": [["UK", "Britain"]]}), (None, "-", "x", {"equivalents": [["", "-"]]}),
    ("$5", "CAD 5", "USD 5", {"currency": "CAD"}), ("15%", 15, 0.15, {"type": "percent"}),
    ("15%", 0.15, 15, {"type": "percent", "fraction": True}), (5e6, "5m", "5k", {"type": "money"}),
    ("2024-04-03", "03/04/2024", "04/03/2024", {"date_order": "DMY"}), (1234, "1.234", "1,234", {"decimal": ","}),
    ("2024-03-15", "2024-03-15T00:00:00", "2024-03-15T09:00:00", {"type": "date"}), (True, 1, 0, {"type": "boolean"}),
    ("2024-01-01", 45292, 45293, {"type": "date"}), ("2024-03-15", 20240315, 20240316, {"type": "date"}), (123, "00123", "124", {"type": "number"}),
    (["a", "b"], "b；a", "a", {"type": "string_list"}), (["$1", "b"], [1, "c"], ["c", 1], {"order": "ordered", "equivalents": [["b", "c"]]}),
    ([1, 2, 2], [2, 1, 2], [1, 2], {"order": "counted"}), ([1, 2], [2.1, 1.5], [1, 9], {"order": "set", "tolerance": 0.5}),
    ("abc", "cba", "ABC", {"function": lambda label, output: sorted(label) == sorted(output)}),
    ("a@b.co", "Ann <A@b.co>", "a@b.com", {"type": "email"}), ("+44 20 7946 0018", "+44 (0)20 7946-0018", "020 7946 0018", {"type": "phone"}),
]
# fmt: on


@pytest.mark.parametrize(("one", "other"), EQUAL)
def test_spellings_of_one_value_match(one, other):
    assert verdict(one, other).match


@pytest.mark.parametrize(("one", "other"), UNEQUAL)
def test_lookalikes_do_not_match(one, other):
    assert not verdict(one, other).match
    assert not verdict(other, one).match


@pytest.mark.parametrize(("expected", "actual", "cause"), CAUSES)
def test_causes(expected, actual, cause):
    assert verdict(expected, actual).cause == cause


@pytest.mark.parametrize(("expected", "accepted", "refused", "rule"), RULES)
def test_a_rule_accepts_only_what_it_says(expected, accepted, refused, rule):
    assert not verdict(expected, accepted).match
    assert verdict(expected, accepted, **rule).match
    assert not verdict(expected, refused, **rule).match


def test_another_fields_value_is_a_cause():
    card = doceval.score({"net": 100, "total": 119}, {"net": 100, "total": "100.00"})
    assert card.fields[1].cause == "other_field"


def test_missing_values_replace_the_words():
    schema = {"fields": [{"name": "f"}], "missing_values": ["未提及", "-1"]}
    assert [doceval.score({"f": None}, {"f": value}, schema).accuracy for value in ("未提及", -1, "N/A")] == [1, 1, 0]


PIECES = st.sampled_from(
    [
        *"0123456789.,-/: '()%$€eE+年月日万亿三十零元点tz²½\ud800",
        "12",
        "2024",
        "999",
        "nov",
        "pm",
        "usd",
        " million",
        "00",
    ]
)
SCALARS = st.one_of(
    st.lists(PIECES, max_size=12).map("".join),
    st.text(),
    st.integers(),
    st.floats(),
    st.booleans(),
    st.none(),
    st.decimals(allow_nan=False),
)


@given(SCALARS | st.lists(SCALARS, max_size=3), st.sampled_from(TYPES))
def test_a_value_equals_itself(value, declared):
    assert verdict(value, value, type=declared).match
    if isinstance(value, str):
        assert verdict(f"\u200b{value}\n", value, type=declared).match


@given(SCALARS, SCALARS, st.sampled_from(TYPES))
@example("1e999999999", "1.0e+999999999", "number")
@example(Decimal("1e999999999"), 1, "percent")
@example("9" * 100_000, 10**5000, "money")
@example("1," * 500_000, "1 " * 500_000, "phone")
@example("9999-12-31T23:59:59-12:00", "0001-01-01T00:00:00+14:00", "datetime")
@example("http://[", "<" * 100_000, "url")
def test_any_two_values_get_the_same_verdict_either_way(one, other, declared):
    assert verdict(one, other, type=declared).match == verdict(other, one, type=declared).match


@given(st.integers(0, 10**14), st.integers(0, 10**14), st.sampled_from([",.", ".,", " ,", "'."]))
def test_amounts_match_only_when_equal(cents, other, marks):
    spelled = f"{Decimal(cents) / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert verdict(Decimal(cents) / 100, spelled).match
    assert verdict(other / 100, spelled).match == (cents == other)
