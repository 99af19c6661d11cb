"""Parquet, through Arrow."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from coevolve.errors import InputError
from coevolve.plugins import extra
from coevolve.tables import limits
from coevolve.tables.table import Row, Source, Table
from coevolve.text import one_line


def read_parquet(path: Path) -> Table:
    with extra("parquet"):
        import pyarrow
        import pyarrow.parquet

    source = Source(path, "row")
    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            columns = file.schema_arrow.names
            if len(set(columns)) < len(columns):
                raise InputError(f"{path} has two columns of the same name")
            for number, values in enumerate(_values(path, file), 1):
                source.rows.append(Row(dict(zip(columns, values, strict=True)), source, number))
    except InputError:
        raise
    except (pyarrow.ArrowException, ValueError) as error:
        raise InputError(f"cannot read {path} as Parquet: {one_line(str(error))}") from None
    return Table(path, columns, source.rows)


def _values(path: Path, file: Any) -> Iterator[tuple[Any, ...]]:
    """Each row's cells as JSON values."""
    from pydantic_core import to_jsonable_python

    about = file.metadata
    stated = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
    limits.within(path, about.num_rows, limits.MAX_ROWS, "rows")
    limits.within(path, about.num_rows * len(file.schema_arrow), limits.MAX_CELLS, "cells")
    limits.within(path, stated, limits.MAX_BYTES, "bytes")
    size = 0
    for batch in file.iter_batches(batch_size=1024):
        size += batch.nbytes  # a repeated value is stored once, so the stated size may be far less
        limits.within(path, size, limits.MAX_BYTES, "bytes")
        columns = [to_jsonable_python(column.to_pylist(), inf_nan_mode="null") for column in batch.columns]
        yield from zip(*columns, strict=True)
