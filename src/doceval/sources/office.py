"""The text of a Word, Excel, PowerPoint or OpenDocument file. Call this through `isolated`."""

import html
import io
import re
import zipfile
from collections.abc import Iterable
from typing import Any

import anydoc

from doceval.core.errors import InputError
from doceval.sources.pages import Page

# Anything smaller is taken for a logo.
_LARGE_IMAGE_BYTES = 20_000
_MARGINS = re.compile(r"word/(?:header|footer)\d*\.xml")


def read_pages(data: bytes) -> list[Page]:
    try:
        document = anydoc.to_document(data)
    except anydoc.EncryptedError:
        raise InputError("the document is encrypted") from None
    except anydoc.ResourceLimitError as error:
        raise InputError(f"the document is past a limit ({error})") from None
    except anydoc.ConvertError as error:
        raise InputError(f"the document is damaged, or is not an Office file ({error})") from None
    text = "\n".join([_blocks(document.blocks), *(_blocks(note.blocks) for note in document.notes), *_margins(data)])
    return [Page(text, has_image=any(len(asset.data) > _LARGE_IMAGE_BYTES for asset in document.assets))]


def _margins(data: bytes) -> Iterable[str]:
    """A Word file's headers and footers, which anydoc leaves out."""
    if data.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(data))
        for name in filter(_MARGINS.fullmatch, archive.namelist()):
            xml = re.sub(r"</w:p>|<w:(?:tab|br)/>", "\n", archive.read(name).decode(errors="replace"))
            yield html.unescape(re.sub(r"<w:instrText[^<]*|<[^<>]*>", "", xml)).strip()


def _blocks(blocks: Iterable[Any], between: str = "\n") -> str:
    return between.join(filter(None, map(_block, blocks)))


def _block(block: Any) -> str:
    if block.table:
        rows = ((_blocks(slot.cell.blocks, " ") if slot.cell else "" for slot in row) for row in block.table.grid)
        return "\n".join("\t".join(row).rstrip() for row in rows)
    if block.list:
        return "\n".join(_blocks(item.blocks) for item in block.list.items)
    return block.text or _blocks(block.blocks or ()) or _inlines(block.content)


def _inlines(inlines: Iterable[Any] | None) -> str:
    return "".join("\n" if one.kind == "line_break" else one.text or _inlines(one.content) for one in inlines or ())
