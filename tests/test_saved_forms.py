"""Rows of totals, old workbooks, narrow floats, escapes in documents, and JSON as people type it."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import TESTS

import doceval

SHEET = 'filename,vendor,total\na,Acme,"1,200.50"\nb,Bolt,-0.25\n'
OUTPUTS = {"a": {"vendor": "Acme", "total": 1200.5}, "b": {"vendor": "Bolt", "total": -0.25}}


def labels_of(source):
    return {document.id: document.label for document in doceval.score_predictions(source, source).documents}


def test_an_xls_workbook_is_read_as_its_sheet_shows_it():
    """xlwt wrote it, with a title, merged cells, a row of totals, and a hidden sheet that has an error."""
    assert labels_of(TESTS / "fixtures/labels.xls") == {
        "1001": {
            "vendor": "Müller 北京",
            "zip": "02134",
            "day": "2024-04-03",
            "tax": "7%",
            "paid": True,
            "total": 1234.567,
        },
        "b": {"vendor": "Müller 北京", "zip": "90210", "day": "2024-12-25", "tax": "19%", "paid": False, "total": 10},
    }


def test_an_xls_workbook_that_is_cut_off_is_refused(folder):
    folder.write("l.xls", (TESTS / "fixtures/labels.xls").read_bytes()[:2500])
    assert "l.xls: not a readable workbook" in folder.run("doceval check --labels l.xls", 2)


@pytest.mark.parametrize(
    ("sheet", "line"),
    [
        (SHEET + "Total,,1200.25", 4),
        (SHEET + ",,\nGRAND TOTAL:,-,$1200.25", 5),
        (SHEET + "合计,2,1200.25", 4),
        (SHEET + "Subtotal,,1200.25\nTotal,,1200.25", 5),
        ("vendor;filename;total\nAcme;a;1.200,50\nBolt;b;-0,25\nSumme;;1.200,25", 4),
    ],
)
def test_a_row_that_adds_up_those_above_is_left_out_with_a_note(folder, sheet, line):
    folder.write("l.csv", sheet)
    result = doceval.score_predictions(folder / "l.csv", OUTPUTS)
    assert (result.fields_correct, result.fields_total) == (4, 4)
    assert any(f"l.csv, line {line}: the row" in note and "is not a label" in note for note in result.notes)


@pytest.mark.parametrize(
    "sheet",
    [
        SHEET + "Total,,99",
        SHEET + "Total,2 bills,1200.25",
        SHEET + "Average,,600.13",
        "filename,total\n\na,5\nTotal,5",
    ],
)
def test_a_row_that_only_may_hold_totals_is_refused(folder, sheet):
    folder.write("l.csv", sheet)
    with pytest.raises(doceval.InputError, match=r"l\.csv, line 4: '\w+' may be a row of totals"):
        doceval.score_predictions(folder / "l.csv", OUTPUTS)


@pytest.mark.parametrize("row", ["Total,TotalEnergies,80", "Total.pdf,,1200.25"])
def test_a_document_may_be_called_total(folder, row):
    folder.write("l.csv", SHEET + row)
    assert list(labels_of(folder / "l.csv")) == ["a", "b", "Total"]


@pytest.mark.parametrize(("text", "ids"), [("", ["a", "b"]), ("three", ["a", "b", "Total"])])
def test_a_datasets_row_of_totals_has_no_text(folder, text, ids):
    folder.write("d.csv", f"id,text,n\na,one,1\nb,two,2\nTotal,{text},3")
    result = doceval.score_predictions(dataset=folder / "d.csv", predictions={"a": {"n": 1}})
    assert [document.id for document in result.documents] == ids


@pytest.mark.parametrize("sheet", [',filename,code\n7,a,"=""00123"""\n2,b,007', 'filename,code\na,="00123"\nb,="007"'])
def test_filtered_row_numbers_and_codes_kept_as_text(folder, sheet):
    folder.write("l.csv", sheet)
    assert labels_of(folder / "l.csv") == {"a": {"code": "00123"}, "b": {"code": "007"}}


def test_32_bit_floats_are_the_decimals_that_were_put_in(folder):
    rows = pa.array([[{"price": 19.99, "wide": 0.10000000149011612}]])
    rows = rows.cast(pa.list_(pa.struct([("price", pa.float32()), ("wide", pa.float64())])))
    columns = {"id": ["a"], "v": pa.array([0.1], pa.float32()), "rows": rows, "scan": pa.array([None], pa.binary())}
    pq.write_table(pa.table(columns), folder / "l.parquet")
    assert labels_of(folder / "l.parquet") == {"a": {"v": 0.1, "rows": [{"price": 19.99, "wide": 0.10000000149011612}]}}
    frame = pd.DataFrame({"id": ["a", "b"], "v": np.float32([1234.56, np.nan])})
    assert labels_of(frame) == {"a": {"v": 1234.56}, "b": {"v": None}}
    assert labels_of({"a": {"v": np.float32(0.1), "w": np.float32([19.99])}}) == {"a": {"v": 0.1, "w": [19.99]}}


NAME = 'Müller & "Q", Ltd'


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("d.json", json.dumps({"name": NAME, "note": "due\n1234.5"})),
        ("d.xml", "<a><b>M&#252;ller &amp; &quot;Q&quot;, Ltd</b><c>1234.5</c></a>"),
        ("d.xml", f"<a><b><![CDATA[{NAME}]]></b><c>1234.5</c></a>"),
        ("d.csv", 'Bills; paid\nname,size,n,total\n"Müller & ""Q"", Ltd",5",7,1234.5\n'),
        ("d.csv", f"name;total\n{NAME}, a, b, c, d;1234,5\n"),
        ("d.csv", f"name\ttotal\n{NAME}\t1234,5\n"),
        ("d.tsv", 'name\ttotal\n"Müller & ""Q"", Ltd"\t1234,5\n'),
        ("d.eml", 'Content-Transfer-Encoding: quoted-printable \n\nM=C3=BCller & "Q", Ltd owes 1234.5\n'),
    ],
)
def test_a_value_is_found_through_its_documents_escapes(folder, name, text):
    folder.write(name, text)
    source = doceval.read_source(folder / name)
    assert [source.has_value(value) for value in (NAME, 1234.5, 1234)] == [True, True, False]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('// labels\n{"a": {"n": 1}}', "JSON can't have comments"),
        ('```json\n{"a": {"n": 1}}\n```', "remove the Markdown fence"),
        ('{"a": {"n": 1},\n}', "comma"),
        ("{'a': {'n': 1}}", "straight double quotes"),
    ],
)
def test_json_as_people_type_it_is_refused_with_its_cause(folder, text, cause):
    folder.write("l.json", text)
    with pytest.raises(doceval.InputError, match=rf"l\.json, line \d: invalid JSON .*{cause}"):
        labels_of(folder / "l.json")


def test_a_prompts_marks_may_have_any_space(folder, service):
    doceval.run(
        adapter="openai",
        adapter_config={"base_url": service.url, "model": "m"},
        prompts={"p": "---\xa0system ---\t\nRead.\n--- user ---\n{{\xa0text\xa0}}"},
        dataset=[{"id": "a", "text": "7", "reference": {"n": 7}}],
        run_dir=folder / "run",
    )
    assert [message["content"] for message in service.requests[0].body["messages"]] == ["Read.", "7"]
