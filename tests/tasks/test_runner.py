"""Workers, signals and clusters."""

import os
import signal
import subprocess
import threading
import time

import psutil
import pytest
from simulate import (
    save,
    study,
)

from bayestwostep.errors import DataError
from bayestwostep.tasks import cluster
from bayestwostep.tasks.runner import Runner

JOBS = [
    "evaluate d.tsv --repeats 1 --folds 3 --permutations 60 --size 3",
    "random-panels d.tsv --top 10 --size 5 --draws 1200",
    "learn-structure sample_data/sachs.tsv --bootstrap 6",
]


@pytest.fixture
def start(sh):
    save(study(30, 30), sh.folder / "d.tsv")
    started = []

    def starter(script):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(
            subprocess.Popen(["bash", "-c", f"exec {script}"], cwd=sh.folder, env=sh.env, **pipes)
        )
        return started[-1]

    yield starter
    for process in started:
        process.kill()
        process.communicate()


def wait_for(condition):
    deadline = time.monotonic() + 90
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def own_process(_, item):
    time.sleep(0.05)
    return os.getpid()


@pytest.mark.parametrize(("allowed", "workers"), [(0, 0), (3, 0), (4, 2), (9, 3)])
def test_a_limit_on_processes_leaves_fewer_workers(monkeypatch, allowed, workers):
    start, before = threading.Thread.start, threading.active_count()

    def limited(thread):
        if threading.active_count() - before >= allowed:
            raise RuntimeError("can't start new thread")
        start(thread)

    monkeypatch.setattr(threading.Thread, "start", limited)
    used = set(Runner(threads=3).map(own_process, None, range(12)))
    assert len(used - {os.getpid()}) == workers


def test_workers_do_not_outlive_a_killed_parent(start):
    run = start("bayestwostep evaluate d.tsv --repeats 1000 --threads 2 --quiet")
    wait_for(lambda: len(psutil.Process(run.pid).children()) == 2)
    run.kill()
    assert run.communicate(timeout=60) == ("", "")  # the workers hold these pipes until they end


def test_a_failed_or_killed_worker_is_reported():
    with pytest.raises(ZeroDivisionError):
        Runner(threads=2).map(divmod, 1, [1, 0, 2])
    with pytest.raises(DataError, match="worker process was killed"):
        Runner(threads=2).map(lambda _, status: os._exit(status), None, [1, 1])


def test_a_tight_address_space_and_no_home(sh):
    limited = "ulimit -v 800000; export HOME=/dev/null;"
    assert sh(f"{limited} b2s evaluate sample_data/colon.tsv --threads 2").rows
    sh.fails(
        f"{limited} b2s hnb-select sample_data/colon.tsv --preset paper --top 70 --bins 100",
        "out of memory",
    )


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_signals_stop_cleanly(sh, start, stop):
    run = start(
        "env --default-signal bayestwostep evaluate d.tsv --repeats 1000 --threads 2 -q -o out.tsv"
    )
    wait_for(lambda: len(psutil.Process(run.pid).children()) == 2)
    time.sleep(0.3)
    run.send_signal(stop)
    _, err = run.communicate(timeout=60)  # which also waits for workers, as they share the pipe
    assert run.returncode == 128 + stop and len(err.splitlines()) == 1
    assert not list(sh.folder.glob("*out*")) + list(sh.folder.glob(".*"))


def test_a_cluster_gives_the_serial_bytes_even_if_a_worker_dies(sh, start, monkeypatch):
    from distributed import Client

    local = (
        "--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0 --scheduler-file dask.json"
    )
    start(f"dask scheduler --port 0 {local} 2> scheduler.log")
    workers = [start(f"dask worker --nthreads 1 --no-nanny {local} 2> {i}.log") for i in range(2)]
    serial = [sh(f"b2s {job}").out for job in JOBS]
    with Client(scheduler_file=str(sh.folder / "dask.json"), timeout=90) as client:
        client.wait_for_workers(2, timeout=90)
        assert [sh(f"b2s {job} --scheduler dask.json").out for job in JOBS] == serial
        wait_for(lambda: not any(client.processing().values()))
        run = start(f"bayestwostep {JOBS[0]} --scheduler {client.scheduler.address}")
        wait_for(
            lambda: min(map(len, client.processing().values())) > 0 and len(client.who_has()) > 10
        )
        workers[0].kill()
        assert run.poll() is None
        assert run.communicate(timeout=120)[0] == serial[0]
        assert sh(f"b2s {JOBS[0]} --threads 2").out == serial[0]

        monkeypatch.setattr(cluster, "REPLACEMENT_SECONDS", 0.5)
        monkeypatch.setattr(cluster, "_QUIET_SECONDS", 0)
        said, ending = [], signal.raise_signal
        last_worker = Runner(scheduler=client.scheduler.address, warn=said.append)
        with pytest.raises(DataError, match="no worker for"):
            last_worker.map(lambda stop, _: ending(stop), signal.SIGKILL, [1])
        assert "has no worker" in said[0]


def test_an_unreachable_scheduler(sh, start):
    import socket

    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        sh.fails(f"b2s evaluate d.tsv --scheduler {address}", "no Dask scheduler", address)
