"""What only the server does, and what only the offline file does."""

import http.client
import json
import re
import shutil
import threading
from urllib.parse import urlsplit

import pytest
from browsing import follow, listed, settle
from conftest import TESTS, chat, wait_for
from playwright.sync_api import expect

import doceval

EXAMPLES = TESTS.parent / "examples"


def get(address, path="", **headers):
    url = urlsplit(address)
    connection = http.client.HTTPConnection(url.netloc)
    connection.request(
        "GET",
        path if path.startswith("/") else url.path + path,
        headers={name.replace("_", "-"): value for name, value in headers.items()},
    )
    response = connection.getresponse()
    return get(address, path, **headers) if response.status == 202 else (response.status, response.read())


def test_the_server_answers_only_its_own_page(folder, serve):
    folder.documents(2)
    folder.write("secret.txt", "private")
    address = serve("labels.jsonl --labels labels.jsonl --docs docs")
    assert urlsplit(address).hostname == "127.0.0.1"
    assert json.loads(get(address, "api/source?run=1&doc=d01")[1])["pieces"] == [["1", None]]
    for path in ("/", "/api/runs", "/wrong/api/runs", "/%ff/"):
        assert get(address, path)[0] == 403
    for header in ({"Host": "other.example"}, {"Origin": "http://other.example"}, {"Sec_Fetch_Site": "cross-site"}):
        assert get(address, "api/runs", **header)[0] == 403
    for path in (
        "../secret.txt",
        "../offline.py",
        "api/source?run=1&doc=../secret.txt",
        "api/image?run=1&doc=../secret",
        "api/run?run=secret.txt",
    ):
        status, body = get(address, path)
        assert status in (400, 404) and b"private" not in body


def test_bad_input_and_a_taken_port_get_one_message(folder, serve):
    folder.documents(1)
    assert "nothing: not a file" in folder.run("doceval view nothing", 2)
    assert "give --labels" in folder.run("doceval view labels.jsonl", 2)
    assert "cannot listen on port" in folder.run(f"doceval view --port {urlsplit(serve()).port}", 2)
    assert "give --html-out" in folder.score(predictions="labels.jsonl", flags="--with-sources", status=2)


def test_python_serves_a_result_until_it_is_closed():
    with doceval.view(doceval.score_predictions({"a": {"n": 1, "m": 2}}, {"a": {"n": 1, "m": 3}})) as viewer:
        assert json.loads(get(viewer.address, "api/run?run=1")[1])["accuracy"]["text"] == "50.0%"
    with pytest.raises(ConnectionError):
        get(viewer.address)


def test_the_history_leads_to_a_comparison_under_the_labels_of_today(folder, page, serve):
    folder.documents(4)
    folder.write("ex.py", "def old(data, path): return {'n': 0}\ndef new(data, path): return {'n': int(data)}\n")
    for name in ("old", "new"):
        folder.run(f"doceval run --docs docs --labels labels.jsonl --extractor ex:{name} --name {name}")
    page.goto(address := serve())
    expect(listed(page)).to_contain_text([re.compile("new.*100.0%"), re.compile("old.*25.0%")])
    expect(page.get_by_role("group", name="Accuracy").locator("a")).to_have_count(2)
    folder.write("labels.jsonl", folder.text("labels.jsonl").replace('"n": 3', '"n": 0'))
    follow(page, "old", "tbody")
    expect(page.locator("h1")).to_have_text("old scores 50.0%")
    folder.write("labels.jsonl", folder.text("labels.jsonl").replace('"n": 2', '"n": 0'))
    page.reload()
    expect(page.locator("h1")).to_have_text("old scores 75.0%")
    page.goto(address)
    for name in ("old", "new"):
        page.get_by_label(f"Pick {name}").check()
    page.get_by_role("button", name="Compare").click()
    expect(page.get_by_label("Ranking").locator(".figure b")).to_have_text(["75.0%", "50.0%"])


def test_a_saved_summary_is_the_view_that_scoring_gives(folder, serve):
    shutil.copytree(EXAMPLES / "invoices", folder.path, dirs_exist_ok=True)
    folder.run("doceval run --docs docs --labels labels --schema schema.json --extractor rules:extract_v1")
    run, address = json.loads(folder.run("doceval runs --json"))[0]["id"], serve()
    saved = get(address, f"api/run?run={run}")
    assert get(address, f"api/values?run={run}")[0] == 200
    assert json.loads(saved[1]) == json.loads(get(address, f"api/run?run={run}")[1]) and saved[0] == 200


def run_models(folder, service, flags=""):
    folder.write("config.json", {"base_url": service.url, "models": ["m"]})
    folder.write("prompts/p.txt", "Find n in: {{text}}")
    return folder.start(
        f"doceval run --docs docs --labels labels.jsonl --adapter openai --adapter-config config.json --prompts prompts {flags}"
    )


def test_a_run_shows_its_progress_and_opens_while_it_is_written(folder, page, serve, service):
    folder.documents(3)
    release = threading.Event()
    service.respond = lambda request: (request.prompt.endswith("2") and release.wait(100), service.answer(request))[1]
    process = run_models(folder, service)
    try:
        wait_for(lambda: len(service.requests) == 3)
        page.goto(serve())
        expect(listed(page)).to_contain_text(["Running: 2 of 3 answered"])
        follow(page, "m", "tbody")
        expect(page.locator("main")).to_contain_text("not in this run")
        page.go_back()
    finally:
        release.set()
        process.communicate()
    expect(listed(page)).to_contain_text(["100.0%"])


def test_a_cut_off_reply_and_a_refusal_show_with_their_prompts(folder, page, serve, service):
    folder.documents(3)
    replies = {"1": chat('{"n": ', "length"), "2": chat(None, refusal="I can't help with that.")}
    service.respond = lambda request: replies.get(request.prompt[-1]) or service.answer(request)
    run_models(folder, service).communicate()
    page.goto(serve())
    follow(page, "m", "tbody")
    summary = page.url
    for number, cause, reply in ((1, "cut off at the token limit", '{"n":'), (2, "The model refused", "I can't help")):
        page.goto(summary)
        follow(page, cause)
        follow(page, f"d0{number}")
        expect(page.locator(".unit .note")).to_contain_text(cause)
        expect(page.locator(".unit")).to_contain_text(reply, use_inner_text=True)
        page.get_by_text("Prompt", exact=True).click()
        expect(page.locator(".unit")).to_contain_text(f"Find n in: {number}")


def test_evidence_and_structure_rates_lead_to_their_replies(folder, page):
    shutil.copytree(EXAMPLES / "announcements", folder.path, dirs_exist_ok=True)
    folder.run("doceval import-results --input answers.jsonl --output run")
    folder.start(
        "doceval evaluate --dataset dataset.jsonl --fields fields.json --results run --output out --with-sources"
    ).communicate()
    page.goto((folder / "out/report.html").as_uri())
    page.get_by_label("Ranking").locator("a").last.click()
    settle(page)
    summary = page.url
    for rate, words in (
        ("Pass evidence", "It is not in the document"),
        ("Pass structure", "could not be read: the JSON is cut off"),
    ):
        page.goto(summary)
        follow(page, rate)
        texts = []
        for href in [link.get_attribute("href") for link in page.locator("tbody a").all()]:
            page.goto(summary.partition("#")[0] + href)
            settle(page)
            texts.append("".join(page.locator(".chosen, .unit").all_inner_texts()))
        assert any(words in text for text in texts)


def test_a_changed_value_opens_the_repeat_that_changed(folder, page, serve):
    folder.write("dataset.jsonl", [{"id": "a", "text": "seven", "reference": {"n": 7}}])
    for model, numbers in (("old", (1, 2, 7)), ("new", (1, 7, 7))):
        rows = [
            {"id": "a", "model": model, "repeat": at, "response": json.dumps({"n": n})}
            for at, n in enumerate(numbers, 1)
        ]
        folder.write(f"{model}.jsonl", rows)
        folder.run(f"doceval import-results --input {model}.jsonl --output {model}")
    page.goto(serve("old new --dataset dataset.jsonl"))
    follow(page, "1 value fixed")
    expect(listed(page).locator("td")).to_have_text(["a #2", "n", "7", "2", "7", "fixed"])
    follow(page, "a #2")
    assert "repeat=2" in page.url
    expect(page.locator(".sheet")).to_have_text("seven")


@pytest.mark.parametrize(("example", "schema"), [("invoices", "--schema schema.json"), ("leads", "")])
def test_each_of_the_examples_documents_shows(folder, page, serve, example, schema):
    shutil.copytree(EXAMPLES / example, folder / example)
    labels = {path.stem: json.loads(path.read_text("utf-8")) for path in (folder / example / "labels").glob("*.json")}
    folder.write("predictions.json", labels)
    address = serve(
        f"predictions.json --labels {example}/labels --docs {example}/docs {schema.replace(' ', f' {example}/')}"
    )
    for path in {path.suffix: path for path in sorted((folder / example / "docs").iterdir())}.values():
        page.goto(f"{address}#/document?runs=1&run=1&doc={path.stem}")
        expect(page.locator("h1")).to_have_text(path.name)
        if path.suffix in (".pdf", ".png", ".jpg"):
            page.wait_for_function("() => document.querySelector('.sheet img')?.naturalWidth > 300")
        else:
            expect(page.locator(".sheet pre")).not_to_be_empty()


def test_a_documents_own_html_never_runs(folder, page, serve):
    folder.write("docs/a.html", "<p>Total 12.50</p><script>alert(1)</script><img src=x onerror=alert(2)>")
    folder.write("labels.jsonl", [{"filename": "a", "total": 12.5}])
    page.goto(serve("labels.jsonl --labels labels.jsonl --docs docs") + "#/document?runs=1&run=1&doc=a")
    expect(page.locator(".sheet mark")).to_have_text("12.50")
    assert not page.locator(".sheet img, .sheet script").count()


def test_a_mailed_copy_holds_the_documents_only_when_asked(folder, page):
    from reportlab.pdfgen.canvas import Canvas

    folder.write("docs/a.txt", "Confidential. Total 12.50")
    canvas = Canvas(str(folder / "docs/b.pdf"))
    canvas.showPage()
    canvas.drawString(298, 421, "Total 12.50")
    canvas.save()
    folder.write("labels.jsonl", [{"filename": name, "total": 12.5} for name in "ab"])
    folder.write("predictions.jsonl", [{"filename": name, "total": 99} for name in "ab"])
    folder.score(flags="--docs docs --html-out bare.html")
    folder.score(flags="--docs docs --html-out full.html --with-sources")
    shutil.rmtree(folder / "docs")
    assert "Confidential" not in folder.text("bare.html") and "data:image" not in folder.text("bare.html")
    page.goto((folder / "bare.html").as_uri() + "#/document?runs=1&run=1&doc=a")
    expect(page.locator(".source")).to_contain_text("doceval view predictions.jsonl --docs docs --labels labels.jsonl")
    page.goto((folder / "full.html").as_uri() + "#/document?runs=1&run=1&doc=a")
    expect(page.locator(".sheet")).to_contain_text("Confidential")
    page.goto((folder / "full.html").as_uri() + "#/document?runs=1&run=1&doc=b")
    expect(page.locator(".source")).to_contain_text("From page 2 of 2")
    box, picture = (page.locator(one).bounding_box() for one in (".box.label", ".picture"))
    assert 0.53 < (box["x"] - picture["x"]) / picture["width"] < 0.57


def test_past_its_size_the_file_says_what_it_left_out(folder, page):
    folder.write(
        "labels.jsonl", [{"filename": f"d{n}"} | {f"f{at}": "a" * 150 for at in range(30)} for n in range(900)]
    )
    folder.write(
        "predictions.jsonl", [{"filename": f"d{n}"} | {f"f{at}": "b" * 150 for at in range(30)} for n in range(900)]
    )
    folder.score(flags="--html-out r.html")
    page.goto((folder / "r.html").as_uri())
    follow(page, "Wrong values", "nav")
    expect(page.locator(".note")).to_contain_text(
        re.compile(r"of 27,000\. For all of them, run: doceval view predictions")
    )
    follow(page, "Documents", "nav")
    page.get_by_role("searchbox").fill("d899")
    expect(listed(page)).to_have_count(1)
