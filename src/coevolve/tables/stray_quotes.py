"""In a file that does not quote, two stray quotes make one valid cell of all the rows between them."""

import re
from collections import Counter

from coevolve.tables.grid import Lines
from coevolve.tables.table import Table


class StrayQuotes:
    """Watches a file's rows go by, and then tells such a cell from text that really spans lines."""

    def __init__(self, separator: str) -> None:
        self._separator = separator
        self._widths = Counter[int]()
        self._spanning: list[tuple[int, list[str]]] = []

    def watch(self, lines: Lines) -> Lines:
        for line, cells in lines:
            self._widths[len(cells)] += 1
            if "\n" in "".join(cells):
                self._spanning.append((line, cells))
            yield line, cells

    def find(self, table: Table) -> tuple[int, int] | None:
        """The line where the first such cell starts, and how many lines it has."""
        usual = max((width for width in self._widths if width > 1), key=self._widths.__getitem__, default=0)
        suspects = [(line, cells) for line, cells in self._spanning if self._splits_into(cells, usual)]
        if not suspects:
            return None
        values = {cell.strip() for row in table for cell in row.values.values()} - {""}
        # Where other cells span lines too, a program wrote the quotes, and only strong signs count.
        by_hand = len(suspects) == len(self._spanning)
        mark = re.escape(self._separator)
        for line, cells in suspects:
            text = next(cell for cell in cells if "\n" in cell)
            breaks = len(re.findall("\n+", text))
            repeats_values = sum(part.strip() in values for part in re.split(f"[\n{mark}]", text)) >= breaks
            like_prose = not re.search(rf"{mark}\S", text)
            swallows = (repeats_values or not like_prose) if by_hand else (repeats_values and breaks > 1)
            if swallows or self._separator == "\t":
                return line, breaks + 1
        return None

    def _splits_into(self, cells: list[str], width: int) -> bool:
        """Whether each of a row's lines would be a whole row, were its quotes text."""
        lines = [line for line in self._separator.join(cells).split("\n") if line.strip()]
        return len(lines) > 1 and all(line.count(self._separator) + 1 == width for line in lines)
