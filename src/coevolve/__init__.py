"""Find the best harness around a fixed LLM in few trials, with an honest interval."""

from coevolve.lazy import on_use

TYPE_CHECKING = False  # importing `typing` would double the time of `import coevolve`
if TYPE_CHECKING:
    from coevolve.benchmarks.loading import load as load
    from coevolve.errors import CoevolveError as CoevolveError
    from coevolve.errors import InputError as InputError
    from coevolve.report.search_report import write_report as write_report
    from coevolve.search.commands.evaluating import evaluate as evaluate
    from coevolve.search.commands.exporting import export as export
    from coevolve.search.commands.running import run as run
    from coevolve.search.comparisons.by_function import compare as compare
    from coevolve.search.replays.replaying import replay as replay
    from coevolve.search.spending.oversight import Watcher as Watcher
    from coevolve.search.study.audit import audit as audit
    from coevolve.search.summary.result import Result as Result
    from coevolve.selection import Estimate as Estimate
    from coevolve.selection import Selector as Selector
    from coevolve.selection import Trial as Trial

__version__ = "0.1.0"

# Public names are imported on first use, so that a worker or `--help` does not pay for numpy.
_HOMES = {
    "Estimate": "selection",
    "Selector": "selection",
    "Trial": "selection",
    "run": "search.commands.running",
    "Result": "search.summary.result",
    "Watcher": "search.spending.oversight",
    "evaluate": "search.commands.evaluating",
    "export": "search.commands.exporting",
    "write_report": "report.search_report",
    "audit": "search.study.audit",
    "compare": "search.comparisons.by_function",
    "replay": "search.replays.replaying",
    "load": "benchmarks.loading",
    "CoevolveError": "errors",
    "InputError": "errors",
}
__getattr__ = on_use(__name__, _HOMES)
