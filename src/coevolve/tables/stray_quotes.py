"""In a file that does not quote, two stray quotes make one valid cell of all the rows between them."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable

from coevolve.tables.grid import Lines
from coevolve.tables.table import Table


class StrayQuotes:
    """Watches a file's rows go by, and then tells such a cell from text that really spans lines."""

    def __init__(self, separator: str) -> None:
        self._separator = separator
        self._widths = Counter[int]()
        self._spanning: list[tuple[int, list[str]]] = []
        self._quotes_separators = False

    def watch(self, lines: Lines) -> Lines:
        for line, cells in lines:
            self._widths[len(cells)] += 1
            if "\n" in (text := "".join(cells)):
                self._spanning.append((line, cells))
            elif self._separator in text:
                self._quotes_separators = True
            yield line, cells

    def refuse(self, table: Table, again: Callable[[], Lines]) -> None:
        """Raise InputError at the first such cell. May read the rows `again`."""
        usual = max((width for width in self._widths if width > 1), key=self._widths.__getitem__, default=0)
        suspects = [(line, cells) for line, cells in self._spanning if self._splits_into(cells, usual)]
        if not suspects:
            return
        values = defaultdict(set)
        for cells in (cells for _, cells in again() if len(cells) == usual):
            for column, cell in enumerate(cells):
                values[column].add(cell.strip())
        others_span = len(suspects) < len(self._spanning)
        for line, cells in suspects:
            column, text = next((column, cell) for column, cell in enumerate(cells) if "\n" in cell)
            breaks, pieces = len(re.findall("\n+", text)), self._pieces(text, column)
            if sum(not piece and "" not in values[place] for place, piece in pieces) >= breaks:
                continue  # as rows, "Hi," and an indented line would lack what every row has
            repeats_values = sum(piece in values[place] for place, piece in pieces if piece) >= breaks
            # The more a file shows that its writer knew how to quote, the stronger the sign must be.
            if others_span:
                swallows = repeats_values and breaks > 1
            else:
                swallows = repeats_values or not (self._quotes_separators or self._reads_as_prose(text))
            if swallows:
                raise table.error(
                    line,
                    f"a quote opens a cell of {breaks + 1:,} lines that each look like a row; "
                    'if they are rows, put that text in quotes with its own " written as "", '
                    "and if not, save the table as .xlsx or .jsonl",
                )

    def _splits_into(self, cells: list[str], width: int) -> bool:
        """Whether each of a row's lines would be a whole row, were its quotes text."""
        lines = [line for line in self._separator.join(cells).split("\n") if line.strip()]
        return len(lines) > 1 and all(line.count(self._separator) + 1 == width for line in lines)

    def _pieces(self, text: str, column: int) -> list[tuple[int, str]]:
        """The cells that a text in `column` would fall into, each after the column that it would be in."""
        return [
            (place, piece.strip())
            for number, line in enumerate(re.split("\n+", text))
            for place, piece in enumerate(line.split(self._separator), 0 if number else column)
        ]

    def _reads_as_prose(self, text: str) -> bool:
        """A space follows each separator, but for the comma in 1,200."""
        tight = re.search(rf"{re.escape(self._separator)}\S", re.sub(r"(?<=\d),(?=\d{3}\b)", "", text))
        return self._separator != "\t" and not tight
