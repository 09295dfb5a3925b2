"""Users' text stays text in the terminal and in Markdown."""

from markdown_it import MarkdownIt

import doceval

HOSTILE = "</script><img src=x onerror=alert(1)> | [a](http://example.com) `*x*` \x1b[2J\n# {{data}}"


def write_hostile(folder):
    folder.write(
        "labels.jsonl",
        [{"filename": "<b>doc", HOSTILE: "שלום 北京", "plain": 1, "__meta__": {HOSTILE: HOSTILE, "__proto__": "x"}}],
    )
    folder.write("predictions.jsonl", [{"filename": "<b>doc", HOSTILE: HOSTILE, "plain": 1, "\x1b]0;title\x07": 1}])
    return folder.run("doceval score --labels labels.jsonl --predictions predictions.jsonl --output r.md --name <i>me")


def test_text_stays_text_in_the_terminal_and_in_markdown(folder):
    assert "\x1b" not in write_hostile(folder)
    html = MarkdownIt("commonmark").enable("table").render(folder.text("r.md"))
    assert not any(markup in html for markup in ("<img", "<a ", "<b>", "<i>", "<em>x", "</script", "\x1b"))
    assert html.count("<h1>") == 1
    assert "<td>&lt;/script&gt;&lt;img src=x onerror=alert(1)&gt; | [a](http://example.com) `*x*`" in html


def test_similarity_is_offered_for_a_text_and_not_for_a_number():
    for label, output, is_offered in (("Harbour Mill", "Harbor Mill", True), (1371.53, 1317.53, False)):
        result = doceval.score_predictions({"a": {"x": label}}, {"a": {"x": output}})
        assert (result.fix_first[0].cause, "similarity" in doceval.generate_report(result)) == ("near_miss", is_offered)
