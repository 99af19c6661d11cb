"""`coevolve init math`: split the tasks, and copy the corpus in without the problems that give them away."""

import argparse
from pathlib import Path

from coevolve.benchmarks.answering import layout
from coevolve.benchmarks.answering.layout import SPLITS_FOLDER
from coevolve.benchmarks.answering.splitting import completed, split_notes
from coevolve.benchmarks.math.problems import read_corpus, read_tasks
from coevolve.benchmarks.protocol import Split
from coevolve.benchmarks.scaffolding import Scaffold, toml_line
from coevolve.errors import InputError

# A solution takes far more tokens than a label, so fewer are held out than for classification.
MOST_HELD_OUT: dict[Split, int] = {"val": 100, "test": 200}


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    data = "problems and final answers: a table, or a folder of val/test"
    add("--data", type=Path, required=True, metavar="PATH", help=data)
    corpus = "a table of problems and solutions, with optional difficulty and source"
    add("--corpus", type=Path, required=True, metavar="FILE", help=corpus)
    for flag, what in (
        ("problem", "the tasks' problems"),
        ("answer", "the tasks' answers"),
        ("corpus-problem", "the corpus's problems"),
        ("solution", "the corpus's solutions"),
        ("difficulty", "the corpus's difficulties"),
    ):
        add(f"--{flag}-column", metavar="NAME", help=f"the column of {what}, if it has no usual name")
    add("--corpus-sheet", metavar="NAME", help="the sheet of --corpus, if a workbook has several")
    layout.data_arguments(parser)


def scaffold(folder: Path, args: argparse.Namespace) -> Scaffold:
    # These bring in numpy, which `init` of another kind would wait for.
    from coevolve.benchmarks.math.copies import Copies
    from coevolve.kit.math.tokenizer import latex_tokens

    files = layout.find_splits(args.data, besides=args.corpus)
    if not files:
        raise InputError(f"{args.data} holds no table")
    columns = args.problem_column, args.answer_column
    given = {split: read_tasks(file, *columns, args.sheet) for split, file in files.items()}
    splits = completed(given, files, args, share=0.4, most=MOST_HELD_OUT, learned=False)

    corpus_columns = args.corpus_problem_column, args.solution_column, args.difficulty_column
    corpus = read_corpus(args.corpus, *corpus_columns, args.corpus_sheet)
    copies = Copies(problem for split, rows in splits.items() if split != "train" for problem, _ in rows)
    others = [solved for solved in corpus if not copies.holds(latex_tokens(solved.problem))]
    kept = list(dict.fromkeys(others))
    removed = len(corpus) - len(others)
    if not kept:
        raise InputError(f"every problem in {args.corpus} is a copy of a validation or test problem")

    sealed = layout.files_to_seal(files, splits) + ([args.corpus] if removed else [])
    with layout.staged(folder / SPLITS_FOLDER) as out:
        tables = layout.write_splits(out, "", splits, ("problem", "answer"), "problems")
        layout.write_rows(out / "corpus.jsonl", (solved._asdict() for solved in kept))
    if "train" in splits:
        tables[0] += ", for proposers to try drafts on"
    size = f"{len(kept):,} solved problems; copies of val and test removed: {removed:,}"
    tables.append(toml_line("corpus", f"{SPLITS_FOLDER}/corpus.jsonl", size))
    lines = ["[benchmark]", 'kind = "math"', *tables, *layout.sealed_line(sealed, folder)]
    notes = [
        f"{', '.join(f'{len(rows):,} {split}' for split, rows in splits.items())} problems.",
        f"Removed {removed:,} duplicates and near-copies of validation and test problems from the corpus, "
        f"and {len(others) - len(kept):,} repeated rows; {len(kept):,} remain.",
        *split_notes(splits),
        "A solution is cut at max_tokens in [model]; hard problems need thousands.",
    ]
    return Scaffold("\n".join(lines) + "\n", ["no-retrieval", "bm25"], notes)
