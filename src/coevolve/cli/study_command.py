import argparse
from dataclasses import asdict
from pathlib import Path

from coevolve.cli.display import confirm, emit, note, say, table


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", type=Path)
    parser.add_argument(
        "--policies", nargs="+", metavar="NAME", help="default: full, the published four and race"
    )
    parser.add_argument(
        "--fractions", nargs="+", type=float, metavar="F", help="default: the one in coevolve.toml"
    )
    parser.add_argument("--seeds", type=int, default=3, metavar="N", help="how many (default 3)")
    parser.add_argument(
        "--swap", action="store_true", help="also force each estimator on the published method"
    )
    parser.add_argument("--audit", action="store_true", help="run every candidate of every search in full")
    parser.add_argument("--dry-run", action="store_true", help="show the cost and stop")
    parser.add_argument("--yes", action="store_true", help="agree to a paid study that has no max_cost")
    parser.add_argument("--json", action="store_true")


def run(args: argparse.Namespace) -> None:
    from coevolve.cli.watching import watching
    from coevolve.report.study_report import write_study
    from coevolve.report.study_tables import step_table, summary_tables
    from coevolve.search.setup.config import load_config
    from coevolve.search.setup.project import Project
    from coevolve.search.spending.plan import agree
    from coevolve.search.study.arms import POLICIES, SWAP, arms
    from coevolve.search.study.conducting import Study
    from coevolve.search.study.figures import steps, summaries

    config = load_config(args.folder)
    policies = [*(args.policies or POLICIES), *(SWAP if args.swap else ())]
    seeds = range(config.search.seed, config.search.seed + args.seeds)
    with Project(config, writing=False) as project:
        study = Study(
            project, arms(policies, args.fractions or [config.selection.fraction], seeds), args.audit
        )
        if args.dry_run:
            return emit(asdict(study.plan())) if args.json else say(study.plan().describe())
        with watching() as watcher:
            if stopped := study.run(watcher, agree if args.yes else confirm):
                note(f"Only the finished searches are reported. It stopped at {stopped}.")
    searches = write_study(
        {arm: study.database(arm) for arm in study.finished()}, output := study.home / "results"
    )
    if args.json:
        means = [line._asdict() for line in summaries(searches)]
        return emit(
            {
                "policies": means,
                "searches": [s._asdict() for s in searches],
                "output": str(output),
                "stopped": stopped or None,
            }
        )
    tables = summary_tables(summaries(searches))
    if ladder := steps(searches):
        tables["Each step, paired by seed"] = step_table(ladder)
    for title, content in tables.items():
        say(f"\n{title}")
        table(*content)
    return say(f"\nPlots, tables and the matrix: {output / 'study.html'}")
