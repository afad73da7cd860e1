"""Tasks on local cores. Forked workers share the data without a copy, and have a GIL each."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Generator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from typing import Any, TypeVar

from bayestwostep.errors import DataError, option

Item = TypeVar("Item")
Result = TypeVar("Result")

_POOL_THREADS = 2  # the executor's manager, and the feeder of its queue
_BATCHES_PER_WORKER = 100  # enough to even out the load and move a progress bar
_PARENT_CHECK_SECONDS = 1

_worker_function: Callable[[Any], Any]  # set in each worker


def workers_allowed(wanted: int) -> int:
    """How many workers `ulimit -u` leaves room for.

    Python 3.11's pool hangs if its second thread is refused, and no pool makes do with fewer
    workers. The limit counts all the user's processes and threads, so only trying can tell.
    """
    done = threading.Event()
    started: list[threading.Thread] = []
    try:
        with suppress(RuntimeError):
            for _ in range(wanted + _POOL_THREADS):
                thread = threading.Thread(target=done.wait)
                thread.start()
                started.append(thread)
    finally:
        done.set()
    for thread in started:
        thread.join()
    return len(started) - _POOL_THREADS


def on_processes(
    workers: int, function: Callable[[Item], Result], tasks: list[Item]
) -> Generator[Result, None, None]:
    batch_size = 1 + len(tasks) // (_BATCHES_PER_WORKER * workers)
    other_children = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(
        workers,
        multiprocessing.get_context("fork"),
        initializer=_start_worker,
        initargs=(function, os.getpid()),
    )
    try:
        batches = [
            pool.submit(_run_batch, tasks[start : start + batch_size])
            for start in range(0, len(tasks), batch_size)
        ]
        for batch in batches:
            yield from batch.result()
    except BrokenProcessPool:
        raise DataError(
            "a worker process was killed, most likely for lack of memory. "
            f"Use fewer {option('threads')}."
        ) from None
    except BaseException:
        for worker in set(multiprocessing.active_children()) - other_children:
            worker.kill()  # or the shutdown would wait for its task
        raise
    finally:
        pool.shutdown()


def _start_worker(function: Callable[[Any], Any], parent: int) -> None:
    global _worker_function
    _worker_function = function
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent reports it, and stops the workers
    signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def exit_if_orphaned(*_: object) -> None:
        if os.getppid() != parent:
            os._exit(1)

    signal.signal(signal.SIGALRM, exit_if_orphaned)
    signal.setitimer(signal.ITIMER_REAL, _PARENT_CHECK_SECONDS, _PARENT_CHECK_SECONDS)


def _run_batch(tasks: list[Any]) -> list[Any]:
    return [_worker_function(task) for task in tasks]
