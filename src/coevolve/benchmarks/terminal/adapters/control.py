"""A control for a verifier that shares the agent's container: with its tests made to fail, it must fail.

Harbor's own cure, a separate container, gets only the files that a task declares. So it cannot be forced on
tasks that were written for a shared one, such as Terminal-Bench's.
"""

import shlex
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from harbor.models.task.task import Task
from harbor.models.task.verifier_mode import task_has_any_shared_verifier
from harbor.models.trial.paths import TrialPaths
from harbor.models.verifier.result import VerifierResult
from harbor.trial.trial import Trial
from harbor.verifier.base import BaseVerifier
from harbor.verifier.verifier import Verifier

from coevolve.benchmarks.terminal.adapters.relay import CandidateFailed

_FAILING = shlex.quote("def test_outcome(): assert False")
# On Docker this folder is Harbor's record itself, which must end up holding the real run.
_SET_ASIDE = "cd /logs/verifier && mkdir .real && mv -- * .real/"
_PUT_BACK = "cd /logs/verifier && test -d .real && rm -rf -- * && mv .real/* . && rmdir .real"
_COMMAND_SECONDS = 60


def add_control(trial: Trial) -> None:
    """Around Harbor's time limit and not inside it, so that the control takes no time from the real run."""
    verify, tests = trial._verify_with_timeout, _pytest_files(trial.task)

    async def fooled(real: BaseVerifier, seconds: float | None) -> bool:
        async def succeeds(command: str) -> bool:
            result = await real.environment.exec(command, user="root", timeout_sec=_COMMAND_SECONDS)
            return result.return_code == 0

        spoiling = [f"echo {_FAILING} > {shlex.quote(f'/tests/{name}')}" for name in tests]
        # Only a pass is evidence. A control that breaks or hangs leaves the reward as it is.
        with suppress(Exception), TemporaryDirectory() as folder:
            (paths := TrialPaths(Path(folder))).verifier_dir.mkdir()
            control = Verifier(real.task, paths, real.environment, real.override_env, skip_tests_upload=True)
            try:
                ready = await succeeds(" && ".join([*spoiling, _SET_ASIDE]))
                return ready and _full_marks(await verify(control, seconds))
            finally:
                await succeeds(_PUT_BACK)
        return False

    async def verify_twice(verifier: BaseVerifier, timeout_sec: float | None) -> VerifierResult:
        result = await verify(verifier, timeout_sec)
        if _full_marks(result) and await fooled(verifier, timeout_sec):
            raise CandidateFailed(
                "the verifier was tampered with: it also passed tests that were made to fail"
            )
        return result

    if tests and task_has_any_shared_verifier(trial.task.config):
        trial._verify_with_timeout = verify_twice  # type: ignore[method-assign]


def _pytest_files(task: Task) -> list[str]:
    """Those that its script names. Of any other kind of verifier, we cannot know how to make it fail."""
    script = task.paths.test_path
    text = script.read_text(errors="replace") if script.is_file() else ""
    files = task.paths.tests_dir.glob("test*.py") if "pytest" in text else ()
    return [file.name for file in files if f"/{file.name}" in text]


def _full_marks(result: VerifierResult) -> bool:
    return min((result.rewards or {}).values(), default=0) >= 1
