"""`coevolve report`: one page about a search, running or finished."""

from pathlib import Path

from coevolve.report import plots
from coevolve.report.findings import Findings
from coevolve.report.page import check_output, write_page
from coevolve.report.sheets import write_sheets
from coevolve.search.summary import verdict
from coevolve.store import RECORD, Reader
from coevolve.store.analysis import frontier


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
        frontiers = {metric: frontier(findings.leaderboard, metric) for metric in findings.objectives}
        write_page(
            path,
            "search.html",
            run=findings,
            sheets=sheets,
            frontiers=frontiers,
            verdict=verdict,
            plots=plots,
        )
        if tables:
            write_sheets([*sheets.values(), findings.trials_sheet()], Path(tables))
    return path
