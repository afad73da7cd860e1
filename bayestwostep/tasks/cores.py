"""How many cores of a shared machine may be used."""

import os
from contextlib import suppress
from pathlib import Path


def thread_count(asked: int | None) -> int:
    """One by default, or a Slurm job's allocation. 0 asks for all that may be used."""
    if asked:
        return asked
    allocation = _slurm_allocation()
    if asked is None and allocation is None:
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limits = [limit for limit in (cores, allocation, cgroup_quota()) if limit]
    return min(limits, default=1)


def _slurm_allocation() -> int | None:
    allocated = os.environ.get("SLURM_CPUS_PER_TASK", "")
    if allocated.isdecimal():
        return int(allocated)
    if "SLURM_JOB_ID" not in os.environ:
        return None
    on_node = os.environ.get("SLURM_CPUS_ON_NODE", "")
    return int(on_node) if on_node.isdecimal() else 1


def cgroup_quota(root: Path = Path("/")) -> int | None:
    """The tightest CPU quota of this process's control group and its ancestors, in cores."""
    quotas = []
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            files = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
            for group in (Path(path), *Path(path).parents):
                folder = root / "sys/fs/cgroup" / controllers / group.relative_to("/")
                with suppress(OSError, ValueError):  # version 2 spells no quota "max"
                    settings = " ".join((folder / name).read_text() for name in files)
                    quota, period = map(int, settings.split())
                    if quota > 0:  # ... and version 1 spells it -1
                        quotas.append(max(1, quota // period))
    return min(quotas, default=None)
