"""A control for a verifier that shares the agent's container: with its tests made to fail, it must fail.

Harbor's own cure, a separate container, gets only the files that a task declares. So it cannot be forced on
tasks that were written for a shared one, such as Terminal-Bench's.
"""

import re
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from harbor.models.task.verifier_mode import task_has_any_shared_verifier
from harbor.models.trial.paths import TrialPaths
from harbor.models.verifier.result import VerifierResult
from harbor.trial.trial import Trial
from harbor.verifier.base import BaseVerifier
from harbor.verifier.verifier import Verifier

from coevolve.benchmarks.terminal.adapters.relay import CandidateFailed

# Not a failed assertion, which a task's own options or conftest.py may leave out or forgive.
_FAILING = "'import os; os._exit(1)'"
# On Docker this folder is Harbor's record itself, which must end up holding the real run.
_SET_ASIDE = "cd /logs/verifier && mkdir .real && mv -- * .real/"
_PUT_BACK = "cd /logs/verifier && test -d .real && rm -rf -- * && mv .real/* . && rmdir .real"
_COMMAND_SECONDS = 60

_PLAIN = r"[^\n;&|!#`()<>]*"
_PYTEST = rf"{_PLAIN}\bpytest(?: {_PLAIN})? (?P<file>/tests/[\w/-]+\.py)(?: {_PLAIN})?"
_REWARD = r"; then\necho 1 > /logs/verifier/reward\.txt\nelse\necho 0 > /logs/verifier/reward\.txt\nfi\Z"
# As Terminal-Bench's scripts end, and as Harbor's templates do.
_ENDINGS = (rf"^{_PYTEST}\nif \[ \$\? -eq 0 \]{_REWARD}", rf"^if {_PYTEST}{_REWARD}")
_WAY_AROUND = re.compile(r"reward|\b(?:exit\b(?! 1)|exec\b|trap\b)|--ignore|[&|]\s*\Z", re.IGNORECASE)


def add_control(trial: Trial) -> None:
    """Around Harbor's time limit and not inside it, so that the control takes no time from the real run."""
    verify, script = trial._verify_with_timeout, trial.task.paths.test_path
    test = script.is_file() and decisive_test(script.read_text(errors="replace"))

    async def fooled(real: BaseVerifier, seconds: float | None) -> bool:
        async def succeeds(command: str) -> bool:
            result = await real.environment.exec(command, user="root", timeout_sec=_COMMAND_SECONDS)
            return result.return_code == 0

        # Only a pass is evidence. A control that breaks or hangs leaves the reward as it is.
        with suppress(Exception), TemporaryDirectory() as folder:
            (paths := TrialPaths(Path(folder))).verifier_dir.mkdir()
            control = Verifier(real.task, paths, real.environment, real.override_env, skip_tests_upload=True)
            try:
                return (
                    await succeeds(f"echo {_FAILING} > {test} && {_SET_ASIDE}")
                    and _full_marks(await verify(control, seconds))
                    and await succeeds(f"grep -qxF {_FAILING} {test}")  # the script did not put it back
                )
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

    if test and task_has_any_shared_verifier(trial.task.config):
        trial._verify_with_timeout = verify_twice  # type: ignore[method-assign]


def decisive_test(script: str) -> str | None:
    """The file whose failure must cost the reward. Any script that leaves a doubt gets no control."""
    lines = (" ".join(line.split()) for line in script.replace("\\\n", "").splitlines())
    script = "\n".join(line for line in lines if line and not line.startswith("#"))
    for ending in _ENDINGS:
        if found := re.search(ending, script, re.MULTILINE):
            before, command = script[: found.start()], found[0].partition("; then")[0]
            return None if _WAY_AROUND.search(before) or _WAY_AROUND.search(command) else found["file"]
    return None


def _full_marks(result: VerifierResult) -> bool:
    return min((result.rewards or {}).values(), default=0) >= 1
