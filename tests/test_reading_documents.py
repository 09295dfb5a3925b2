import io
import zipfile
from concurrent.futures import ThreadPoolExecutor

import openpyxl
import pypdfium2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from doceval import InputError, read_source
from doceval.core.units import Case
from doceval.sources.isolation import isolated
from doceval.sources.reading import source_of

# fmt: off
INVOICE = [
    (50, 750, "Issued 3 March 2024"), (50, 700, "Subtotal"), (300, 700, "1,250.00"), (50, 600, "Total"), (300, 600, "1,250.00"),
    (50, 500, "Stainless steel"), (300, 500, "17"), (50, 486, "hinge"), (50, 400, "Brass bolt"), (300, 400, "17"),
    (50, 300, "Discount"), (300, 300, "-"), (50, 200, "Goods remain our prop-"), (50, 186, "erty until paid"),
]
# fmt: on


def pdf(path, lines=INVOICE, picture=False, **options):
    canvas = Canvas(str(path), pagesize=(600, 800), **options)
    for line in lines:
        canvas.drawString(*line)
    if picture:
        canvas.drawImage(ImageReader(Image.new("RGB", (9, 9))), 0, 0, 600, 170)
    canvas.save()
    return path


@pytest.fixture
def invoice(tmp_path):
    return read_source(pdf(tmp_path / "a.pdf"))


@pytest.mark.parametrize(
    ("value", "text"),
    [("2024-03-03", "3 March 2024"), (1250, "1,250.00"), (0, "-"), ("stainless steel hinge", "Stainless steel hinge"), ("our property", "our prop-\nerty")],
)  # fmt: skip
def test_a_value_is_found_as_the_page_spells_it(invoice, value, text):
    assert invoice.locate(value)[0].text == text


def test_absent_is_not_the_same_as_unknown(invoice, tmp_path):
    assert [invoice.locate(value) for value in (125, "2024-03-04", "steel bolt", True, "")] == [[], [], [], None, None]
    pictured = read_source(pdf(tmp_path / "b.pdf", picture=True))
    assert pictured.locate(1250) and pictured.locate(125) is None and pictured.has_quote("Paid") is None


def test_the_caption_or_the_row_picks_the_place(invoice):
    def height(*arguments):
        return round(800 * (1 - invoice.locate(*arguments)[0].box[3]), -2)

    assert (height(1250, "total"), height(1250, "subtotal")) == (600, 700)
    assert (height(17, "qty", ["Brass bolt"]), height(17, "qty", ["Stainless steel"])) == (400, 500)


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_a_box_is_where_the_page_image_has_the_ink(tmp_path, degrees):
    document = pypdfium2.PdfDocument(pdf(tmp_path / "a.pdf", [(50, 700, "Marmalade")]))
    document[0].set_rotation(degrees)
    document.save(tmp_path / "b.pdf")
    source = read_source(tmp_path / "b.pdf")
    image = Image.open(io.BytesIO(source.page_image(1, 600))).convert("L")
    ink = image.point(lambda level: level < 128).getbbox()
    shares = [edge / size for edge, size in zip(ink, image.size * 2, strict=True)]
    assert source.locate("marmalade")[0].box == pytest.approx(shares, abs=0.015)


def test_layout_counts_in_a_quote_only_for_plain_text(invoice, tmp_path):
    assert invoice.has_quote("our property until paid") and invoice.has_quote("our goods") is False
    (tmp_path / "a.txt").write_text("one\ntwo")
    assert read_source(tmp_path / "a.txt").has_quote("one two") is False


@pytest.mark.parametrize(
    ("name", "content", "there", "absent"),
    [
        ("a.html", "<script>x=77</script><p hidden>77</p><td><b>A</b>cme &amp; Co</td>", "Acme & Co", 77),
        ("a.eml", "Content-Type: text/html; charset=utf-8\n\n<p id='77'>Caf&eacute;</p>", "Café", 77),
        ("a.txt", "Total 5 €", "EUR", "USD"),
        ("a.csv", "a,b\n5,100\n", 100, 5.1),
        ("a.txt", "Straße ﬁve\n596 Cross Way\nClay", "596 Cross Way, Clay", 59),
    ],
)
def test_text_is_searched_as_a_reader_sees_it(tmp_path, name, content, there, absent):
    (tmp_path / name).write_text(content, encoding="utf-8")
    source = read_source(tmp_path / name)
    (place,) = source.locate(there)
    assert source.pages[0].text[slice(*place.span)] == place.text and source.locate(absent) == []


_AROUND = st.text(" \t\n\u00a0\u200baÉßﬁ²中’-", max_size=12)


@given(_AROUND, st.sampled_from([" ", "  ", " \n", "\u00a0\t"]), _AROUND)
def test_a_place_is_exact_whatever_stands_around_it(before, space, after):
    source = source_of(Case("a", "a", {}, {}, None, f"{before}(Elm{space}House){after}"))
    assert [place.text for place in source.locate("elm house")] == [f"Elm{space}House"]


def test_has_value_agrees_with_locate(invoice):
    values = [1250, 0, "stainless steel hinge", [17, 1250], [17, 125], 125, True, [], [True]]
    assert [invoice.has_value(value) for value in values] == [True] * 4 + [False] * 2 + [None] * 3


def test_office_files_are_read(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Total", 1250.5])
    book.save(tmp_path / "a.xlsx")
    assert read_source(tmp_path / "a.xlsx").locate("1,250.50")
    xml = '<w:{0} xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">{1}</w:{0}>'.format
    with zipfile.ZipFile(tmp_path / "a.docx", "w") as file:
        file.writestr("word/document.xml", xml("document", "<w:body><w:p><w:r><w:t>Lease</w:t></w:r></w:p></w:body>"))
        file.writestr("word/header1.xml", xml("hdr", "<w:p><w:r><w:t>Acme</w:t></w:r></w:p>"))
    assert read_source(tmp_path / "a.docx").text.split() == ["Lease", "Acme"]


def test_a_scan_is_unknown_without_ocr(invoice, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.open(io.BytesIO(invoice.page_image(1, 900))).crop((0, 0, 900, 120)).save("a.png")
    assert read_source("a.png").locate("2024-03-03") is None
    assert read_source("a.png", ocr=True).locate("2024-03-03")[0].box[0] < 0.3
    assert list(tmp_path.glob(".doceval/ocr/*.json"))


def test_a_bad_file_says_why(tmp_path):
    with pytest.raises(InputError, match=r"a\.pdf: the PDF is encrypted"):
        read_source(pdf(tmp_path / "a.pdf", encrypt="word"))
    for name in ("b.pdf", "b.png", "b.docx"):
        (tmp_path / name).write_bytes(b"nonsense")
        source = source_of(Case("b", name, {}, {}, str(tmp_path / name)))
        assert source.locate(5) is None and source.has_quote("") is None and "damaged" in source.problem


def test_a_reader_that_hangs_is_replaced_and_threads_share_it(tmp_path):
    path = pdf(tmp_path / "a.pdf")
    with pytest.raises(InputError, match="more than the limit"):
        isolated("images.page_image", "a.pdf", path.read_bytes(), True, 1, 5000, seconds=0.001)
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(lambda _: read_source(path).locate(1250), range(8)))
