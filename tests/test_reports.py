"""Users' text stays text, and the HTML report works in a real browser."""

import os
import shutil

import pytest
from markdown_it import MarkdownIt
from playwright.sync_api import expect, sync_playwright

HOSTILE = "</script><img src=x onerror=alert(1)> | [a](http://example.com) `*x*` \x1b[2J\n# {{data}}"


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        assert not os.environ.get("DOCEVAL_REQUIRE_BROWSER"), "Chromium is not installed"
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser, folder):
    page, problems = browser.new_page(), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("dialog", lambda dialog: problems.append(dialog))
    page.on("request", lambda request: request.url.startswith("file:") or problems.append(request))

    def open_report(name):
        page.goto((folder / name).as_uri())
        return page

    yield open_report
    page.close()
    assert not problems


def write_hostile(folder):
    folder.write(
        "labels.jsonl",
        [{"filename": "<b>doc", HOSTILE: "שלום 北京", "plain": 1, "__meta__": {HOSTILE: HOSTILE, "__proto__": "x"}}],
    )
    folder.write("predictions.jsonl", [{"filename": "<b>doc", HOSTILE: HOSTILE, "plain": 1, "\x1b]0;title\x07": 1}])
    return folder.run(
        "doceval score --labels labels.jsonl --predictions predictions.jsonl --output r.md --html-out r.html --name <i>me"
    )


def test_text_stays_text_in_the_terminal_and_in_markdown(folder):
    assert "\x1b" not in write_hostile(folder)
    html = MarkdownIt("commonmark").enable("table").render(folder.text("r.md"))
    assert not any(markup in html for markup in ("<img", "<a ", "<b>", "<i>", "<em>x", "</script", "\x1b"))
    assert html.count("<h1>") == 1
    assert "<td>&lt;/script&gt;&lt;img src=x onerror=alert(1)&gt; | [a](http://example.com) `*x*`" in html


def test_text_stays_text_in_the_page(folder, visit):
    write_hostile(folder)
    page = visit("r.html")
    expect(page.locator("h1")).to_contain_text("<i>me gets 50.0%")
    page.locator("#mismatches").get_by_role("button", name="<b>doc").click()
    expect(page.locator("dialog")).to_contain_text("</script><img src=x")
    assert page.locator("img, h1 i").count() == 0


def test_the_keyboard_leads_from_a_figure_to_a_document(folder, visit):
    rows = [{"sku": "A-1", "n": 5}, {"sku": "B-2", "n": 6}]
    folder.write("docs/a #1.txt", "source text")
    folder.write(
        "labels.jsonl",
        [{"filename": name, "vendor": "Harbor", "city": "Cork", "items": rows} for name in ("a #1", "b")],
    )
    folder.write(
        "predictions.jsonl",
        [
            {"filename": "a #1", "vendor": "Harbur", "items": rows[1:]},
            {"filename": "b", "vendor": "Harbor", "items": rows},
        ],
    )
    folder.score(flags="--docs docs --html-out out/r.html")
    page = visit("out/r.html")
    listed = page.locator("#mismatches tbody tr")
    expect(listed).to_have_count(5)
    page.get_by_role("searchbox").fill("cork")
    expect(listed).to_have_count(2)
    page.locator("#fields").get_by_role("button", name="vendor").press("Enter")
    expect(listed).to_have_count(1)
    while page.evaluate("document.activeElement.textContent") != "a #1.txt":
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    dialog = page.locator("dialog")
    assert (dialog.locator("del").first.text_content(), dialog.locator("ins").first.text_content()) == ("o", "u")
    expect(dialog.locator("table").last).to_contain_text("missing row")
    assert dialog.get_by_role("link").evaluate("link => link.href") == (folder / "docs/a #1.txt").as_uri()
    page.keyboard.press("Escape")
    expect(dialog).to_be_hidden()
    colours = set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        colours.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(colours) == 2


def test_variants_show_cost_and_quotes(folder, visit):
    folder.copy_fixture("text")
    first = folder.text("answers.jsonl").replace('"repeat"', '"cost_usd": 0.01, "repeat"')
    folder.write(
        "answers.jsonl", first + first.replace("demo-model", "other").replace("0.01", "0.02").replace("合肥", "芜湖")
    )
    folder.run("doceval import-results --input answers.jsonl --output run")
    folder.run("doceval evaluate --dataset dataset.jsonl --fields fields.json --results run --output out")
    page = visit("out/report.html")
    expect(page.locator("h1")).to_contain_text("may be noise")
    expect(page.locator("#cost circle")).to_have_count(2)
    page.locator("#changes").get_by_role("button", name="A01").click()
    expect(page.locator("dialog")).to_contain_text("在芜湖新建")


def test_a_large_run_caps_its_detail_says_so_and_keeps_rare_faults(folder, visit):
    folder.write("labels.jsonl", [{"filename": f"d{n}", "common": "a", "rare": "a"} for n in range(4000)])
    folder.write(
        "predictions.jsonl",
        [{"filename": f"d{n}", "common": "b" * (n != 3999) or "a", "rare": "ab"[n == 3999]} for n in range(4000)],
    )
    folder.score(flags="--html-out r.html")
    page = visit("r.html")
    expect(page.locator("#mismatches")).to_contain_text("Detail is capped")
    page.locator("#fields").get_by_role("button", name="rare").click()
    expect(page.locator("#mismatches tbody tr")).to_contain_text(["d3999"])
