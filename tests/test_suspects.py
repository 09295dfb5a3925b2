"""Suspect labels, and wrong values placed in their documents."""

from pathlib import Path

import pytest

import doceval

INVOICES = Path(__file__).parent.parent / "examples" / "invoices"
SHOPS = ["Alder Books", "Birch Bakery", "Cedar Garage", "Damson Tailors", "Elmwood Florist", "Firtree Hotel"]


def truth(count=6):
    return [{"filename": f"d{n}", "shop": SHOPS[n % 6], "total": 100.5 + n} for n in range(count)]


def changed(rows, **changes):
    """A change is named by its field and its document's number, as in shop_2."""
    rows = [dict(row) for row in rows]
    for name, value in changes.items():
        field, number = name.split("_")
        rows[int(number)][field] = value
    return rows


@pytest.fixture
def docs(folder):
    for row in truth(30):
        folder.write(f"docs/{row['filename']}.txt", f"{row['shop']}\nSecret 77.25\nTotal $ {row['total']:.2f}\n")
    return folder / "docs"


def compare(folder, labels, docs=None, **runs):
    for name, rows in runs.items():
        folder.write(f"{name}.jsonl", rows)
    return doceval.compare_runs(*(folder / f"{name}.jsonl" for name in runs), labels=labels, docs=docs)


def score(labels, predictions, docs):
    return doceval.score_predictions(labels=labels, predictions=predictions, docs_dir=docs)


def test_wrong_values_are_placed(docs):
    result = score(truth(), changed(truth(), total_0=77.25, total_1=55.75), docs)
    misplaced, invented = (result.documents[at].fields[1] for at in (0, 1))
    assert (misplaced.cause, misplaced.in_source, misplaced.place.text) == ("elsewhere_in_source", True, "77.25")
    assert (invented.cause, invented.in_source, invented.place) == ("not_in_source", False, None)
    assert result.suspect_labels == []


def test_nothing_is_absent_from_a_document_that_cannot_be_read(folder):
    folder.write("docs/d0.pdf", b"%PDF-1.4 broken")
    folder.write("labels.jsonl", truth(1))
    folder.write("p.jsonl", changed(truth(1), total_0=55.75))
    output = folder.run("doceval score --docs docs --labels labels.jsonl --predictions p.jsonl --json-out r.json")
    assert "1 of the documents could not be read" in output
    assert folder.json("r.json")["documents"][0]["fields"][1]["in_source"] is None
    assert [one.kind for one in doceval.check(truth(1), docs=folder / "docs").findings] == ["unreadable"]
    assert score(truth(1), truth(1), folder / "docs").unread_documents == 0


def test_one_run_and_the_document_raise_a_suspect(docs):
    (suspect,) = score(changed(truth(), shop_2="Cedar Garaje"), truth(), docs).suspect_labels
    assert (suspect.id, suspect.path, suspect.agreed_value) == ("d2", ("shop",), "Cedar Garage")
    assert suspect.reason == "One run gives another value. The document has that value, and not the label."


def test_a_field_that_is_reworded_as_a_rule_is_not_suspect(docs):
    labels, outputs = ([row | {"kind": kind} for row in truth(30)] for kind in ("confidential", "Secret"))
    assert score(labels, outputs, docs).suspect_labels == []
    checked = doceval.check(labels, docs=docs)
    assert checked.suspect_labels == []
    assert [one.message for one in checked.findings] == [
        "kind: 'confidential' is not in the text, nor are 29 more of the field's 30 values"
    ]


def test_check_raises_suspects_with_no_run(docs):
    checked = doceval.check(changed(truth(30), shop_2="Cedar Garaje", total_3=999.5), docs=docs)
    assert [(one.id, one.agreed_value) for one in checked.suspect_labels] == [("d2", "Cedar Garage"), ("d3", "")]
    assert "Secret" not in repr(checked.suspect_labels)


def test_a_label_whose_words_are_only_apart_is_not_suspect(docs):
    checked = doceval.check(changed(truth(30), shop_2="Cedar Garage Total"), docs=docs)
    assert ([one.kind for one in checked.findings], checked.suspect_labels) == (["not_in_text"], [])


def test_runs_that_share_their_mistakes_are_one_voice(folder, docs):
    old = changed(truth(30), **{f"total_{n}": 77.25 for n in range(20)})
    new = changed(truth(30), **{f"total_{n}": 77.25 for n in range(8)})
    assert compare(folder, truth(30), docs, old=old, new=new).suspect_labels == []
    assert compare(folder, truth(30), old=old, copy=old).suspect_labels == []
    assert compare(folder, truth(30), old=old, new=new, right=truth(30)).suspect_labels == []


def test_the_document_outweighs_runs_that_agree(folder, docs):
    wrong = changed(truth(), total_0=55.75)
    assert compare(folder, truth(), a=wrong, b=wrong).suspect_label_count == 1
    assert compare(folder, truth(), docs, a=wrong, b=wrong).suspect_label_count == 0


def test_a_slip_comes_first_and_a_pattern_is_shown_once(folder):
    labels = [row | {"nights": None} for row in changed(truth(), shop_5="Firtree Hotal")]
    outputs = [row | {"nights": 0} for row in truth()]
    first, *rest = compare(folder, labels, a=outputs, b=outputs).suspect_labels
    assert (first.id, first.outputs) == ("d5", {"a": "Firtree Hotel", "b": "Firtree Hotel"})
    assert {(one.pattern, one.pattern_count) for one in rest} == {("nights: a blank is read as 0", 6)}
    folder.write("labels.jsonl", labels)
    output = folder.run("doceval compare a.jsonl b.jsonl --labels labels.jsonl --output c.md")
    assert output.count("5 more like it") == folder.text("c.md").count("5 more like it") == 1


def test_a_comparison_opens_each_document_once(folder, monkeypatch):
    from doceval.runs import placing

    opened, source_of = [], placing.source_of
    monkeypatch.setattr(placing, "source_of", lambda case, *a, **k: opened.append(case.id) or source_of(case, *a, **k))
    labels = [{"filename": f"invoice_0{n}", "n": 1} for n in (1, 2)]
    compare(folder, labels, INVOICES / "docs", a=changed(labels, n_0=2), b=changed(labels, n_0=3))
    assert opened == ["invoice_01"]
