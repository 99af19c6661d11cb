"""DSPy's GEPA optimiser with its validation runs raced."""

import copy
from collections import ChainMap
from typing import Any

from coevolve.plugins import extra

with extra("dspy"):
    import dspy
    from dspy.teleprompt.gepa.gepa import DspyGEPAResult
    from dspy.teleprompt.gepa.gepa_utils import DspyAdapter

from coevolve.integrations.gepa import FRACTION, TOLERANCE, Race


class GEPA(dspy.GEPA):  # type: ignore[misc]
    """`dspy.GEPA` with the same arguments, and the `tolerance` and `fraction` of `optimize`.

    `compile` returns the race's winner, and leaves the `RacedResult` with its intervals in `result`.
    """

    def __init__(
        self, *arguments: Any, tolerance: float = TOLERANCE, fraction: float = FRACTION, **options: Any
    ) -> None:
        super().__init__(*arguments, **options)
        self.tolerance, self.fraction = tolerance, fraction
        self._picks_parents = "candidate_selection_strategy" not in options

    def compile(self, student: Any, *, trainset: list[Any], teacher: Any = None, valset: Any = None) -> Any:
        # DSPy builds its adapter out of our reach. One that only scores needs no feedback functions.
        adapter = DspyAdapter(student, self.metric_fn, {}, self.failure_score, self.num_threads)
        plain: Any = copy.copy(self)
        # A live view, since `compile` turns `auto` and `max_full_evals` into `max_metric_calls`.
        options = ChainMap(self.gepa_kwargs, vars(plain), {"run_dir": self.log_dir})
        race = Race(adapter, valset or trainset, self.tolerance, self.fraction, options)
        plain.gepa_kwargs = race.added_to(self.gepa_kwargs)
        if self._picks_parents:
            plain.candidate_selection_strategy = race
        dspy.GEPA.compile(plain, student, trainset=trainset, teacher=teacher, valset=valset)
        self.result = race.finish()
        program = adapter.build_program(self.result.best_candidate)
        if self.track_stats:
            program.detailed_results = DspyGEPAResult.from_gepa_result(self.result, adapter)
        return program
