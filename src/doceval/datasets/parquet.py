"""Read the rows of a Parquet file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from doceval.core.errors import InputError, LimitError, missing_extra
from doceval.core.jsontext import from_float32, plain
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
            table = pyarrow.parquet.ParquetFile(file)
            kinds = {
                column.name: column.type
                for column in table.schema_arrow
                if not (str(column.type).endswith("binary") or column.name.startswith("__index_level_"))
            }
            narrow = [name for name, kind in kinds.items() if "float" in str(kind)]
            rows = (row for batch in table.iter_batches(256) for row in batch.to_pylist(maps_as_pydicts="strict"))
            for number, row in enumerate(rows, 1):
                where = f"{path}, row {number}"
                row |= {name: _as_written(row[name], kinds[name]) for name in narrow}
                cells = {
                    name: _without_file(cell) if name.casefold() in texts else read_cell(_without_file(cell), where)
                    for name, cell in row.items()
                    if name in kinds and type(cell) is not bytes
                }
                yield number, plain(cells)
    except (pyarrow.ArrowException, OSError, KeyError, LimitError) as error:
        raise InputError(f"{path}: not a readable Parquet file ({error})") from None


def _as_written(cell: Any, kind: Any) -> Any:
    """With its 32-bit floats, at any depth, as the decimals that were put in."""
    kind = getattr(kind, "storage_type", kind)
    if type(cell) is list:
        return [_as_written(item, kind.value_type) for item in cell]
    if type(cell) is dict:
        is_map = hasattr(kind, "item_type")
        return {key: _as_written(item, kind.item_type if is_map else kind[key].type) for key, item in cell.items()}
    return from_float32(cell) if kind == "float32" else cell


def _without_file(cell: Any) -> Any:
    return cell["path"] if type(cell) is dict and cell.keys() == {"bytes", "path"} else cell
