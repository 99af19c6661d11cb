"""`coevolve report`: one page about a search, running or finished."""

from pathlib import Path

from coevolve.report import plots
from coevolve.report.findings import Findings
from coevolve.report.page import check_output, write_page
from coevolve.report.sheets import check_folder, write_sheets
from coevolve.search.summary import verdict
from coevolve.store import RECORD, Reader


def write_report(
    folder: str | Path, output: str | Path | None = None, tables: str | Path | None = None
) -> Path:
    """Write the page and return its path. `tables` is a folder for every table as CSV and JSON.

    By default the page goes into the record, where no proposer can read the test scores on it.
    """
    path = Path(output) if output else Path(folder) / RECORD / "report.html"
    with Reader.of(folder) as run, run.frozen():
        check_output(path)
        findings = Findings(run)
        sheets = findings.sheets()
        if tables:
            exported = [*sheets.values(), findings.trials_sheet()]
            check_folder(exported, Path(tables))
            write_sheets(exported, Path(tables))
        write_page(path, "search.html", run=findings, sheets=sheets, verdict=verdict, plots=plots)
    return path
