"""Look through runs: in a browser, or as data."""

from typing import Any

from doceval.core.errors import InputError
from doceval.core.files import PathLike
from doceval.core.language import check_language
from doceval.core.units import Object
from doceval.datasets.rows import RowKeys
from doceval.outputs.parsers import Parser, name_parser
from doceval.runs.project import Inputs
from doceval.views.library import Library
from doceval.views.mistakes import mistakes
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
    target_precision: float | None = None,
    port: int = 0,
    language: str = "en",
) -> Viewer:
    """Serve runs on this machine, as `doceval view` does, until the result is closed. Open its `address`.

    A run is anything that `compare_runs` takes. With none, it serves all that were made from the current folder.
    """
    keys = RowKeys(id_key, label_key, prediction_key)
    inputs = Inputs(
        docs, labels, dataset, schema, date_order, decimal, encoding, ocr, keys, name_parser(parser), target_precision
    )
    return Viewer(Library(runs, inputs), port, check_language(language))


def read_mistakes(
    run: Any,
    *,
    field: str | None = None,
    search: str = "",
    start: int = 0,
    labels: Any = None,
    docs: PathLike | None = None,
) -> Object:
    """Twenty of a run's wrong values, from `start`, each with its cause and its places in the document."""
    library = Library([run], Inputs(docs, labels))
    if len(rows := library.runs_view()["rows"]) > 1:
        raise InputError(f"{run}: this holds several runs; name one of {', '.join(row['name'] for row in rows)}")
    return mistakes(library.group(["1"]), "1", field, search, max(start, 0))
