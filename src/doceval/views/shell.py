"""The page's HTML, which its scripts fill."""

from importlib.resources import files
from typing import Any

from doceval.core.jsontext import encode
from doceval.core.language import catalogue, current_language

PAGE_FILES = files("doceval.views") / "page"


def data_script(name: str, value: Any) -> bytes:
    # With no "<" in it, no value can end the script element.
    return b'<script id="%s" type="application/json">%s</script>\n' % (
        name.encode(),
        encode(value).replace(b"<", b"\\u003c"),
    )


def shell() -> str:
    """With the phrases that the scripts need in the reader's language."""
    tables = catalogue(language := current_language())
    script = data_script("phrases", {**tables.get("reports", {}), **tables.get("page", {})}).decode()
    page = (PAGE_FILES / "index.html").read_text("utf-8")
    return page.replace('lang="en"', f'lang="{language}"').replace("</head>", f"{script}</head>")
