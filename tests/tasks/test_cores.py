"""How many cores are used."""

import os
import subprocess
import sys

import pytest

from bayestwostep.tasks import cores


def test_thread_defaults(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16))
    monkeypatch.setattr(cores, "cgroup_quota", lambda: 8)
    monkeypatch.setattr(os, "environ", {})
    assert [cores.thread_count(asked) for asked in (None, 0, 3)] == [1, 8, 3]
    os.environ.update(SLURM_JOB_ID="1", SLURM_CPUS_PER_TASK="4")  # as salloc does
    assert cores.thread_count(None) == 1
    os.environ.update(SLURMD_NODENAME="node1")
    assert [cores.thread_count(asked) for asked in (None, 0, 3)] == [4, 4, 3]
    for name in ("NCPUS", "PBS_NUM_PPN", "LSB_DJOB_NUMPROC", "NSLOTS"):
        monkeypatch.setattr(os, "environ", {name: "5"})
        assert [cores.thread_count(asked) for asked in (None, 0)] == [1, 5]


@pytest.mark.parametrize(
    "files",
    [
        {
            "proc/self/cgroup": "0::/a/b",
            "sys/fs/cgroup/a/b/cpu.max": "max 100",
            "sys/fs/cgroup/a/cpu.max": "350 100",
        },
        {
            "proc/self/cgroup": "3:memory:/b\n2:cpuacct,cpu:/a",
            "sys/fs/cgroup/cpu,cpuacct/a/cpu.cfs_quota_us": "300",
            "sys/fs/cgroup/cpu,cpuacct/a/cpu.cfs_period_us": "100",
        },
    ],
)
def test_cgroup_quota(tmp_path, files):
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    assert cores.cgroup_quota(tmp_path) == 3


def test_importing_the_library_changes_no_setting():
    script = "import os; old = dict(os.environ); import bayestwostep.api, bayestwostep.cli.main; assert old == os.environ"
    subprocess.run([sys.executable, "-c", script], check=True)
