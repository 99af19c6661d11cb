"""Data sets, `init`, and the paper's configuration. Harbor's registry is played by a loopback server."""

import json
import shutil
import subprocess
import threading
import tomllib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from coevolve.cli.main import main
from coevolve.errors import InputError
from coevolve.search.setup.config import load_config
from tests.support.terminal import EXAMPLES, TASKS, shipped_agent, write_task

pytestmark = pytest.mark.terminal


@pytest.fixture
def registry(monkeypatch, tmp_path):
    """Its `answers` are JSON by the end of a path; everything else is an empty list."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            body = json.dumps(server.answers.get(self.path.partition("?")[0].rpartition("/")[2], [])).encode()
            self.send_response(server.status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_GET

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.answers, server.status = {}, 200
        monkeypatch.setenv("HARBOR_SUPABASE_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HOME", str(tmp_path / "home"))
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def initialized(folder, *flags):
    assert main(["init", "terminal", str(folder), *flags]) == 0
    return load_config(folder).benchmark.settings


def test_init_takes_2_1_unless_harbor_says_that_it_has_none(registry, tmp_path):
    assert initialized(tmp_path / "unlisted").data == "terminal-bench@2.0"
    registry.answers["dataset_version_tag"] = [
        {"package": {}, "dataset_version": {"id": "1", "content_hash": "a"}}
    ]
    registry.answers["dataset_version_task"] = [
        {"task_version": {"id": "1", "content_hash": "b", "package": {"name": "t", "org": {"name": "o"}}}}
    ]
    listed = initialized(tmp_path / "listed")
    assert (listed.data, listed.environment) == ("terminal-bench/terminal-bench-2-1", "docker")
    registry.status = 500
    assert initialized(tmp_path / "outage").data == listed.data


def test_init_chooses_the_environment_by_the_tasks(tmp_path, capsys):
    write_task(tmp_path / "imaged" / "one", files={"environment/Dockerfile": "FROM scratch"})
    assert initialized(tmp_path / "a", "--data", str(TASKS)).environment == "bubblewrap"
    assert initialized(tmp_path / "b", "--data", str(tmp_path / "imaged")).environment == "docker"
    assert (
        initialized(tmp_path, "--data", str(tmp_path / "imaged"), "--environment", "modal").data == "./imaged"
    )
    for data, message in ((tmp_path / "a", "holds no Harbor task"), (tmp_path / "absent", "is not a folder")):
        assert main(["init", "terminal", str(tmp_path / "c"), "--data", str(data)]) == 2
        assert message in capsys.readouterr().err


def test_a_named_data_set_is_downloaded_once_into_the_record(registry, opened, tmp_path):
    repository = shutil.copytree(TASKS, tmp_path / "repository")
    git = "git init -q && git add . && git -c user.name=test -c user.email=test@example.org commit -qm Tasks"
    subprocess.run(git, shell=True, cwd=repository, check=True)
    names = ["count-errors", "sum-orders"]
    tasks = [{"name": n, "path": n, "git_url": repository.as_uri(), "git_commit_id": None} for n in names]
    registry.answers["get_dataset"] = {"name": "small", "version": "1.0", "description": "", "tasks": tasks}

    first = opened(data="small@1.0")
    assert [task.id for task in first.tasks("val")] == names
    assert len(list((tmp_path / ".coevolve").rglob("solve.sh"))) == 2
    registry.answers.clear()
    assert opened(data="small@1.0").fingerprint() == first.fingerprint()
    with pytest.raises(InputError, match="cannot find it"):
        opened(data="small@2.0").tasks("val")


def test_splits_caveats_and_fingerprint(opened, tmp_path):
    shutil.copytree(TASKS, tmp_path / "tasks")
    whole, split = opened(), opened(test_tasks=["re*"], exclude=["sum-orders", "repair-json"])

    assert (len(whole.tasks("val")), whole.tasks("test"), whole.tasks("train")) == (8, [], [])
    assert [task.id for task in split.tasks("test")] == ["remove-duplicates", "rename-reports"]
    assert len(split.tasks("val")) == 4
    assert ["not held out" in caveat for caveat in whole.caveats()] == [True, False]
    assert ["tampering" in caveat for caveat in split.caveats()] == [True]
    assert tmp_path / "tasks" in split.sealed()
    assert set((tmp_path / "tasks").iterdir()) <= set(opened(data=".").sealed())
    (tmp_path / "tasks" / "sum-orders" / "tests" / "test.sh").write_text("true")
    assert opened().fingerprint()["task folders"] != whole.fingerprint()["task folders"]
    write_task(tmp_path / "apart" / "one", toml='[verifier]\nenvironment_mode = "separate"\n')
    assert "tampering" not in str(opened(data="apart").caveats())


@pytest.mark.parametrize(
    ("task", "settings", "message"),
    [
        ({"files": {"environment/Dockerfile": "FROM scratch"}}, {}, "one cannot be run: it needs an image"),
        ({"toml": "[agent"}, {}, "not a valid Harbor task"),
        ({}, {"environment": "dokcer"}, "did you mean 'docker'"),
        ({}, {"environment_options": {"netwrok": True}}, "Unknown option 'netwrok'"),
        ({}, {"exclude": ["two"]}, "no task matches 'two'"),
        ({}, {"test_tasks": ["*"]}, "no task to validate on"),
    ],
)
def test_a_wrong_set_up_is_named_before_any_trial(opened, tmp_path, task, settings, message):
    write_task(tmp_path / "tasks" / "one", **task)
    benchmark = opened(**settings)
    with pytest.raises(InputError, match=message):
        benchmark.tasks("val")
        benchmark.check(shipped_agent("kira"), None)


def test_harbors_models_accept_the_papers_configuration(opened):
    from harbor.agents.factory import AgentFactory
    from harbor.models.job.config import JobConfig
    from harbor.models.package.reference import PackageReference
    from harbor.models.trial.config import TrialConfig

    from coevolve.benchmarks.terminal.adapters.catalog import dataset_config
    from coevolve.benchmarks.terminal.adapters.relay import Relay
    from coevolve.benchmarks.terminal.dataset import HarborTask

    folder = EXAMPLES / "paper-terminal-bench"
    paper = load_config(folder)
    section = tomllib.loads((folder / "coevolve.toml").read_text())["benchmark"]
    benchmark = opened(**{key: value for key, value in section.items() if key != "kind"})
    task = HarborTask("count-errors", str(TASKS / "count-errors"), "", "", 900, [], False, "")

    for name in paper.search.baselines:
        sent = benchmark._trial_config(shipped_agent(name), task, 900)
        trial = TrialConfig.model_validate(sent)
        # Harbor ignores keys that it does not know, so see that none was dropped.
        assert trial.model_dump(exclude_unset=True)["agent"].keys() >= sent["agent"].keys()
        assert trial.model_fields_set >= sent.keys()
        assert AgentFactory.get_agent_class_from_config(trial.agent) is Relay
    job = JobConfig(
        datasets=[dataset_config(benchmark.settings.data)],
        agents=[trial.agent],
        environment=trial.environment,
        n_concurrent_trials=paper.search.workers,
        n_attempts=paper.selection.repeats,
    )
    assert (job.environment.type.value, job.n_concurrent_trials, job.n_attempts) == ("docker", 10, 1)
    assert PackageReference.parse(job.datasets[0].name).short_name == "terminal-bench-2-1"
    assert (paper.search.baselines, paper.search.iterations, paper.search.candidates) == (
        ["terminus", "kira"],
        10,
        1,
    )
    assert (paper.selection.policy, paper.selection.fraction) == ("coevolve", 0.2)


def test_every_recipe_loads_and_reads_back():
    from itertools import product

    from coevolve.proposers.recipe.spaces.terminal import SPACE

    space = SPACE(None)
    for choices in product(*(block.choices for block in space.blocks)):
        recipe = space.complete({block.name: c.value for block, c in zip(space.blocks, choices, strict=True)})
        source, module = space.write(recipe), {}
        exec(source, module)
        agent = module["Harness"]
        assert space.read(source) == recipe
        bases = {base.__name__ for base in agent.__mro__}
        for name, value in recipe.items():
            if isinstance(value, bool):
                assert (name in bases) == value
            elif (name, value) != ("output_bytes", 10_000):
                assert getattr(agent, name) == value
                assert any(name in vars(base) for base in agent.__mro__[1:])
