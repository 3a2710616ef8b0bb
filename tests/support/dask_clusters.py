"""A real Dask scheduler and worker processes, all started here on the loopback address."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import pytest
from live_runs import running, wait_for

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@contextmanager
def dask_cluster(folder):
    distributed = pytest.importorskip("distributed")
    with ExitStack() as stack:

        def start(*arguments):
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "cwd": folder}
            return stack.enter_context(running("-m", "dask", *arguments, *LOOPBACK, **quiet))

        file = folder / "scheduler.json"
        scheduler = start("scheduler", "--port", 0, "--scheduler-file", file)
        wait_for(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        client = stack.enter_context(distributed.Client(address, set_as_default=False))
        workers = {}

        def with_two_workers():
            while sum(worker.poll() is None for worker in workers.values()) < 2:
                name = f"worker-{len(workers)}"
                options = ("--nthreads", 1, "--no-nanny", "--local-directory", folder)
                workers[name] = start("worker", address, "--name", name, *options)
            wait_for(lambda: len(client.nthreads()) == 2)
            by_pid = {worker.pid: worker for worker in workers.values()}
            return {address: by_pid[pid] for address, pid in client.run(os.getpid).items()}

        yield SimpleNamespace(
            address=address,
            folder=folder,
            scheduler=scheduler,
            client=client,
            with_two_workers=with_two_workers,
        )


def outputs(folder):
    """The files of a run, less what its record says of its time and of resuming."""
    files = {path.name: path.read_bytes() for path in folder.iterdir()}
    for name in (name for name in files if name.endswith("run.json")):
        record = json.loads(files[name])
        del record["finished"], record["shards"]["resumed"]
        files[name] = json.dumps(record)
    return files


def counted_loads(cluster):
    """Return a function that gives how often each worker has built a ready-trained network."""

    def count():
        from scm_spacy.pretrained import model

        network, model.loads = model.Network, []
        model.Network = lambda *given: model.loads.append(1) or network(*given)

    cluster.client.run(count)
    return lambda: sorted(
        cluster.client.run(lambda: len(sys.modules["scm_spacy.pretrained.model"].loads)).values()
    )
