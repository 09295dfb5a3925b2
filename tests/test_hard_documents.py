"""Limits, crashes, forms and scans."""

import io
import os
import signal
import struct
import subprocess
import sys
import zlib

import pytest
from conftest import wait_for
from PIL import Image, ImageDraw
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

import doceval
from doceval import InputError, read_source
from doceval.sources.isolation import isolated

linux = pytest.mark.skipif(sys.platform != "linux", reason="Linux only")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def scan(*lines):
    image = Image.new("L", (800, 200), "white")
    for at, line in enumerate(lines):
        ImageDraw.Draw(image).text((30, 20 + 60 * at), line, font_size=36)
    return image


def pdf(pages=1):
    canvas = Canvas("a.pdf")
    for _ in range(pages):
        canvas.drawString(50, 700, "Total 1,250.00")
        canvas.showPage()
    canvas.save()
    return "a.pdf"


def png(width, height):
    """Its header states a size that its data lacks."""
    Image.new("RGBA", (1, 1)).save(file := io.BytesIO(), "PNG")
    data = file.getvalue()
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


class InReader:
    """Calls a function in the reading process, as that takes in its request."""

    def __init__(self, function, *arguments):
        self.call = function, arguments

    def __reduce__(self):
        return self.call


@pytest.mark.skipif(sys.platform == "win32", reason="signals")
def test_a_crash_of_the_reader_fails_one_document():
    with pytest.raises(InputError, match=r"bad\.pdf: it crashed its reader"):
        isolated("pdfs.count_pages", "bad.pdf", InReader(signal.raise_signal, signal.SIGSEGV))
    assert read_source(pdf()).locate(1250)


@linux
def test_a_reader_that_was_killed_while_idle_fails_none():
    number = int(isolated("pages.turned", "", InReader(os.getpid), 0))
    os.kill(number, signal.SIGKILL)
    wait_for(lambda: os.waitid(os.P_PID, number, os.WEXITED | os.WNOHANG | os.WNOWAIT))
    assert read_source(pdf()).locate(1250)


@linux
def test_the_memory_limit(folder):
    with pytest.raises(InputError, match=r"big\.pdf: .* limit of 4 GB of memory"):
        isolated("pdfs.draw", "big.pdf", (folder / pdf()).read_bytes(), 1, 40_000)
    assert read_source(pdf()).locate(1250)


def test_the_page_limit():
    with pytest.raises(InputError, match=r"a\.pdf: it has 5,001 pages, more than the limit of 5,000"):
        read_source(pdf(5001))


def test_the_pixel_limit(folder):
    folder.write("a.png", png(20_000, 8_000))
    with pytest.raises(InputError, match=r"a\.png: the image is larger than the limit of 150,000,000 pixels"):
        read_source("a.png")


def test_each_frame_of_a_tiff_is_a_page():
    scan("Delivery note").save("a.tiff", save_all=True, append_images=[scan("Total 1,250.00")])
    assert len(read_source("a.tiff").pages) == 2 and read_source("a.tiff").locate(1250) is None
    source = read_source("a.tiff", ocr=True)
    assert (source.locate("delivery note")[0].page, source.locate(1250)[0].page) == (1, 2)
    with pytest.raises(InputError, match="there is no page 3"):
        source.page_image(3)


@pytest.mark.parametrize("has_appearance", [True, False])
def test_what_was_typed_into_a_form_is_read_and_drawn(folder, has_appearance):
    canvas = Canvas("a.pdf", pagesize=(600, 800))
    canvas.drawString(50, 700, "Tenant")
    canvas.acroForm.textfield(name="tenant", value="Maeve Okafor", x=300, y=400, borderWidth=0)
    canvas.save()
    if not has_appearance:
        folder.write("a.pdf", (folder / "a.pdf").read_bytes().replace(b"/AP ", b"/XX "))
    source = read_source("a.pdf")
    (place,) = source.locate("Maeve Okafor")
    assert place.box[:2] == pytest.approx((0.5, 0.47), abs=0.03) and source.locate("Maeve Murphy") == []
    image = Image.open(io.BytesIO(source.page_image(1, 600))).convert("L")
    assert (
        image.crop([round(600 * edge * (1, 4 / 3)[at % 2]) for at, edge in enumerate(place.box)]).getextrema()[0] < 100
    )


def test_a_scanned_page_among_others_is_read_by_ocr():
    canvas = Canvas("a.pdf", pagesize=(800, 400))
    canvas.drawString(50, 300, "Cover letter")
    canvas.showPage()
    canvas.drawImage(ImageReader(scan("Harbour Supplies Limited", "Total 1,257.40", "03/04/2024")), 0, 0, 800, 200)
    canvas.save()
    plain = read_source("a.pdf")
    assert plain.locate("cover letter") and plain.locate(1257.4) is None and plain.locate(98_366) is None
    source = read_source("a.pdf", ocr=True)
    (place,) = source.locate(1257.4)
    assert [page.is_ocr for page in source.pages] == [False, True] and place.page == 2
    assert 0.65 < place.box[1] < place.box[3] < 0.85
    # OCR may have misread what is nearly there, and any one digit.
    assert [source.locate(value) for value in ("Harbor Suppliers Limited", 1267.4, "2024-04-08", 9)] == [None] * 4
    assert [source.locate(value) for value in ("Quigley Motors", 98_366, "1999-12-28")] == [[]] * 3


@pytest.mark.parametrize(
    "command",
    [
        "check --docs docs --labels labels.jsonl",
        "score --docs docs --labels labels.jsonl --predictions labels.jsonl",
        "run --docs docs --labels labels.jsonl --extractor mine:extract",
        "compare r.json r.json",
        "evaluate --results run --output out --docs docs --labels labels.jsonl",
    ],
    ids=lambda command: command.split()[0],
)
def test_ocr_without_its_extra_is_refused_before_any_work(folder, command):
    folder.documents(2)
    folder.write("mine.py", "def extract(data, path):\n    open('called', 'w').close()\n    return {'n': 0}\n")
    folder.run("doceval run --docs docs --labels labels.jsonl --extractor mine:extract --run-dir run --json-out r.json")
    (folder / "called").unlink()
    start = "import runpy, sys; sys.modules['rapidocr'] = None; runpy.run_module('doceval', run_name='__main__')"
    done = subprocess.run([sys.executable, "-c", start, *command.split(), "--ocr"], capture_output=True, text=True)
    assert done.returncode == 2 and done.stderr.count("-m pip install onnxruntime 'rapidocr>=") == 1, done.stderr
    assert "To resume" not in done.stderr
    assert not (folder / "called").exists()


def test_the_json_report_places_a_wrong_value(folder):
    pdf()
    folder.write("labels.jsonl", [{"filename": "a.pdf", "total": 99}])
    folder.write("predictions.jsonl", [{"filename": "a.pdf", "total": 1250}])
    (field,) = folder.score(flags="--docs .")["documents"][0]["fields"]
    assert (field["page"], field["place_text"], field["in_source"], field["label_in_source"]) == (
        1,
        "1,250.00",
        True,
        False,
    )
    assert field["box"] == list(doceval.read_source("a.pdf").locate(1250)[0].box)
