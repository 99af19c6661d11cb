import argparse
from dataclasses import asdict

from coevolve.cli.display import emit, note, say, table


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--policies", nargs="+", metavar="NAME", help="default: full, the published four and race")
    add("--fractions", nargs="+", type=float, metavar="F", help="default: the one in coevolve.toml")
    add("--seeds", type=int, default=3, metavar="N", help="how many (default 3)")
    add("--swap", action="store_true", help="also force each estimator on the published method")
    add("--audit", action="store_true", help="run every candidate of every search in full")
    add("--dry-run", action="store_true", help="show the cost and stop")


def run(args: argparse.Namespace) -> None:
    from coevolve.cli.watching import watching
    from coevolve.report.study_report import write_study
    from coevolve.report.study_tables import step_table, summary_tables
    from coevolve.search.setup.config import load_config
    from coevolve.search.setup.project import Project
    from coevolve.search.spending.oversight import Oversight
    from coevolve.search.study.arms import POLICIES, SWAP, arms
    from coevolve.search.study.conducting import Study
    from coevolve.search.study.figures import steps, summaries

    config = load_config(args.folder)
    policies = [*(args.policies or POLICIES), *(SWAP if args.swap else ())]
    fractions = args.fractions or [config.selection.fraction]
    seeds = range(config.search.seed, config.search.seed + args.seeds)
    with Project(config, writing=False) as project:
        study = Study(project, arms(policies, fractions, seeds), args.audit)
        if args.dry_run:
            return emit(asdict(study.plan())) if args.json else say(study.plan().describe())
        with watching() as watcher:
            if stopped := study.run(Oversight(watcher, args.yes)):
                note(f"Only the finished searches are reported. It stopped at {stopped}.")
    output = study.home / "results"
    searches = write_study({arm: study.database(arm) for arm in study.finished()}, output)
    if args.json:
        means, each = ([row._asdict() for row in rows] for rows in (summaries(searches), searches))
        return emit({"policies": means, "searches": each, "output": str(output), "stopped": stopped or None})
    tables = summary_tables(summaries(searches))
    if ladder := steps(searches):
        tables["Each step, paired by seed"] = step_table(ladder)
    for title, content in tables.items():
        say(f"\n{title}")
        table(*content)
    return say(f"\nPlots, tables and the matrix: {output / 'study.html'}")
