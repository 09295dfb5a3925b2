"""Look through runs in a browser."""

from typing import Any

from doceval.core.files import PathLike
from doceval.datasets.rows import RowKeys
from doceval.outputs.parsers import Parser, name_parser
from doceval.runs.project import Inputs
from doceval.views.library import Library
from doceval.web.server import Viewer


def view(
    *runs: Any,
    labels: Any = None,
    dataset: Any = None,
    schema: Any = None,
    docs: PathLike | None = None,
    date_order: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    ocr: bool = False,
    id_key: str | None = None,
    label_key: str | None = None,
    prediction_key: str | None = None,
    parser: Parser | str | None = None,
    port: int = 0,
) -> Viewer:
    """Serve runs on this machine, as `doceval view` does, until the result is closed. Open its `address`.

    A run is anything that `compare_runs` takes. With none, it serves all that were made from the current folder.
    """
    keys = RowKeys(id_key, label_key, prediction_key)
    inputs = Inputs(docs, labels, dataset, schema, date_order, decimal, encoding, ocr, keys, name_parser(parser))
    return Viewer(Library(runs, inputs), port)
