"""Parquet, through Arrow."""

from pathlib import Path

from coevolve.errors import InputError
from coevolve.plugins import extra
from coevolve.tables import limits
from coevolve.tables.table import Table
from coevolve.text import one_line


def read_parquet(path: Path) -> Table:
    with extra("parquet"):
        import pyarrow.parquet
        from pydantic_core import to_jsonable_python

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            table, about, size = Table(path, "row", file.schema_arrow.names), file.metadata, 0
            if len(set(table.columns)) < len(table.columns):
                raise InputError(f"{path} has two columns of the same name")
            stated = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
            limits.within(path, stated, limits.MAX_BYTES, "bytes")
            limits.within(path, about.num_rows, limits.MAX_ROWS, "rows")
            limits.within(path, about.num_rows * len(table.columns), limits.MAX_CELLS, "cells")
            for batch in file.iter_batches(batch_size=1024):
                size += batch.nbytes  # a repeated value is stored once, so the stated size may be far less
                limits.within(path, size, limits.MAX_BYTES, "bytes")
                cells = (to_jsonable_python(part.to_pylist(), inf_nan_mode="null") for part in batch.columns)
                for values in zip(*cells, strict=True):
                    table.add(dict(zip(table.columns, values, strict=True)), len(table) + 1)
    except InputError:
        raise
    except (pyarrow.ArrowException, ValueError) as error:
        raise InputError(f"cannot read {path} as Parquet: {one_line(str(error))}") from None
    return table
