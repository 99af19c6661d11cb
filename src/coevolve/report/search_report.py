"""`coevolve report`: one page about a search, running or finished."""

from pathlib import Path

from coevolve.execution.reports import note_reports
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

    Wherever they go, the search's proposers and evaluators cannot read them: they show test scores.
    """
    record = Path(folder).expanduser() / RECORD
    path = Path(output) if output else record / "report.html"
    with Reader.of(folder) as run, run.frozen():
        check_output(path)
        findings = Findings(run)
        sheets = findings.sheets()
        if tables:
            exported = [*sheets.values(), findings.trials_sheet()]
            check_folder(exported, Path(tables))
            note_reports(record, (Path(tables, name) for sheet in exported for name in sheet.names))
            write_sheets(exported, Path(tables))
        if output:
            note_reports(record, [path])
        write_page(path, "search.html", run=findings, sheets=sheets, verdict=verdict, plots=plots)
    return path
