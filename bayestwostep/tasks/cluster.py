"""Tasks on a Dask cluster."""

import logging
import os
import time
import warnings
from collections.abc import Callable, Generator
from types import ModuleType
from typing import Any, Generic

from bayestwostep.errors import DataError, option, require
from bayestwostep.tasks.runner import Item, Result, Shared

CONNECT_SECONDS = 5
WORKER_SECONDS = 600  # workers may still be in the batch queue
_POLL_SECONDS = 0.2
_MOST_BATCHES = 500  # the scheduler spends about a millisecond on each


def on_cluster(
    scheduler: str, function: Callable[[Shared, Item], Result], shared: Shared, tasks: list[Item]
) -> Generator[Result, None, None]:
    distributed = require("distributed", "cluster")
    with _connect(distributed, scheduler) as client:
        # Data held by a task, unlike scattered data, outlives the workers that have copies.
        data = client.submit(_unwrap, _Opaque(shared), pure=False)
        size = 1 + len(tasks) // _MOST_BATCHES
        batches = [_Opaque(tasks[start : start + size]) for start in range(0, len(tasks), size)]
        futures = [
            client.submit(_run_batch, function, data, batch, pure=False) for batch in batches
        ]
        try:
            for future in futures:
                yield from future.result()
        except (distributed.KilledWorker, distributed.CancelledError, OSError) as error:
            raise DataError(f"the cluster at {scheduler} failed: {error}") from None


def _connect(distributed: ModuleType, scheduler: str) -> Any:
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", "Sending large graph")
    if os.path.isfile(scheduler):
        where = {"scheduler_file": scheduler}
    elif ":" in scheduler:
        where = {"address": scheduler}
    else:
        raise DataError(
            f"{option('scheduler', scheduler)}: neither a file nor an address like tcp://node:8786."
        )
    try:
        client = distributed.Client(**where, timeout=CONNECT_SECONDS)
    except (OSError, ValueError, KeyError):
        raise DataError(
            f"no Dask scheduler answers at {scheduler}. "
            f"Start one, or leave out {option('scheduler')}."
        ) from None
    deadline = time.monotonic() + WORKER_SECONDS
    while not client.nthreads():
        if time.monotonic() > deadline:
            client.close()
            raise DataError(f"no worker joined {scheduler} in {WORKER_SECONDS} seconds.")
        time.sleep(_POLL_SECONDS)
    return client


class _Opaque(Generic[Shared]):
    """Keeps Dask from searching a value for tasks and keys."""

    def __init__(self, value: Shared) -> None:
        self.value = value


def _unwrap(wrapped: _Opaque[Shared]) -> Shared:
    return wrapped.value


def _run_batch(
    function: Callable[[Shared, Item], Result], shared: Shared, batch: _Opaque[list[Item]]
) -> list[Result]:
    return [function(shared, task) for task in batch.value]
