"""The page, the tables and the matrix of a study."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from coevolve.report import plots, study_plots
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
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        runs = {arm: stack.enter_context(Reader(path)) for arm, path in databases.items()}
        searches = [figures_of(arm, run) for arm, run in runs.items()]
        findings = {arm: Findings(run) for arm, run in runs.items()}
        pairs, pooled = _validation_and_test(list(runs.values())), _pooled(list(findings.values()))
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
        Sheet(
            "drift",
            ("policy", "iteration", *DRIFT),
            [(p, *row) for p, rows in drifts.items() for row in rows],
        ),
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
        study_plots=study_plots,
    )
    return searches


def _validation_and_test(runs: Sequence[Reader]) -> list[tuple[str, float, float]]:
    """Each distinct candidate that ran both splits in full, in any of the searches."""
    names, scores = dict[str, str](), {"val": dict[str, float](), "test": dict[str, float]()}
    for run in runs:
        digests = {candidate.name: candidate.digest for candidate in run.candidates()}
        names |= {digest: name for name, digest in digests.items()}
        scores["val"] |= {digests[name]: score for name, score in full_scores(run, "val").items()}
        scores["test"] |= {digests[name]: score for name, score in full_scores(run, "test").items()}
    return [
        (names[key], score, scores["test"][key])
        for key, score in scores["val"].items()
        if key in scores["test"]
    ]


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


def _pooled(findings: Sequence[Findings]) -> list[Ranked]:
    """Each distinct candidate: at its full score if any search has that, or else as the one that ran it most saw it."""
    distinct: dict[str, Ranked] = {}
    known: dict[str, float] = {}
    for found in findings:
        for line in found.leaderboard:
            digest = found.candidates[line.candidate].digest
            distinct[digest] = max(distinct.get(digest, line), line, key=lambda line: line.trials)
        for row in found.audit.candidates if found.audit else ():
            known[found.candidates[row.candidate].digest] = row.score
    pooled: dict[str, Ranked] = {}
    for digest, line in distinct.items():
        if digest in known:
            line = line._replace(mean=known[digest], low=known[digest], high=known[digest])
        name = unique(line.candidate, pooled)
        pooled[name] = line._replace(candidate=name)
    return list(pooled.values())
