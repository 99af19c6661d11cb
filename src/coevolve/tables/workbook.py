"""Excel and OpenDocument workbooks, through calamine."""

import zipfile
from pathlib import Path
from typing import Any

from coevolve.errors import InputError
from coevolve.tables import limits
from coevolve.tables.grid import Lines, fill, header_of
from coevolve.tables.table import FormulaError, Table, Wanted, listed, plain
from coevolve.text import one_line


def read_workbook(path: Path, wanted: Wanted) -> Table:
    headers = {sheet: header_of(_lines(sheet), wanted.names) for sheet in _visible_sheets(path)}
    merits = {
        sheet: (len({*map(plain, header.cells)} & wanted.chosen), header.known)
        for sheet, header in headers.items()
        if header.cells
    }
    if not merits:
        return Table(path)
    sheet = (
        _likeliest(path, merits, wanted) if wanted.sheet is None else _called(path, [*merits], wanted.sheet)
    )
    return fill(Table(path, "row", sheet=sheet.name), _lines(sheet), wanted.names)


def _visible_sheets(path: Path) -> list[Any]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                unpacked = sum(part.file_size for part in archive.filelist)
            limits.within(path, unpacked, limits.MAX_BYTES, "bytes")
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            return [
                book.get_sheet_by_name(sheet.name, load_merged_cells=False)
                for sheet in book.sheets_metadata
                if (sheet.typ, sheet.visible) == (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
            ]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"cannot read {path} as a workbook: {one_line(str(error))}") from None


def _called(path: Path, sheets: list[Any], name: str) -> Any:
    for sheet in sheets:
        if sheet.name.strip().casefold() == name.strip().casefold():
            return sheet
    raise InputError(f"{path} has no sheet {name!r}; it has {listed(sheet.name for sheet in sheets)}")


def _likeliest(path: Path, merits: dict[Any, tuple[int, int]], wanted: Wanted) -> Any:
    """A sheet's merit is how many of the columns that the user named it has, and then of the usual ones."""
    best = max(merits, key=merits.__getitem__)

    def is_rival(sheet: Any) -> bool:
        # A legend of "Category" and "Description" has usual names too, so they cannot rule out a longer table.
        longer = sheet.width > 1 and sheet.height > best.height
        return merits[sheet] == merits[best] or (longer and merits[sheet][0] == merits[best][0])

    if len(rivals := list(filter(is_rival, merits))) > 1:
        cure = f"choose one with {wanted.sheet_option}" if wanted.sheet_option else "hide all but one"
        names = listed(sheet.name for sheet in rivals)
        raise InputError(f"{path}: the table could be on the sheets {names}; {cure}")
    return best


def _lines(sheet: Any) -> Lines:
    for number, cells in enumerate(sheet.iter_rows(preserve_errors=True) if sheet.start else [], 1):
        yield number, [cell if isinstance(cell, str) else _shown(cell) for cell in cells]


def _shown(cell: Any) -> str:
    """A cell as a CSV file of the sheet would have it, but for its number format."""
    if isinstance(cell, bool):
        return "TRUE" if cell else "FALSE"
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e21 else repr(cell)
    return FormulaError(cell.value) if hasattr(cell, "value") else str(cell)
