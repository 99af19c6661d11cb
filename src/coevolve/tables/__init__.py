"""The one reader of tables (CSV, TSV, JSON, JSON Lines, Parquet, Excel), and the one CSV writer."""

from coevolve.tables.reading import SUFFIXES, read_table
from coevolve.tables.table import Row, Table, Wanted
from coevolve.tables.writing import csv_text

__all__ = ["SUFFIXES", "Row", "Table", "Wanted", "csv_text", "read_table"]
