"""The table that a result shows in a notebook."""

import html
from collections.abc import Iterable, Sequence

_MOST_DISPLAYED = 30


def notebook_table(caption: str, heading: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(tag: str, cells: Sequence[object]) -> str:
        return f"<tr>{''.join(f'<{tag}>{html.escape(str(cell)[:200])}</{tag}>' for cell in cells)}</tr>"

    rows = list(rows)
    more = f"<p>and {len(rows) - _MOST_DISPLAYED:,} more</p>" * (len(rows) > _MOST_DISPLAYED)
    body = "".join(line("td", row) for row in rows[:_MOST_DISPLAYED])
    # Jupyter would set the text between two dollar signs as a formula.
    table = f"<p>{html.escape(caption)}</p><table>{line('th', heading)}{body}</table>{more}"
    return f'<div class="tex2jax_ignore mathjax_ignore">{table}</div>'
