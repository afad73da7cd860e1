"""Tasks on a Dask cluster."""

import json
import logging
import os
import time
import warnings
from collections.abc import Callable, Generator
from pathlib import Path
from types import ModuleType
from typing import Any, Generic, TypeVar

from bayestwostep.errors import DataError, option, require

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")

CONNECT_SECONDS = 5
WORKER_SECONDS = 600  # workers may still be in the batch queue
REPLACEMENT_SECONDS = 60  # once all are lost; a nanny restarts its worker in a few
_POLL_SECONDS, _CHECK_SECONDS, _QUIET_SECONDS = 0.2, 2, 10
_MOST_BATCHES = 500  # the scheduler spends about a millisecond on each


def on_cluster(
    scheduler: str,
    function: Callable[[Shared, Item], Result],
    shared: Shared,
    tasks: list[Item],
    warn: Callable[[str], None],
) -> Generator[Result, None, None]:
    distributed = require("distributed", "cluster")
    with _connect(distributed, scheduler) as client:
        _wait_for_a_worker(client, scheduler, WORKER_SECONDS, warn)
        # Data held by a task, unlike scattered data, outlives the workers that have copies.
        data = client.submit(_unwrap, _Opaque(shared), pure=False)
        size = 1 + len(tasks) // _MOST_BATCHES
        batches = [_Opaque(tasks[start : start + size]) for start in range(0, len(tasks), size)]
        futures = [
            client.submit(_run_batch, function, data, batch, pure=False) for batch in batches
        ]
        try:
            for future in futures:
                while not _is_done(future):
                    _wait_for_a_worker(client, scheduler, REPLACEMENT_SECONDS, warn)
                yield from future.result()
        except (distributed.KilledWorker, distributed.CancelledError, OSError) as error:
            raise DataError(f"the cluster at {scheduler} failed: {error}") from None


def _connect(distributed: ModuleType, scheduler: str) -> Any:
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", "Sending large graph")
    if os.path.isfile(scheduler):
        address, credentials = _address_in(scheduler), _credentials_beside(Path(scheduler))
    elif ":" in scheduler:
        address, credentials = scheduler, {}
    else:
        raise DataError(
            f"{option('scheduler', scheduler)}: neither a file nor an address like tcp://node:8786."
        )
    is_tls = address.startswith("tls://")
    try:
        security = distributed.Security(**credentials) if is_tls else None
        return distributed.Client(address, security=security, timeout=CONNECT_SECONDS)
    except (OSError, ValueError, KeyError, TypeError):  # the last is for TLS with no credentials
        if is_tls:
            raise DataError(
                f"no Dask scheduler answers at {scheduler}, or its TLS credentials are missing or "
                "wrong. They are read from beside the scheduler file, or from Dask's configuration."
            ) from None
        raise DataError(
            f"no Dask scheduler answers at {scheduler}. "
            f"Start one, or leave out {option('scheduler')}."
        ) from None


def _address_in(scheduler_file: str) -> str:
    try:
        return str(json.loads(Path(scheduler_file).read_bytes())["address"])
    except (ValueError, KeyError, TypeError):
        raise DataError(
            f"{scheduler_file} is empty, or is not a Dask scheduler file. "
            "Wait for the scheduler to write it, or give the scheduler's address."
        ) from None


def _credentials_beside(scheduler_file: Path) -> dict[str, str]:
    """Where slurm/dask.sbatch puts them. With none, Dask turns to its own configuration."""
    certificate, key = (str(scheduler_file.with_suffix(ending)) for ending in (".crt", ".key"))
    if not os.path.exists(key):
        return {}
    return {"tls_ca_file": certificate, "tls_client_cert": certificate, "tls_client_key": key}


def _is_done(future: Any) -> bool:
    try:
        future.exception(timeout=_CHECK_SECONDS)
    except TimeoutError:
        return False
    return True


def _wait_for_a_worker(
    client: Any, scheduler: str, seconds: float, warn: Callable[[str], None]
) -> None:
    started, is_announced = time.monotonic(), False
    while not client.nthreads():
        waited = time.monotonic() - started
        if waited > seconds:
            raise DataError(
                f"{scheduler} has had no worker for {seconds:g} seconds. See their logs."
            )
        if waited > _QUIET_SECONDS and not is_announced:
            warn(f"{scheduler} has no worker. Waiting up to {seconds:g} seconds for one.")
            is_announced = True
        time.sleep(_POLL_SECONDS)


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
