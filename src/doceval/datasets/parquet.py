"""Read the rows of a Parquet file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from doceval.core.errors import InputError, LimitError, missing_extra
from doceval.core.jsontext import plain
from doceval.core.units import Object
from doceval.datasets.tables import read_cell


def read_parquet(path: Path, texts: tuple[str, ...]) -> Iterator[tuple[int, Object]]:
    """A column of files, such as a Hugging Face dataset's images, gives their paths. `texts` are never read as JSON."""
    try:
        import pyarrow  # type: ignore[import-untyped, import-not-found, unused-ignore]
        import pyarrow.parquet  # type: ignore[import-untyped, import-not-found, unused-ignore]
    except ImportError:
        raise missing_extra(f"{path}: reading Parquet", "parquet") from None
    try:
        with open(path, "rb") as file:
            batches = pyarrow.parquet.ParquetFile(file).iter_batches(256)
            rows = (row for batch in batches for row in batch.to_pylist(maps_as_pydicts="strict"))
            for number, row in enumerate(rows, 1):
                where = f"{path}, row {number}"
                cells = {
                    name: _without_file(cell) if name.casefold() in texts else read_cell(_without_file(cell), where)
                    for name, cell in row.items()
                    if type(cell) is not bytes and not name.startswith("__index_level_")
                }
                yield number, plain(cells)
    except (pyarrow.ArrowException, OSError, KeyError, LimitError) as error:
        raise InputError(f"{path}: not a readable Parquet file ({error})") from None


def _without_file(cell: Any) -> Any:
    return cell["path"] if type(cell) is dict and cell.keys() == {"bytes", "path"} else cell
