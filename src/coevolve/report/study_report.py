"""The page, the tables and the matrix of a study."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from coevolve.report import plots
from coevolve.report.findings import DRIFT, Findings
from coevolve.report.page import write_page
from coevolve.report.sheets import Sheet, write_sheets
from coevolve.report.study_tables import search_table, step_table, summary_tables
from coevolve.search.setup.entrants import unique
from coevolve.search.study.arms import Arm
from coevolve.search.study.audit import full_scores, matrix_of
from coevolve.search.study.figures import MEASURES, Figures, figures_of, judged_by, steps, summaries
from coevolve.store import Ranked, Reader
from coevolve.tables.matrix import write_matrix


def write_study(databases: Mapping[Arm, Path], folder: Path) -> list[Figures]:
    """Write study.html, matrix.csv and each table as CSV and JSON. Returns the figures of each search."""
    with ExitStack() as stack:
        runs = {arm: stack.enter_context(Reader(path)) for arm, path in databases.items()}
        searches = [figures_of(arm, run) for arm, run in runs.items()]
        findings = {arm: Findings(run) for arm, run in runs.items()}
        pooled, pairs = _distinct(runs.values())
        if (matrix := matrix_of(runs.values())).results:
            write_matrix(folder / "matrix.csv", matrix)
    means, drifts = summaries(searches), _drifts(findings)
    changes = _changes(list(findings.values()))
    columns = [f"{name}{suffix}" for name in MEASURES for suffix in ("", "_margin")]
    flat = [(*line[:3], *(v for mean in line.means.values() for v in mean or (None, None))) for line in means]
    ladder = [(*step[:3], *(step.change or (None, None))) for step in steps(searches)]
    sheets = [
        Sheet("policies", ("policy", "fraction", "seeds", *columns), flat),
        Sheet("searches", Figures._fields, searches),
        Sheet("ladder", ("fraction", "before", "after", "change", "margin"), ladder),
        Sheet("drift", ("policy", "iteration", *DRIFT), [(p, *row) for p in drifts for row in drifts[p]]),
        Sheet("changes", ("task", "gained", "lost", "input"), changes),
        Sheet("validation-and-test", ("candidate", "validation", "test"), pairs),
    ]
    write_sheets(sheets, folder)
    first = next(iter(findings.values()))
    write_page(
        folder / "study.html",
        "study.html",
        about=first.about,
        sheets={sheet.name: sheet for sheet in sheets},
        tables=summary_tables(means),
        every_search=search_table(searches),
        ladder=step_table(steps(searches)),
        measure=judged_by(searches),
        means=means,
        drifts=drifts,
        pooled=pooled,
        objectives=list(first.frontiers),
        plots=plots,
    )
    return searches


def _distinct(runs: Iterable[Reader]) -> tuple[list[Ranked], list[tuple[str, float, float]]]:
    """Each distinct candidate: at its full score if any search has that, or else as the one that ran it most saw it.

    Then, of those that ran both splits in full, the name and the two scores.
    """
    lines, val, test = dict[str, Ranked](), dict[str, float](), dict[str, float]()
    for run in runs:
        digests = {candidate.name: candidate.digest for candidate in run.candidates()}
        val |= {digests[name]: score for name, score in full_scores(run, "val").items()}
        test |= {digests[name]: score for name, score in full_scores(run, "test").items()}
        for line in run.leaderboard():
            key = digests[line.candidate]
            lines[key] = max(lines.get(key, line), line, key=lambda line: line.trials)
    pooled, pairs = dict[str, Ranked](), []
    for key, line in lines.items():
        if key in val:
            line = line._replace(mean=val[key], low=val[key], high=val[key])
        name = unique(line.candidate, pooled)
        pooled[name] = line._replace(candidate=name)
        if key in val and key in test:
            pairs.append((name, val[key], test[key]))
    return list(pooled.values()), pairs


def _drifts(findings: Mapping[Arm, Findings]) -> dict[str, list[list[float]]]:
    """By policy and fraction, the mean over seeds. An iteration without trials repeats the one before."""
    # A proposer that runs out of ideas ends its search sooner than the others.
    iterations = range(1 + max(found.result.iterations for found in findings.values()))
    tables: dict[str, list[list[tuple[int, ...]]]] = {}
    for arm, found in findings.items():
        rows = [(number, *max(row for row in found.drift if row[0] <= number)[1:]) for number in iterations]
        tables.setdefault(f"{arm.policy} at {arm.fraction:g}", []).append(rows)
    return {setting: np.mean(seeds, axis=0).tolist() for setting, seeds in tables.items()}


def _changes(findings: Sequence[Findings]) -> list[tuple[str, int, int, str]]:
    """For each task, in how many searches the winner gained it and lost it against the better baseline."""
    gained = Counter(task for found in findings for task in found.duel.won)
    lost = Counter(task for found in findings for task in found.duel.lost)
    tasks = findings[0].tasks
    return [(task, gained[task], lost[task], tasks[task].input) for task, _ in (gained + lost).most_common()]
