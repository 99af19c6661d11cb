import os
import random
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from coevolve.errors import InputError
from coevolve.execution import Command, ExecutionSettings, SandboxSettings, open_executor
from coevolve.execution.ray import parcels

OWN_NETWORK = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]


@pytest.mark.parametrize("scenario", ["private", "lost_node", "open_cluster"])
def test_on_a_real_ray(scenario, tmp_path):
    if not shutil.which("unshare") or subprocess.run([*OWN_NETWORK, "true"]).returncode:
        pytest.skip("Ray is only tested in a network namespace of its own")
    # Ray behaves differently under `uv run`.
    uv = Path(sys.executable).with_name("uv")
    under = [uv, "run", "--no-project", "--offline", "-q"] if scenario == "private" and uv.exists() else []
    argv = [*OWN_NETWORK, *under, sys.executable, "-m", "tests.execution.ray_scenarios", scenario, tmp_path]
    done = subprocess.run(argv, cwd=Path(__file__).parents[2], capture_output=True, text=True, timeout=400)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr


def test_a_wrong_address_is_refused_at_once():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        for address in ("127.0.0.1:{1}".format(*unused.getsockname()), "no-port"):
            executor = open_executor(ExecutionSettings(executor="ray", address=address), SandboxSettings(), 1)
            with pytest.raises(InputError, match="no Ray cluster answers"):
                executor.run(Command(["true"], 60))


def test_a_parcel_arrives_whole_in_small_batches_without_what_is_hidden(tmp_path, monkeypatch):
    monkeypatch.setattr(parcels, "_BATCH_BYTES", 1000)
    generator, source = random.Random(0), tmp_path / "here/project"
    files = {f"d{size % 3}/f{size}": generator.randbytes(size) for size in (0, 1, 999, 1000, 5001)}
    for name, data in (files | {"d0/secret": b"x", ".git/HEAD": b"x"}).items():
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).write_bytes(data)
    (source / "link").symlink_to("d0/secret")
    (source / "d1/f1").chmod(0o755)
    parcel = parcels.Parcel(source, [source / "d0/secret"])
    for batch in parcel.batches():
        parcels.unpack(batch, tmp_path)
    copy = tmp_path / "project"
    assert {
        str(path.relative_to(copy)): path.read_bytes() for path in copy.rglob("*") if path.is_file()
    } == files
    assert os.access(copy / "d1/f1", os.X_OK)
    assert (
        parcels.Parcel(source, [source / "d0/secret"]).digest
        == parcel.digest
        != parcels.Parcel(source).digest
    )
