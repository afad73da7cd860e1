"""How many cores of a shared machine may be used."""

import os
from contextlib import suppress
from itertools import product
from pathlib import Path

_OTHER_SCHEDULERS = "NCPUS", "PBS_NUM_PPN", "LSB_DJOB_NUMPROC", "NSLOTS"  # PBS, Torque, LSF, SGE
_VERSION_1_MOUNTS = "cpu", "cpu,cpuacct", "cpuacct,cpu"  # whichever order a process lists


def thread_count(asked: int | None) -> int:
    """One by default, or a Slurm job's allocation. 0 asks for all that may be used."""
    if asked:
        return asked
    allocation = _slurm_allocation()
    if asked is None and allocation is None:
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    of_others = map(_number_in, _OTHER_SCHEDULERS)
    limits = [limit for limit in (cores, allocation, cgroup_quota(), *of_others) if limit]
    return min(limits, default=1)


def _number_in(variable: str) -> int | None:
    text = os.environ.get(variable, "")
    return int(text) if text.isdecimal() else None


def _slurm_allocation() -> int | None:
    if "SLURM_JOB_ID" not in os.environ:
        return _number_in("SLURM_CPUS_PER_TASK")
    if "SLURMD_NODENAME" not in os.environ:  # the shell of salloc, which is on the login node
        return None
    return _number_in("SLURM_CPUS_PER_TASK") or _number_in("SLURM_CPUS_ON_NODE") or 1


def cgroup_quota(root: Path = Path("/")) -> int | None:
    """The tightest CPU quota of this process's control group and its ancestors, in cores.

    A login node sets it on the user's slice, an ancestor, which joblib and Dask do not read.
    """
    quotas = []
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if controllers and "cpu" not in controllers.split(","):
                continue
            files = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
            mounts = _VERSION_1_MOUNTS if controllers else ("",)
            for mount, group in product(mounts, (Path(path), *Path(path).parents)):
                folder = root / "sys/fs/cgroup" / mount / group.relative_to("/")
                with suppress(OSError, ValueError):  # version 2 spells no quota "max"
                    settings = " ".join((folder / name).read_text() for name in files)
                    quota, period = map(int, settings.split())
                    if quota > 0:  # ... and version 1 spells it -1
                        quotas.append(max(1, quota // period))
    return min(quotas, default=None)
