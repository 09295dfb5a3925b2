"""The page, in both its homes: served by `doceval view`, and as one offline file."""

import re

from browsing import follow, listed, settle
from playwright.sync_api import expect
from test_reports import HOSTILE


def write_runs(folder, labels, **runs):
    for name, rows in {"labels": labels, **runs}.items():
        folder.write(f"{name}.jsonl", [{"filename": f"d{n}"} | row for n, row in enumerate(rows)])
    return [f"{name}.jsonl" for name in runs]


def test_text_stays_text(folder, show):
    name = "<b>doc & #1"
    folder.write(f"docs/{name}.txt", f"<script>alert(1)</script> שלום 北京 {HOSTILE}")
    meta = {HOSTILE: HOSTILE, "__proto__": "x"}
    runs = write_runs(
        folder,
        [{"filename": name, HOSTILE: "שלום 北京", "n": 1, "__meta__": meta}],
        a=[{"filename": name, HOSTILE: HOSTILE, "n": 1}],
    )
    page = show(*runs, flags="--labels labels.jsonl --docs docs")
    expect(page.locator("h1")).to_have_text("a scores 50.0%")
    follow(page, "</script>")
    follow(page, name)
    expect(page.locator(".chosen")).to_contain_text("</script><img src=x")
    expect(page.locator(".sheet")).to_contain_text("<script>alert(1)</script>")
    expect(page.locator("mark.label")).to_have_text("שלום 北京")
    assert page.locator("main img, main script, h1 b").count() == 0


def test_reload_back_and_links_keep_the_view(folder, show):
    labels = [{"city": "Cork", "n": n} for n in range(16)]
    page = show(*write_runs(folder, labels, a=[row | {"city": "Cobh"} for row in labels], b=labels))
    follow(page, "really worse")
    expect(page.locator("h1")).to_have_text("a scores 50.0%")
    page.get_by_label("Run to show").select_option(label="b")
    expect(page.locator("h1")).to_have_text("b scores 100.0%")
    page.go_back()
    expect(page.locator("h1")).to_have_text("a scores 50.0%")
    expect(page.get_by_label("Run to show").locator("option:checked")).to_have_text("a")
    follow(page, "city")
    page.get_by_role("searchbox").fill("D12")
    expect(listed(page)).to_have_count(1)
    follow(page, "d12")
    page.reload()
    expect(page.locator(".chosen")).to_contain_text("Cobh")
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("D12")
    expect(listed(page)).to_have_count(1)


def test_a_large_run_hides_no_document_and_no_failure(folder, show):
    labels = [{"a": "x", "b": "x"}] * 5000
    outputs = [{"a": "y", "b": "x"}] * 4977 + [{"a": "y", "b": "y"}, labels[0]]
    outputs += [{"__meta__": {"error": f"ValueError: row {n}"}} for n in range(20)] + [
        {"__meta__": {"error": "timeout"}}
    ]
    page = show(*write_runs(folder, labels, run=outputs))
    expect(page.get_by_label("Failures").locator("a")).to_have_text([re.compile("ValueError.*20$"), "timeout1"])
    follow(page, "timeout")
    expect(listed(page)).to_contain_text(["d4999"])
    follow(page, "Documents", "nav")
    expect(listed(page).nth(21)).to_contain_text("d4977")
    for name, score in (("d4978", "2 of 2"), ("d4976", "1 of 2"), ("d4998", "0 of 2")):
        page.get_by_role("searchbox").fill(name)
        expect(listed(page)).to_have_text([re.compile(f"{name}{score}")])


def test_a_long_table_opens_at_its_row_and_counts_rows(folder, show):
    rows = [{"sku": f"S{n}", "n": n} for n in range(600)]
    output = [row | {"n": -1} if row["n"] == 400 else row for row in rows[:593]]
    output += [{"sku": f"new {n}", "n": -2} for n in range(4)]
    page = show(*write_runs(folder, [{"items": rows}], run=[{"items": output}]))
    follow(page, "Wrong values", "nav")
    listed(page).filter(has_text="items[400].n").locator("a").click()
    expect(page.locator(".unit")).to_contain_text("1 row wrong · 7 rows missing · 4 rows invented")
    expect(page.locator(".chosen")).to_contain_text("400")
    expect(page.locator(".chosen")).to_be_in_viewport()
    expect(page.locator("h1")).to_be_in_viewport()
    page.get_by_label("Only wrong").check()
    expect(page.locator(".fields h3")).to_have_count(12)


def test_the_keyboard_goes_from_error_to_error_and_on_to_the_next_document(folder, show):
    labels = [{"a": "one", "b": "two", "c": "three"}] * 2
    page = show(*write_runs(folder, labels, run=[labels[0] | {"a": "uno", "c": "tres"}, labels[0] | {"b": "dos"}]))
    settle(page)
    while "50" not in page.evaluate("document.activeElement.closest('a')?.textContent ?? ''"):
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.locator("tbody a").first.press("Enter")
    for key, output in (("n", "uno"), ("n", "tres"), ("p", "dos"), ("p", "tres")):
        expect(page.locator(".chosen")).to_contain_text(output)
        expect(page.locator(".chosen")).to_be_focused()
        page.keyboard.press(key)


def test_any_pair_shows_every_field_and_value_that_moved(folder, show):
    labels = [{f"f{n}": "x" for n in range(40)} | {"rows": [{"a": 1, "b": 2}]}] * 3
    grown = [row | {"rows": row["rows"] + [{"a": 7, "b": 8}] * 10} for row in labels]
    blank = [row | {f"f{n}": "y" for n in range(40)} for row in labels]
    page = show(*write_runs(folder, labels, first=blank, good=labels, grown=grown))
    changed = page.get_by_label("What changed")
    changed.get_by_role("button", name="Show 28 more").click()
    expect(changed.locator("a.row")).to_have_count(40)
    page.get_by_label("To run").select_option(label="grown")
    settle(page)
    page.get_by_label("From run").select_option(label="good")
    follow(page, "60 values broken")
    expect(listed(page)).to_have_count(60)


def test_the_cheapest_good_run_is_named_and_a_partial_cost_is_no_cost(folder, show):
    labels = [{"n": n} for n in range(60)]

    def run(cost, wrong=0, costed=60):
        facts = {"cost_usd": cost, "duration_s": 1 + 100 * cost}
        return [{"n": n - (n < wrong), "__meta__": facts if n < costed else {}} for n in range(60)]

    runs = {"dear": run(0.045), "fair": run(0.002, 1), "poor": run(0.0002, 30), "patchy": run(0.00001, 1, 2)}
    page = show(*write_runs(folder, labels, **runs))
    expect(page.locator(".lead")).to_contain_text("than the best is fair, at $0.002")
    expect(page.get_by_label("Ranking")).to_contain_text("cost known for only 2 of 60")
    expect(page.get_by_label("Ranking")).to_contain_text("median 5.50s, 95th percentile 5.50s")
    marks = page.get_by_role("group", name="Cost of a document").locator("a")
    across = {mark.get_attribute("aria-label").split(":")[0]: mark.bounding_box()["x"] for mark in marks.all()}
    assert across.keys() == {"dear", "fair", "poor"}
    assert across["poor"] + 50 < across["fair"] < across["dear"] - 50


def test_differences_show_by_words_however_long_the_values(folder, show):
    start = "word " * 4000
    labels = [{"long": start + "north", "other": "Harbor Supply", "total": 12.5}]
    page = show(*write_runs(folder, labels, run=[{"long": start + "south", "other": "Zebra Plumbing", "total": 99}]))
    follow(page, "Wrong values", "nav")
    expect(page.locator("ins")).to_have_text(["north"])
    expect(page.locator("del")).to_have_text(["south"])
    expect(listed(page).last).to_contain_text("A different number")
    assert len(page.locator("tbody").inner_text()) < 1000


def test_a_suspect_is_listed_once_with_what_each_run_says(folder, show):
    labels = [{"city": f"Town {n}", "n": n} for n in range(40)]
    for n in range(40):
        folder.write(f"docs/d{n}.txt", f"{n} Waterford" if n == 0 else f"{n} Town {n}")
    runs = {
        name: [{"city": "Waterford", "n": 0}] + [row | {"n": -1} if row["n"] % 9 == at else row for row in labels[1:]]
        for at, name in enumerate(("ann", "bob", "cy"))
    }
    page = show(*write_runs(folder, labels, **runs), flags="--labels labels.jsonl --docs docs")
    expect(page.locator(".suspect")).to_have_text([re.compile("LabelTown 0annWaterfordbobWaterfordcyWaterford")])
    follow(page, "d0.txt")
    expect(page.locator("mark.output")).to_have_text("Waterford")


def test_one_figure_is_rounded_one_way_and_the_worst_field_comes_first(folder, show):
    labels = [{f"f{n}": "x" for n in range(16)}]
    page = show(*write_runs(folder, labels, run=[labels[0] | dict.fromkeys(("f7", "f8", "f9"), "y")]))
    expect(page.get_by_label("Fix first").locator("a").first).to_contain_text("f7")
    expect(page.get_by_label("Fix first").locator("a").first).to_be_in_viewport()
    text = page.locator("main").inner_text()
    assert len(set(re.findall(r"81\.\d%", text))) == 1
    assert "1 document " in text


def test_twelve_long_names_fit_a_narrow_dark_window(folder, show):
    labels = [{"filename": "scan-" * 30, "name": "مرحبا بالعالم 北京" * 3, "n": 1}]
    runs = {f"{'a-long-model-name-' * 4}{n}": [labels[0] | {"name": f"北京 {n}"}] for n in range(12)}
    page = show(*write_runs(folder, labels, **runs))
    page.set_viewport_size({"width": 390, "height": 800})
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light
    expect(page.get_by_label("Ranking").locator("bdi")).to_have_text(sorted(runs, key=list(runs).index))
    for text, within in (
        ("Summary", "nav"),
        ("Documents", "nav"),
        ("Comparison", "nav"),
        ("Wrong values", "nav"),
        ("scan-", "main"),
    ):
        follow(page, text, within)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, text
        assert not page.locator("main [title]").count()
