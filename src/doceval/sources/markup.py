"""The text that a reader sees in a web page or an email."""

import re
from typing import Any

from doceval.core.files import Decoder
from doceval.sources.pages import Page
from doceval.sources.text import document_text, email_message, part_text

_UNSEEN = "script, style, template, [hidden], input[type=hidden]"
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_BLOCKS = (
    "address, article, aside, blockquote, br, button, caption, dd, div, dt, fieldset, figcaption, footer, form, h1, h2,"
    "h3, h4, h5, h6, header, hr, label, legend, li, main, nav, option, p, pre, section, summary, textarea, title, tr"
)
# Private characters, which outlast the folding of white space.
_BREAK, _CELL = "\U000f0000", "\U000f0001"


def html_page(html: str) -> Page:
    from selectolax.lexbor import LexborHTMLParser

    tree = LexborHTMLParser(html)
    styled = [node for node in tree.css("[style]") if _HIDDEN.search(node.attributes["style"] or "")]
    for node in (*tree.css(_UNSEEN), *styled):
        if node.tag != "html":
            node.decompose(recursive=False)
    for node in tree.css("input[value]"):
        node.insert_after(f" {node.attributes['value'] or ''} ")
    for selector, mark in ((_BLOCKS, _BREAK), ("td, th", _CELL)):
        for node in tree.css(selector):
            node.insert_before(mark)
            node.insert_after(mark)
    lines = " ".join((tree.root.text() if tree.root else "").split()).split(_BREAK)
    text = "\n".join(filter(None, ("\t".join(filter(None, map(str.strip, line.split(_CELL)))) for line in lines)))
    return Page(text, is_read=bool(text))


def email_page(data: bytes, path: str, encoding: str | None) -> Page:
    """An attachment that is not text is not read, so like a picture it may hold any value."""
    if (message := email_message(data)) is None:
        return Page(document_text(data, path, encoding))
    texts, has_more = [f"{name}: {value}" for name, value in message.items()], False
    part: Any
    for part in message.walk():
        if part.get_content_maintype() == "text":
            body = part_text(part, path, Decoder(encoding))
            texts += ["", html_page(body).text if part.get_content_subtype() == "html" else body]
        elif not part.is_multipart():
            has_more = True
    return Page("\n".join(texts).encode(errors="replace").decode(), has_image=has_more)
