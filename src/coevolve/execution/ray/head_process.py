"""A private Ray on this machine, which lasts until this process's standard input closes."""

import os
import sys
import tempfile

from coevolve.execution import scratch
from coevolve.execution.spawned import processes


def main() -> None:
    import ray
    from ray._private.node import Node

    # Even with the dashboard and usage statistics off, this server asks cloud metadata services where it
    # runs. Ray has no setting against that, and trials do not need the server.
    assert hasattr(Node, "start_api_server")
    Node.start_api_server = lambda *_, **__: None
    processes.adopt_orphans()
    announcement = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    # Ray keeps sockets here, whose paths may have about 100 bytes.
    temporary = tempfile.gettempdir()
    with scratch.own_root(temporary if len(temporary) < 12 else "/tmp") as folder:
        try:
            small = {"num_cpus": 1, "object_store_memory": 256 * 2**20, "include_dashboard": False}
            context = ray.init(address="local", logging_level="error", _temp_dir=str(folder), **small)
            print(context.address_info["gcs_address"], file=announcement, flush=True)
            sys.stdin.read()
        finally:
            ray.shutdown()
            processes.kill_strays(())
